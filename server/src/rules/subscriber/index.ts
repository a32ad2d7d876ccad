import type { Rule } from '../rule';

export const SUBSCRIBER_RULES: readonly Rule[] = [];
