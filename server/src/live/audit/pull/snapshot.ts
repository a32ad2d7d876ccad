import { appendTo, groupBy } from '../../../base/collections';
import type { RelationRow, SubscriptionRow } from './rows';
import type { PulledSchema } from './schema';
import { schemaScript } from './script';

export type TablePair = readonly [schema: string, table: string];

/** One database as text, with the little else that an audit needs. The catalog rows take far more memory. */
export interface Snapshot {
  readonly version: number;
  /** Makes all but the subscriptions. */
  readonly script: string;
  readonly relations: readonly PulledRelation[];
  readonly publications: readonly string[];
  readonly subscriptions: readonly PulledSubscription[];
}

export interface PulledRelation extends Pick<RelationRow, 'oid' | 'schema' | 'name' | 'kind' | 'isUnlogged'> {
  /** A partition's parent, or the tables whose columns a sequence fills. */
  readonly belongsTo: readonly number[];
}

export interface PulledSubscription extends SubscriptionRow {
  /** The tables in `pg_subscription_rel`. */
  readonly tables: readonly TablePair[];
}

export function snapshotOf(schema: PulledSchema): Snapshot {
  const { version, relations, publications, subscriptions, pickedUp } = schema.rows;
  const readers = groupBy(pickedUp, ({ relation }) => relation);
  const tables = new Map<number, TablePair[]>();
  for (const { oid, schema: home, name } of relations) {
    for (const { subscription } of readers.get(oid) ?? []) appendTo(tables, subscription, [home, name]);
  }
  const wholes = new Map<number, number[]>();
  for (const { oid, columns, boundSql, parents } of schema.relations.values()) {
    if (boundSql !== null) wholes.set(oid, [...parents]);
    for (const sequence of columns.flatMap((column) => schema.sequenceOf(column) ?? []))
      appendTo(wholes, sequence.oid, oid);
  }
  return {
    version,
    script: schemaScript(schema),
    relations: relations.map(({ oid, schema: home, name, kind, isUnlogged }) => ({
      oid,
      schema: home,
      name,
      kind,
      isUnlogged,
      belongsTo: wholes.get(oid) ?? [],
    })),
    publications: publications.map(({ name }) => name),
    subscriptions: subscriptions.map((row) => ({ ...row, tables: tables.get(row.oid) ?? [] })),
  };
}
