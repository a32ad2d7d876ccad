import type { RuleInfo } from '../rule';

export const SERVER_RULES: readonly RuleInfo[] = [];
