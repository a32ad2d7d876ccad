import type { Rule } from '../rule';
import { applySearchPath } from './apply-search-path';
import { copyIntoFilledTable } from './copy-into-filled-table';
import { identityPartitionDiffers } from './identity-partition-differs';
import { originLoop } from './origin-loop';
import { refreshMissing } from './refresh-missing';
import { sequenceNotReplicated } from './sequence-not-replicated';
import { subscriberMissingColumn } from './subscriber-missing-column';
import { subscriberMissingTable } from './subscriber-missing-table';
import { subscriberRejectsRows } from './subscriber-rejects-rows';
import { truncateBlocked } from './truncate-blocked';
import { unknownPublication } from './unknown-publication';

export const SUBSCRIBER_RULES: readonly Rule[] = [
  subscriberMissingTable,
  subscriberMissingColumn,
  subscriberRejectsRows,
  identityPartitionDiffers,
  copyIntoFilledTable,
  applySearchPath,
  truncateBlocked,
  unknownPublication,
  refreshMissing,
  originLoop,
  sequenceNotReplicated,
];
