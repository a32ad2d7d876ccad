// Any role may read these catalogs. The functions that write SQL text lock their table and see today's names, not the
// snapshot's, so they are called only where the catalog rows do not say enough. For a table that has just been
// dropped they give NULL, which must not pass for "nothing to say".
import { THIS_DATABASE } from '../../catalog-sql';

/** Objects made after initdb. */
export const FIRST_USER_OID = 16384;

export const IS_USER_SCHEMA = `n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'`;

const USER_TABLES = `
  SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'f') AND ${IS_USER_SCHEMA}`;

export const SCHEMAS = `SELECT oid, nspname AS name FROM pg_namespace n WHERE ${IS_USER_SCHEMA} ORDER BY nspname`;

export const RELATIONS = `
  SELECT c.oid, n.nspname AS schema, c.relname AS name, c.relkind AS kind, c.relpersistence = 'u' AS "isUnlogged",
    c.relreplident AS identity, CASE WHEN c.relkind = 'p' THEN pg_get_partkeydef(c.oid) END AS "partitionKeySql",
    pg_get_expr(c.relpartbound, 0) AS "boundSql"
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'f', 'v', 'm', 'S') AND ${IS_USER_SCHEMA}
  ORDER BY n.nspname, c.relname`;

export const COLUMNS = `
  SELECT a.attrelid AS relation, a.attnum AS number, a.attname AS name, a.attnotnull AS "notNull",
    format_type(a.atttypid, a.atttypmod) AS "typeSql", a.attidentity AS identity, a.attgenerated AS generated,
    CASE WHEN a.attcollation <> 0 THEN nullif(a.attcollation, (SELECT typcollation FROM pg_type WHERE oid = a.atttypid))
      END::regcollation::text AS "collationSql",
    pg_get_expr(d.adbin, CASE WHEN a.attgenerated = '' THEN 0 ELSE d.adrelid END) AS "valueSql", d.oid AS "valueOid"
  FROM pg_attribute a LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
  WHERE a.attnum > 0 AND NOT a.attisdropped AND a.attrelid IN (${USER_TABLES})
  ORDER BY a.attrelid, a.attnum`;

export const CONSTRAINTS = `
  SELECT oid, conrelid AS relation, conname AS name, contype AS kind, conkey[1] AS column, connoinherit AS "noInherit",
    CASE WHEN contype = 'c' THEN pg_get_constraintdef(oid) END AS "checkSql"
  FROM pg_constraint
  WHERE (contype = 'c' OR contype = 'n' AND (connoinherit OR conname !~ '_not_null$')) AND conrelid IN (${USER_TABLES})
  ORDER BY conname`;

export function indexes(version: number): string {
  return `
    SELECT c.oid, i.indrelid AS relation, c.relname AS name, (SELECT amname FROM pg_am WHERE oid = c.relam) AS method,
      i.indisunique AS "isUnique", ${version >= 15 ? 'i.indnullsnotdistinct' : 'false'} AS "nullsNotDistinct",
      i.indisreplident AS "isIdentity", to_json(i.indkey::int2[]) AS columns, i.indnkeyatts AS "keyCount",
      k.contype AS constraint, k.condeferrable AS "isDeferrable", k.condeferred AS "isDeferred",
      CASE
        WHEN i.indisexclusion THEN coalesce(pg_get_constraintdef(k.oid), '')
        WHEN k.oid IS NULL AND (i.indexprs IS NOT NULL OR i.indpred IS NOT NULL OR EXISTS (
          SELECT FROM generate_series(0, i.indnkeyatts - 1) AS key
          WHERE i.indoption[key] <> 0
            OR NOT (SELECT opcdefault FROM pg_opclass WHERE oid = i.indclass[key])
            OR i.indcollation[key] <>
              (SELECT attcollation FROM pg_attribute WHERE attrelid = i.indrelid AND attnum = i.indkey[key])
        )) THEN coalesce(pg_get_indexdef(c.oid), '')
      END AS "definitionSql"
    FROM pg_index i
      JOIN pg_class c ON c.oid = i.indexrelid
      LEFT JOIN pg_constraint k ON k.conindid = c.oid AND k.conrelid = i.indrelid AND k.contype IN ('p', 'u', 'x')
    WHERE i.indisvalid AND i.indrelid IN (${USER_TABLES})
    ORDER BY c.relname`;
}

