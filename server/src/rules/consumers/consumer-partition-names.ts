import { groupBy } from '../../base/collections';
import { capitalized, listOf } from '../../base/wording';
import { displayName } from '../../catalog/model/catalog';
import { lineageOf, type PublishedTable } from '../../catalog/model/membership';
import type { Publication, Table } from '../../catalog/model/objects';
import { entryOf } from '../../catalog/replay/declared-sql';
import { buildFixes } from '../../changes/change';
import type { Fix } from '../../changes/fix';
import { setPublicationOption } from '../../changes/options';
import { quoteName } from '../../postgres/quote';
import type { Connector } from '../../project/consumers/connector';
import { captures, listedName, managerOf } from '../../replication/connector-tables';
import type { Topology } from '../../replication/topology';
import type { Report, Rule } from '../rule';
import { tableObject } from '../wording';
import { configFix, consumerOf, exampleConfig, includeEdits } from './wording';

export const consumerPartitionNames: Rule = {
  id: 'consumer-partition-names',
  severity: 'error',
  summary: "A partitioned table's changes arrive under a name that the connector does not capture.",
  page: {
    problem: `
A change to a partitioned table carries the name of the partition that holds the row, unless the publication has
\`publish_via_partition_root\`. A connector that captures only the table's own name takes its snapshot, and then discards every
change. So does one that captures only the partitions while the publication sends the root's name.`,
    remedy: `
Set \`publish_via_partition_root\` on the publication, which covers later partitions too. Debezium's
\`publish.via.partition.root\` does that from 3.2, but only when the connector creates the publication: one that exists needs
\`ALTER PUBLICATION\`. Or widen the include list to the partitions, each of which then gets a topic of its own.`,
    example: {
      language: 'properties',
      deployed: `
CREATE TABLE visits (id bigint, day date, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE visits_2030 PARTITION OF visits FOR VALUES FROM ('2030-01-01') TO ('2031-01-01');`,
      bad: exampleConfig('table.include.list=public.visits'),
      good: exampleConfig('table.include.list=public.visits', 'publish.via.partition.root=true'),
    },
    manual: 'sql-createpublication.html',
  },

  *check(topology) {
    for (const { connector, publisher, publication } of topology.connectors) {
      if (!publisher || !publication || !knowsNaming(publication)) continue;
      const discarded = topology
        .publishedTables(publication, publisher)
        .filter(({ table, sentAs }) => table.partitionOf && captures(connector, sentAs) === false)
        .flatMap((published) => {
          const wanted = lineageOf(published.table).findLast((table) => captures(connector, table));
          return wanted ? { published, wanted } : [];
        });
      for (const group of groupBy(discarded, ({ published }) => lineageOf(published.table).at(-1)).values())
        yield reportOn(topology, connector, group[0].wanted, [
          group[0].published,
          ...group.slice(1).map((each) => each.published),
        ]);
    }
  },
};

function knowsNaming({ created, viaRoot: { source } }: Publication): boolean {
  return source ? source.option.value?.type !== 'placeholder' : created !== undefined;
}

function reportOn(
  topology: Topology,
  connector: Connector,
  wanted: Table,
  discarded: readonly [PublishedTable, ...PublishedTable[]],
): Report {
  const [{ publication, table, site }] = discarded;
  const arriving = [...new Set(discarded.map(({ sentAs }) => listedName(sentAs)))];
  const isViaRoot = publication.viaRoot.value;
  const name = quoteName(publication.name);
  const passesSchemas = discarded.every(({ sentAs }) => connector.passes('schema', sentAs.schema.name));
  return {
    at: entryOf(connector, wanted) ?? connector.span,
    message:
      `${capitalized(consumerOf(connector))} will discard changes of ${displayName(wanted)}, because publication ${name} ` +
      `sends them as ${listOf(arriving)}, which it does not capture.`,
    help: isViaRoot
      ? 'Capture the name under which they arrive.'
      : `Have them sent under the root's name, with ALTER PUBLICATION ${name} SET (publish_via_partition_root = true) where it exists already. Or capture the partitions too.`,
    related: [
      isViaRoot
        ? { span: (publication.viaRoot.source?.site ?? site).span, message: 'This decides the name.' }
        : { span: (table.partitionOf?.site ?? site).span, message: `${displayName(table)} becomes a partition here.` },
    ],
    object: tableObject(wanted),
    fixes: () => [
      ...(isViaRoot ? [] : viaRoot(topology, connector, publication)),
      ...configFix(`Capture ${listOf(arriving)}`, passesSchemas ? includeEdits(connector, arriving) : undefined),
    ],
  };
}

/** The option renames the changes of every partitioned table for every reader, so each has to be ready for that. */
function viaRoot(topology: Topology, connector: Connector, publication: Publication): Fix[] {
  const readers = topology.connectorsOf(publication);
  const losesNothing = readers.every(({ connector: reader, publisher }) =>
    (publisher ? topology.publishedTables(publication, publisher) : []).every(({ table }) => {
      const lineage = lineageOf(table);
      const { allTables, schemas } = publication;
      const top = lineage.findLast(
        (each) => allTables ?? schemas.get(each.schema) ?? each.publicationTables.get(publication),
      );
      const isWanted = lineage.some((each) => captures(reader, each) !== false);
      return !isWanted || (top !== undefined && captures(reader, top));
    }),
  );
  if (!losesNothing || topology.readersOf(publication).length > 0) return [];
  const title = "Send partitions' changes under the root's name";
  const manager = managerOf(topology, publication);
  if (!manager) {
    const why = "Changes that are made from here on carry the root's name.";
    const changes = [setPublicationOption(publication, 'publish_via_partition_root', 'true', why)];
    return buildFixes(topology, [{ title, safety: 'unsafe', changes }]);
  }
  const isOwn = manager === connector && publication.created?.span.file === connector.file;
  return isOwn
    ? configFix(
        `${title}, where the publication is yet to be created`,
        connector.settings.set({ 'publish.via.partition.root': 'true' }),
      )
    : [];
}
