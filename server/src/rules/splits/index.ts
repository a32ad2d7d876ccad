import type { Rule } from '../rule';

export const SPLIT_RULES: readonly Rule[] = [];
