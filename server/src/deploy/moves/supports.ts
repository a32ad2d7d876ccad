import type { Span } from '../../base/source';
import type { UserType } from '../../catalog/model/objects';
import { doStatement } from '../../changes/plpgsql';
import { quoteLiteral, quoteName, quoteQualified } from '../../postgres/quote';
import type { Command } from '../../sql/command';
import { wordsIn } from '../clauses';
import { type Mirror, type MoveDraft, nameKey, partKey, typeKey } from '../mirror';
import type { Move } from '../move';
import { terminated } from '../pending';
import { alteredTypeName, isBuiltOn, type Moment } from '../timeline';

// Types, schemas, functions and the like reach a subscriber only as far as its tables need them.

const EXTENSION_WORDS: readonly [extension: string, word: RegExp][] = [
  ['postgis', /^(?:geometry|geography|st_\w+)$/],
  ['uuid-ossp', /^uuid_generate_/],
  ['pgcrypto', /^(?:gen_random_bytes|gen_salt|crypt|digest|hmac)$/],
  ['btree_gist', /^gist$/],
  ['vector', /^(?:halfvec|sparsevec)$/],
];

function ownType({ reader: { catalog } }: Mirror, { schema, name }: UserType): UserType | undefined {
  return catalog?.schemas.get(schema.name)?.types.get(name);
}

/** ALTER TYPE and ALTER DOMAIN that change which values a type takes. */
export function alterType(mirror: Mirror, moment: Moment): void {
  const { statement, type, before } = moment;
  const { command } = statement;
  const name = alteredTypeName(statement)?.name;
  const words = wordsIn(statement.text).slice(2);
  if (name === undefined || words.includes('owner')) return;
  const users = [...before.values()].filter(({ table, columns }) =>
    [...columns].some(
      ([column, then]) =>
        (type ? isBuiltOn(then.type, type) : then.type?.name === name) && mirror.reception.needs(moment, table, column),
    ),
  );
  const owner = users[0] ? `a type that ${users[0].label} uses` : `type ${quoteName(name)}`;
  const isUntouched = !mirror.hasAltered(name);
  const labels = type && isUntouched ? ownType(mirror, type)?.labels : undefined;
  const add = (draft: Omit<MoveDraft, 'sql'>): void =>
    mirror.add(moment, undefined, {
      span: 'type' in command ? command.type.span : statement.span,
      sql: terminated(statement),
      tables: users.flatMap(({ family }) => family),
      serves: users.length > 0 ? undefined : [name],
      alters: [nameKey(name)],
      ...draft,
    });

  if (command.kind === 'add-enum-label') {
    if (type?.labels.includes(command.label) === true || labels?.includes(command.label)) return;
    add({ what: `adds ${quoteLiteral(command.label)} to ${owner}`, newRows: 'values', standsAlone: true });
  } else if (command.kind === 'rename-enum-label') {
    if (labels?.includes(command.label) && !labels.includes(command.from)) return;
    add({
      what: `renames ${quoteLiteral(command.from)} in ${owner}`,
      newRows: 'values',
      oldRows: 'values',
      withoutPause: 'Add the new label, move the rows to it with an UPDATE, and leave the old label unused.',
    });
  } else if (words.includes('attribute') && !words.includes('rename')) {
    const withoutPause = 'Add a column of a new type, fill it with an UPDATE, and drop the old one in a later release.';
    add({ what: `changes the fields of ${owner}`, newRows: 'values', oldRows: 'values', withoutPause });
  } else if (words.includes('default') || words.includes('rename')) add({ what: `changes ${owner}` });
  else if (words.includes('drop')) add({ what: `drops a constraint of ${owner}`, newRows: 'values' });
  else add({ what: `adds a constraint to ${owner}`, oldRows: 'values' });
}

