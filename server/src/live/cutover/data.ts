// Compares the data that no stream carries.
import { sqlName } from '../../catalog/model/catalog';
import { filterSql, fromSql, rowSetOf } from '../../changes/remedies/row-sets';
import { lineOf } from '../../changes/remedies/transfer';
import type { QualifiedName } from '../../postgres/database-object';
import { quoteQualified } from '../../postgres/quote';
import type { Link, TableFlow } from '../../replication/topology';
import { type UncarriedTable, uncarriedTables } from '../../replication/uncarried';
import type { ComparedTable, LargeObjects } from '../../rules/server/cutover/evidence';
import type { SubscribedTable } from '../../rules/server/facts';
import type { PairOptions } from '../pair';
import { inExtensionSql, type Reading } from './reading';

/** The same in every encoding, and for the rows in any order. */
const hashSql = (bytes: string): string => `sum(('x' || left(md5(${bytes}), 16))::bit(64)::bigint)::text`;

/** An extension fills its own tables, except for the rows that it marks as the user's. */
const EXTENSION_TABLES = `
  SELECT nspname AS schema, relname AS name, (
      SELECT coalesce(nullif(regexp_replace(condition, '^\\s*WHERE', '', 'i'), ''), 'true')
      FROM pg_extension, unnest(extconfig, extcondition) AS config (relation, condition) WHERE relation = c.oid) AS "userRowsSql"
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind IN ('r', 'p') AND ${inExtensionSql('pg_class', 'c.oid')}`;

/** By quoted name, the tables of the publisher's extensions, each with the condition for the user's rows, if any. */
export async function readExtensionTables(reading: Reading): Promise<Map<string, string | null>> {
  const rows = await reading.query<QualifiedName & { userRowsSql: string | null }>(
    reading.publisher,
    'extensions',
    EXTENSION_TABLES,
  );
  return new Map(rows?.map(({ schema, name, userRowsSql }) => [quoteQualified(schema, name), userRowsSql]));
}

export async function compareTables(
  reading: Reading,
  links: readonly Link[],
  extensionTables: ReadonlyMap<string, string | null>,
  onProgress: PairOptions['onProgress'],
): Promise<ComparedTable[]> {
  const { publisher, subscriber } = reading;
  const copies = new Map(
    publisher.readers.flatMap((reader) =>
      reader.tables.map(({ schema, name, copy }) => [JSON.stringify([reader.name, schema, name]), copy]),
    ),
  );
  const copyOf = ({ link, table }: TableFlow): SubscribedTable['copy'] | undefined =>
    copies.get(JSON.stringify([link.subscription.name, table.schema.name, table.name]));
  const all = uncarriedTables(
    publisher.catalog,
    subscriber.catalog,
    links.flatMap(({ flows }) => flows),
    copyOf,
  );
  const compared: ComparedTable[] = [];
  for (const [done, uncarried] of all.entries()) {
    onProgress?.({ message: 'Comparing the tables that no stream carries', done, total: all.length });
    const userRows = extensionTables.get(sqlName(uncarried.table));
    if (userRows === null) continue;
    const outside =
      uncarried.reason === 'filtered' ? `(${filterSql(uncarried.flows) ?? 'true'}) IS NOT TRUE` : undefined;
    const result = await compareTable(reading, uncarried, outside ?? `(${userRows?.replace(/\s+/g, ' ') ?? 'true'})`);
    if (result) compared.push(result);
  }
  return compared;
}

async function compareTable(
  reading: Reading,
  uncarried: UncarriedTable,
  where: string,
): Promise<ComparedTable | undefined> {
  const { table, target, reason } = uncarried;
  const what = `table ${sqlName(table)}`;
  const hasRows = (from: string): string => `SELECT FROM ${from} WHERE ${where} LIMIT 1`;
  const rows = target?.kind === 'table' ? rowSetOf(table, target, where) : undefined;
  const found = await reading.both(
    what,
    hasRows(fromSql(table)),
    rows ? hasRows(rows.onSubscriber) : 'SELECT WHERE false',
  );
  if (!found) return undefined;
  const [publisherHasRows, subscriberHasRows] = [found[0].length > 0, found[1].length > 0];
  // Rows in a table that is empty on the publisher are the subscriber's own, unless deletes were left out.
  const isShared = subscriberHasRows && (publisherHasRows || reason === 'actions');
  const result = { ...uncarried, subscriberHasRows, rows: rows && { ...rows, replaces: isShared } };
  if (!rows || !isShared) return { ...result, differs: publisherHasRows };
  if (reason === 'uncopied') return { ...result, differs: false };

  const sumSql = (from: string): string =>
    `SELECT ${hashSql(`convert_to(${lineOf(rows)}, 'UTF8')`)} AS sum FROM ${from} WHERE ${where}`;
  const sums = await reading.both<{ sum: string | null }>(what, sumSql(rows.onPublisher), sumSql(rows.onSubscriber));
  return sums && { ...result, differs: sums[0][0]?.sum !== sums[1][0]?.sum };
}

export async function compareLargeObjects(reading: Reading): Promise<LargeObjects | undefined> {
  const what = 'large objects';
  const listed = await reading.both<{ oid: number }>(what, 'SELECT oid FROM pg_largeobject_metadata');
  if (!listed) return undefined;
  const [published, subscribed] = listed;
  const counts = { onPublisher: published.length, onSubscriber: subscribed.length };
  const present = new Set(subscribed.map(({ oid }) => oid));
  if (!published.some(({ oid }) => present.has(oid))) return { ...counts, differing: published.length };

  const sumsSql = `SELECT loid AS oid, ${hashSql('int4send(pageno) || data')} AS sum FROM pg_largeobject WHERE data <> '' GROUP BY loid`;
  const sums = await reading.both<{ oid: number; sum: string }>(what, sumsSql);
  const [ours, theirs] = (sums ?? []).map((rows) => new Map(rows.map(({ oid, sum }) => [oid, sum])));
  return {
    ...counts,
    differing: published.filter(({ oid }) => !present.has(oid) || ours?.get(oid) !== theirs?.get(oid)).length,
  };
}

const MATERIALIZED_VIEWS = `SELECT nspname AS schema, relname AS name, relispopulated AS "isPopulated"
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE relkind = 'm' ORDER BY c.oid`;

/** A view that was made before the first copy counts as populated, and is empty. */
export async function findUnfilledViews(reading: Reading): Promise<QualifiedName[]> {
  const [published = [], subscribed = []] =
    (await reading.both<QualifiedName & { isPopulated: boolean }>('materialized views', MATERIALIZED_VIEWS)) ?? [];
  const unfilled: QualifiedName[] = [];
  for (const { schema, name } of published.filter(({ isPopulated }) => isPopulated)) {
    const copy = subscribed.find((view) => view.schema === schema && view.name === name);
    if (!copy) continue;
    const view = quoteQualified(schema, name);
    const found = copy.isPopulated && (await reading.both(`materialized view ${view}`, `SELECT FROM ${view} LIMIT 1`));
    if (found === false || (found && found[0].length > found[1].length)) unfilled.push({ schema, name });
  }
  return unfilled;
}
