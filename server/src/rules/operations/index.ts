import type { Rule } from '../rule';
import { consumerContractChange } from './consumer-contract-change';
import { deployDiverges } from './deploy-diverges';
import { deployNeedsSteps } from './deploy-needs-steps';
import { deployOrder } from './deploy-order';
import { passwordInConnection } from './password-in-connection';
import { publicationLostTable } from './publication-lost-table';
import { slotBeforePublication } from './slot-before-publication';
import { slotLeftBehind } from './slot-left-behind';

export const OPERATION_RULES: readonly Rule[] = [
  passwordInConnection,
  publicationLostTable,
  slotBeforePublication,
  deployOrder,
  deployNeedsSteps,
  deployDiverges,
  consumerContractChange,
  slotLeftBehind,
];
