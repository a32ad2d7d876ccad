import { basename, dirname, extname, resolve } from 'node:path';
import { groupBy } from '../../base/collections';
import { commonFolder, isInside, pathWithin } from '../../base/paths';
import { splitText } from '../../sql/split';
import { isSurelyDown } from '../layout/down-files';
import { isAsideFolder, roleIn } from '../layout/roles';
import { type ChangelogEntry, changelogEntries, withInclude } from './changelog';
import { isChangelog } from './changelog-tree';
import { delimiterToSemicolon, hasInnerSemicolon, rewritten } from './conventions';
import { asNumbers, asText } from './order';
import type { Candidates, Folder, Gathering, KnownFiles, Selection, Tool } from './tools';

const CHANGELOG =
  /\/(?:[^/]*(?:changelog|liquibase)[^/]*|master|migrations|(?:changelogs?|liquibase|changesets?)(?:\/[^/]+){1,3})\.(?:xml|ya?ml|json)|\/liquibase\.properties/;

export const LIQUIBASE: Tool = {
  name: 'Liquibase',
  mark: /^--\s*liquibase\s+formatted\s+sql/im,
  ownFiles: CHANGELOG,
  referencesIn: (file) => {
    const named = /\.properties$/.test(file.path) && /^\s*[\w.]*changeLogFile\s*[=:]\s*(\S+)/im.exec(file.text)?.[1];
    return named
      ? [[resolve(dirname(file.path), named)]]
      : changelogEntries(file).map(({ candidates }) => [...candidates]);
  },
  gather,
  order: asNumbers,
  select,
  syntax: {
    up: /^--\s*changeset\b/i,
    condition: /^--\s*precondition/i,
    skipsPreamble: true,
    readHeading: (heading) => {
      const context = attribute(heading, 'context|contextFilter|labels');
      const node = context === undefined || context.includes('!') ? undefined : roleIn(context)?.node;
      const isConditional = (context !== undefined && node === undefined) || is(heading, 'failOnError', 'false');
      return { runs: runsOnPostgres(heading), isConditional, guard: node === undefined ? context : undefined, node };
    },
    toSql: (text, inherited) =>
      /endDelimiter/i.test(text + inherited)
        ? text
            .split(/^(?=--\s*changeset\b)/im)
            .map((part) => withSemicolons(part, inherited))
            .join('')
        : text,
  },
  wraps: ({ heading }) => !is(heading, 'runInTransaction', 'false'),
  beginsAgain: true,
  sends: ({ heading }) => (is(heading, 'splitStatements', 'false') ? 'pipeline' : 'statements'),
  optOutAdvice: 'Give it a changeset of its own with runInTransaction:false.',
  writing: {
    // An includeAll sorts as text.
    order: ({ index, files }) => (index !== undefined && includedFolders(index, files).length > 0 ? asText : asNumbers),
    isListed: ({ index, files }) => index !== undefined && includedFolders(index, files).length === 0,
    template: (sql, { path, folder, isAlone }) => {
      const isWhole = splitText(sql).some(({ text }) => hasInnerSemicolon(text));
      const attributes = `${isAlone ? ' runInTransaction:false' : ''}${isWhole ? ' splitStatements:false' : ''}`;
      const id = basename(path, extname(path)).replace(/[\s:]+/g, '_');
      const reminder = '-- Include this file in the changelog, unless an includeAll covers its folder.\n';
      return `--liquibase formatted sql\n\n--changeset replint:${id}${attributes}\n${folder.index ? '' : reminder}${sql}`;
    },
    companions: ({ path }, draft) => {
      const { index, files } = draft.folder;
      return index === undefined || includedFolders(index, files).some((included) => isInside(included, path))
        ? []
        : rewritten(draft, index, (text) => withInclude(index, text, path));
    },
  },
};

function attribute(heading: string, names: string): string | undefined {
  const [, quoted, bare] = new RegExp(`\\b(?:${names}):\\s*(?:"([^"]*)"|(\\S+))`, 'i').exec(heading) ?? [];
  return quoted ?? bare;
}

function is(heading: string, name: string, value: string): boolean {
  return attribute(heading, name)?.toLowerCase() === value;
}

function runsOnPostgres(heading: string): boolean {
  const databases = attribute(heading, 'dbms') ?? 'all';
  return !is(heading, 'ignore', 'true') && !/!postgres/i.test(databases) && /postgres|\ball\b|!/i.test(databases);
}

