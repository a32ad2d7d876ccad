// The replicated tables, as far as the steps of a remedy depend on them. Printing an expression briefly locks its table.
import type { SampledPublishedTable, SampledSubscribedTable } from '../../diagnosis/facts';
import type { Evidence } from '../evidence';
import { jsonArray, jsonObject } from './sql';

/** How long an answer about the catalogs serves. */
export const CATALOG_SECONDS = 25;

const TABLE = `n.nspname AS schema, c.relname AS name, c.relkind = 'p' AS "isPartitioned"`;

function columnsWhere(condition: string, order = 'attnum'): string {
  return `ARRAY(SELECT attname::text FROM pg_attribute
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND ${condition} ORDER BY ${order})`;
}

function uniqueKeys(version: number): string {
  const positions = `generate_series(1, i.indnkeyatts) k
    LEFT JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = i.indkey[k - 1]`;
  const term = jsonObject({
    sql: 'coalesce(quote_ident(a.attname), pg_get_indexdef(i.indexrelid, k, false))',
    column: 'a.attname',
    equals: `(SELECT CASE opcnamespace::regnamespace::text WHEN 'pg_catalog' THEN '='
      ELSE format('OPERATOR(%s.=)', opcnamespace::regnamespace) END FROM pg_opclass WHERE oid = i.indclass[k - 1])`,
  });
  const key = jsonObject({
    name: '(SELECT relname FROM pg_class WHERE oid = i.indexrelid)',
    terms: jsonArray(`${term} ORDER BY k`, positions),
    predicate: 'pg_get_expr(i.indpred, c.oid)',
    nullsMatch: version >= 15 ? 'i.indnullsnotdistinct' : 'false',
    isConstraint: `EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND conindid = i.indexrelid AND contype <> 'f')`,
    isIdentity: 'i.indisprimary OR i.indisreplident',
    namesEveryRow: `i.indpred IS NULL AND (SELECT bool_and(a.attnotnull IS TRUE AND a.attgenerated = '') FROM ${positions})`,
  });
  const isKey = 'i.indisunique AND NOT i.indisexclusion AND i.indimmediate AND i.indisvalid';
  const order = 'NOT i.indisreplident, NOT i.indisprimary, i.indexrelid';
  return `${jsonArray(`${key} ORDER BY ${order}`, `pg_index i WHERE i.indrelid = c.oid AND ${isKey}`)} AS keys`;
}

// A value of a fixed width always fits in a B-tree, which one of text or numeric may not.
const INDEXABLE = columnsWhere(
  `attgenerated = '' AND atttypid = ANY ('{uuid,int8,int4,timestamptz,timestamp,date,float8}'::regtype[])`,
  `attname <> 'id', atttypid <> ALL ('{uuid,timestamptz,timestamp}'::regtype[]), attname !~ '_id$', attnum`,
);

// Partitions are found through pg_inherits because pg_partition_tree() would lock them.
const BYTES = `(WITH RECURSIVE family AS (SELECT c.oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = family.oid)
  SELECT sum(greatest(relpages, 0)) * current_setting('block_size')::float8 FROM pg_class JOIN family USING (oid))`;

function publishedSql(version: number): string {
  const isSent = [version < 18 && `attgenerated = ''`, version >= 15 && 'attname = ANY (t.attnames)'];
  const publication = jsonObject({
    name: 't.pubname',
    filter: version >= 15 ? 't.rowfilter' : 'NULL',
    columns: columnsWhere(isSent.filter(Boolean).join(' AND ')),
  });
  return `SELECT ${TABLE}, ${uniqueKeys(version)}, ${INDEXABLE} AS indexable, ${BYTES} AS bytes,
      json_agg(${publication} ORDER BY t.pubname) AS publications
    FROM pg_publication_tables t JOIN pg_namespace n ON n.nspname = t.schemaname
      JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = t.tablename
    GROUP BY c.oid, n.oid ORDER BY 1, 2`;
}

function subscribedSql(version: number): string {
  return `SELECT ${TABLE}, ${uniqueKeys(version)}, pg_get_userbyid(c.relowner) AS owner,
      ${columnsWhere(`attgenerated = ''`)} AS columns, ${columnsWhere(`attgenerated <> ''`)} AS "generatedColumns",
      array_agg(r.srsubid ORDER BY r.srsubid) AS subscriptions
    FROM pg_subscription_rel r JOIN pg_class c ON c.oid = r.srrelid JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind <> 'S' GROUP BY c.oid, n.oid ORDER BY 1, 2`;
}

export function readPublishedTables(evidence: Evidence): Promise<SampledPublishedTable[] | undefined> {
  const { session } = evidence;
  return evidence.read('the published tables', () => session.query(publishedSql(session.version)), CATALOG_SECONDS);
}

export function readSubscribedTables(evidence: Evidence): Promise<SampledSubscribedTable[] | undefined> {
  const { session } = evidence;
  return evidence.read('the subscribed tables', () => session.query(subscribedSql(session.version)), CATALOG_SECONDS);
}
