import { PLATFORM_PUBLICATION } from '../../project/consumers/names';
import { childrenOf, type Expr, type ExprOf } from '../../sql/expression';
import { isName, tokenize } from '../../sql/lexer';
import { hasPlaceholder } from '../../sql/placeholders';
import type { Scope } from '../commands/scope';
import { hasSlot } from '../commands/slots';
import { findColumn } from '../model/catalog';
import { asPublishedBy, leavesOf } from '../model/membership';
import type { Table } from '../model/objects';

/** What a guard's WHERE clause asks about. */
type GuardTarget = Partial<
  Record<'publication' | 'subscription' | 'slot' | 'schema' | 'table' | 'column' | 'key', string>
>;

const GUARD_TARGETS = new Map<string, keyof GuardTarget>([
  ['pubname', 'publication'],
  ['subname', 'subscription'],
  ['slot_name', 'slot'],
  ['schemaname', 'schema'],
  ['nspname', 'schema'],
  ['table_schema', 'schema'],
  ['tablename', 'table'],
  ['relname', 'table'],
  ['table_name', 'table'],
  ['column_name', 'column'],
  ['conname', 'key'],
  ['indexname', 'key'],
  ['constraint_name', 'key'],
]);

/** The answer to `EXISTS (SELECT FROM a_catalog WHERE ...)`, where the files give it. */
export function existsInCatalog(
  scope: Scope,
  { from, where }: ExprOf<'subquery'>,
  textOf: (expr: Expr) => string | undefined,
): boolean | undefined {
  const subject: GuardTarget = {};
  let asksMore = false;
  for (const term of where?.kind === 'and' ? where.args : where ? [where] : []) {
    const equality = term.kind === 'operator' && term.name === '=' ? term : undefined;
    const key = equality?.left?.kind === 'column' ? GUARD_TARGETS.get(equality.left.name) : undefined;
    const text = equality && textOf(equality.right);
    if (key && text !== undefined && !hasPlaceholder(text)) subject[key] = text;
    else asksMore = true;
  }
  const answer = exists(scope, from, subject);
  return asksMore && answer ? undefined : answer;
}

const isPresent = (found: unknown, isAbsent: boolean): boolean | undefined =>
  found ? true : isAbsent ? false : undefined;

function undoubted<Found extends object>({ catalog }: Scope, found: Found | undefined): Found | undefined {
  return found && !catalog.doubted.get(found) ? found : undefined;
}

function exists(scope: Scope, from: readonly string[], subject: GuardTarget): boolean | undefined {
  const { catalog } = scope;
  const { publication, subscription, slot, schema, table: name, column, key } = subject;
  if (publication !== undefined) return isPublished(scope, from, publication, subject);
  if (subscription !== undefined)
    return isPresent(
      undoubted(scope, catalog.subscriptions.get(subscription)),
      catalog.subscriptions.wasRemoved(subscription),
    );
  if (slot !== undefined) return hasSlot(catalog, slot);
  if (key !== undefined)
    return isPresent(
      scope.find({ schema, name: key }, ({ indexes }) => indexes),
      false,
    );
  if (name === undefined) return undefined;
  const table = tableIn(scope, subject);
  if (column !== undefined)
    return table ? isPresent(findColumn(table, column), table.columnsKnown) : relationExists(scope, schema, name);
  if (!from.every((view) => ['pg_tables', 'tables', 'pg_class', 'pg_namespace'].includes(view))) return undefined;
  if (!table) return relationExists(scope, schema, name);
  return from.includes('pg_tables') && table.kind !== 'table' ? false : isPresent(table.created, false);
}

/** A catalog lists the tables of every schema, not only those on the search path. */
function tableIn(scope: Scope, { schema, table: name }: GuardTarget): Table | undefined {
  if (name === undefined) return undefined;
  const found = scope.find({ schema, name }, ({ tables }) => tables);
  if (found || schema !== undefined) return found;
  return scope.catalog.schemas
    .values()
    .find(({ tables }) => tables.get(name))
    ?.tables.get(name);
}

function isPublished(scope: Scope, from: readonly string[], name: string, subject: GuardTarget): boolean | undefined {
  const { catalog } = scope;
  const publication = undoubted(scope, catalog.publications.get(name));
  if (catalog.lacksPublication(name)) return false;
  if (from.every((view) => view === 'pg_publication'))
    return isPresent(publication ?? name === PLATFORM_PUBLICATION, false);
  const table = tableIn(scope, subject);
  if (!table) {
    const isAbsent = subject.table !== undefined && relationExists(scope, subject.schema, subject.table) === false;
    return isAbsent ? false : undefined;
  }
  if (!publication) return undefined;
  const isSentAs = (leaf: Table): boolean => asPublishedBy(publication, leaf)?.sentAs === table;
  if (from.includes('pg_publication_tables')) {
    // Unless under ALL TABLES, the view shows an unlogged partition too, of which nothing is sent.
    const parent = table.persistence === 'unlogged' && !table.isPartitioned ? table.partitionOf?.parent : undefined;
    const isShown = publication.viaRoot.value
      ? isSentAs(table)
      : parent !== undefined && !publication.allTables && asPublishedBy(publication, parent) !== undefined;
    return isPresent(isShown || leavesOf(table).some(isSentAs), publication.membersKnown);
  }
  return from.includes('pg_publication_rel')
    ? isPresent(table.publicationTables.get(publication), publication.membersKnown)
    : undefined;
}

function relationExists(scope: Scope, schema: string | undefined, name: string): boolean | undefined {
  if (scope.find({ schema, name }, ({ indexes }) => indexes)) return true;
  const table = scope.find({ schema, name }, ({ tables }) => tables);
  const homes = schema === undefined ? scope.session.searchPath : [schema];
  return isPresent(
    table?.created,
    homes.every((home) => scope.catalog.lacksTable(home, name)),
  );
}

/** The answer to `to_regclass(text) IS NOT NULL`. */
export function regclassExists(scope: Scope, text: string): boolean | undefined {
  const [table, schema] = tokenize(text)
    .filter(isName)
    .map(({ value }) => value)
    .reverse();
  return table === undefined ? undefined : relationExists(scope, schema, table);
}

const ENVIRONMENT =
  /^(?:pg_(?:roles|user|authid|database|extension|available_extensions|settings)|current_(?:setting|database))$/;

/** Whether a guard asks only where it runs. Such a guard is no protection against an object being there, or not. */
export function isAboutEnvironment(guard: Expr): boolean {
  if (guard.kind === 'subquery') return guard.from.every((name) => ENVIRONMENT.test(name));
  if (guard.kind === 'column' || (guard.kind === 'call' && !ENVIRONMENT.test(guard.name))) return false;
  return childrenOf(guard).every(isAboutEnvironment);
}
