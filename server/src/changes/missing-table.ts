import { type Catalog, columnList, displayName, sqlName } from '../catalog/model/catalog';
import { Registry } from '../catalog/model/journal';
import { type Column, latest, runsBefore, type Site, type Table } from '../catalog/model/objects';
import { effectiveIdentity, keyColumnsOf, primaryKeyOf } from '../catalog/model/write-check';
import { quoteName, quoteQualified } from '../postgres/quote';
import { typeSql } from '../replication/column-types';
import { eventsOf } from '../replication/history-queries';
import { hasRoomFor } from '../replication/partition-bounds';
import { sendsOldRows } from '../replication/published';
import { columnsSent } from '../replication/receivers';
import type { TableFlow, Topology } from '../replication/topology';
import { laterIfOrdered, type Remedy } from './change';
import { missingTypesSql } from './columns';
import { lookupMends } from './lookup';
import { refreshAll } from './refresh';
import { isAllNotNull, uniqueKeysOf } from './table-change';

/** `streams` carry one table to one node, and `removed` is where that node lost a table of the name. */
export function missingTableRemedies(
  topology: Topology,
  flows: readonly [TableFlow, ...TableFlow[]],
  site: Site,
  removed: Site | undefined,
): Remedy[] {
  const [flow] = flows;
  const { link, table, target } = flow;
  if (target) return [];
  const { node } = link.home;
  const former = eventsOf(topology, table, 'table-renamed')
    .flatMap(({ schema, name }) => link.home.table(schema, name) ?? [])
    .findLast(({ schema, name, kind }) => kind === 'table' && !flow.publisher.table(schema.name, name));
  if (former) {
    const changes = [
      {
        node,
        sql: renameSql(link.home, former, table),
        why: 'Tables are matched by name. This one keeps its rows and its place in the subscription.',
        after: laterIfOrdered(former.created ?? link.subscription.named, site),
      },
    ];
    return [
      { title: `Rename ${displayName(former)} to ${displayName(table)} on ${node} too`, safety: 'unsafe', changes },
    ];
  }

  const sql = createSql(flow, site);
  if (sql === undefined) return [];
  const { refreshed, named } = link.subscription;
  // Unless the table is known to come later, the subscription fetches it, and so needs it to be there.
  const fetches = refreshed && !runsBefore(refreshed, site) && !link.home.isSnapshot ? refreshed : undefined;
  const after = fetches ?? laterIfOrdered(latest(named, removed), site);
  const refreshes = refreshAll(
    topology,
    flows.map((each) => each.link),
    after,
  );
  return [
    {
      title: `Create ${displayName(table)} on ${node}`,
      safety: 'unsafe',
      changes: [
        {
          node,
          sql,
          why: 'Replication sends no DDL, so the table is made here.',
          after,
          goesAbove: fetches !== undefined,
        },
        ...refreshes,
      ],
    },
  ];
}

function schemaSql(subscriber: Catalog, { schema }: Table): string[] {
  const exists = schema.name === 'public' || subscriber.schemas.get(schema.name);
  return exists ? [] : [`CREATE SCHEMA IF NOT EXISTS ${quoteName(schema.name)};`];
}

function renameSql(subscriber: Catalog, former: Table, table: Table): string {
  const moves = former.schema.name !== table.schema.name;
  const moved = quoteQualified(table.schema.name, former.name);
  return [
    ...schemaSql(subscriber, table),
    ...(moves ? [`ALTER TABLE ${sqlName(former)} SET SCHEMA ${quoteName(table.schema.name)};`] : []),
    ...(former.name === table.name ? [] : [`ALTER TABLE ${moved} RENAME TO ${quoteName(table.name)};`]),
  ].join('\n');
}

/** The sent columns, with a key or index by which rows are found. */
function createSql(flow: TableFlow, site: Site): string | undefined {
  const { link, table } = flow;
  const subscriber = link.home;
  const columns = columnsSent(flow);
  const parent = table.partitionOf?.parent;
  if (parent && subscriber.table(parent.schema.name, parent.name)) return partitionSql(subscriber, table, parent);
  const types = missingTypesSql(subscriber, columns);
  if (!table.columnsKnown || !types) return undefined;

  const lines: string[] = [];
  for (const { name, type, notNull } of columns) {
    if (!type) return undefined;
    lines.push(`${quoteName(name)} ${typeSql(type)}${notNull ? ' NOT NULL' : ''}`);
  }
  const key = keyAmong(table, columns);
  if (key) lines.push(`PRIMARY KEY (${columnList(key)})`);
  const index = key || !flow.leaves.some(sendsOldRows) ? [] : indexSql(flow, columns, site);
  const create = `CREATE TABLE ${sqlName(table)} (\n  ${lines.join(',\n  ')}\n);`;
  return index && [...schemaSql(subscriber, table), ...types, create, ...index].join('\n');
}

/** A partition takes its columns and key from the subscriber's own parent, if that is divided in the same way. */
function partitionSql(subscriber: Catalog, table: Table, parent: Table): string | undefined {
  const own = subscriber.table(parent.schema.name, parent.name);
  const bound = table.partitionOf?.bound;
  if (!own || !bound || !primaryKeyOf(own) || !hasRoomFor(own, table)) return undefined;
  const create = `CREATE TABLE ${sqlName(table)} PARTITION OF ${sqlName(own)} ${bound.sql};`;
  return [...schemaSql(subscriber, table), create].join('\n');
}

function keyAmong(table: Table, sent: readonly Column[]): readonly Column[] | undefined {
  const identity = effectiveIdentity(table);
  const keys = identity.kind === 'key' ? [identity.columns] : uniqueKeysOf(table).map(keyColumnsOf);
  return keys.find((key) => isAllNotNull(key) && key.every((column) => sent.includes(column)));
}

/** SQL for the indexes that a new subscriber table needs; undefined if a table without a key cannot be made to work. */
function indexSql(flow: TableFlow, columns: readonly Column[], site: Site): string[] | undefined {
  const target: Table = {
    ...flow.table,
    columns,
    indexes: [],
    indexesKnown: true,
    identity: { form: 'default', index: undefined, site: undefined },
    isPartitioned: false,
    partitionOf: undefined,
    publicationTables: new Registry(),
  };
  const mends = lookupMends({ ...flow, subscriber: flow.link.home, target, isAssumed: false }, site);
  return mends ? mends[0]?.changes.flatMap(({ sql }) => sql ?? []) : [];
}
