import { hasPlaceholder } from '../../sql/placeholders';
import type { Publication, Site, Subscription, Table } from '../model/objects';
import { familyOf, UNKNOWN_IDENTITY } from '../model/tables';
import { primaryKeyOf } from '../model/write-check';
import { forgetPublication } from './publication';
import { unlist } from './publication-tables';
import type { Scope } from './scope';

const MODIFIERS = ['or', 'replace', 'unique', 'unlogged', 'materialized', 'foreign'];
const FILLER = ['concurrently', 'if', 'not', 'exists', 'only'];

/** A statement's verb, the kind of its object, and the other words that tell something. */
function essenceOf([verb, ...rest]: readonly string[]): string[] {
  const object = rest.findIndex((word) => !MODIFIERS.includes(word));
  return verb === undefined ? [] : [verb, ...rest.slice(object).filter((word) => !FILLER.includes(word))];
}

/**
 * Makes unknown whatever a statement that cannot be followed may have touched.
 * `words` are its keywords and names, with placeholders for those that are unknown; none at all stands for any SQL.
 */
export function markUnknown(scope: Scope, words: readonly string[]): void {
  const [verb, object, ...rest] = essenceOf(words);
  if (verb === undefined || hasPlaceholder(verb) || verb === 'do' || verb === 'call')
    return markEverythingUnknown(scope);
  if (!['create', 'alter', 'drop'].includes(verb) || object === undefined) return;
  if (hasPlaceholder(object)) return markEverythingUnknown(scope);
  if (verb === 'create') return markCreationUnknown(scope, object, rest);

  const { catalog } = scope;
  const has = among(rest);
  if (has('rename') && !has('column', 'constraint') && object !== 'index') forgetNames(scope);
  if (object === 'publication') {
    for (const publication of named(catalog.publications.values(), rest[0]))
      markPublicationUnknown(scope, publication, verb, rest);
  } else if (object === 'subscription') {
    for (const subscription of named(catalog.subscriptions.values(), rest[0]))
      markSubscriptionUnknown(scope, subscription, verb);
  } else if (object === 'table' && verb === 'alter') {
    markAlterationUnknown(scope, rest);
  } else if (verb === 'drop' && (object === 'table' || object === 'schema')) {
    forgetNames(scope);
    markTablesUnknown(scope, object === 'table' ? readTarget(scope, rest).tables : catalog.tables());
  }
}

/** Gives a test of whether any of some keywords is among these words. */
const among =
  (words: readonly string[]) =>
  (...keywords: string[]): boolean =>
    words.some((word) => keywords.includes(word));

/** A name with a placeholder may be any. */
function named<Item extends { name: string }>(all: Item[], name = ''): Item[] {
  return hasPlaceholder(name) ? all : all.filter((item) => item.name === name);
}

/** Words that start with a table's name or with its schema: the tables that they may mean, and what follows. */
function readTarget({ catalog }: Scope, words: readonly string[]): { tables: Table[]; rest: readonly string[] } {
  const [first = '', second = ''] = words;
  const mayBeSchema = first === 'public' || hasPlaceholder(first) || catalog.schemas.get(first) !== undefined;
  const qualified = mayBeSchema ? named(catalog.tables(), second) : [];
  if (qualified.length > 0) return { tables: qualified, rest: words.slice(2) };
  return { tables: named(catalog.tables(), first), rest: words.slice(1) };
}

function markCreationUnknown(scope: Scope, object: string, words: readonly string[]): void {
  if (['table', 'view', 'schema', 'publication', 'subscription'].includes(object)) forgetAbsences(scope);
  if (object !== 'index') return;
  for (const table of readTarget(scope, words.slice(words.indexOf('on') + 1)).tables)
    scope.journal.set(table, 'indexesKnown', false);
}

function markAlterationUnknown(scope: Scope, words: readonly string[]): void {
  const { journal } = scope;
  const { tables, rest: actions } = readTarget(scope, words);
  const has = among(actions);
  if (has('schema')) forgetNames(scope);
  if (actions.every(hasPlaceholder) || has('unlogged', 'attach', 'detach')) return markTablesUnknown(scope, tables);

  const addsKey = has('primary', 'exclude', 'unique') || (has('add') && !has('column', 'check', 'references'));
  const dropsKey = has('drop') && has('constraint');
  const changesColumns =
    has('column', 'type', 'null', 'default') || (has('add', 'drop') && !has('constraint', 'primary'));
  for (const table of tables.flatMap((target) => familyOf(target, false))) {
    if (addsKey || (dropsKey && primaryKeyOf(table))) journal.set(table, 'indexesKnown', false);
    if (has('replica') && has('identity')) journal.set(table, 'identity', UNKNOWN_IDENTITY);
    else if (changesColumns) markColumnsUnknown(scope, table, actions);
  }
}

