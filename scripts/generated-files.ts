import { join } from 'node:path';
import { RULE_GROUPS, RULE_INFO, rulePage } from '../server/src/rules';
import { configSchemaText, SCHEMA_PATH } from './config-schema';

export const RULE_PAGES = join(import.meta.dirname, '..', 'docs', 'rules');

const INTRODUCTION = `# Rules

\`replint explain RULE\` prints the same pages. [Configuration](../configuration.md) says how to change a rule's severity
or silence a finding. The pages are made from the rules' source by \`npm run docs\`; see [adding a rule](../adding-a-rule.md).`;

function indexPage(): string {
  const sections = RULE_GROUPS.map(({ title, rules }) => {
    const rows = rules.map(
      ({ id, severity, summary }) => `| [${id}](${id}.md) | ${severity} | ${summary.replaceAll('|', '\\|')} |`,
    );
    return [`## ${title}\n`, '| rule | severity | what it catches |', '| --- | --- | --- |', ...rows].join('\n');
  });
  return `${[INTRODUCTION, ...sections].join('\n\n')}\n`;
}

/** The text of each file that `npm run docs` writes, by path. */
export function generatedFiles(): Map<string, string> {
  return new Map([
    [SCHEMA_PATH, configSchemaText()],
    [join(RULE_PAGES, 'README.md'), indexPage()],
    ...[...RULE_INFO.values()].map((rule): [string, string] => [join(RULE_PAGES, `${rule.id}.md`), rulePage(rule)]),
  ]);
}
