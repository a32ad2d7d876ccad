import { basename, join } from 'node:path';
import { ATLAS } from './atlas';
import { CODE_TOOLS, gatherInitScripts, OTHER_FRAMEWORK, selectInitScripts, withCode } from './code';
import { hasFile, hasInnerSemicolon, optingOutBy, OWN_FILE_ADVICE, WHOLE_NUMBER } from './conventions';
import { DRIZZLE } from './drizzle';
import { FLYWAY } from './flyway';
import { LIQUIBASE } from './liquibase';
import { MYBATIS } from './mybatis';
import { asNumbers, asText } from './order';
import { SQITCH } from './sqitch';
import type { Folder, Sending, Syntax, Tool, Writing } from './tools';
import { transactionVerbOf } from './transactions';

const asOneString = (): Sending => 'string';
const NUMBERED: Writing = { version: WHOLE_NUMBER };
const TERN_DOWN = /^---- create above \/ drop below ----/m;
const UP_MIGRATION = /^--[ \t-]*up migration\b/im;
const hasUpMigration = (text: string): boolean => UP_MIGRATION.test(text);

/** goose and sql-migrate end a statement at a line's last semicolon, unless it is in a block. */
function annotatedSyntax(word: string): Syntax {
  const annotation = (name: string): RegExp => new RegExp(`^--\\s*\\+${word}\\s+${name}\\b`, 'i');
  const [up, down, block, separator] = ['up', 'down', 'statementbegin', 'statementend'].map(annotation);
  return { up, down, block, separator, sendsLines: true };
}

function inBlock(word: string): Writing['statement'] {
  return (sql) => (hasInnerSemicolon(sql) ? `-- +${word} StatementBegin\n${sql}\n-- +${word} StatementEnd` : sql);
}

