import { groupBy } from '../../../server/src/base/collections';
import type { LiveSubscription, OpenDatabase } from './streams';

/** What one publisher sends of one table to one subscriber. */
export interface Flow {
  publisher: OpenDatabase;
  subscriber: OpenDatabase;
  /** The table's oid on the publisher, and its quoted name with the schema. */
  oid: number;
  table: string;
  /** Undefined for every column and every row. */
  columns?: string[];
  filter?: string;
}

// Filters and column lists came with 15, and to_jsonb reads them where they exist.
const PUBLISHED = `
  WITH sent AS (
    SELECT format('%I.%I', schemaname, tablename) AS name, to_jsonb(t) AS facts, pubinsert
    FROM pg_publication_tables t JOIN pg_publication USING (pubname) WHERE pubname = ANY ($1))
  SELECT name, name::regclass::oid AS oid, facts ->> 'rowfilter' AS filter, facts -> 'attnames' AS columns, pubinsert FROM sent
  WHERE NOT EXISTS (SELECT FROM pg_partition_ancestors(name::regclass) JOIN sent root ON root.name::regclass = relid
    WHERE root.name <> sent.name)`;

/** By the publications, so that a table counts even if its subscription has not picked it up. */
export async function flowsOf(subscriptions: readonly LiveSubscription[]): Promise<Flow[]> {
  const flows: Flow[] = [];
  for (const [subscriber, own] of groupBy(subscriptions, (each) => each.subscriber)) {
    for (const [publisher, linked] of groupBy(own, (each) => each.publisher)) {
      if (!publisher) continue;
      const { rows } = await publisher.session.query(PUBLISHED, [linked.flatMap((each) => each.publications)]);
      for (const [table, all] of groupBy(rows, ({ name }) => name)) {
        const senders = all.some(({ pubinsert }) => pubinsert) ? all.filter(({ pubinsert }) => pubinsert) : all;
        const filters = senders.map(({ filter }) => filter);
        const filter = filters.includes(null) ? undefined : filters.map((each) => `(${each})`).join(' OR ');
        flows.push({ publisher, subscriber, oid: all[0].oid, table, columns: senders[0].columns ?? undefined, filter });
      }
    }
  }
  return flows;
}

/** A table's oid and quoted name, if the node has it. `table` is its oid or its name. */
export async function findTable({ session }: OpenDatabase, table: string | number) {
  const { rows } = await session.query<{ oid: number; table: string }>(
    `SELECT c.oid, format('%I.%I', nspname, relname) AS table FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
     WHERE c.oid = ${typeof table === 'number' ? '$1' : 'to_regclass($1)'}`,
    [table],
  );
  return rows[0];
}

/** A sentence for each table of a subscriber that does not hold just what its publishers send. */
export async function differencesIn(flows: readonly Flow[]): Promise<string[]> {
  const differences: string[] = [];
  for (const [subscriber, own] of groupBy(flows, (flow) => flow.subscriber)) {
    for (const [table, sources] of groupBy(own, (flow) => flow.table)) {
      // In a two-way stream each side also has rows of its own.
      const isTwoWay = flows.some(
        (back) => back.table === table && back.publisher === subscriber && back.subscriber === sources[0].publisher,
      );
      const difference = await differenceOf(sources, isTwoWay ? sources[0].filter : undefined).catch(
        (error: Error) => error.message,
      );
      if (difference) differences.push(`${table}: ${difference}`);
    }
  }
  return differences;
}

interface Query {
  node: OpenDatabase;
  /** Gives each row as one text, `line`. */
  sql: string;
}

async function differenceOf(sources: [Flow, ...Flow[]], ownFilter: string | undefined): Promise<string | undefined> {
  const [{ publisher, subscriber, table, columns }] = sources;
  const sendsGenerated = publisher.cluster.version >= 18;
  const names = (await columnsOf(publisher, table))
    .filter(
      ({ name, isGenerated }) => (columns?.includes(name) ?? true) && (!isGenerated || (columns && sendsGenerated)),
    )
    .map(({ name }) => name);
  const sent: Query[] = [];
  for (const source of sources) sent.push(await linesOf(source.publisher, table, names, source.filter));
  return differenceBetween(sent, await linesOf(subscriber, table, names, ownFilter));
}

async function columnsOf({ session }: OpenDatabase, table: string) {
  const { rows } = await session.query<{ name: string; isGenerated: boolean; isNumeric: boolean; isRoot: boolean }>(
    `SELECT attname AS name, attgenerated <> '' AS "isGenerated", atttypid = 'numeric'::regtype AS "isNumeric",
       relkind = 'p' AS "isRoot"
     FROM pg_attribute JOIN pg_class ON oid = attrelid
     WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
    [table],
  );
  return rows;
}

async function linesOf(node: OpenDatabase, table: string, names: string[], filter = 'true'): Promise<Query> {
  const columns = await columnsOf(node, table);
  const values = names.map((name) => {
    const quoted = node.session.escapeIdentifier(name);
    // A numeric with a greater scale holds the same value.
    return columns.find((each) => each.name === name)?.isNumeric ? `trim_scale(${quoted})` : quoted;
  });
  const from = columns[0]?.isRoot ? table : `ONLY ${table}`;
  return { node, sql: `SELECT ROW(${values.join(', ')})::text AS line FROM ${from} WHERE ${filter}` };
}

/** Compares as multisets. The rows themselves are fetched only to show a difference. */
async function differenceBetween(sent: readonly Query[], received: Query): Promise<string | undefined> {
  let balance = 0n;
  for (const query of [...sent, received]) {
    const text = `SELECT coalesce(sum(hashtextextended(line, 0)), 0) AS sum FROM (${query.sql}) lines`;
    balance += BigInt((await query.node.session.query(text)).rows[0].sum) * (query === received ? -1n : 1n);
  }
  if (balance === 0n) return undefined;

  const surplus = new Map<string, number>();
  for (const query of [...sent, received]) {
    for (const { line } of (await query.node.session.query(query.sql)).rows)
      surplus.set(line, (surplus.get(line) ?? 0) + (query === received ? 1 : -1));
  }
  const describe = (sign: number) => {
    const lines = [...surplus]
      .filter(([, count]) => count * sign > 0)
      .map(([line]) => line.replace(/(\w{12})\w{28,}/g, '$1...'));
    return `${lines.length} rows ${lines.slice(0, 3).join(' ')}`.trim();
  };
  return `the subscriber lacks ${describe(-1)}, and alone has ${describe(1)}`;
}
