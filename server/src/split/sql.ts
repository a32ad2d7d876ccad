// Pieces of SQL that the steps, their checks and the undo share.
import { columnList, sqlName } from '../catalog/model/catalog';
import type { Column, Table } from '../catalog/model/objects';
import { when } from '../changes/plpgsql';
import { tableSql } from '../changes/publication-tables';
import { quoteLiteral } from '../postgres/quote';

export const LOCK_TIMEOUT = "SET LOCAL lock_timeout = '5s';";

const IN_THIS_DATABASE = 'subdbid = (SELECT oid FROM pg_database WHERE datname = current_database())';

/** What follows FROM to get these subscriptions. The catalog holds those of all databases. */
export function subscriptionsNamed(...names: string[]): string {
  return `pg_subscription WHERE subname IN (${literals(names)})\n    AND ${IN_THIS_DATABASE}`;
}

/** A PL/pgSQL statement that ends the script. */
export function stopIf(condition: string, message: string): string {
  return when(condition, `RAISE EXCEPTION USING MESSAGE = ${quoteLiteral(message)};`);
}

/** The same if a query of one column gives rows. Their values are the error's detail. */
export function stopAtAny(query: string, message: string): string {
  const raise = `RAISE EXCEPTION USING MESSAGE = ${quoteLiteral(message)}, DETAIL = culprits;`;
  const culprits = `SELECT string_agg(culprit::text, ', ') INTO culprits FROM (\n  ${query.replaceAll('\n', '\n  ')}) AS rows (culprit);`;
  return `DECLARE culprits text; BEGIN\n${culprits}\n${when('culprits IS NOT NULL', raise)}\nEND;`;
}

export function literals(texts: readonly string[]): string {
  return texts.map(quoteLiteral).join(', ');
}

/** The table's oid, or NULL on a node that lacks it. */
export function regclass(table: Table): string {
  return `to_regclass(${quoteLiteral(sqlName(table))})`;
}

/** A list, for IN, of the oids of the table and its partitions. */
export function withPartitions(table: Table): string {
  return `(SELECT ${regclass(table)} UNION SELECT relid FROM pg_partition_tree(${regclass(table)}))`;
}

/** The same with the tables that it is a partition of: all under whose names its rows can travel. */
export function withRelatives(table: Table): string {
  return `(${withPartitions(table)}\n    UNION SELECT relid FROM pg_partition_ancestors(${regclass(table)}))`;
}

/** The table as a publication lists it. */
export function publishedAs(table: Table, columns: readonly Column[] | undefined, filter: string | undefined): string {
  const list = columns ? ` (${columnList(columns)})` : '';
  return `${tableSql(table)}${list}${filter === undefined ? '' : `\n  WHERE (${filter})`}`;
}
