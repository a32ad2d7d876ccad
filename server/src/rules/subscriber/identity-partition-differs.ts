import { capitalized } from '../../base/wording';
import { displayName } from '../../catalog/model/catalog';
import { leavesOf, type PublishedTable } from '../../catalog/model/membership';
import type { Column, Site, Table } from '../../catalog/model/objects';
import { effectiveIdentity, keyColumnsOf } from '../../catalog/model/write-check';
import { anchorFor, buildFixes, type Change, type Remedy } from '../../changes/change';
import { copyTablesAgain } from '../../changes/copy-tables';
import { setIdentity } from '../../changes/table-change';
import { sendsOldRows } from '../../replication/published';
import { columnsSent, type Receiver, subscribedReceivers } from '../../replication/receivers';
import { findRowLookup } from '../../replication/row-lookup';
import type { Link, Topology } from '../../replication/topology';
import { blame, createdCause, identityCause, publishedCause, subscribedCause } from '../blame';
import type { Rule } from '../rule';
import { named, subscriptionOf, tableObject, tableOrPartitions } from '../wording';

const example = (partition: string): string => `
CREATE TABLE visits (id int, site int, note text, PRIMARY KEY (id, site)) PARTITION BY LIST (site);
CREATE TABLE visits_1 PARTITION OF visits DEFAULT;
ALTER TABLE visits REPLICA IDENTITY FULL;${partition}
CREATE PUBLICATION traffic FOR TABLE visits WITH (publish_via_partition_root);
-- replint-node reports
CREATE TABLE visits (id int, site int, note text);
CREATE INDEX ON visits (id);
CREATE SUBSCRIPTION traffic CONNECTION 'host=publisher' PUBLICATION traffic;`;

export const identityPartitionDiffers: Rule = {
  id: 'identity-partition-differs',
  severity: 'error',
  summary:
    'A table is published through its root, whose replica identity promises columns that a partition does not log.',
  page: {
    problem: `
Under \`publish_via_partition_root\` a subscriber is told the root's replica identity, but each partition writes the old
row by its own. \`REPLICA IDENTITY FULL\` on the root is not passed on, so a partition with a primary key logs only that key,
and the other columns arrive as NULL. A subscriber without a key compares whole rows, finds none, and skips the UPDATE or
DELETE without an error. The same happens when a partition's identity index lacks a column of the subscriber's key.

The rule is silent where the subscriber finds rows by columns that every partition logs.`,
    remedy: `
Set \`REPLICA IDENTITY FULL\` on each partition, and on each one that is added later. Or give the subscriber's table the
partitions' key. Changes that were skipped are gone, so copy the table again afterwards.`,
    example: { bad: example(''), good: example('\nALTER TABLE visits_1 REPLICA IDENTITY FULL;') },
    manual: 'logical-replication-publication.html',
  },

  *check(topology) {
    const reported = new Set<Table>();
    const receivers = topology.derive(subscribedReceivers).filter(({ table }) => table.isPartitioned);
    const faulty = receivers
      .map((receiver) => ({ receiver, faults: faultsOf(receiver) }))
      .filter(({ faults }) => faults.length > 0);
    for (const { receiver, faults } of faulty) {
      const { link, table, isAssumed } = receiver;
      const last = faults.at(-1);
      if (!link || !last || reported.has(table)) continue;
      reported.add(table);
      const partitions = faults.map(({ source }) => source.table);
      const { site, related } = blame(
        { ...publishedCause(last.source), isContext: table.identity.site !== undefined },
        { ...identityCause(table), isRoot: true },
        identityCause(last.source.table),
        createdCause(last.source.table),
        subscribedCause(link, last.source),
      );
      const links = faulty.flatMap((each) => (each.receiver.table === table ? (each.receiver.link ?? []) : []));
      yield {
        at: site.span,
        message:
          `${capitalized(subscriptionOf(link))} will silently skip changes to rows in ${tableOrPartitions(table, partitions)}: ` +
          `it looks for them by ${named('column', last.unlogged)} too, which the identity there leaves out.`,
        help: `The identity of ${displayName(table)} is not passed on. Set REPLICA IDENTITY FULL on each partition.`,
        atMost: isAssumed ? 'warning' : undefined,
        related,
        object: tableObject(table),
        // Under FULL the server refuses any column list.
        fixes: () =>
          buildFixes(
            topology,
            faults.some(({ source }) => source.publicationTable?.columns)
              ? []
              : [setFull(topology, receiver, partitions, links, site)],
          ),
      };
    }
  },
};

/** The partitions that do not log some of the columns by which the subscriber looks for their rows. */
function faultsOf(receiver: Receiver): { source: PublishedTable; unlogged: Column[] }[] {
  const sought = new Map(leavesOf(receiver.target).map((leaf) => [leaf.name, soughtIn(receiver, leaf)]));
  const byAll = [...sought.values()].reduce<readonly Column[] | undefined>(
    (shared, columns) => shared?.filter(({ name }) => columns.some((each) => each.name === name)) ?? columns,
    undefined,
  );
  const sources = new Map(receiver.leaves.filter(sendsOldRows).map((source) => [source.table, source]));
  return [...sources.values()].flatMap((source) => {
    const identity = effectiveIdentity(source.table);
    if (identity.kind !== 'key' || source.table.isPartitioned) return [];
    const unlogged = (sought.get(source.table.name) ?? byAll ?? []).filter(
      ({ name }) => !identity.columns.some((each) => each.name === name),
    );
    return unlogged.length > 0 ? [{ source, unlogged }] : [];
  });
}

function soughtIn(receiver: Receiver, leaf: Table): readonly Column[] {
  const lookup = findRowLookup(receiver, leaf);
  if (lookup.kind === 'key') return keyColumnsOf(lookup.index);
  return lookup.kind === 'index' || lookup.kind === 'scan' ? columnsSent(receiver) : [];
}

function setFull(
  topology: Topology,
  { publisher, table }: Receiver,
  partitions: readonly Table[],
  links: readonly Link[],
  site: Site,
): Remedy {
  const changes = partitions.flatMap((partition) => {
    const { statements, needs } = setIdentity(partition, 'full');
    return statements.map(({ sql, why }): Change => ({
      node: publisher.node,
      sql,
      why,
      after: anchorFor(site, ...needs),
      needs,
    }));
  });
  const copy = copyTablesAgain(
    topology,
    links.map((link) => ({ link, table })),
  );
  return {
    title: `Set REPLICA IDENTITY FULL on ${tableOrPartitions(table, partitions)}`,
    safety: 'unsafe',
    changes: [...changes, ...copy],
  };
}
