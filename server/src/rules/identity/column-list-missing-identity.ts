import { type Catalog, displayName, findColumn } from '../../catalog/model/catalog';
import { type PublishedTable, sentColumns } from '../../catalog/model/membership';
import type { Column, Site } from '../../catalog/model/objects';
import type { Change, Remedy } from '../../changes/change';
import { prepareSubscribers } from '../../changes/columns';
import { copyTablesAgain, flowsOfTables } from '../../changes/copy-tables';
import { identityRemedies, mendsFor } from '../../changes/identity';
import { setPublicationOption } from '../../changes/options';
import { changePublicationTable } from '../../changes/publication-tables';
import { quoteName } from '../../postgres/quote';
import { receivers } from '../../replication/receivers';
import type { Topology } from '../../replication/topology';
import { blame, publishedCause } from '../blame';
import type { Rule } from '../rule';
import { named, tableOrPartitions } from '../wording';
import { blockCauses, reportBlocked } from './blocked';

const KINDS = ['list-lacks-identity', 'list-under-full', 'generated-unpublished'] as const;

export const columnListMissingIdentity: Rule = {
  id: 'column-list-missing-identity',
  severity: 'error',
  summary: 'The published columns do not cover the replica identity, so UPDATE and DELETE fail.',
  page: {
    problem: `
A subscriber finds a changed row by its replica identity, so every column of the identity has to be published.
PostgreSQL accepts a column list that leaves one out, and then refuses each UPDATE and DELETE: \`Column list used by the
publication does not cover the replica identity\`. Under \`REPLICA IDENTITY FULL\` it refuses any list, even a complete one.

From 18 the same goes for a generated column in the identity that is not published, and under FULL for every generated
column of the table: \`Replica identity must not contain unpublished generated columns\`.`,
    remedy: `
Add the identity's columns to the list. If they must stay private, or the table is FULL, choose a unique index on
published columns with \`REPLICA IDENTITY USING INDEX\`. A stored generated column is published by naming it in the list
or with \`publish_generated_columns = stored\`; the subscriber then needs a plain column for it. A virtual one cannot be
published.`,
    example: {
      bad: `
CREATE TABLE members (id bigint PRIMARY KEY, name text, salary numeric);
CREATE PUBLICATION directory FOR TABLE members (name);`,
      good: `
CREATE TABLE members (id bigint PRIMARY KEY, name text, salary numeric);
CREATE PUBLICATION directory FOR TABLE members (id, name);`,
    },
    manual: 'logical-replication-col-lists.html',
  },

  check: (topology) =>
    reportBlocked(topology, KINDS, ({ catalog, tables, blocks }) => {
      const [block] = blocks;
      const { publishedTable } = block;
      const { publicationTable, publication, sentAs } = publishedTable;
      const columns = blocks.flatMap((each) => ('columns' in each ? each.columns : []));
      const published = publishedCause(publishedTable);
      const list = publicationTable?.item.columns && {
        execution: publicationTable.site.execution,
        span: publicationTable.item.columns.span,
      };
      const generated = block.kind === 'generated-unpublished' ? columns[0] : undefined;
      const causes = blame(
        list ? { site: list, message: 'The column list is here' } : published,
        published,
        { site: generated?.created, message: 'The generated column is made here' },
        {
          site: generated && publication.generatedColumns.source?.site,
          message: 'Generated columns are held back here',
        },
        ...blockCauses(block),
      );
      const [name, table] = [`publication ${quoteName(publication.name)}`, tableOrPartitions(sentAs, tables)];
      const remedies = (): Remedy[] => [
        ...(block.kind === 'list-under-full'
          ? []
          : publishColumns(topology, catalog, publishedTable, columns, causes.site)),
        ...identityRemedies(topology, catalog, tables, causes.site),
        ...(block.kind === 'list-under-full' ? dropList(topology, publishedTable, catalog.version, causes.site) : []),
      ];
      const otherIdentity = 'choose a replica identity whose columns are all published';
      if (block.kind === 'list-under-full') {
        const reason = `${table} has REPLICA IDENTITY FULL, under which ${name} may not give it any column list`;
        return { blame: causes, reason, help: `Remove the list, or ${otherIdentity}.`, remedies };
      }
      const missing = named(generated ? 'generated column' : 'column', columns);
      const store = generated?.generated?.storage === 'virtual' ? 'Make it STORED and set' : 'Set';
      const way = generated ? `${store} publish_generated_columns = stored` : 'Add it to the column list';
      const reason = `${name} does not send ${missing}, part of the replica identity of ${table}`;
      return { blame: causes, reason, help: `${way}, or ${otherIdentity}.`, remedies };
    }),
};

