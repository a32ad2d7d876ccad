import { join } from 'node:path';
import { isInside, pathWithin } from '../base/paths';
import type { History } from '../project/plan';
import type { Draft, Folder, NewMigration, Tool } from '../project/tools/tools';
import { refusesTransaction, transactionVerbOf, wordsOf } from '../project/tools/transactions';
import type { Statement } from '../sql/command';
import { splitText } from '../sql/split';
import { migrationName } from './migration-name';

const DOWN_TWINS: [up: RegExp, down: string][] = [
  [/([\\/._-])up(\.\w*sql)$/, '$1down$2'],
  [/([\\/]\d+)\.do(\.[^\\/]*)$/, '$1.undo$2'],
];

/**
 * The files of a migration that runs after all others, named and marked as the history's tool does; the first holds the SQL.
 * SQL that the tool cannot run from one file becomes several migrations. Gives nothing where it cannot run it at all.
 * `earlier` are files that were written for this history and that it does not have yet.
 */
export function newMigration(
  history: History,
  title: string,
  sql: string,
  now: Date,
  earlier: readonly NewMigration[] = [],
): NewMigration[] {
  const { tool, toolFolder: folder } = history;
  if (!tool || !folder) return [];
  const own = history.scripts.map(({ file }) => file).filter(({ path }) => isInside(folder.path, path));
  const eol = own.at(-1)?.eol ?? '\n';
  let files: NewMigration[] = [];
  for (const piece of piecesOf(sql, tool)) {
    const before = [...earlier, ...files];
    const paths = [...own, ...before.filter(({ isMigration }) => isMigration)].map(({ path }) => path);
    const names = paths.filter((path) => isInside(folder.path, path)).map((path) => pathWithin(folder.path, path));
    const statements = splitText(piece);
    const draft: Draft = {
      path: join(folder.path, migrationName(tool, folder, names, title, now)),
      folder,
      isAlone: statements.some(isBestAlone),
      now,
      earlier: before,
      read: (path) => before.findLast((file) => file.path === path)?.text ?? folder.files.get(path)?.text,
    };
    if (statements.some(refusesTransaction) && alwaysWraps(tool, folder)) return [];
    files = mergeFiles(files, filesOf(tool, draft, withStatementMarks(piece, statements, tool, folder), eol));
  }
  return files;
}

/** Joins two lists of files, in which the tool's journal or checksums may be rewritten twice. */
export function mergeFiles(first: readonly NewMigration[], second: readonly NewMigration[]): NewMigration[] {
  const byPath = new Map(first.map((file) => [file.path, file]));
  for (const file of second) byPath.set(file.path, { ...(byPath.get(file.path) ?? file), text: file.text });
  return [...byPath.values()];
}

function filesOf({ writing }: Tool, draft: Draft, sql: string, eol: string): NewMigration[] {
  const { path, folder } = draft;
  const withEol = (text: string): string => text.replace(/\r?\n/g, eol);
  const body = `${sql.trimEnd()}\n`;
  const migration = { path, text: withEol(writing?.template?.(body, draft) ?? body), isMigration: true };
  // Diesel refuses a migration that has no way down, and other tools refuse to go down past one.
  const twins = DOWN_TWINS.flatMap(([up, down]): NewMigration | [] => {
    const hasTwin = (each: string): boolean => up.test(each) && folder.files.get(each.replace(up, down)) !== undefined;
    const isNeeded = /[\\/]up\.sql$/.test(path) || folder.names.some((name) => hasTwin(join(folder.path, name)));
    return up.test(path) && isNeeded
      ? { path: path.replace(up, down), text: '-- This migration is not undone.\nSELECT 1;\n' }
      : [];
  });
  const companions = [...twins, ...(writing?.companions?.(migration, draft) ?? [])].map((file) =>
    file.formerText === undefined ? { ...file, text: withEol(file.text) } : file,
  );
  return [migration, ...companions];
}

/** Flyway refuses even a subscription command that the server would take in a transaction. */
function isBestAlone(statement: Statement): boolean {
  const isOnSubscription = wordsOf(statement, 2).endsWith(' subscription');
  return isOnSubscription || refusesTransaction(statement) || transactionVerbOf(statement) === 'begin';
}

function alwaysWraps({ optOutAdvice, wraps }: Tool, folder: Folder): boolean {
  return optOutAdvice === undefined && wraps?.({ text: '', name: '', heading: '', statements: [], folder }) === true;
}

/** Where a file is sent as one, a statement that refuses a transaction needs a file of its own. */
function piecesOf(sql: string, { sends }: Tool): string[] {
  const statements = splitText(sql);
  if (!sends) return [sql];
  const starts = statements.flatMap((statement, at) => {
    const previous = statements[at - 1];
    return previous && (refusesTransaction(previous) || refusesTransaction(statement)) ? previous.span.end : [];
  });
  return [0, ...starts].map((start, at) => {
    const before = sql.slice(0, start);
    const node = before.match(/^--\s*replint-node\b.*/gim)?.slice(-1) ?? [];
    const ignores = before.match(/^--\s*replint-ignore-file\b.*/gim) ?? [];
    return [...node, ...ignores, sql.slice(start, starts[at]).trim()].join('\n');
  });
}

function withStatementMarks(sql: string, statements: readonly Statement[], { writing }: Tool, folder: Folder): string {
  return statements.reduceRight(
    (text, { span: { start, end } }) =>
      text.slice(0, start) +
      (writing?.statement?.(sql.slice(start, end), folder) ?? sql.slice(start, end)) +
      text.slice(end),
    sql,
  );
}
