import { groupBy } from '../base/collections';
import { type Catalog, displayName, findColumn } from '../catalog/model/catalog';
import { leavesOf, type PublishedTable } from '../catalog/model/membership';
import { latest, type PublicationTable, type Site, type Table } from '../catalog/model/objects';
import { writeBlocksOf } from '../catalog/model/write-check';
import { quoteName, quoteQualified } from '../postgres/quote';
import { eventsOf } from '../replication/history-queries';
import { sendsOldRows } from '../replication/published';
import { assumedReceiver, columnsSent, type Receiver, receiverOf } from '../replication/receivers';
import type { TableFlow, Topology } from '../replication/topology';
import { type ChangeOrStep, isChange, type Remedy } from './change';
import { acceptColumns } from './columns';
import { copyTablesAgain, flowsOfTables } from './copy-tables';
import { identityRemedies, mendsFor } from './identity';
import { addPublicationTable, dropPublicationTable } from './publication-tables';
import { refreshAll } from './refresh';
import { runStep, type Step } from './step';
import { givenSchemaOf } from './written-names';

/** Lists `table` as `lost` listed its forerunner, with the identity, columns and refresh that this then takes. */
export function publishAgain(
  topology: Topology,
  catalog: Catalog,
  lost: PublicationTable,
  table: Table,
  site: Site,
): Remedy[] {
  const { publication } = lost;
  const publicationTable = publicationTableFor(lost, table);
  if (!publicationTable) return [];
  const publishedTables = leavesOf(table).map((leaf): PublishedTable => {
    const sentAs = publication.viaRoot.value ? table : leaf;
    const own = sentAs === table ? publicationTable : undefined;
    return { publication, table: leaf, sentAs, publicationTable: own, filter: own?.filter, site, since: site };
  });
  const readers = readersOf(topology, catalog, publishedTables);
  const retired = eventsOf(topology, lost.table, 'publication-table-lost').at(-1);
  // A refresh fails while the publication has a retired table that the subscriber lacks.
  const isStillListed =
    lost.table !== table && !lost.table.isDropped && lost.table.publicationTables.get(publication) !== undefined;
  const after = latest(
    site,
    ...table.columns.map(({ changed }) => changed),
    table.identity.site,
    publication.named,
    retired?.site,
  );
  const blocked = publishedTables
    .filter((each) => sendsOldRows(each) && writeBlocksOf(each, catalog.version).length > 0)
    .map((each) => each.table);
  const lookingUp = readers.filter(({ leaves }) => leaves.some(sendsOldRows));
  const identity =
    blocked.length > 0
      ? identityRemedies(topology, catalog, blocked, site, { publishedTables, readers })[0]
      : mendsFor(lookingUp, site);
  const columns = readers.map((reader) =>
    reader.isAssumed ? [] : acceptColumns(topology, reader, columnsSent(reader), site),
  );
  if (!identity || columns.includes(undefined)) return [];

  const links = topology.readersOf(publication);
  const first: ChangeOrStep[] = [...columns.flatMap((changes) => changes ?? []), ...identity.changes];
  const title = [
    `Add ${displayName(table)} to ${quoteName(publication.name)} again`,
    isStillListed ? ` in place of ${displayName(lost.table)}` : '',
    lost.filter && !publicationTable.filter ? ' without its filter' : '',
    first.length > 0 ? ', with the key, index or columns that it needs' : '',
    links.length === 0 && readers.length > 0 ? ' (then refresh its subscriptions)' : '',
  ].join('');
  const changes = [
    ...first,
    addPublicationTable(publication, table, after, publicationTable),
    ...refreshAll(topology, links, after).filter(isChange),
    ...copyTablesAgain(
      topology,
      readers.flatMap(({ link, table: sent }) => (link ? { link, table: sent } : [])),
    ),
  ];
  if (isStillListed) changes.unshift(dropPublicationTable(lost, after));
  const [setUp, tearDown] = standInsFor(topology, isStillListed ? flowsOfTables(topology, [lost.table]) : [], table);
  return [{ title, safety: 'unsafe', changes: [...setUp, ...changes, ...tearDown] }];
}

/** A change of the retired table that is on its way stalls a subscriber without it, although it would not be applied. */
function standInsFor(topology: Topology, flows: readonly TableFlow[], successor: Table): [Step[], Step[]] {
  const lacking = flows.filter(({ link, publisher, target }) => !target && link.home !== publisher);
  const standIns = [...groupBy(lacking, ({ link }) => link.home.node)].flatMap(([node, own]) => {
    const [{ table, link }] = own;
    if (table.schema !== successor.schema || !link.home.table(successor.schema.name, successor.name)) return [];
    const name = quoteQualified(givenSchemaOf(topology, node, successor), table.name);
    const columns = table.columns.map((column) => `${quoteName(column.name)} text`).join(', ');
    return {
      setUp: runStep(
        node,
        `CREATE TABLE ${name} (${columns});`,
        "Lets the stream get past the retired table's changes.",
      ),
      tearDown: runStep(node, `DROP TABLE ${name};`, 'The stream is past them, and this table has stayed empty.'),
    };
  });
  return [standIns.map(({ setUp }) => setUp), standIns.map(({ tearDown }) => tearDown)];
}

/** What is left of the filter and list on this table. Undefined where the server would refuse them. */
function publicationTableFor(lost: PublicationTable, table: Table): PublicationTable | undefined {
  const kept = [...(lost.filter?.columns ?? [])].flatMap(([written, { name }]) => {
    const column = findColumn(table, name);
    return column ? [[written, column] as const] : [];
  });
  const filter = lost.filter?.columns.size === kept.length ? { ...lost.filter, columns: new Map(kept) } : undefined;
  const columns = lost.columns?.flatMap(({ name }) => findColumn(table, name) ?? []);
  const isRefused = (filter ?? columns) && table.isPartitioned && !lost.publication.viaRoot.value;
  return isRefused || columns?.length === 0 ? undefined : { ...lost, table, filter, columns };
}

function readersOf(topology: Topology, publisher: Catalog, publishedTables: readonly PublishedTable[]): Receiver[] {
  return [...groupBy(publishedTables, ({ sentAs }) => sentAs)].flatMap(([table, leaves]) => {
    const { publication } = leaves[0];
    const links = topology.readersOf(publication);
    if (links.length === 0) {
      const isExternal = topology.hasExternalConsumer(publication.name);
      return isExternal ? [] : [assumedReceiver(table, publisher, leaves)];
    }
    return links.flatMap((link) => {
      const target = link.subscriber.table(table.schema.name, table.name);
      return receiverOf({ link, publisher, table, sources: [leaves[0]], leaves, target }) ?? [];
    });
  });
}
