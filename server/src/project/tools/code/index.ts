// The frameworks whose migrations are code: which files are whose, and in what order they run.
import { basename, dirname, resolve } from 'node:path';
import { groupBy } from '../../../base/collections';
import { ancestry, commonFolder, isInside } from '../../../base/paths';
import { namesOtherDialect } from '../../layout/dialect';
import { VERSION_PREFIX, WHOLE_NUMBER } from '../conventions';
import { asNumbers, asText, sortNames } from '../order';
import type { Candidates, Folder, Gathering, KnownFiles, Selection, Tool } from '../tools';
import { selectRevisions } from './alembic-order';
import { selectMigrations } from './django-order';
import { languageOf } from './imports';
import { isAlembic } from './recognise';
import { djangoName, revisionName, TEMPLATES } from './templates';

/** What gives a JavaScript framework away, in its migrations' text and by its own files. */
const SIGNS: [name: string, text: RegExp, ownFile?: RegExp][] = [
  ['TypeORM', /\btypeorm\b|\bqueryRunner\b/],
  ['Kysely', /\bkysely\b/i],
  ['Sequelize', /\bqueryInterface\b|\bsequelize\b/i, /\/\.sequelizerc/],
  ['node-pg-migrate', /\bpgm\b|node-pg-migrate/],
  ['Knex', /\bknex\b|\.schema\s*\.\s*(?:create|alter)Table\b/i, /\/knexfile\.[cm]?[jt]s/],
  ['db-migrate', /\.runSql\b|\bdbmigrate\b|db-migrate|\bdb\.(?:createTable|addColumn)\b/, /\/database\.json/],
];

