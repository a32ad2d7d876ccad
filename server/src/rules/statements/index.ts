import type { Rule } from '../rule';

export const STATEMENT_RULES: readonly Rule[] = [];
