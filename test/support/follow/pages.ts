import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runStep, type Step } from '../../../server/src/changes/step';

/** The `sql` blocks of a page, such as `docs/splitting.md`, or only those from one heading to the next. */
export function printedSql(page: string, heading?: string): string[] {
  const text = readFileSync(join(import.meta.dirname, '..', '..', '..', page), 'utf8');
  const section = heading === undefined ? text : text.split(/^#{2,} /m).find((each) => each.startsWith(`${heading}\n`));
  const blocks = [...(section ?? '').matchAll(/^( *)```sql\n([^]*?)^\1```$/gm)].map((match) => match[2]!);
  if (blocks.length === 0)
    throw new Error(`${page} prints no SQL${heading === undefined ? '' : ` under "${heading}"`}.`);
  return blocks;
}

/** A step for each stretch of printed SQL that a `-- replint-node` comment starts. What comes before any is for `node`. */
export function stepsIn(sql: string, node = 'publisher'): Step[] {
  const parts = [node, ...sql.split(/^ *-- replint-node (\S+).*$/m)];
  return parts.flatMap((text, at) =>
    at % 2 === 1 && text.trim() ? [runStep(parts[at - 1]!, text, 'As printed.')] : [],
  );
}
