import { byFlywayVersion, byName, byNumber, type Comparer } from './order';

/** What a migration tool does with its files. Everything that Replint knows of a tool is in its row below. */
export interface Tool {
  readonly name: string;
  /** Text that only this tool's files hold. */
  readonly mark?: RegExp;
  /** Other signs that a folder is this tool's. */
  readonly owns?: (folder: Folder) => boolean;
  /** Which files run going up, by path within the folder. By default, those with a version prefix or the mark. */
  readonly runs?: RegExp;
  readonly order: Comparer;
  /** Text that names the files in their order, which outranks `order`. */
  readonly index?: (folder: Folder) => string | undefined;
  /** Comments that start an up part, a down part, or a further part that is sent on its own. */
  readonly up?: RegExp;
  readonly down?: RegExp;
  /** A comment that ends a statement within a part. */
  readonly separator?: RegExp;
  readonly wraps: (part: FileSection) => Wrapping;
  /** How to run a file outside a transaction, as a sentence; undefined where the tool has no way. */
  readonly optOutAdvice: string | undefined;
  /** A new migration's text. `alone` asks for no transaction. */
  readonly template?: (sql: string, options: { alone: boolean; id: string }) => string;
  /** What else has to happen before the tool runs a new file, as a sentence. */
  readonly registration?: string;
  /** Files that the new migration needs beside it to run outside a transaction. */
  readonly optOutFile?: (path: string) => NewMigration;
}

/** `several`: the part is sent as one string, so that two or more statements form an implicit transaction. */
export type Wrapping = 'always' | 'several' | 'never';

export interface Folder {
  readonly path: string;
  /** The folder's SQL files, by path within it. */
  readonly names: readonly string[];
  /** The text of a tool's own file, by path from the folder. */
  read(name: string): string | undefined;
  /** The texts of such files in this folder and those above it, nearest first. */
  readUpwards(name: RegExp): string[];
}

/** A stretch of a file that the tool runs as one. */
export interface FileSection {
  /** The text of the whole file. */
  readonly text: string;
  readonly name: string;
  /** The comment that starts it, or nothing. */
  readonly heading: string;
  readonly folder: Folder;
}

/** A file of a new migration. */
export interface NewMigration {
  path: string;
  text: string;
  /** Set where `text` replaces that of a file which exists: the tool's journal, plan, changelog or checksums. */
  formerText?: string;
}

/** The tools' own files, which are read beside the SQL. */
export const MARKER_FILE =
  /^(?:atlas\.sum|_journal\.json|metadata\.toml|config\.toml|cargo\.toml|tern\.conf|flyway\.(?:conf|toml)|.*\.sql\.conf|(?:.*changelog.*|master)\.(?:xml|ya?ml|json))$/i;

export const VERSION_PREFIX = /^(?:(?:v|m|version|migration|patch|step)[_-]?)?\d+(?![a-z]{2})/i;

const OWN_FILE = 'Put it in a migration file of its own: a lone statement runs outside a transaction.';
const FLYWAY_OPT_OUT = /^\s*(?:flyway\.)?executeInTransaction\s*=\s*false/im;
const FLYWAY_DETECTS =
  /^\s*(?:(?:create|drop)\s+(?:subscription|database|(?:unique\s+)?index\s+concurrently)|alter\s+system|vacuum)\b/im;

const unless = (optOut: RegExp, text: string | undefined): Wrapping => (optOut.test(text ?? '') ? 'never' : 'always');
const hasFile = (pattern: RegExp) => (folder: Folder) => folder.names.some((name) => pattern.test(name));
const headedBy =
  (line: string) =>
  (sql: string, { alone }: { alone: boolean }) =>
    alone ? `${line}\n${sql}` : sql;

