import { type Catalog, columnList, displayName } from '../../catalog/model/catalog';
import { asPublishedBy, leavesOf, type PublishedTable, sentColumns } from '../../catalog/model/membership';
import type { Table } from '../../catalog/model/objects';
import { effectiveIdentity, type WriteBlock, writeBlocksOf } from '../../catalog/model/write-check';
import { filterOnOneLine } from '../../changes/publication-tables';
import type { Action } from '../../postgres/options';
import { flowsFrom, linksOf, publishedBy } from '../../replication/flows';
import { publishedActions, sendsOldRows } from '../../replication/published';
import { type Receiver, receivers } from '../../replication/receivers';
import type { TableFlow, Topology } from '../../replication/topology';
import { connectorsKeeping } from '../readers';
import { describeConnectors, destinations } from '../wording';
import { describeLookups, describeOldRow } from './lookup';
import { allNamed, bullets, type Card, code, named, SPLITTING } from './markdown';
import { NO_READER } from './pub-sub';
import { describeSplits } from './split';

const MANUAL = 'logical-replication-publication';

/** What a table sends after all migrations: in full through one publication, or in short through several. */
export function tableCard(
  table: Table,
  catalog: Catalog,
  topology: Topology,
  within: string | undefined,
): Card | undefined {
  const publishedTables = publishedBy(table, catalog);
  const title = `**Table** ${code(displayName(table))}`;
  const splits = describeSplits(topology, (split) => split.table === table);
  const own = publishedTables.find(({ publication }) => publication.name === within);
  const only = own ?? (within === undefined && publishedTables.length === 1 ? publishedTables[0] : undefined);
  const guides = splits.length > 0 ? [SPLITTING] : [];
  if (only) {
    const blocks = [
      `${title} in ${named(only.publication)}, after all migrations`,
      ...describeSending(only, table, catalog, topology),
    ];
    return { blocks: [...blocks, ...splits], manual: MANUAL, guides };
  }
  const sources = topology.flows.filter(({ target, table: source }) => target === table && source !== table);
  if (within === undefined && publishedTables.length + sources.length === 0) return undefined;
  const lookups = [table, ...sources.map((source) => source.table)]
    .flatMap((each) => topology.derive(receivers).get(each) ?? [])
    .filter(
      (receiver) => (receiver.table === table || receiver.target === table) && receiver.sources.some(sendsOldRows),
    );
  const blocks = [
    title,
    within !== undefined && `After all migrations ${named({ name: within })} does not send it.`,
    publishedTables.length > 0 &&
      `Published by ${allNamed(publishedTables.map(({ publication }) => publication))}. ${describeReaders(flowsFrom(table, topology), publishedTables, topology)}`,
    sources.length > 0 && `Filled by ${allNamed(linksOf(sources).map(({ subscription }) => subscription))}.`,
    (within !== undefined || publishedTables.length > 0) && `Its old row is ${describeOldRow(table)}.`,
    describeLookups(lookups),
  ];
  return { blocks: [...blocks, ...splits], manual: MANUAL, guides };
}

function describeSending(
  first: PublishedTable,
  table: Table,
  catalog: Catalog,
  topology: Topology,
): (string | false)[] {
  const { publication, sentAs, publicationTable } = first;
  const leaves = leavesOf(table).flatMap((leaf) => asPublishedBy(publication, leaf) ?? []);
  const flows = flowsFrom(table, topology).filter(({ link }) => link.publications.includes(publication));
  const block = leaves.flatMap((leaf) => writeBlocksOf(leaf, catalog.version))[0];
  const readers = [...new Set([first, ...leaves].map((leaf) => leaf.sentAs))]
    .flatMap((each) => topology.derive(receivers).get(each) ?? [])
    .filter(({ sources }) => sources.some((source) => source.publication === publication));
  const filter = publicationTable && first.filter && (filterOnOneLine(publicationTable) ?? '…');
  const others = flows.flatMap(({ sources }) => sources).filter((source) => source.publication !== publication);
  const isByPartition = table.isPartitioned && !publication.viaRoot.value;
  const onlyConnectors = flows.length === 0 && topology.connectorsOf(publication).length > 0;
  return [
    describeReaders(flows, [first, ...leaves], topology),
    describeChanges(first, flows, block !== undefined, onlyConnectors),
    'What travels:',
    bullets([
      `Columns: ${describeColumns(first)}.`,
      filter === undefined
        ? `Filter: none${publicationTable?.filter ? ", since the publication has the table's schema too" : ''}.`
        : `Filter: ${code(filter)}.`,
      sendsOldRows(first) && !isByPartition && `Old row: ${describeOldRow(table)}.`,
      isByPartition && 'Each partition travels under its own name, with its own identity.',
      sentAs !== table && `It travels under the name ${code(displayName(sentAs))}.`,
      others.length > 0 &&
        `It also reaches its readers through ${allNamed([...new Set(others.map((other) => other.publication))])}, and a row that any of them passes is sent.`,
    ]),
    sendsOldRows(first) && (block !== undefined || !onlyConnectors) && describeOldRowUse(block, readers),
  ];
}