function publishColumns(
  topology: Topology,
  catalog: Catalog,
  publishedTable: PublishedTable,
  missing: readonly Column[],
  site: Site,
): Remedy[] {
  const { publicationTable, publication, sentAs } = publishedTable;
  const added = sentAs.columns.filter(({ name }) => missing.some((column) => column.name === name));
  const canBeSent = ({ generated }: Column): boolean =>
    !generated || (generated.storage === 'stored' && catalog.version >= 18);
  if (!missing.every(({ name }) => findColumn(sentAs, name)) || !added.every(canBeSent)) return [];
  if (publicationTable?.columns) {
    const change = changePublicationTable(publicationTable, { columns: [...publicationTable.columns, ...added] });
    return sendMore(topology, publishedTable, added, site, `Add ${named('column', added)} to the column list`, [
      change,
    ]);
  }
  const stored = sentAs.columns.filter(({ generated }) => generated?.storage === 'stored');
  // The option reaches every table of the publication.
  const reachesOthers = topology
    .publishedTables(publication, catalog)
    .some((other) => other.sentAs !== sentAs && other.sentAs.columns.some(({ generated }) => generated));
  if (reachesOthers && topology.readersOf(publication).length > 0) return [];
  const change = setPublicationOption(
    publication,
    'publish_generated_columns',
    'stored',
    'Sends the stored generated columns from here on.',
  );
  return sendMore(topology, publishedTable, stored, site, 'Publish stored generated columns', [change]);
}

function dropList(topology: Topology, publishedTable: PublishedTable, version: number, site: Site): Remedy[] {
  const { publicationTable, sentAs } = publishedTable;
  const all = sentColumns({ ...publishedTable, publicationTable: undefined });
  if (!publicationTable || (version >= 18 && all.length < sentAs.columns.length)) return [];
  const added = all.filter((column) => !publicationTable.columns?.includes(column));
  // Without a key the subscriber compares every column that it gets.
  const readers = (topology.derive(receivers).get(sentAs) ?? [])
    .filter(({ sources }) => sources.some((source) => source.publicationTable === publicationTable))
    .map((reader) => ({ ...reader, sources: [{ ...publishedTable, publicationTable: undefined }] }));
  const mends = mendsFor(readers, site);
  if (!mends) return [];
  const also = mends.action === undefined ? '' : `, and ${mends.action}`;
  const title = `Remove the column list and send all columns of ${displayName(sentAs)}${also}`;
  return sendMore(topology, publishedTable, added, site, title, [
    ...mends.changes,
    changePublicationTable(publicationTable, { columns: null }),
  ]);
}

function sendMore(
  topology: Topology,
  { publication, sentAs }: PublishedTable,
  columns: readonly Column[],
  site: Site,
  title: string,
  changes: readonly Change[],
): Remedy[] {
  const prepared = prepareSubscribers(topology, [publication], sentAs, columns, site);
  if (!prepared) return [];
  // The rows that a subscriber has already lack the new columns' values.
  const flows = flowsOfTables(topology, columns.length > 0 ? [sentAs] : []).filter(({ link }) =>
    link.publications.includes(publication),
  );
  const all = [...prepared.changes, ...changes, ...copyTablesAgain(topology, flows)];
  return [{ title: title + prepared.note, safety: 'unsafe', changes: all }];
}
