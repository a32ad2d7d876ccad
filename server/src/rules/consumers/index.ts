import type { Rule } from '../rule';
import { consumerNoHeartbeat } from './consumer-no-heartbeat';
import { consumerPartitionNames } from './consumer-partition-names';
import { consumerTableUnknown } from './consumer-table-unknown';
import { consumerTableUnpublished } from './consumer-table-unpublished';
import { consumerUnchangedToast } from './consumer-unchanged-toast';
import { rowSecurityInFiles } from './row-security-hides-rows';
import { slotShared } from './slot-shared';

export const CONSUMER_RULES: readonly Rule[] = [
  consumerTableUnpublished,
  consumerTableUnknown,
  consumerPartitionNames,
  slotShared,
  consumerNoHeartbeat,
  consumerUnchangedToast,
  rowSecurityInFiles,
];