const signIn = (text: string): string | undefined => SIGNS.find(([, sign]) => sign.test(text))?.[0];
const sqlNamesIn = (text: string): string[] => text.match(/[\w.-]+\.sql\b/g) ?? [];
const timestampIn = (text: string): string | undefined =>
  (/\bname\b[^=\n]*=\s*['"`]\w*?(\d{13})['"`]/.exec(text) ?? /\bclass\s+\w*?(\d{13})\b/.exec(text))?.[1];
const stemOf = (path: string): string => basename(path).replace(/(?:[._-](?:up|down))?\.\w+$/i, '');

function frameworkOf(paths: readonly string[], files: KnownFiles): string | undefined {
  const votes = groupBy(
    paths.flatMap((path) => files.ask(path, signIn) ?? []),
    (name) => name,
  );
  const [winner] = [...votes].sort(([, first], [, second]) => second.length - first.length);
  return (
    winner?.[0] ??
    SIGNS.find(
      ([, , ownFile]) => ownFile && files.ownFiles(ownFile).some(({ path }) => isInside(dirname(path), paths[0] ?? '')),
    )?.[0]
  );
}

/** Gathers the code that `owns` picks, by the folder of its history, with the SQL that lies there or that it names. */
function gathering(
  owns: (path: string, files: KnownFiles) => boolean,
  rootOf: (path: string, files: KnownFiles) => string,
  name?: string,
): Tool['gather'] {
  return ({ paths, files }: Candidates): Gathering[] => {
    const groups = [
      ...groupBy(
        paths.filter((path) => owns(path, files)),
        (path) => rootOf(path, files),
      ).values(),
    ];
    const own = groups.filter((group) => name === undefined || frameworkOf(group, files) === name);
    const sql = new Set(own.length > 0 ? paths.filter((path) => /sql$/i.test(path)) : []);
    return own.map((code) => {
      const folders = [...new Set(code.map(dirname))];
      const [named, stems] = [
        new Set(code.flatMap((path) => files.ask(path, sqlNamesIn) ?? [])),
        new Set(code.map(stemOf)),
      ];
      const around = dirname(dirname(commonFolder(folders)));
      const isOurs = (path: string): boolean =>
        folders.includes(dirname(path)) ||
        (isInside(around, path) && (named.has(basename(path)) || stems.has(stemOf(path))));
      return {
        path: commonFolder(folders),
        paths: [...code, ...[...sql].filter((path) => isOurs(path) && sql.delete(path))],
      };
    });
  };
}

/** A SQL file that a migration reads runs there, and not by itself. */
function selecting(
  order: (folder: Folder, names: readonly string[]) => Selection = (_, runs) => ({ runs }),
): Tool['select'] {
  return (folder, names) => {
    const code = names.filter((name) => languageOf(name));
    const readers = new Map(
      code.flatMap((name) =>
        [stemOf(name), ...(folder.files.ask(resolve(folder.path, name), sqlNamesIn) ?? [])].map((key) => [key, name]),
      ),
    );
    const read = folder.names.flatMap((name) => {
      const reader = languageOf(name) ? undefined : (readers.get(basename(name)) ?? readers.get(stemOf(name)));
      return reader === undefined || /[._-]down\.\w+$/i.test(name)
        ? []
        : [[name, `it runs where ${reader} reads it`] as const];
    });
    const unused = new Map(read);
    const selection = order(
      folder,
      names.filter((name) => !unused.has(name)),
    );
    return { ...selection, unused: new Map([...unused, ...(selection.unused ?? [])]) };
  };
}

const byKey =
  (keyOf: (name: string, folder: Folder) => string) =>
  (folder: Folder, names: readonly string[]): Selection => ({
    runs: sortNames(names, (name) => keyOf(name, folder)),
  });
const byNumber = byKey((name) => asNumbers(basename(name)));
const isIn =
  (language: string) =>
  (path: string): boolean =>
    languageOf(path) === language;
const nearest =
  (name: RegExp) =>
  (path: string): string | undefined =>
    ancestry(dirname(path))
      .slice(0, 3)
      .find((folder) => name.test(basename(folder)));
const RUNS = new RegExp(`\\.(?:[cm]?[jt]s|py|rb|exs)$|${VERSION_PREFIX.source}`, 'i');

function javaScript(
  name: string,
  template: NonNullable<Tool['writing']>['template'],
  optOutAdvice: string,
  select = selecting(),
): Tool {
  const rootOf = (path: string): string => dirname(path).replace(/[\\/](?:19|20)\d\d$/, '');
  const ownFiles = SIGNS.find(([each]) => each === name)?.[2];
  return {
    name,
    ownFiles,
    gather: gathering(isIn('typescript'), rootOf, name),
    runs: RUNS,
    order: asText,
    select,
    wraps: () => true,
    optOutAdvice,
    writing: { version: WHOLE_NUMBER, template, isCode: true },
  };
}

const COMMIT_ADVICE = 'Send COMMIT before it and BEGIN after it, each in a call of its own.';
const isPython =
  (wanted: boolean) =>
  (path: string, files: KnownFiles): boolean =>
    isIn('python')(path) && files.ask(path, isAlembic) === wanted;

export const CODE_TOOLS: readonly Tool[] = [
  {
    name: 'Rails',
    gather: gathering(isIn('ruby'), (path) =>
      (nearest(/migrate$/)(path) ?? dirname(path)).replace(/post_migrate$/, 'migrate'),
    ),
    runs: RUNS,
    order: asNumbers,
    select: selecting(byNumber),
    optOutAdvice: 'Give it a migration of its own that calls disable_ddl_transaction!.',
    writing: { version: WHOLE_NUMBER, template: TEMPLATES.rails, isCode: true },
  },
  {
    name: 'Ecto',
    gather: gathering(isIn('elixir'), (path) => nearest(/^migrations$/)(path) ?? dirname(path)),
    runs: RUNS,
    order: asNumbers,
    select: selecting(byNumber),
    optOutAdvice:
      'Give it a migration of its own with "@disable_ddl_transaction true" and "@disable_migration_lock true".',
    writing: { version: WHOLE_NUMBER, template: TEMPLATES.ecto, isCode: true },
  },
  {
    name: 'Alembic',
    gather: gathering(isPython(true), (path) => {
      // Where each database system has a folder of its own, each is a history.
      const isOwn = namesOtherDialect(basename(dirname(path)));
      return (isOwn ? undefined : nearest(/^versions$/)(path)) ?? dirname(path);
    }),
    runs: RUNS,
    order: asText,
    select: selecting(selectRevisions),
    optOutAdvice: 'Put it inside "with op.get_context().autocommit_block():".',
    writing: { name: revisionName, template: TEMPLATES.alembic, isCode: true },
  },
  {
    name: 'Django',
    ownFiles: /\/manage\.py/,
    gather: gathering(isPython(false), (path, files) => files.upwards(dirname(path), /^manage\.py$/)[0]?.path ?? ''),
    runs: RUNS,
    order: asText,
    select: selecting(selectMigrations),
    optOutAdvice: 'Give it a RunSQL of its own, in a migration with "atomic = False".',
    writing: { name: djangoName, template: TEMPLATES.django, isCode: true },
  },
  javaScript(
    'TypeORM',
    TEMPLATES.typeorm,
    COMMIT_ADVICE,
    selecting(byKey((name, { path, files }) => files.ask(resolve(path, name), timestampIn) ?? basename(name))),
  ),
  javaScript('Knex', TEMPLATES.knex, 'Give it a migration of its own that exports "config = { transaction: false }".'),
  javaScript('Sequelize', TEMPLATES.sequelize, 'Send it in a query of its own, without the transaction.'),
  javaScript('Kysely', TEMPLATES.kysely, COMMIT_ADVICE),
  javaScript('db-migrate', TEMPLATES.dbMigrate, COMMIT_ADVICE),
];

/** node-pg-migrate takes SQL files too. This is its row for a folder that has code. */
export function withCode(sqlRow: Tool): Tool {
  const row = javaScript(
    sqlRow.name,
    TEMPLATES.nodePgMigrate,
    'Give it a migration in JavaScript that calls pgm.noTransaction().',
  );
  return { ...row, order: asNumbers, syntax: sqlRow.syntax, sends: sqlRow.sends };
}

/** The scripts of an init folder that has shell scripts, whatever the folder is called. */
export const gatherInitScripts = gathering(isIn('shell'), dirname);
export const selectInitScripts = selecting((_, runs) => ({ runs }));

/** JavaScript with an `up` that shows no sign of any framework above, as MongoDB's migrations are. */
export const OTHER_FRAMEWORK: Tool = {
  name: 'another framework',
  gather: ({ paths }) => [...groupBy(paths.filter(languageOf), dirname)].map(([path, own]) => ({ path, paths: own })),
  order: asText,
  select: ({ names }) => ({
    runs: [],
    unused: new Map(names.map((name) => [name, 'it is code for a framework that Replint does not follow'])),
  }),
};