function markColumnsUnknown({ journal }: Scope, table: Table, actions: readonly string[]): void {
  const has = among(actions);
  journal.set(table, 'columnsKnown', false);
  if (has('add')) return;
  for (const column of table.columns) {
    if (has('null', 'drop') && !(has('set') && column.notNull)) journal.set(column, 'notNull', undefined);
    if (has('type', 'drop')) journal.set(column, 'type', undefined);
    if (has('default')) journal.set(column, 'filler', 'unknown');
  }
}

function markTablesUnknown({ journal }: Scope, tables: readonly Table[]): void {
  for (const table of tables) {
    journal.set(table, 'identity', UNKNOWN_IDENTITY);
    journal.set(table, 'indexesKnown', false);
    journal.set(table, 'columnsKnown', false);
  }
}

function markPublicationUnknown(
  scope: Scope,
  publication: Publication,
  verb: string,
  [, action, ...rest]: readonly string[],
): void {
  if (action === 'owner') return;
  const setsOptions = action === 'set' && !rest.includes('table') && !rest.includes('tables');
  if (verb === 'drop' || action === 'rename' || setsOptions) {
    return forgetPublication(scope, publication);
  }
  markMembersUnknown(scope, publication);
  if (action !== 'add')
    for (const publicationTable of publication.publicationTables.values()) unlist(scope, publicationTable);
}

function markMembersUnknown(scope: Scope, publication: Publication): void {
  scope.journal.set(publication, 'membersKnown', false);
  scope.journal.set(publication, 'unknownSince', siteOf(scope));
}

function markSubscriptionUnknown(scope: Scope, subscription: Subscription, verb: string): void {
  const { journal } = scope;
  if (verb === 'drop') return journal.forget(scope.catalog.subscriptions, subscription.name);
  journal.set(subscription, 'enabled', undefined);
  journal.set(subscription, 'slot', undefined);
  journal.set(subscription, 'publicationsKnown', false);
  journal.set(subscription, 'refreshed', siteOf(scope));
}

export function markEverythingUnknown(scope: Scope): void {
  const { catalog } = scope;
  forgetNames(scope);
  markTablesUnknown(scope, catalog.tables());
  for (const publication of catalog.publications.values()) markMembersUnknown(scope, publication);
  for (const subscription of catalog.subscriptions.values()) markSubscriptionUnknown(scope, subscription, 'alter');
}

/** Makes it unknown, for every name, whether an object has it. */
function forgetNames(scope: Scope): void {
  forgetAbsences(scope);
  scope.journal.set(scope.catalog, 'unfollowedRemoval', siteOf(scope));
}

export function forgetAbsences(scope: Scope): void {
  const { catalog, journal } = scope;
  journal.set(catalog, 'unfollowed', siteOf(scope));
  journal.forgetRemovals(catalog.schemas);
  journal.forgetRemovals(catalog.publications);
  journal.forgetRemovals(catalog.subscriptions);
  for (const schema of catalog.schemas.values()) journal.forgetRemovals(schema.tables);
}

const siteOf = (scope: Scope): Site => scope.site(scope.execution.statement.span);

/** After a statement that fails, what it was meant to make is not known to be absent: that would be one mistake twice. */
export function forgetAbsenceOf(scope: Scope, words: readonly string[]): void {
  const { catalog, journal } = scope;
  const [verb, object, ...rest] = essenceOf(words);
  if (verb !== 'create' || rest[0] === undefined) return;
  if (object === 'publication' && !catalog.publications.get(rest[0])) journal.forget(catalog.publications, rest[0]);
  if (object === 'subscription' && !catalog.subscriptions.get(rest[0])) journal.forget(catalog.subscriptions, rest[0]);
  if (object !== 'table') return;
  for (const schema of catalog.schemas.values()) {
    journal.set(schema, 'complete', false);
    for (const name of rest.slice(0, 2)) if (schema.tables.wasRemoved(name)) journal.forget(schema.tables, name);
  }
}
