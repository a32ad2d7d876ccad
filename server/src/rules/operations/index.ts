import type { Rule } from '../rule';

export const OPERATION_RULES: readonly Rule[] = [];
