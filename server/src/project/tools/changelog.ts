// Liquibase's changelogs in XML, YAML and JSON, as far as they name other files.
import { dirname, resolve } from 'node:path';
import { applyEdits, modify } from 'jsonc-parser';
import { ancestry, pathWithin } from '../../base/paths';
import type { SourceFile } from '../../base/source';
import { type ChangelogNode, changelogNodes, ownChangesStart } from './changelog-tree';

/** An `include`, an `includeAll` or a `sqlFile`. */
export interface ChangelogEntry {
  /** Where the file or folder may be, likeliest first. */
  readonly candidates: readonly string[];
  readonly isFolder: boolean;
  readonly isRollback: boolean;
  /** It stands among changesets of the changelog's own, which runs it in that place. */
  readonly isInline?: boolean;
  /** Its attributes and those of its changeset, as a formatted SQL file would write them. */
  readonly heading: string;
}

const INHERITED = ['runInTransaction', 'splitStatements', 'endDelimiter', 'ignore', 'dbms', 'failOnError'].concat([
  'context',
  'contextFilter',
  'labels',
]);
// The search path is a folder above the changelog, such as src/main/resources.
const LEVELS_TO_SEARCH_PATH = 6;

const entriesCache = new WeakMap<SourceFile, readonly ChangelogEntry[]>();

/** In the order in which they run. A file that is no changelog, or does not parse, has none. */
export function changelogEntries(file: SourceFile): readonly ChangelogEntry[] {
  let entries = entriesCache.get(file);
  if (entries) return entries;
  const nodes = /include|sqlFile/.test(file.text) ? changelogNodes(file) : [];
  const start = ownChangesStart(nodes);
  entries = nodes.flatMap((node, at) =>
    entriesIn(node, file.path).map((entry) => ({ ...entry, isInline: at >= start })),
  );
  entriesCache.set(file, entries);
  return entries;
}

export function entryOf(node: ChangelogNode, from: string): ChangelogEntry | undefined {
  return entriesIn(node, from)[0];
}

function entriesIn(node: ChangelogNode, from: string, inherited = '', isRollback = false): ChangelogEntry[] {
  const { name, attributes, children } = node;
  const own = INHERITED.flatMap((key) => (attributes[key] === undefined ? [] : `${key}:"${attributes[key]}"`));
  const heading = [...own, inherited].join(' ').trim();
  if (name !== 'include' && name !== 'includeAll' && name !== 'sqlFile')
    return children.flatMap((child) => entriesIn(child, from, heading, isRollback || name === 'rollback'));
  const written = (attributes.file ?? attributes.path)?.replace(/^classpath\*?:/, '').replace(/^\/+/, '');
  if (written === undefined) return [];
  const levels = attributes.relativeToChangelogFile === 'true' ? 0 : LEVELS_TO_SEARCH_PATH;
  const starts = ancestry(dirname(from)).slice(0, levels + 1);
  const candidates = starts.map((start) => resolve(start, written.replaceAll('\\', '/')));
  return [{ candidates, isFolder: name === 'includeAll', isRollback, heading }];
}

/** The changelog's text with an `include` of this file at its end. */
export function withInclude(changelog: string, text: string, path: string): string {
  const file = pathWithin(dirname(changelog), path);
  if (/\.json$/i.test(changelog)) {
    const include = { include: { file, relativeToChangelogFile: true } };
    const formattingOptions = { insertSpaces: true, tabSize: 2 };
    return applyEdits(text, modify(text, ['databaseChangeLog', -1], include, { formattingOptions }));
  }
  if (/\.xml$/i.test(changelog)) {
    const indent = /^([ \t]*)<(?:include|changeSet)/m.exec(text)?.[1] ?? '  ';
    const escaped = file.replace(/[&<"]/g, (char) => `&#${char.charCodeAt(0)};`);
    const end = text.lastIndexOf('</databaseChangeLog');
    return `${text.slice(0, end)}${indent}<include file="${escaped}" relativeToChangelogFile="true"/>\n${text.slice(end)}`;
  }
  const indent = /^( *)-\s/m.exec(text)?.[1] ?? '  ';
  const lines = ['- include:', `    file: ${JSON.stringify(file)}`, '    relativeToChangelogFile: true'];
  return `${text.trimEnd()}\n${lines.map((line) => `${indent}${line}\n`).join('')}`;
}
