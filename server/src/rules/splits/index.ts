import type { Rule } from '../rule';
import { splitCost } from './split-cost';
import { splitGap } from './split-gap';
import { splitOverlap } from './split-overlap';
import { splitTruncate } from './split-truncate';
import { splitUniqueConflict } from './split-unique-conflict';

export const SPLIT_RULES: readonly Rule[] = [splitGap, splitOverlap, splitTruncate, splitUniqueConflict, splitCost];