function usesSqlx(folder: Folder): boolean {
  const manifests = /migrat/i.test(basename(folder.path))
    ? folder.files.upwards(folder.path, /^Cargo\.toml$/).map(({ text }) => text)
    : [folder.read('../Cargo.toml') ?? ''];
  return manifests.some((text) => /^[^#\n]*\bsqlx\b/m.test(text));
}

const NODE_PG_MIGRATE: Tool = {
  name: 'node-pg-migrate',
  // People write its two comments for other tools too, so they count only in files that are named as it names them.
  owns: ({ path, names, files }) =>
    names.some((name) => /^(?:\d{13}|\d{17})_/.test(name) && files.ask(join(path, name), hasUpMigration)),
  order: asNumbers,
  syntax: { up: UP_MIGRATION, down: /^--[ \t-]*down migration\b/i },
  wraps: () => true,
  sends: asOneString,
  writing: { ...NUMBERED, template: (sql) => `-- Up Migration\n${sql}\n-- Down Migration\n` },
};

/** The first row that fits a folder wins. */
export const TOOLS: readonly Tool[] = [
  SQITCH,
  LIQUIBASE,
  ...CODE_TOOLS,
  {
    name: 'dbmate',
    mark: /^--\s*migrate:up\b/im,
    order: asText,
    syntax: { up: /^--\s*migrate:up\b/i, down: /^--\s*migrate:down\b/i },
    wraps: ({ heading }) => !/transaction:\s*false/i.test(heading),
    sends: asOneString,
    optOutAdvice: 'Give it a file of its own that starts with "-- migrate:up transaction:false".',
    writing: {
      ...NUMBERED,
      template: (sql, { isAlone }) => `-- migrate:up${isAlone ? ' transaction:false' : ''}\n${sql}\n-- migrate:down\n`,
    },
  },
  {
    name: 'goose',
    mark: /^--\s*\+goose\s+up\b/im,
    order: asNumbers,
    syntax: annotatedSyntax('goose'),
    wraps: ({ text }) => !/^--\s*\+goose\s+no\s+transaction/im.test(text),
    optOutAdvice:
      'Add "-- +goose NO TRANSACTION" to the file, and keep other statements out of its StatementBegin block.',
    writing: {
      ...NUMBERED,
      statement: inBlock('goose'),
      template: (sql, { isAlone }) =>
        `${isAlone ? '-- +goose NO TRANSACTION\n' : ''}-- +goose Up\n${sql}\n-- +goose Down\n`,
    },
  },
  {
    name: 'sql-migrate',
    mark: /^--\s*\+migrate\s+up\b/im,
    order: asNumbers,
    syntax: annotatedSyntax('migrate'),
    wraps: ({ text }) => !/^--\s*\+migrate\s+up\b.*notransaction/im.test(text),
    optOutAdvice:
      'Start the file with "-- +migrate Up notransaction", and keep other statements out of its StatementBegin block.',
    writing: {
      ...NUMBERED,
      statement: inBlock('migrate'),
      template: (sql, { isAlone }) => `-- +migrate Up${isAlone ? ' notransaction' : ''}\n${sql}\n-- +migrate Down\n`,
    },
  },
  {
    name: 'tern',
    mark: /^---- (?:create above \/ drop below|tern: disable-tx) ----/m,
    owns: (folder) => folder.read('tern.conf') !== undefined,
    ownFiles: /\/tern\.conf/,
    order: asNumbers,
    syntax: { down: TERN_DOWN },
    wraps: ({ text }) => !/^---- tern: disable-tx ----/m.test(text.split(TERN_DOWN, 1).join('')),
    optOutAdvice: 'Add "---- tern: disable-tx ----" to the upper part of the file.',
    writing: { ...NUMBERED, template: optingOutBy('---- tern: disable-tx ----') },
  },
  {
    name: 'Play',
    mark: /^(?:#|--).*!Ups\b/m,
    ownFiles: /\/conf\/application\.conf/,
    runs: /^\d+\.sql$/,
    order: asNumbers,
    syntax: {
      up: /^--.*!Ups\b/,
      down: /^--.*!Downs\b/,
      skipsPreamble: true,
      // Play cuts at every single semicolon, so one inside a statement is doubled.
      toSql: (text) => text.replace(/^#.?/gm, (start) => (start.length > 1 ? '--' : ' ')).replaceAll(';;', '; '),
    },
    wraps: ({ folder: { path, files } }) =>
      files.upwards(path, /^application\.conf$/).some(({ text }) => /^[\w. \t]*autocommit\s*[=:]\s*false/m.test(text)),
    beginsAgain: true,
    writing: {
      ...NUMBERED,
      stem: (version) => version,
      statement: (sql) => sql.replace(/;(?!$)/g, ';;'),
      template: (sql) => `-- !Ups\n${sql.replace(/^--.*/gm, (comment) => comment.replace(/;+/g, ','))}\n-- !Downs\n`,
    },
  },
  MYBATIS,
  DRIZZLE,
  {
    name: 'bun',
    mark: /^--bun:split/m,
    owns: hasFile(/\.tx\.up\.sql$/i),
    order: asText,
    syntax: { separator: /^--bun:split/ },
    wraps: ({ name }) => /\.tx\.up\.sql$/i.test(name),
    sends: asOneString,
    optOutAdvice: 'Put it between "--bun:split" lines in a file whose name has no ".tx".',
    writing: NUMBERED,
  },
  ATLAS,
  {
    name: 'Supabase',
    owns: (folder) => /(?:^|[\\/])supabase[\\/]migrations$/i.test(folder.path),
    ownFiles: /\/supabase\/config\.toml/,
    runs: /^\d+_[^/]*\.sql$/,
    order: asText,
    sends: ({ text, statements }) =>
      text.startsWith('-- pg-delta: transaction=false') || statements.some(transactionVerbOf)
        ? 'statements'
        : 'pipeline',
    optOutAdvice: OWN_FILE_ADVICE,
    writing: NUMBERED,
  },
  FLYWAY,
  {
    name: 'Prisma',
    owns: hasFile(/\/migration\.sql$/i),
    runs: /\/migration\.sql$/i,
    order: asText,
    sends: asOneString,
    optOutAdvice: OWN_FILE_ADVICE,
  },
  {
    name: 'Hasura',
    owns: hasFile(/^1\d{12}_[^/]*\/up\.sql$/),
    runs: /\/up\.sql$/i,
    order: asNumbers,
    wraps: () => true,
    sends: asOneString,
    writing: NUMBERED,
  },
  {
    name: 'Diesel',
    owns: hasFile(/\/up\.sql$/i),
    ownFiles: /\/metadata\.toml/,
    runs: /\/up\.sql$/i,
    order: asText,
    wraps: ({ name, folder }) =>
      !/^\s*run_in_transaction\s*=\s*false/m.test(folder.read(`${name}/../metadata.toml`) ?? ''),
    sends: asOneString,
    optOutAdvice: 'Give it a migration of its own, with "run_in_transaction = false" in its metadata.toml.',
    writing: {
      version: /\d+(?:-\d+)*/,
      companions: ({ path }, { isAlone }) =>
        isAlone ? [{ path: join(path, '../metadata.toml'), text: 'run_in_transaction = false\n' }] : [],
    },
  },
  {
    name: 'postgrator',
    owns: hasFile(/^\d+\.do\./),
    runs: /^\d+\.do\./,
    order: asNumbers,
    sends: asOneString,
    optOutAdvice: OWN_FILE_ADVICE,
    writing: { ...NUMBERED, stem: (version, title) => `${version}.do.${title}` },
  },
  {
    name: 'sqlx',
    mark: /^-- no-transaction\b/m,
    owns: (folder) => folder.names.some((name) => /^\d+_/.test(name)) && usesSqlx(folder),
    ownFiles: /\/Cargo\.toml/,
    order: asNumbers,
    wraps: ({ text }) => !text.startsWith('-- no-transaction'),
    sends: asOneString,
    optOutAdvice: 'Give it a file of its own whose very first text is "-- no-transaction".',
    writing: { ...NUMBERED, template: optingOutBy('-- no-transaction') },
  },
  {
    name: 'golang-migrate',
    owns: hasFile(/^\d+_.*\.up\.sql$/i),
    order: asNumbers,
    sends: asOneString,
    optOutAdvice: OWN_FILE_ADVICE,
    writing: NUMBERED,
  },
  NODE_PG_MIGRATE,
  withCode(NODE_PG_MIGRATE),
  {
    name: 'container init',
    owns: (folder) => /initdb(?:\.d)?$/i.test(folder.path),
    gather: gatherInitScripts,
    runs: /./,
    order: asText,
    select: selectInitScripts,
  },
  OTHER_FRAMEWORK,
];

/** A whole line such as `-- Down`, `-- +down` or `-- === DOWN MIGRATION ===`. */
const headingOf = (word: string): RegExp =>
  new RegExp(`^--[- \\t=+@#*!]*(?:migrat(?:e|ion)[ :]+)?${word}(?: migration)?[- \\t=:#*]*$`, 'im');
const [UP, DOWN] = [headingOf('up'), headingOf('down')];
const hasUpHeading = (text: string): boolean => UP.test(text);

/** The tool of numbered files that show no sign of any other. It also says how a lone script is cut. */
export const UNKNOWN_TOOL: Tool = {
  name: 'an unknown tool',
  order: asNumbers,
  syntax: { up: UP, down: DOWN },
  writing: {
    // A runner that looks for these headings runs nothing without them.
    template: (sql, { folder: { path, names, files } }) => {
      const model = names.map((name) => files.get(join(path, name))?.text ?? '').findLast(hasUpHeading) ?? '';
      const [up, down] = [UP, DOWN].map((heading) => heading.exec(model)?.[0]);
      return [up, sql, down && `${down}\n`].filter(Boolean).join('\n');
    },
  },
};

/** The ends of the paths of all tools' own files. */
export const OWN_FILE = new RegExp(`(?:${TOOLS.flatMap(({ ownFiles }) => ownFiles?.source ?? []).join('|')})$`, 'i');
