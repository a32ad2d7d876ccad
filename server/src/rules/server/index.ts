import type { RuleInfo } from '../rule';
import { rowsDiffer } from '../verify/rows-differ';
import { copyNotPermitted } from './copy-not-permitted';
import type { CutoverEvidence } from './cutover/evidence';
import { notReplicated } from './cutover/not-replicated';
import { sequenceBehind } from './cutover/sequence-behind';
import { streamBehind } from './cutover/stream-behind';
import { subscriberIncomplete } from './cutover/subscriber-incomplete';
import type { AuditEvidence } from './evidence';
import { filledBeforeCopy } from './filled-before-copy';
import { noFreeSlots } from './no-free-slots';
import { noFreeWalsenders } from './no-free-walsenders';
import { noFreeWorkers } from './no-free-workers';
import type { PairRule } from './pair-rule';
import { PREFLIGHT_CHECKS } from './preflight';
import { rowSecurityHidesRows } from './row-security-hides-rows';
import { schemaDrift } from './schema-drift';
import { slotInactive } from './slot-inactive';
import { slotLost } from './slot-lost';
import { slotMissing } from './slot-missing';
import { slotNotFailover } from './slot-not-failover';
import { subscriptionFailing } from './subscription-failing';
import { walHeld } from './wal-held';
import { walLevel } from './wal-level';
import { walRetentionLow, walRetentionUnbounded } from './wal-retention';

export { describeCounts, DIFFERENCE_KINDS, rowsDiffer } from '../verify/rows-differ';
export { ownSlots } from './pair-rule';
export { schemaDrift };

const AUDIT_RULES: readonly PairRule<AuditEvidence>[] = [
  walLevel,
  noFreeSlots,
  noFreeWalsenders,
  noFreeWorkers,
  walRetentionUnbounded,
  walRetentionLow,
  slotInactive,
  slotLost,
  slotMissing,
  slotNotFailover,
  walHeld,
  subscriptionFailing,
  copyNotPermitted,
  rowSecurityHidesRows,
];

export const SERVER_CHECKS: readonly PairRule<AuditEvidence>[] = [
  ...AUDIT_RULES,
  filledBeforeCopy,
  ...PREFLIGHT_CHECKS,
];

/** In the order in which their fixes can run: a foreign key needs the rows that it refers to. */
export const CUTOVER_CHECKS: readonly PairRule<CutoverEvidence>[] = [
  streamBehind,
  notReplicated,
  subscriberIncomplete,
  sequenceBehind,
];

export const SERVER_RULES: readonly RuleInfo[] = [...AUDIT_RULES, schemaDrift, rowsDiffer, ...CUTOVER_CHECKS];