/** The names of the objects, other than tables and indexes, that a command makes, moves or drops. */
function namesOfSupport(mirror: Mirror, command: Command): string[] {
  const { catalog } = mirror.reader;
  const isTaken = (name: string): boolean => mirror.hasAltered(name);
  const lacks = (name: string, has: unknown): string[] => (has && !isTaken(name) ? [] : [name]);
  switch (command.kind) {
    case 'create-type':
      return lacks(
        command.type.name,
        catalog?.schemas.get(command.type.schema ?? 'public')?.types.get(command.type.name),
      );
    case 'create-schema':
      return lacks(command.schema.name, catalog?.schemas.get(command.schema.name));
    case 'create-routine':
      return [command.routine.name.name];
    case 'create-collation':
      return lacks(command.name, catalog?.collations.get(command.name));
    case 'create-table':
      return command.relationKind === 'sequence'
        ? lacks(command.table.name, catalog?.table(command.table.schema ?? 'public', command.table.name))
        : [];
    case 'rename':
      return command.object === 'type' ? [command.target.name, command.to.name] : [];
    case 'set-schema':
      return command.object === 'type' ? [command.target.name] : [];
    case 'drop':
      return command.object === 'type'
        ? command.targets.map(({ name }) => name).filter((name) => !isUsedBesides(mirror, name))
        : [];
    default:
      return [];
  }
}

/** A type's name, and the one that it had before a move renamed it. */
function namesOfType({ moves }: Mirror, type: string): string[] {
  return [type, ...moves.flatMap(({ serves = [] }) => (serves[1] === type ? serves : []))];
}

/** Whether a table of the subscriber that the deploy leaves alone may have a column of the type. */
function isUsedBesides(mirror: Mirror, type: string): boolean {
  const followed = new Set([...mirror.counterparts.values()].map(({ own }) => own));
  const names = namesOfType(mirror, type);
  return (mirror.reader.catalog?.tables() ?? []).some(
    (table) =>
      !followed.has(table) && table.columns.some((column) => names.includes(column.type?.definition?.name ?? '')),
  );
}

export function followSupport(mirror: Mirror, moment: Moment): void {
  const { statement } = moment;
  const { command } = statement;
  const serves = namesOfSupport(mirror, command);
  const [name] = serves;
  if (name === undefined) return;
  const sql =
    command.kind === 'create-schema' ? `CREATE SCHEMA IF NOT EXISTS ${quoteName(name)};` : terminated(statement);
  const callers = [...moment.before.values()].filter((state) => mirror.reception.receives(state));
  if (command.kind === 'create-routine' && callers[0]) {
    // The new body may take more rows than the old one, or fewer.
    return mirror.add(moment, undefined, {
      sql,
      what: `replaces ${quoteName(name)}(), which ${callers[0].label} calls for each row`,
      tables: callers.flatMap(({ family }) => family),
      alters: [nameKey(name)],
      newRows: 'values',
      oldRows: 'values',
      withoutPause: 'Create a function of another name, and replace the constraint or column that calls it.',
    });
  }
  const verb = command.kind === 'drop' ? 'drops' : command.kind.startsWith('create') ? 'creates' : 'renames';
  // A type goes after its columns, and after the types that may be built on it.
  const freed =
    verb === 'drops' ? ['dropped types', ...serves.flatMap((each) => namesOfType(mirror, each)).map(typeKey)] : [];
  const alters = [...serves.map(nameKey), ...freed];
  mirror.add(moment, undefined, { sql, what: `${verb} ${quoteName(name)}`, serves, alters });
}

/** A view of the subscriber's own stands in the way of a change to its table just as the publisher's does. */
export function followView(mirror: Mirror, moment: Moment): void {
  const { statement } = moment;
  const { command } = statement;
  const names = command.kind === 'drop' ? command.targets : command.kind === 'create-table' ? [command.table] : [];
  const isView = ({ schema = 'public', name }: { schema: string | undefined; name: string }): boolean =>
    mirror.reader.catalog?.table(schema, name)?.kind.endsWith('view') === true;
  const [view] = names;
  if (!view || !names.every(isView)) return;
  const words = wordsIn(statement.text);
  const tables = [...mirror.timeline.end.values()].filter(({ name }) => words.includes(name));
  const isRemade = mirror.hasAltered(view.name);
  if (command.kind !== 'drop' && !isRemade) return;
  mirror.add(moment, undefined, {
    sql: terminated(statement),
    what: `${command.kind === 'drop' ? 'drops' : 'creates'} view ${quoteName(view.name)}`,
    alters: [...names.map(({ name }) => nameKey(name)), ...tables.map((state) => partKey(state, '#shape'))],
  });
}