// A temporal key rests on an exclusion index, and has a syntax of its own.
export const FOREIGN_KEYS = `
  SELECT conrelid AS relation, conname AS name, conkey AS columns, confrelid AS referenced, confkey AS "referencedColumns",
    confupdtype AS "onUpdate", confdeltype AS "onDelete", convalidated AS "isValidated"
  FROM pg_constraint JOIN pg_index ON indexrelid = conindid
  WHERE contype = 'f' AND conparentid = 0 AND indisvalid AND NOT indisexclusion ORDER BY conname`;

const FIRES_ON_REPLICA = `tgenabled IN ('A', 'R') AND NOT tgisinternal AND tgparentid = 0`;

/** Takes whether the database has subscriptions, like the next. */
export const TRIGGERS = `
  SELECT tgrelid AS relation, tgname AS name, tgtype AS type, to_json(tgattr::int2[]) AS columns, tgenabled AS firing,
    tgfoid AS routine, nspname AS "routineSchema", proname AS "routineName"
  FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid JOIN pg_namespace n ON n.oid = pronamespace
  WHERE $1 AND ${FIRES_ON_REPLICA} ORDER BY tgname`;

// Nothing records what a body calls, so every function counts whose name stands before a parenthesis there.
export const ROUTINE_BODIES = `
  WITH RECURSIVE bodies AS (
    SELECT p.oid, lanname, prosrc, proconfig FROM pg_proc p JOIN pg_language l ON l.oid = prolang
    WHERE $1 AND p.oid >= ${FIRST_USER_OID} AND lanname IN ('sql', 'plpgsql') AND prosqlbody IS NULL
  ), calls (caller, callee) AS (
    SELECT 0::oid, tgfoid FROM pg_trigger WHERE ${FIRES_ON_REPLICA}
    UNION SELECT 0::oid, refobjid FROM pg_depend
    WHERE refclassid = 'pg_proc'::regclass AND classid = ANY ('{pg_constraint, pg_class, pg_attrdef}'::regclass[])
    UNION SELECT bodies.oid, unnest(ARRAY(
      SELECT oid FROM pg_proc WHERE oid >= ${FIRST_USER_OID} AND proname = ANY (ARRAY(
        SELECT coalesce(word[1], lower(word[2]))::name FROM regexp_matches(bodies.prosrc, '(?:"([^"]+)"|([[:alnum:]_]+))[[:space:]]*[(]', 'g') AS word))))
    FROM calls JOIN bodies ON bodies.oid = callee
  )
  SELECT oid, lanname AS language, prosrc AS body, ARRAY(SELECT callee FROM calls WHERE caller = oid) AS callees,
    (SELECT substring(setting FROM '^search_path=(.*)') FROM unnest(proconfig) AS setting WHERE setting ^@ 'search_path=') AS "searchPath"
  FROM bodies WHERE oid IN (SELECT callee FROM calls)`;

export const INHERITANCE = 'SELECT inhrelid AS child, inhparent AS parent FROM pg_inherits ORDER BY inhrelid, inhseqno';

/** Without those on what a pull does not write where it is used: parents, foreign servers and table access methods. */
export const DEPENDENCIES = `
  SELECT classid::regclass || ':' || objid AS object, refclassid::regclass || ':' || refobjid AS on,
    refobjsubid AS column, deptype AS kind
  FROM pg_depend
  WHERE objid >= ${FIRST_USER_OID} AND refobjid >= ${FIRST_USER_OID} AND deptype IN ('n', 'a', 'i', 'e')
    AND refclassid <> ALL ('{pg_namespace, pg_foreign_server}'::regclass[])
    AND NOT (classid = 'pg_class'::regclass AND refclassid = classid AND deptype <> 'i')
    AND NOT (refclassid = 'pg_am'::regclass AND refobjid IN (SELECT oid FROM pg_am WHERE amtype = 't'))
    AND classid <> ALL ('{pg_rewrite, pg_trigger, pg_policy, pg_publication_rel}'::regclass[])`;

const WITH_EXCEPTIONS = 'SELECT prpubid FROM pg_publication_rel WHERE prexcept';

