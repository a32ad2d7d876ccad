import type { RuleInfo } from '../rule';
import { rowsDiffer } from '../verify/rows-differ';
import { noFreeSlots } from './no-free-slots';
import { noFreeWalsenders } from './no-free-walsenders';
import { noFreeWorkers } from './no-free-workers';
import type { PairRule } from './pair-rule';
import { schemaDrift } from './schema-drift';
import { slotInactive } from './slot-inactive';
import { slotLost } from './slot-lost';
import { slotMissing } from './slot-missing';
import { walLevel } from './wal-level';
import { walRetentionLow, walRetentionUnbounded } from './wal-retention';

export { describeCounts, DIFFERENCE_KINDS, rowsDiffer } from '../verify/rows-differ';
export { ownSlots } from './pair-rule';
export { schemaDrift };

export const SERVER_CHECKS: readonly PairRule[] = [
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

export const SERVER_RULES: readonly RuleInfo[] = [...SERVER_CHECKS, schemaDrift, rowsDiffer];
