import type { Rule } from '../rule';
import { columnListConflict } from './column-list-conflict';
import { columnListMissingIdentity } from './column-list-missing-identity';
import { filterOutsideIdentity } from './filter-outside-identity';
import { identityFullNoEquality } from './identity-full-no-equality';
import { identityFullNoIndex } from './identity-full-no-index';
import { identityFullSkipsChanges } from './identity-full-skips-changes';
import { identityMismatch } from './identity-mismatch';
import { identityMissing } from './identity-missing';

export const IDENTITY_RULES: readonly Rule[] = [
  identityMissing,
  filterOutsideIdentity,
  columnListMissingIdentity,
  columnListConflict,
  identityFullNoIndex,
  identityFullNoEquality,
  identityFullSkipsChanges,
  identityMismatch,
];