function withSemicolons(changeset: string, inherited: string): string {
  const heading = /^--\s*changeset\b.*/i.exec(changeset)?.[0] ?? '';
  // The delimiter is a regular expression, such as `\nGO` or `\|`.
  const delimiter = attribute(`${heading} ${inherited}`, 'endDelimiter')?.replace(/\\[nrs][*+?]?|[\\\s]/g, '');
  return heading + delimiterToSemicolon(changeset.slice(heading.length), delimiter ?? '');
}

/** A file that a changelog reaches. */
interface Reached {
  readonly heading: string;
  /** Why it does not run going up. */
  readonly whyNot: string | undefined;
}

export function filesOf({ candidates, isFolder }: ChangelogEntry, files: KnownFiles): string[] {
  for (const path of candidates) {
    const found = isFolder ? files.below(path).filter((each) => !isSurelyDown(pathWithin(path, each))) : [path];
    if (found.some((each) => files.get(each))) return found;
  }
  return [];
}

/** All that a changelog includes, in order, the changelogs among them too. */
function reachedFrom(changelog: string, files: KnownFiles): Map<string, Reached> {
  const reached = new Map<string, Reached>();
  const visit = (path: string, found: Reached): void => {
    const file = files.get(path);
    if (!file || (reached.has(path) && (found.whyNot !== undefined || reached.get(path)?.whyNot === undefined))) return;
    reached.delete(path);
    reached.set(path, found);
    for (const entry of changelogEntries(file)) {
      const heading = `${entry.heading} ${found.heading}`.trim();
      const skipped = runsOnPostgres(heading) ? undefined : 'the changelog does not run it on PostgreSQL';
      const inline = entry.isInline ? `it runs where ${basename(path)} includes it` : undefined;
      const whyNot = found.whyNot ?? (entry.isRollback ? 'it undoes a migration' : (skipped ?? inline));
      for (const each of filesOf(entry, files)) visit(each, { heading, whyNot });
    }
    // Its own changesets run after the files that it includes above them.
    reached.delete(path);
    reached.set(path, found);
  };
  visit(changelog, { heading: '', whyNot: undefined });
  return reached;
}

/** Each changelog that no other includes is one history, in however many folders its files lie. */
function gather({ paths, files }: Candidates): Gathering[] {
  const changelogs = files.ownFiles(/\.(?:xml|ya?ml|json)$/i).filter(({ path, text }) => isChangelog(path, text));
  if (changelogs.length === 0) return [];
  // A changelog for tests includes the real one, and adds what production never runs.
  const top = commonFolder(changelogs.map(({ path }) => dirname(path)));
  const real = changelogs.filter(
    ({ path }) =>
      !pathWithin(top, path)
        .split(/[/._-]/)
        .some(isAsideFolder),
  );
  const included = new Set(
    real.flatMap((file) =>
      changelogEntries(file).flatMap((entry) => filesOf(entry, files).filter((path) => path !== file.path)),
    ),
  );
  const candidates = new Set(paths);
  const roots = real
    .filter(({ path }) => !included.has(path))
    .map(({ path }) => ({
      index: path,
      own: [...reachedFrom(path, files).keys()].filter((each) => candidates.has(each)),
    }))
    .filter(({ own }) => own.length > 0);
  const listed = new Set(roots.flatMap(({ own }) => own));
  const unlisted = groupBy(
    paths.filter((path) => !listed.has(path)),
    dirname,
  );
  return roots.map(({ index, own }) => {
    const folders = [...new Set(own.map(dirname))];
    const beside = folders.flatMap((folder) => unlisted.get(folder) ?? []);
    for (const folder of folders) unlisted.delete(folder);
    return { path: commonFolder(folders), paths: [...own, ...beside], index };
  });
}

function select({ path, index, files }: Folder): Selection | undefined {
  if (index === undefined) return undefined;
  const reached = [...reachedFrom(index, files)].map(([each, found]) => ({ name: pathWithin(path, each), ...found }));
  return {
    runs: reached.filter(({ whyNot }) => whyNot === undefined).map(({ name }) => name),
    unused: new Map(reached.flatMap(({ name, whyNot }) => (whyNot === undefined ? [] : [[name, whyNot]]))),
    listedBy: basename(index),
    headings: new Map(reached.map(({ name, heading }) => [name, heading])),
  };
}

/** The folders in which an `includeAll` will find a new file. */
function includedFolders(index: string, files: KnownFiles): string[] {
  return [...reachedFrom(index, files).keys()]
    .flatMap((each) => files.get(each) ?? [])
    .flatMap(changelogEntries)
    .flatMap(({ isFolder, candidates }) => (isFolder && candidates.find((each) => files.below(each).length > 0)) || []);
}
