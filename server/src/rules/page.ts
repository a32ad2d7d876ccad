import type { RuleInfo } from './rule';

/** A rule's page in Markdown, for `replint explain`, the editor and docs/rules. */
export function rulePage({ id, severity, summary, page }: RuleInfo): string {
  const { problem, remedy, example, manual } = page;
  const onVersion = example?.version === undefined ? '' : ` on PostgreSQL ${example.version}`;
  const blocks = [
    `# ${id}`,
    summary,
    `Default severity: ${severity}.`,
    '## What happens',
    problem,
    example?.deployed && `Say that this has been deployed:\n\n${codeBlock(example.deployed)}`,
    example && `This is reported${onVersion}:\n\n${codeBlock(example.bad, example.language)}`,
    '## What to do',
    remedy,
    example && `This is not reported:\n\n${codeBlock(example.good, example.language)}`,
    manual && `See also [the PostgreSQL manual](https://www.postgresql.org/docs/current/${manual}).`,
  ];
  return `${blocks.flatMap((block) => block?.trim() ?? []).join('\n\n')}\n`;
}

function codeBlock(code: string, language = 'sql'): string {
  return `\`\`\`${language}\n${code.trim()}\n\`\`\``;
}
