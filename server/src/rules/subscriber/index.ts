import type { Rule } from '../rule';
import { originLoop } from './origin-loop';
import { refreshMissing } from './refresh-missing';
import { sequenceNotReplicated } from './sequence-not-replicated';
import { subscriberMissingColumn } from './subscriber-missing-column';
import { subscriberMissingTable } from './subscriber-missing-table';
import { subscriberRejectsRows } from './subscriber-rejects-rows';
import { unknownPublication } from './unknown-publication';

export const SUBSCRIBER_RULES: readonly Rule[] = [
  subscriberMissingTable,
  subscriberMissingColumn,
  subscriberRejectsRows,
  unknownPublication,
  refreshMissing,
  originLoop,
  sequenceNotReplicated,
];
