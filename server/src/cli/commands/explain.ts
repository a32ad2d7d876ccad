import type { Command } from 'commander';
import { didYouMean } from '../../base/spelling';
import { RULE_GROUPS, RULE_INFO, rulePage } from '../../rules';
import { print } from '../streams';

export function addExplainCommand(program: Command): void {
  program
    .command('explain')
    .description("print a rule's page, or list the rules")
    .argument('[rule]', 'a rule id, such as filter-abs-overflow')
    .action((id?: string) => print(id === undefined ? listRules() : explain(id)));
}

function explain(id: string): string {
  const rule = RULE_INFO.get(id.toLowerCase());
  if (!rule)
    throw new Error(`unknown rule "${id}".${didYouMean(id, RULE_INFO.keys()) || ' Run "replint explain" for a list.'}`);
  return rulePage(rule);
}

function listRules(): string {
  const width = Math.max(...[...RULE_INFO.keys()].map((id) => id.length));
  const groups = RULE_GROUPS.map(({ title, rules }) => [
    title,
    ...rules.map(({ id, severity, summary }) => `  ${id.padEnd(width)}  ${severity.padEnd(7)}  ${summary}`),
  ]);
  return `${groups.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
