import type { Rule } from '../rule';
import { invalidOption } from './invalid-option';
import { invalidPublication } from './invalid-publication';
import { invalidReplicaIdentity } from './invalid-replica-identity';
import { invalidSubscription } from './invalid-subscription';
import { slotAfterWrite } from './slot-after-write';
import { subscriptionInTransaction } from './subscription-in-transaction';
import { syntaxError } from './syntax-error';
import { unsupportedInVersion } from './unsupported-in-version';

export const STATEMENT_RULES: readonly Rule[] = [
  syntaxError,
  unsupportedInVersion,
  invalidOption,
  invalidPublication,
  invalidSubscription,
  invalidReplicaIdentity,
  subscriptionInTransaction,
  slotAfterWrite,
];
