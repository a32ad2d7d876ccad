import { appendTo, groupBy } from '../../../base/collections';
import type { SubscriptionRow } from './rows';
import type { PulledSchema } from './schema';
import { schemaScript } from './script';

export type TablePair = readonly [schema: string, table: string];

/** One database as text, with the little else that an audit needs. The catalog rows take far more memory. */
export interface Snapshot {
  readonly version: number;
  /** Makes all but the subscriptions. */
  readonly script: string;
  readonly tables: readonly TablePair[];
  readonly publications: readonly string[];
  readonly subscriptions: readonly PulledSubscription[];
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
  return {
    version,
    script: schemaScript(schema),
    tables: relations.map(({ schema: home, name }) => [home, name]),
    publications: publications.map(({ name }) => name),
    subscriptions: subscriptions.map((row) => ({ ...row, tables: tables.get(row.oid) ?? [] })),
  };
}
