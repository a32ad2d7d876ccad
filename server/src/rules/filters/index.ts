import type { Rule } from '../rule';
import { filterAbsOverflow } from './filter-abs-overflow';
import { filterCanFail } from './filter-can-fail';
import { filterNegativeRemainder } from './filter-negative-remainder';
import { filterNeverMatches } from './filter-never-matches';
import { filterNotAllowed } from './filter-not-allowed';
import { filterOverridden } from './filter-overridden';

export const FILTER_RULES: readonly Rule[] = [
  filterNotAllowed,
  filterAbsOverflow,
  filterCanFail,
  filterNegativeRemainder,
  filterNeverMatches,
  filterOverridden,
];