function describeOldRowUse(block: WriteBlock | undefined, readers: readonly Receiver[]): string {
  if (block) return `**The publisher refuses those statements**: ${describeBlock(block)}.`;
  return readers.length > 0
    ? `For an UPDATE or DELETE:\n\n${describeLookups(readers)}`
    : "The files do not show the reader's table, or how it finds the row for an UPDATE or DELETE.";
}

/** A list, because VS Code draws a table in a hover with no space between its columns. */
function describeChanges(
  publishedTable: PublishedTable,
  flows: readonly TableFlow[],
  isBlocked: boolean,
  onlyConnectors: boolean,
): string {
  const { publication, filter, table, sentAs } = publishedTable;
  const actions = publishedActions(publication);
  const isFull = effectiveIdentity(table).kind === 'full';
  const line = (action: Action, carries: string, ifFiltered: string): string => {
    const fails = isBlocked && (action === 'update' || action === 'delete');
    const sent = fails ? '**fails** on the publisher' : `sends ${carries}${filter ? `, ${ifFiltered}` : ''}`;
    return `${action.toUpperCase()} ${actions.includes(action) ? sent : 'is not sent'}.`;
  };
  const skipsCopy =
    flows.length > 0 && flows.every(({ link }) => link.subscription.options.copy_data?.value === 'false');
  const copiesAll = !filter || flows.some(({ link }) => link.subscriber.version < 15);
  return bullets([
    line('insert', 'the new row', 'if it passes the filter'),
    line(
      'update',
      isFull ? 'the new and the old row' : 'the new row, and the old key if that changed',
      'when both rows pass. If only one does, it becomes an INSERT or a DELETE',
    ),
    line('delete', 'the old row', 'if it passes'),
    line('truncate', "the table's name", 'whatever the filter'),
    actions.includes('truncate') &&
      (sentAs !== table || (table.isPartitioned && publication.viaRoot.value)) &&
      'A TRUNCATE of a single partition is not sent.',
    // A connector's snapshot is a query of its own.
    !onlyConnectors &&
      (skipsCopy
        ? 'There is no initial copy (`copy_data = false`).'
        : `The initial copy takes ${copiesAll ? 'every row' : 'the rows that pass'}.`),
  ]);
}

function describeColumns(publishedTable: PublishedTable): string {
  const { publicationTable, sentAs } = publishedTable;
  const sent = new Set(sentColumns(publishedTable));
  const unsent = sentAs.columns.filter((column) => !sent.has(column));
  if (publicationTable?.columns) return `only ${code(columnList(publicationTable.columns))}`;
  if (unsent.length > 0) return `all but the generated ${allNamed(unsent)}`;
  return `all${sentAs.columnsKnown ? ` (${code(columnList(sentAs.columns))})` : ''}, later ones too`;
}

function describeReaders(
  flows: readonly TableFlow[],
  published: readonly PublishedTable[],
  topology: Topology,
): string {
  const keeping = connectorsKeeping(published, topology);
  const discarding = published
    .flatMap(({ publication }) => topology.connectorsOf(publication))
    .flatMap(({ connector }) => (keeping.includes(connector) ? [] : code(connector.label)));
  const readers = destinations(linksOf(flows), keeping, code);
  const sentences = [
    ...(readers ? [`Goes to ${readers}.`] : []),
    ...describeConnectors(discarding).map((names) => `Its changes are sent to ${names}, whose lists discard them.`),
  ];
  return sentences.join(' ') || NO_READER;
}

function describeBlock(block: WriteBlock): string {
  switch (block.kind) {
    case 'no-identity':
      return `${code(displayName(block.publishedTable.table))} has no replica identity`;
    case 'filter-outside-identity':
      return `the filter reads ${allNamed(block.columns)}, outside the replica identity`;
    case 'list-lacks-identity':
      return `the column list lacks ${allNamed(block.columns)} of the replica identity`;
    case 'generated-unpublished':
      return `the replica identity has the generated ${allNamed(block.columns)}, which is not sent`;
    case 'list-under-full':
      return 'REPLICA IDENTITY FULL allows no column list';
  }
}
