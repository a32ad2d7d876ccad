import { type NodeCheck, psqlScript } from '../changes/psql-script';
import type { Step } from '../changes/step';
import type { SplitScript } from './request';

export type Procedure = Omit<SplitScript, 'sql' | 'psql'>;

const COMMENT_WIDTH = 92;

export function writeScripts(procedure: Procedure, checks: readonly NodeCheck[]): Pick<SplitScript, 'sql' | 'psql'> {
  return { sql: plainScript(procedure), psql: scriptForPsql(procedure, checks) };
}

/** Replint can review this form, so a project that keeps it knows the new state. */
function plainScript({ title, notes, steps, undo }: Procedure): string {
  const opening = comment([
    title,
    'Run it one statement at a time, each on the node named above it, and stop at the first',
    'error. Do not wrap it in a transaction. With --format psql, replint split gives one script',
    'that psql runs as it stands.',
    '',
    ...notes,
  ]);
  const closing = comment([
    'The undo, for any point at which the steps above stopped. Uncomment it to run it.',
    '',
    ...numbered(undo).split(/\r\n?|\n/),
  ]);
  return `${[opening, numbered(steps), ...(undo.length > 0 ? [closing] : [])].join('\n\n')}\n`;
}

function scriptForPsql({ title, notes, steps, undo }: Procedure, checks: readonly NodeCheck[]): string {
  const forward = psqlScript(steps, checks);
  if (undo.length === 0) return `${comment([title, '', ...notes])}\n\n${forward}`;
  const opening = comment([title, 'To undo it, wherever it stopped, run it again with -v undo=1.', '', ...notes]);
  const backward = `-- The undo\n\\if :{?undo}\n${psqlScript(undo, checks)}\\endif\n`;
  return `${opening}\n\n\\if :{?undo}\n\\else\n${forward}\\endif\n\n${backward}`;
}

function numbered(steps: readonly Step[]): string {
  const blocks = steps.map(({ node, why, sql = '' }, at) => {
    const lines = wrapped(why).map((line, index) => `${index === 0 ? `${at + 1}.` : '  '} ${line}`);
    return [`-- replint-node ${node}`, comment(lines), sql].join('\n');
  });
  return blocks.join('\n\n');
}

/** A quoted name stays in one piece, since a part of one that starts a line could pass for a directive. */
function wrapped(text: string): string[] {
  const lines: string[] = [];
  for (const [word] of text.matchAll(/(?:"[^"]*"|\S)+/g)) {
    const line = lines.pop();
    if (line === undefined) lines.push(word);
    else lines.push(...(line.length + word.length < COMMENT_WIDTH ? [`${line} ${word}`] : [line, word]));
  }
  return lines;
}

function comment(lines: readonly string[]): string {
  return lines.map((line) => (line === '' ? '--' : `-- ${line}`)).join('\n');
}
