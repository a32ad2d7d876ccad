// What several tools have in common.
import { resolve } from 'node:path';
import type { Draft, Folder, NewMigration, Selection } from './tools';

/** How the name of a migration starts, as in `001_`, `v2-` and `Script0001`. */
export const VERSION_PREFIX =
  /^(?:(?:v|m|version|migration|patch|change(?:log|set)?|step|script|release|sprint)[_-]?)?\d+(?![a-z]{2})/i;

export const WHOLE_NUMBER = /\d+/;

export const OWN_FILE_ADVICE = 'Put it in a migration file of its own: a lone statement runs outside a transaction.';

export function hasFile(pattern: RegExp): (folder: Folder) => boolean {
  return (folder) => folder.names.some((name) => pattern.test(name));
}

/** A template that starts a migration with this line where it must run outside a transaction. */
export function optingOutBy(line: string): (sql: string, draft: Draft) => string {
  return (sql, { isAlone }) => (isAlone ? `${line}\n${sql}` : sql);
}

/** Whether a tool that cuts at every semicolon would cut this statement in two. */
export function hasInnerSemicolon(statement: string): boolean {
  return statement.slice(0, -1).includes(';');
}

/** Makes a delimiter that ends a line a semicolon, and keeps the length of the text. */
export function delimiterToSemicolon(text: string, delimiter: string): string {
  const literal = delimiter.replace(/[^\w\s]/g, '\\$&');
  // Neither the end of a word, a comment or a dollar quote is a delimiter.
  const before = /^\w/.test(delimiter) ? '(?<!\\w)' : delimiter === '$' ? '(?<!\\$\\w*)' : '(?<!\\*)';
  return delimiter === '' || delimiter === ';' || delimiter === '$$'
    ? text
    : text.replace(new RegExp(`${before}${literal}(?=[ \\t]*$)`, 'gim'), ';'.padEnd(delimiter.length));
}

/** A tool's own file with a new text. Undefined from `edit` leaves it as it is. */
export function rewritten(draft: Draft, path: string, edit: (text: string) => string | undefined): NewMigration[] {
  const formerText = draft.read(path);
  const text = formerText === undefined ? undefined : edit(formerText);
  return text === undefined ? [] : [{ path, text, formerText }];
}

const mentionsReplication = (text: string): boolean =>
  /\b(?:create|alter)\s+(?:publication|subscription)\b/i.test(text);

/**
 * A new database starts at the newest baseline, which restates the migrations before it. Generated baselines often
 * leave out publications. Then the migrations count, since the databases that ran them still have theirs.
 */
export function fromBaseline(
  folder: Folder,
  runs: readonly string[],
  isBaseline: (name: string) => boolean,
): Selection {
  const at = runs.findLastIndex(isBaseline);
  const baseline = runs[at];
  if (baseline === undefined) return { runs };
  const replicates = (name: string): boolean =>
    folder.files.ask(resolve(folder.path, name), mentionsReplication) === true;
  const earlier = runs.slice(0, at);
  if (replicates(baseline) || !earlier.some(replicates))
    return { runs: runs.slice(at), unused: new Map(earlier.map((name) => [name, `${baseline} restates it`])) };
  const reason = 'it restates earlier migrations, but not their replication';
  const unused = new Map(runs.filter((name, place) => place > 0 && isBaseline(name)).map((name) => [name, reason]));
  return { runs: runs.filter((name) => !unused.has(name)), unused };
}

/** The name of a file that takes a version among SQL migrations, as `003_data.go` and `V3__Fill.java` do. */
export const MIGRATION_IN_CODE =
  /^(?:V\d[\d._]*__|\d+[_.-]).*(?<!_test)\.(?:go|java|kt|scala|groovy|[cm]?[jt]s|py|rb|sh|php|rs|cs)$/;
