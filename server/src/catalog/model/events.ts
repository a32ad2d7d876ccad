import type { Expr } from '../../sql/expression';
import type { Column, ColumnType, Publication, PublicationTable, Site, Subscription, Table, UserType } from './objects';

/** What happened on the way that the final state no longer shows. A rollback takes its events back. */
export type CatalogEvent = { site: Site } & (
  | {
      kind: 'publication-table-lost';
      publicationTable: PublicationTable;
      schema: string;
      name: string;
      cause: 'table-dropped' | 'column-dropped';
    }
  /** RENAME TO or SET SCHEMA; `schema` and `name` are the former ones. */
  | { kind: 'table-renamed'; table: Table; schema: string; name: string }
  /** `defaultValue` is the one that fills the rows that are there. */
  | { kind: 'column-added'; table: Table; column: Column; defaultValue: Expr | undefined }
  | { kind: 'column-dropped'; table: Table; column: Column }
  | { kind: 'column-renamed'; table: Table; column: Column; from: string }
  | { kind: 'column-retyped'; table: Table; column: Column; from: ColumnType | undefined; using: Expr | undefined }
  | { kind: 'enum-label-added'; type: UserType; label: string }
  | { kind: 'enum-label-renamed'; type: UserType; from: string; label: string }
  | { kind: 'publication-created'; publication: Publication }
  /** Dropped or renamed away. `publication` is undefined after DROP ... IF EXISTS of one that the files never showed. */
  | { kind: 'publication-gone'; name: string; publication: Publication | undefined }
  | { kind: 'subscription-dropped'; subscription: Subscription }
  /** By `pg_create_logical_replication_slot` or `pg_drop_replication_slot`; undefined for what is not a constant. */
  | { kind: 'slot-created'; slot: string | undefined; plugin: string | undefined }
  | { kind: 'slot-dropped'; slot: string | undefined }
);