/** The first row that fits a folder wins. */
export const TOOLS: readonly Tool[] = [
  {
    name: 'dbmate',
    mark: /^--\s*migrate:up\b/im,
    order: byName,
    up: /^--\s*migrate:up\b/i,
    down: /^--\s*migrate:down\b/i,
    wraps: ({ heading }) => (/transaction:\s*false/i.test(heading) ? 'several' : 'always'),
    optOutAdvice: 'Give it a section of its own that starts with "-- migrate:up transaction:false".',
    template: (sql, { alone }) => `-- migrate:up${alone ? ' transaction:false' : ''}\n${sql}\n-- migrate:down\n`,
  },
  {
    name: 'goose',
    mark: /^--\s*\+goose\s+up\b/im,
    order: byNumber,
    up: /^--\s*\+goose\s+up\b/i,
    down: /^--\s*\+goose\s+down\b/i,
    separator: /^--\s*\+goose\s+statementend\b/i,
    wraps: ({ text }) => unless(/^--\s*\+goose\s+no\s+transaction/im, text),
    optOutAdvice: 'Add "-- +goose NO TRANSACTION" to the file.',
    template: (sql, { alone }) =>
      `${alone ? '-- +goose NO TRANSACTION\n' : ''}-- +goose Up\n${sql.replace(/^DO (\$\w*\$)[^]*?\1;$/gm, '-- +goose StatementBegin\n$&\n-- +goose StatementEnd')}\n-- +goose Down\n`,
  },
  {
    name: 'sql-migrate',
    mark: /^--\s*\+migrate\s+up\b/im,
    order: byNumber,
    up: /^--\s*\+migrate\s+up\b/i,
    down: /^--\s*\+migrate\s+down\b/i,
    separator: /^--\s*\+migrate\s+statementend\b/i,
    wraps: ({ heading }) => unless(/notransaction/i, heading),
    optOutAdvice: 'Start its section with "-- +migrate Up notransaction".',
    template: (sql, { alone }) => `-- +migrate Up${alone ? ' notransaction' : ''}\n${sql}\n-- +migrate Down\n`,
  },
  {
    name: 'Liquibase',
    mark: /^--\s*liquibase\s+formatted\s+sql/im,
    order: byNumber,
    index: (folder) => folder.readUpwards(/changelog|^master\./i).join('\n'),
    up: /^--\s*changeset\b/i,
    wraps: ({ heading }) => unless(/runInTransaction:\s*"?false/i, heading),
    optOutAdvice: 'Give it a changeset of its own with runInTransaction:false.',
    registration: 'Include this file in the changelog, unless an includeAll covers its folder.',
    template: (sql, { alone, id }) =>
      `--liquibase formatted sql\n\n--changeset replint:${id}${alone ? ' runInTransaction:false' : ''}${sql.includes('$$') ? ' splitStatements:false' : ''}\n${sql}`,
  },
  {
    name: 'tern',
    mark: /^---- (?:create above \/ drop below|tern: disable-tx) ----/m,
    owns: (folder) => folder.read('tern.conf') !== undefined,
    order: byNumber,
    down: /^---- create above \/ drop below ----/,
    wraps: ({ text }) => unless(/^---- tern: disable-tx ----/m, text),
    optOutAdvice: 'Add "---- tern: disable-tx ----" to the file.',
    template: headedBy('---- tern: disable-tx ----'),
  },
  {
    name: 'Drizzle',
    mark: /--> statement-breakpoint/,
    owns: (folder) => folder.read('meta/_journal.json') !== undefined,
    order: byNumber,
    index: (folder) => folder.read('meta/_journal.json'),
    separator: /^--> statement-breakpoint/,
    registration:
      'Drizzle runs only what its journal lists. Move this SQL to a file made by "drizzle-kit generate --custom".',
    wraps: () => 'always',
    optOutAdvice: undefined,
    template: (sql) => sql.replace(/;\n(?=[A-Z])/g, ';--> statement-breakpoint\n'),
  },
  {
    name: 'bun',
    mark: /^--bun:split/m,
    owns: hasFile(/\.tx\.up\.sql$/i),
    order: byName,
    up: /^--bun:split/,
    wraps: ({ name }) => (/\.tx\.up\.sql$/i.test(name) ? 'always' : 'several'),
    optOutAdvice: 'Put it between "--bun:split" lines in a file whose name has no ".tx".',
    template: (sql, { alone }) => (alone ? sql.replace(/;\n(?=[A-Z])/g, ';\n--bun:split\n') : sql),
  },
  {
    name: 'Atlas',
    mark: /^--\s*atlas:txmode\b/im,
    owns: (folder) => folder.read('atlas.sum') !== undefined,
    order: byName,
    wraps: ({ text }) => unless(/^--\s*atlas:txmode\s+none/im, text),
    optOutAdvice: 'Start the file with "-- atlas:txmode none" and an empty line.',
    registration: 'Run "atlas migrate hash", so that atlas.sum lists this file.',
    template: headedBy('-- atlas:txmode none\n'),
  },
  {
    name: 'Supabase',
    owns: (folder) => /(?:^|[\\/])supabase[\\/]migrations$/i.test(folder.path),
    order: byName,
    wraps: () => 'several',
    optOutAdvice: OWN_FILE,
  },
  {
    name: 'Flyway',
    owns: hasFile(/(?:^|\/)(?:V\d[\d._]*|R)__/),
    runs: /(?:^|\/)(?:V\d[\d._]*|R)__/i,
    order: byFlywayVersion,
    wraps: ({ text, name, folder }) => {
      const settings = [folder.read(`${name}.conf`), ...folder.readUpwards(/^flyway\./i)].join('\n');
      return FLYWAY_DETECTS.test(text) ? 'never' : unless(FLYWAY_OPT_OUT, settings);
    },
    optOutAdvice: 'Put "executeInTransaction=false" in a file named like this one, with ".conf" added.',
    optOutFile: (path) => ({ path: `${path}.conf`, text: 'executeInTransaction=false\n' }),
  },
  {
    name: 'Prisma',
    owns: hasFile(/\/migration\.sql$/i),
    runs: /\/migration\.sql$/i,
    order: byName,
    wraps: () => 'several',
    optOutAdvice: OWN_FILE,
  },
  {
    name: 'Diesel',
    owns: hasFile(/\/up\.sql$/i),
    runs: /\/up\.sql$/i,
    order: byName,
    wraps: ({ name, folder }) =>
      /run_in_transaction\s*=\s*false/.test(folder.read(name.replace(/up\.sql$/i, 'metadata.toml')) ?? '')
        ? 'several'
        : 'always',
    optOutAdvice: 'Give it a migration of its own, with "run_in_transaction = false" in its metadata.toml.',
    optOutFile: (path) => ({ path: path.replace(/up\.sql$/i, 'metadata.toml'), text: 'run_in_transaction = false\n' }),
  },
  {
    name: 'sqlx',
    mark: /^-- no-transaction\b/m,
    owns: (folder) =>
      folder.names.some((name) => /^\d+_/.test(name)) && /\bsqlx\b/.test(folder.read('../Cargo.toml') ?? ''),
    order: byNumber,
    wraps: ({ text }) => (text.startsWith('-- no-transaction') ? 'several' : 'always'),
    optOutAdvice: 'Give it a file of its own whose very first text is "-- no-transaction".',
    template: headedBy('-- no-transaction'),
  },
  {
    name: 'golang-migrate',
    owns: hasFile(/^\d+_.*\.up\.sql$/i),
    order: byNumber,
    wraps: () => 'several',
    optOutAdvice: OWN_FILE,
  },
  {
    name: 'node-pg-migrate',
    mark: /^--[ \t-]*up migration\s*$/im,
    order: byNumber,
    up: /^--[ \t-]*up migration/i,
    down: /^--[ \t-]*down migration/i,
    // People write these two comments for other tools too.
    wraps: () => 'never',
    optOutAdvice: undefined,
    template: (sql) => `-- Up Migration\n${sql}\n-- Down Migration\n`,
  },
  {
    name: 'container init',
    owns: (folder) => /initdb(?:\.d)?$/i.test(folder.path),
    runs: /./,
    order: byName,
    wraps: () => 'never',
    optOutAdvice: undefined,
  },
];

/** The tool of numbered files that show no sign of any other. */
export const UNKNOWN_TOOL: Tool = {
  name: 'an unknown tool',
  order: byNumber,
  wraps: () => 'never',
  optOutAdvice: undefined,
};
