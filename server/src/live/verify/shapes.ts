import type { QualifiedName } from '../../postgres/database-object';
import type { Session } from '../connection/session';

/** What one server's catalog says of a table, as far as comparing its rows depends on it. */
export interface Shape {
  readonly oid: number;
  readonly isPartitioned: boolean;
  /** The oids of the tables that hold its rows. */
  readonly holders: readonly number[];
  readonly estimatedRows: number;
  readonly columns: readonly ColumnShape[];
  /** The unique keys without a NULL, the replica identity first. */
  readonly keys: readonly KeyShape[];
}

export interface ColumnShape {
  readonly name: string;
  readonly isGenerated: boolean;
  readonly isVirtual: boolean;
  readonly isNullable: boolean;
  /** The column's own type, for a cast that cuts nothing off. */
  readonly declaredType: string;
  /** The type under a domain, with its modifier and without. */
  readonly type: string;
  readonly bareType: string;
  readonly isBuiltin: boolean;
  readonly isEnum: boolean;
  /** The provider and locale by which it sorts; null for a type that has no collation. */
  readonly collation: string | null;
}

export interface KeyShape {
  readonly columns: readonly string[];
  /** Its index sorts as a plain ORDER BY of the columns does. */
  readonly isSorted: boolean;
}

// The columns for a locale have other names from version to version, so to_jsonb reads whichever exist.
const SHAPES = `
  WITH collations AS MATERIALIZED (
    SELECT c.oid, CASE collprovider
      WHEN 'd' THEN coalesce(d ->> 'datlocprovider', 'c') || ' ' || coalesce(d ->> 'datlocale', d ->> 'daticulocale', d ->> 'datcollate')
      ELSE collprovider::text || ' ' || coalesce(to_jsonb(c) ->> 'colllocale', to_jsonb(c) ->> 'colliculocale', collcollate) END AS name
    FROM pg_collation c, (SELECT to_jsonb(d) AS d FROM pg_database d WHERE datname = current_database()) AS own
    WHERE c.oid IN (SELECT attcollation FROM pg_attribute))
  SELECT place::int, c.oid, relkind = 'p' AS "isPartitioned", holders, "estimatedRows",
    (SELECT coalesce(json_agg(json_build_object(
        'name', attname, 'isGenerated', attgenerated <> '', 'isVirtual', attgenerated = 'v', 'isNullable', NOT attnotnull,
        'declaredType', format_type(atttypid, -1), 'type', format_type(base.oid, greatest(atttypmod, t.typtypmod)),
        'bareType', format_type(base.oid, -1), 'isBuiltin', base.typnamespace = 'pg_catalog'::regnamespace AND base.oid < 16384,
        'isEnum', t.typtype = 'e', 'collation', (SELECT name FROM collations WHERE oid = attcollation)) ORDER BY attnum), '[]')
      FROM pg_attribute JOIN pg_type t ON t.oid = atttypid JOIN pg_type base ON base.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
      WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns,
    (SELECT coalesce(json_agg(json_build_object('columns', columns, 'isSorted', is_sorted)
        ORDER BY indisreplident DESC, indisprimary DESC, indexrelid), '[]')
      FROM pg_index, LATERAL (
        SELECT json_agg(attname ORDER BY at) AS columns, bool_and(attnotnull IS TRUE) AS is_whole,
          bool_and(indoption[at] = 0 AND indcollation[at] = attcollation AND opcdefault) AS is_sorted
        FROM generate_series(0, indnkeyatts - 1) AS at JOIN pg_opclass o ON o.oid = indclass[at]
          LEFT JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[at])) AS parts
      WHERE indrelid = c.oid AND indisunique AND NOT indisexclusion AND indisvalid AND indpred IS NULL AND is_whole) AS keys
  FROM unnest($1::name[], $2::name[]) WITH ORDINALITY AS wanted (schema, name, place)
    JOIN pg_namespace n ON nspname = wanted.schema
    JOIN pg_class c ON (relnamespace, relname) = (n.oid, wanted.name) AND relkind IN ('r', 'p'),
    LATERAL (
      WITH RECURSIVE family (oid) AS (
        SELECT c.oid UNION ALL SELECT inhrelid FROM family JOIN pg_inherits ON inhparent = family.oid WHERE c.relkind = 'p')
      SELECT coalesce(array_agg(oid), '{}') AS holders,
        coalesce(sum(greatest(reltuples, pg_stat_get_live_tuples(oid))), 0)::float8 AS "estimatedRows"
      FROM family JOIN pg_class holder USING (oid) WHERE holder.relkind = 'r') AS sizes`;

/** A shape for each name, or undefined where the server has no such table. It locks none of them. */
export async function readShapes(session: Session, tables: readonly QualifiedName[]): Promise<(Shape | undefined)[]> {
  const names = [tables.map(({ schema }) => schema), tables.map(({ name }) => name)];
  const rows = await session.query<Shape & { place: number }>(SHAPES, names);
  const byPlace = new Map(rows.map((row) => [row.place, row]));
  return tables.map((_, at) => byPlace.get(at + 1));
}