/** Leaves out the moves that serve nothing, and puts first what the others need from earlier migrations. */
export function withSupports(mirror: Mirror): Move[] {
  const { moves, timeline } = mirror;
  const kept = new Set(moves.filter(({ serves }) => !serves));
  const [first] = kept;
  const inUse = [...timeline.start.values()].flatMap((state) =>
    [...state.columns].flatMap(([column, { type, generated }]) =>
      type &&
      (generated ? mirror.reception.receives(state) : mirror.reception.sends(timeline.start, state.table, column))
        ? type.name
        : [],
    ),
  );
  const wanted = new Set([...inUse, ...[...kept].flatMap(({ sql }) => wordsIn(sql))]);
  const older: Move[] = [];
  // A set's iterator also visits what is added meanwhile.
  for (const word of wanted) {
    const found = moves.filter((move) => !kept.has(move) && move.serves?.includes(word));
    for (const move of found) kept.add(move);
    const made = first && !inUse.includes(word) ? olderSupports(mirror, word, first.span) : [];
    older.unshift(...made.filter(({ sql }) => !older.some((other) => other.sql === sql)));
    for (const { sql } of [...found, ...made]) for (const other of wordsIn(sql)) wanted.add(other);
  }
  const isBasic = ({ sql }: Move): boolean => /^CREATE (?:SCHEMA|EXTENSION)/.test(sql);
  return [
    ...older.filter(isBasic),
    ...older.filter((move) => !isBasic(move)),
    ...moves.filter((move) => kept.has(move)),
  ];
}

/** What the publisher has of this name, other than from the new migrations, and the subscriber may lack. */
function olderSupports(mirror: Mirror, word: string, span: Span): Move[] {
  const { timeline, reader, showsTables } = mirror;
  const { catalog: publisher } = timeline;
  const own = reader.catalog;
  const isMade = mirror.moves.some(({ serves, what }) => serves?.includes(word) && what.startsWith('creates'));
  const tolerant = (sql: string, condition: string): string =>
    showsTables ? sql : doStatement(`BEGIN\n  ${sql}\nEXCEPTION WHEN ${condition} THEN NULL;\nEND`);
  const found = timeline.types
    .filter((type) => type.name === word && !ownType(mirror, type))
    .map((type) => tolerant(typeDefinition(type), 'duplicate_object'));
  const routine = publisher.routines.get(word);
  if (routine && !isMade && !own?.routines.get(word))
    found.push(tolerant(terminated(routine.defined.execution.statement), 'duplicate_function'));
  for (const { tables } of isMade ? [] : publisher.schemas.values()) {
    const sequence = tables.get(word);
    if (sequence?.kind === 'sequence' && !own?.table(sequence.schema.name, word))
      found.push(`CREATE SEQUENCE IF NOT EXISTS ${quoteQualified(sequence.schema.name, word)};`);
  }
  const isKnownSchema =
    own?.schemas.get(word) ??
    [...timeline.start.values()].some((state) => state.schema === word && mirror.reception.receives(state));
  const isRenamedTo = mirror.moves.some(({ sql }) => sql.startsWith('ALTER SCHEMA') && wordsIn(sql).at(-1) === word);
  if (word !== 'public' && publisher.schemas.get(word) && !isMade && !isKnownSchema && !isRenamedTo)
    found.push(`CREATE SCHEMA IF NOT EXISTS ${quoteName(word)};`);
  const extension = EXTENSION_WORDS.find(([, pattern]) => pattern.test(word))?.[0] ?? word;
  if (publisher.extensions.get(extension) && !own?.extensions.get(extension))
    found.push(`CREATE EXTENSION IF NOT EXISTS ${quoteName(extension)};`);
  return found.map((sql) => ({
    tick: 0,
    span,
    sql,
    what: `creates ${quoteName(word)}`,
    tables: [],
    alters: [nameKey(word)],
    uses: wordsIn(sql).map(nameKey),
  }));
}

function typeDefinition({ form, schema, name, labels, created }: UserType): string {
  if (form !== 'enum') return terminated(created.execution.statement);
  return `CREATE TYPE ${quoteQualified(schema.name, name)} AS ENUM (${labels.map(quoteLiteral).join(', ')});`;
}
