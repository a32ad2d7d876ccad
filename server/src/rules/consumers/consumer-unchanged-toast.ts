import { capitalized, listOf } from '../../base/wording';
import { type Catalog, displayName, sqlName } from '../../catalog/model/catalog';
import { type PublishedTable, publishedTablesOf, sentColumns } from '../../catalog/model/membership';
import { type Column, type ColumnType, latest, type Table } from '../../catalog/model/objects';
import { effectiveIdentity } from '../../catalog/model/write-check';
import { entryOf } from '../../catalog/replay/declared-sql';
import { buildFixes } from '../../changes/change';
import type { Fix } from '../../changes/fix';
import { quoteName } from '../../postgres/quote';
import type { Connector } from '../../project/consumers/connector';
import { listedName, receivedTables } from '../../replication/connector-tables';
import { flowsFrom } from '../../replication/flows';
import type { Topology } from '../../replication/topology';
import type { Rule } from '../rule';
import { tableObject } from '../wording';
import { configFix, consumerOf, exampleConfig } from './wording';

const RESELECT = 'io.debezium.processors.reselect.ReselectColumnsPostProcessor';

export const consumerUnchangedToast: Rule = {
  id: 'consumer-unchanged-toast',
  severity: 'info',
  summary: 'A connector gets a placeholder for a large value that an update leaves unchanged.',
  page: {
    problem: `
PostgreSQL stores a value of more than about 2 kB out of line, and an update that does not change it does not send it. Debezium
puts \`__debezium_unavailable_value\` in its place, and a sink that writes whole rows overwrites the real value with that.

The rule speaks once for each connector that gets the updates of a table with an unbounded text, JSON, \`bytea\` or array column
outside its replica identity. It is silent for columns that the connector or the publication leaves out.`,
    remedy: `
With \`REPLICA IDENTITY FULL\` the old row carries the value, at the price of more WAL. Debezium's
\`ReselectColumnsPostProcessor\` reads it from the table instead, as it is by then. Ignore the rule if the values stay small, or
if the sinks know the placeholder.`,
    example: {
      language: 'properties',
      deployed: 'CREATE TABLE articles (id bigint PRIMARY KEY, views integer, body text);',
      bad: exampleConfig(),
      good: exampleConfig('post.processors=reselect', `post.processors.reselect.type=${RESELECT}`),
    },
    manual: 'storage-toast.html',
  },

  *check(topology) {
    for (const link of topology.connectors) {
      const { connector, publisher, publication } = link;
      if (!publisher || !publication?.publish.value.has('update')) continue;
      if (connector.skips('update') !== false || mayReselect(connector)) continue;
      const exposed = receivedTables(topology, link).flatMap((published) =>
        largeColumnsOf(connector, published).map((column) => ({ published, column })),
      );
      const [first] = exposed;
      if (!first) continue;
      const { sentAs } = first.published;
      const names = new Set(
        exposed.map(({ published, column }) => `${displayName(published.sentAs)}.${quoteName(column.name)}`),
      );
      const tables = [...new Set(exposed.map(({ published }) => published.table))];
      yield {
        at: entryOf(connector, sentAs) ?? connector.span,
        message:
          `${capitalized(consumerOf(connector))} will pass on __debezium_unavailable_value where an update leaves a large ` +
          `value of ${listOf([...names])} unchanged.`,
        help: "Set REPLICA IDENTITY FULL, or add Debezium's ReselectColumnsPostProcessor, unless the sinks expect that.",
        related: first.column.created && [
          { span: first.column.created.span, message: 'This column has no limit on its size.' },
        ],
        object: tableObject(sentAs),
        fixes: () => [...fullIdentity(topology, publisher, tables), ...reselect(connector)],
      };
    }
  },
};

function mayReselect({ settings }: Connector): boolean {
  const processors = settings.value('post.processors', '');
  const typesOf = (name: string): (string | undefined)[] =>
    [`post.processors.${name}.type`, `${name}.type`].map((key) => settings.value(key, ''));
  const types = processors?.split(',').flatMap((name) => typesOf(name.trim())) ?? [undefined];
  return types.some((type) => type === undefined || type.endsWith('ReselectColumnsPostProcessor'));
}

function isUnbounded(type: ColumnType | undefined): boolean {
  if (!type || type.isArray) return type !== undefined;
  if (type.definition) return type.definition.form === 'domain' && isUnbounded(type.definition.parts[0]);
  return (
    ['text', 'citext', 'json', 'jsonb', 'bytea'].includes(type.name) ||
    (type.name === 'varchar' && type.modifiers.length === 0)
  );
}

function largeColumnsOf(connector: Connector, published: PublishedTable): Column[] {
  const identity = effectiveIdentity(published.table);
  if (identity.kind !== 'key') return [];
  return sentColumns(published).filter(
    ({ name, type }) =>
      isUnbounded(type) &&
      !identity.columns.some((key) => key.name === name) &&
      connector.passes('column', `${listedName(published.sentAs)}.${name}`),
  );
}

/** A column list refuses every update under FULL, and a subscriber would have to find its rows in another way. */
function fullIdentity(topology: Topology, catalog: Catalog, tables: readonly Table[]): Fix[] {
  const isFree = (table: Table): boolean =>
    !table.partitionOf &&
    flowsFrom(table, topology).length === 0 &&
    publishedTablesOf(table, catalog).every(({ publicationTable }) => !publicationTable?.columns) &&
    table.columns.every(({ generated }) => !generated);
  const changes = tables.flatMap((table) => {
    const after = latest(table.created, table.identity.site);
    const why = 'Each update then carries the whole old row, large values included.';
    const isOwn = after && !topology.deployment.senderOf(after.execution);
    return isOwn && isFree(table)
      ? { node: catalog.node, sql: `ALTER TABLE ${sqlName(table)} REPLICA IDENTITY FULL;`, why, after }
      : [];
  });
  const title = `Set REPLICA IDENTITY FULL on ${listOf(tables.map(displayName))}`;
  return changes.length === tables.length ? buildFixes(topology, [{ title, safety: 'unsafe', changes }]) : [];
}

function reselect({ settings }: Connector): Fix[] {
  const processors = [settings.value('post.processors'), 'reselect'].filter(Boolean).join(',');
  const edits = settings.set({ 'post.processors': processors, 'post.processors.reselect.type': RESELECT });
  return configFix('Read such values from the table, with ReselectColumnsPostProcessor', edits);
}
