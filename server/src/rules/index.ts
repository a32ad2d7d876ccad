import { CONSUMER_RULES } from './consumers';
import { FILTER_RULES } from './filters';
import { IDENTITY_RULES } from './identity';
import { invalidDirective } from './invalid-directive';
import { notFollowed } from './not-followed';
import { OPERATION_RULES } from './operations';
import type { Rule, RuleInfo } from './rule';
import { SERVER_RULES } from './server';
import { SPLIT_RULES } from './splits';
import { STATEMENT_RULES } from './statements';
import { SUBSCRIBER_RULES } from './subscriber';

export { rulePage } from './page';
export * from './server';

const FILE_GROUPS: readonly { title: string; rules: readonly Rule[] }[] = [
  { title: 'Statements the server rejects', rules: STATEMENT_RULES },
  { title: 'Row filters', rules: FILTER_RULES },
  { title: 'Splitting a table over subscriptions', rules: SPLIT_RULES },
  { title: 'Replica identity and column lists', rules: IDENTITY_RULES },
  { title: 'Publisher against subscriber', rules: SUBSCRIBER_RULES },
  { title: 'Operations', rules: OPERATION_RULES },
  { title: 'Connectors and operators', rules: CONSUMER_RULES },
  { title: 'What was not reviewed', rules: [notFollowed] },
  { title: 'Directives', rules: [invalidDirective(() => [...RULE_INFO.keys()])] },
];

export const RULE_GROUPS: readonly { title: string; rules: readonly RuleInfo[] }[] = [
  ...FILE_GROUPS,
  { title: 'Running servers', rules: SERVER_RULES },
];

/** The rules that run on SQL. */
export const RULES: readonly Rule[] = FILE_GROUPS.flatMap((group) => group.rules);

/** Every rule by id, those that only `replint audit` checks too. */
export const RULE_INFO: ReadonlyMap<string, RuleInfo> = new Map(
  RULE_GROUPS.flatMap((group) => group.rules).map((rule) => [rule.id, rule]),
);
