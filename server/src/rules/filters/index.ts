import type { Rule } from '../rule';

export const FILTER_RULES: readonly Rule[] = [];
