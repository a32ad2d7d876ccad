import type { RuleInfo } from '../rule';
import { noFreeSlots } from './no-free-slots';
import { noFreeWalsenders } from './no-free-walsenders';
import { noFreeWorkers } from './no-free-workers';
import { schemaDrift } from './schema-drift';
import type { ServerRule } from './server-rule';
import { slotInactive } from './slot-inactive';
import { slotLost } from './slot-lost';
import { slotMissing } from './slot-missing';
import { walLevel } from './wal-level';
import { walRetentionLow, walRetentionUnbounded } from './wal-retention';

export const SERVER_CHECKS: readonly ServerRule[] = [
  walLevel,
  noFreeSlots,
  noFreeWalsenders,
  noFreeWorkers,
  walRetentionUnbounded,
  walRetentionLow,
  slotInactive,
  slotLost,
  slotMissing,
];

export const SERVER_RULES: readonly RuleInfo[] = [...SERVER_CHECKS, schemaDrift];
