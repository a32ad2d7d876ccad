import { childrenOf, type Expr, type ExprOf } from '../../sql/expression';
import { isName, tokenize } from '../../sql/lexer';
import { hasPlaceholder } from '../../sql/placeholders';
import { findColumn } from '../catalog';
import { hasSlot } from '../commands/slots';
import { coverageBy, leavesOf } from '../membership';
import type { Table } from '../model';
import type { Scope } from '../scope';

/** What a guard's WHERE clause asks about. */
type Subject = Partial<Record<'publication' | 'subscription' | 'slot' | 'schema' | 'table' | 'column' | 'key', string>>;

const SUBJECTS = new Map<string, keyof Subject>([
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
  const subject: Subject = {};
  let asksMore = false;
  for (const term of where?.kind === 'and' ? where.args : where ? [where] : []) {
    const isEquality = term.kind === 'operator' && term.name === '=' && term.left?.kind === 'column';
    const key = isEquality && term.left?.kind === 'column' ? SUBJECTS.get(term.left.name) : undefined;
    const text = isEquality ? textOf(term.right) : undefined;
    if (key && text !== undefined && !hasPlaceholder(text)) subject[key] = text;
    else asksMore = true;
  }
  const answer = exists(scope, from, subject);
  return asksMore && answer ? undefined : answer;
}

function exists(scope: Scope, from: readonly string[], subject: Subject): boolean | undefined {
  const { catalog } = scope;
  const table =
    subject.table === undefined
      ? undefined
      : scope.find({ schema: subject.schema, name: subject.table }, ({ tables }) => tables);
  const isPresent = (found: unknown, isAbsent: boolean): boolean | undefined =>
    found ? true : isAbsent ? false : undefined;
  if (subject.publication !== undefined) {
    const publication = catalog.publications.get(subject.publication);
    if (!publication || (from.length === 1 && from[0] === 'pg_publication'))
      return isPresent(publication, catalog.lacksPublication(subject.publication));
    if (!table || !from.includes('pg_publication_tables')) return table?.listings.get(publication) ? true : undefined;
    const isSentAs = (leaf: Table): boolean => coverageBy(publication, leaf)?.sentAs === table;
    return isPresent(leavesOf(table).some(isSentAs), publication.membersKnown);
  }
  if (subject.subscription !== undefined)
    return isPresent(
      catalog.subscriptions.get(subject.subscription),
      catalog.subscriptions.wasRemoved(subject.subscription),
    );
  if (subject.slot !== undefined) return hasSlot(catalog, subject.slot);
  if (subject.key !== undefined)
    return isPresent(
      scope.find({ schema: subject.schema, name: subject.key }, ({ indexes }) => indexes),
      false,
    );
  if (subject.column !== undefined) return table && isPresent(findColumn(table, subject.column), table.columnsKnown);
  if (
    subject.table === undefined ||
    !from.every((name) => ['pg_tables', 'tables', 'pg_class', 'pg_namespace'].includes(name))
  )
    return undefined;
  return isPresent(table?.created, !table && catalog.lacksTable(subject.schema ?? 'public', subject.table));
}

/** The answer to `to_regclass(text) IS NOT NULL`. */
export function relationExists(scope: Scope, text: string): boolean | undefined {
  const [table, schema] = tokenize(text)
    .filter(isName)
    .map(({ value }) => value)
    .reverse();
  return exists(scope, [], { schema, table });
}

const ENVIRONMENT =
  /^(?:pg_(?:roles|user|authid|database|extension|available_extensions|settings)|current_(?:setting|database))$/;

/** Whether a guard asks only where it runs. Such a guard is no protection against an object being there, or not. */
export function isAboutEnvironment(guard: Expr): boolean {
  if (guard.kind === 'subquery') return guard.from.every((name) => ENVIRONMENT.test(name));
  if (guard.kind === 'column' || (guard.kind === 'call' && !ENVIRONMENT.test(guard.name))) return false;
  return childrenOf(guard).every(isAboutEnvironment);
}
