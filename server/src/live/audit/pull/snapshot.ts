import { appendTo, groupBy } from '../../../sql/groups';
import type { SubscriptionRow } from './rows';
import type { PulledSchema } from './schema';
import { schemaScript } from './script';

export type TableName = readonly [schema: string, table: string];

/** One database as text, with the little else that an audit needs. The catalog rows take far more memory. */
export interface Snapshot {
  readonly version: number;
  /** Makes all but the subscriptions. */
  readonly script: string;
  readonly tables: readonly TableName[];
  readonly publications: readonly string[];
  readonly subscriptions: readonly PulledSubscription[];
}

export interface PulledSubscription extends SubscriptionRow {
  /** Those that it has picked up. */
  readonly tables: readonly TableName[];
}

export function snapshotOf(schema: PulledSchema): Snapshot {
  const { version, relations, publications, subscriptions, pickedUp } = schema.rows;
  const readers = groupBy(pickedUp, ({ relation }) => relation);
  const tables = new Map<number, TableName[]>();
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
