import { hasPlaceholder } from '../sql/placeholders';
import { unlist } from './commands/listings';
import { forgetPublication } from './commands/publication';
import type { Publication, Site, Subscription, Table } from './model';
import type { Scope } from './scope';
import { familyOf, UNKNOWN_IDENTITY } from './tables';
import { primaryKeyOf } from './write-check';

const FILLER = new Set([
  'or',
  'replace',
  'unique',
  'unlogged',
  'materialized',
  'foreign',
  'concurrently',
  'if',
  'not',
  'exists',
  'only',
]);

/**
 * Makes unknown whatever a statement that cannot be followed may have touched.
 * `words` are its keywords and names, with placeholders for those that are unknown; none at all stands for any SQL.
 */
export function blur(scope: Scope, words: readonly string[]): void {
  const [verb, object, ...rest] = words.filter((word) => !FILLER.has(word));
  if (verb === undefined || hasPlaceholder(verb) || verb === 'do' || verb === 'call') return blurEverything(scope);
  if (!['create', 'alter', 'drop'].includes(verb) || object === undefined) return;
  if (hasPlaceholder(object)) return blurEverything(scope);
  const has = (...keywords: string[]): boolean => rest.some((word) => keywords.includes(word));
  const named = <Item extends { name: string }>(all: Item[], names: readonly string[]): Item[] =>
    names.some(hasPlaceholder) ? all : all.filter(({ name }) => names.includes(name));

  if (verb === 'create' && ['table', 'view', 'schema', 'publication', 'subscription'].includes(object))
    return forgetAbsences(scope);
  const renames = has('rename') && !has('column', 'constraint') && object !== 'index';
  const removesTables =
    verb === 'drop' ? object === 'table' || object === 'schema' : object === 'table' && has('schema');
  if (renames || removesTables) forgetNames(scope);
  if (object === 'publication') {
    for (const publication of named(scope.catalog.publications.values(), rest.slice(0, 1)))
      blurPublication(scope, publication, verb, rest);
  } else if (object === 'subscription') {
    for (const subscription of named(scope.catalog.subscriptions.values(), rest.slice(0, 1)))
      blurSubscription(scope, subscription, verb);
  } else if (object === 'index' && verb === 'create') {
    for (const table of named(scope.catalog.tables(), tableNameIn(rest.slice(rest.indexOf('on') + 1), scope)))
      scope.journal.set(table, 'indexesKnown', false);
  } else if (object === 'table' || (object === 'schema' && verb === 'drop')) {
    const name = tableNameIn(rest, scope);
    const action = rest.slice(rest.indexOf(name[0] ?? '') + 1).find((word) => !hasPlaceholder(word));
    const tables = object === 'table' ? named(scope.catalog.tables(), name) : scope.catalog.tables();
    if (verb === 'drop' || action === undefined || has('unlogged', 'attach', 'detach') || words.includes('unlogged'))
      blurTables(scope, tables);
    else
      blurAltered(
        scope,
        tables.flatMap((table) => familyOf(table, false)),
        has,
      );
  }
}

/** The table's own name among the words that start with it or with its schema. */
function tableNameIn([first = '', second = '']: readonly string[], { catalog }: Scope): string[] {
  const mayBeSchema = first === 'public' || hasPlaceholder(first) || catalog.schemas.get(first) !== undefined;
  const isKnownTable = mayBeSchema && catalog.schemas.values().some(({ tables }) => tables.get(second));
  return [isKnownTable || (mayBeSchema && hasPlaceholder(second)) ? second : first];
}

function blurAltered({ journal }: Scope, tables: readonly Table[], has: (...keywords: string[]) => boolean): void {
  const addsKey = has('primary', 'exclude', 'key') || (has('add') && !has('column', 'check'));
  const changesColumns =
    has('column', 'type', 'null', 'default') || (has('add', 'drop') && !has('constraint', 'primary'));
  for (const table of tables) {
    if (has('identity') && has('replica')) journal.set(table, 'identity', UNKNOWN_IDENTITY);
    else if ((addsKey && !has('references')) || (has('drop') && has('constraint') && primaryKeyOf(table)))
      journal.set(table, 'indexesKnown', false);
    if (!changesColumns || has('replica')) continue;
    journal.set(table, 'columnsKnown', false);
    if (has('add')) continue;
    for (const column of table.columns) {
      if (has('null', 'drop') && !(has('set') && column.notNull)) journal.set(column, 'notNull', undefined);
      if (has('type', 'drop')) journal.set(column, 'type', undefined);
      if (has('default')) journal.set(column, 'filler', 'unknown');
    }
  }
}

function blurTables({ journal }: Scope, tables: readonly Table[]): void {
  for (const table of tables) {
    journal.set(table, 'identity', UNKNOWN_IDENTITY);
    journal.set(table, 'indexesKnown', false);
    journal.set(table, 'columnsKnown', false);
  }
}

function blurPublication(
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
  scope.journal.set(publication, 'membersKnown', false);
  if (action !== 'add') for (const listing of publication.listings.values()) unlist(scope, listing);
}

function blurSubscription(scope: Scope, subscription: Subscription, verb: string): void {
  const { journal } = scope;
  if (verb === 'drop') return journal.forget(scope.catalog.subscriptions, subscription.name);
  journal.set(subscription, 'enabled', undefined);
  journal.set(subscription, 'slot', undefined);
  journal.set(subscription, 'publicationsKnown', false);
  journal.set(subscription, 'refreshed', siteOf(scope));
}

export function blurEverything(scope: Scope): void {
  const { catalog } = scope;
  forgetNames(scope);
  blurTables(scope, catalog.tables());
  for (const publication of catalog.publications.values()) scope.journal.set(publication, 'membersKnown', false);
  for (const subscription of catalog.subscriptions.values()) blurSubscription(scope, subscription, 'alter');
}

/** Any name may now be taken, or free. */
function forgetNames(scope: Scope): void {
  forgetAbsences(scope);
  scope.journal.set(scope.catalog, 'unfollowedRemoval', siteOf(scope));
}

function forgetAbsences(scope: Scope): void {
  const { catalog, journal } = scope;
  journal.set(catalog, 'unfollowed', siteOf(scope));
  journal.set(catalog, 'unfollowedRemoval', siteOf(scope));
  journal.forgetRemovals(catalog.schemas);
  journal.forgetRemovals(catalog.publications);
  journal.forgetRemovals(catalog.subscriptions);
  for (const schema of catalog.schemas.values()) journal.forgetRemovals(schema.tables);
}

const siteOf = (scope: Scope): Site => scope.site(scope.step.statement.span);

/** After a statement that fails, what it was meant to make is not known to be absent: that would be one mistake twice. */
export function forgetAbsenceOf(scope: Scope, words: readonly string[]): void {
  const { catalog, journal } = scope;
  const [verb, object, ...rest] = words.filter((word) => !FILLER.has(word));
  if (verb !== 'create' || rest[0] === undefined) return;
  if (object === 'publication' && !catalog.publications.get(rest[0])) journal.forget(catalog.publications, rest[0]);
  if (object === 'subscription' && !catalog.subscriptions.get(rest[0])) journal.forget(catalog.subscriptions, rest[0]);
  if (object !== 'table') return;
  for (const schema of catalog.schemas.values()) {
    journal.set(schema, 'complete', false);
    for (const name of rest.slice(0, 2)) if (schema.tables.wasRemoved(name)) journal.forget(schema.tables, name);
  }
}