export function publications(version: number): string {
  const schemas = `
    SELECT n.nspname::text FROM pg_publication_namespace m JOIN pg_namespace n ON n.oid = m.pnnspid
    WHERE m.pnpubid = p.oid ORDER BY n.nspname`;
  return `
    SELECT oid, pubname AS name, puballtables AS "allTables",
      ${version >= 19 ? `oid IN (${WITH_EXCEPTIONS})` : 'false'} AS "hasExceptions", pubviaroot AS "viaRoot",
      array_remove(ARRAY[
        CASE WHEN pubinsert THEN 'insert' END, CASE WHEN pubupdate THEN 'update' END,
        CASE WHEN pubdelete THEN 'delete' END, CASE WHEN pubtruncate THEN 'truncate' END], NULL) AS actions,
      ${version >= 18 ? `pubgencols = 's'` : 'false'} AS "generatedColumns",
      ${version >= 15 ? `ARRAY(${schemas})` : `'{}'::text[]`} AS schemas
    FROM pg_publication p ORDER BY pubname`;
}

export function publicationTables(version: number): string {
  const withoutExceptions = `WHERE NOT prexcept
    UNION ALL SELECT p.oid, t.relid, NULL, NULL FROM pg_publication p, pg_get_publication_tables(p.pubname::text) t
    WHERE p.oid IN (${WITH_EXCEPTIONS})`;
  return `
    SELECT prpubid AS publication, prrelid AS relation,
      ${version >= 15 ? 'to_json(prattrs::int2[])' : 'NULL'} AS columns,
      ${version >= 15 ? `CASE WHEN prqual IS NOT NULL THEN coalesce(pg_get_expr(prqual, prrelid), '') END` : 'NULL'} AS "filterSql"
    FROM pg_publication_rel ${version >= 19 ? withoutExceptions : ''}`;
}

/** Never `subconninfo`, which may hold a password. */
export function subscriptions(version: number): string {
  const streaming = `CASE left(substream::text, 1) WHEN 'p' THEN 'parallel' WHEN 't' THEN 'on' ELSE 'off' END`;
  const options = [
    { since: 14, sql: `'binary', nullif(subbinary, false)` },
    { since: 14, sql: `'streaming', nullif(${streaming}, '${version >= 18 ? 'parallel' : 'off'}')` },
    { since: 14, sql: `'synchronous_commit', nullif(subsynccommit, 'off')` },
    { since: 15, sql: `'two_phase', nullif(subtwophasestate <> 'd', false)` },
    { since: 15, sql: `'disable_on_error', nullif(subdisableonerr, false)` },
    { since: 16, sql: `'origin', nullif(lower(suborigin), 'any')` },
    { since: 16, sql: `'password_required', nullif(subpasswordrequired, true)` },
    { since: 16, sql: `'run_as_owner', nullif(subrunasowner, false)` },
    { since: 17, sql: `'failover', nullif(subfailover, false)` },
  ].flatMap(({ since, sql }) => (since <= version ? sql : []));
  return `
    SELECT oid, subname AS name, subenabled AS enabled, subslotname AS slot, subpublications AS publications,
      json_strip_nulls(json_build_object(${options.join(', ')})) AS options
    FROM pg_subscription WHERE subdbid = ${THIS_DATABASE} ORDER BY subname`;
}

// From 19 a subscription picks up sequences too.
export const PICKED_UP = `SELECT srsubid AS subscription, srrelid AS relation
  FROM pg_subscription_rel JOIN pg_class c ON c.oid = srrelid WHERE relkind <> 'S'`;

/**
 * Whether a relation in $1, a type in $2 or a function in $3 no longer has the name that it has in the snapshot.
 * Only a row with an `xmax` can have changed, which spares asking about each column.
 */
export const IS_STALE = `
  SELECT EXISTS (
    SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE c.oid = ANY ($1) AND a.attnum > 0 AND NOT a.attisdropped AND (a.xmax <> 0 OR c.xmax <> 0 OR n.xmax <> 0)
      AND (pg_identify_object_as_address(c.tableoid, c.oid, a.attnum)).object_names
        IS DISTINCT FROM ARRAY[n.nspname, c.relname, a.attname]::text[]
  ) OR EXISTS (
    SELECT FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
    WHERE t.oid = ANY ($2) AND t.oid >= ${FIRST_USER_OID}
      AND NOT EXISTS (SELECT FROM pg_identify_object(t.tableoid, t.oid, 0)
        WHERE schema = quote_ident(n.nspname) AND name = quote_ident(t.typname))
  ) OR EXISTS (
    SELECT FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
    WHERE p.oid = ANY ($3)
      AND (pg_identify_object_as_address(p.tableoid, p.oid, 0)).object_names
        IS DISTINCT FROM ARRAY[n.nspname, p.proname]::text[]
  ) AS "isStale"`;
