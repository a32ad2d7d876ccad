import { groupBy } from '../../base/collections';
import { capitalized, inflect, listOf } from '../../base/wording';
import { displayName, sqlName } from '../../catalog/model/catalog';
import { leavesOf } from '../../catalog/model/membership';
import { mayPass } from '../../catalog/model/name-test';
import { latest, type Site, type StoredExpression, type Table } from '../../catalog/model/objects';
import type { Effect } from '../../catalog/model/unfollowed';
import { buildFixes, type Remedy } from '../../changes/change';
import { onSubscriber, whereOf } from '../../changes/subscriber';
import { quoteQualified } from '../../postgres/quote';
import { mentionsOn } from '../../replication/history-queries';
import { hasRoomFor, type PartitionGap, partitionGaps } from '../../replication/partition-bounds';
import { sendsOldRows } from '../../replication/published';
import { findLookupFault } from '../../replication/row-problems';
import type { Topology } from '../../replication/topology';
import { blame, createdCause, ON_SUBSCRIBER, publishedCause, subscribedCause } from '../blame';
import type { Report } from '../rule';
import { subscriptionOf, tableObject } from '../wording';
import { columnFaults, type KnownReceiver } from './column-faults';

/** One report for each partitioned table of a subscriber that has no place for some rows. */
export function* missingPartitionReports(topology: Topology): Iterable<Report> {
  for (const { receiver, source, faults } of columnFaults(topology, gapsOf, ({ parent }) => sqlName(parent))) {
    const { link, subscriber } = receiver;
    for (const [parent, gaps] of groupBy(faults, (gap) => gap.parent)) {
      const partitions = gaps.flatMap(({ partition }) => partition ?? []);
      const attached = latest(...partitions.map(({ partitionOf }) => partitionOf?.site));
      const { removals } = mentionsOn(topology, subscriber);
      const dropped = latest(...partitions.map(({ name }) => removals.get(name)?.at(-1)));
      const isLater = attached?.span.file !== receiver.table.created?.span.file;
      const { site, related } = blame(
        publishedCause(source),
        { site: dropped, message: 'The subscriber loses the partition here', isRoot: true },
        { site: attached, message: 'The publisher gets the partition here', isRoot: isLater },
        { ...createdCause(parent, ON_SUBSCRIBER), isRoot: true },
        subscribedCause(link, source),
      );
      const rows =
        partitions.length > 0
          ? `all rows of the publisher's ${inflect('partition', partitions.length)} ${listOf(partitions.map(displayName))}`
          : 'every hash';
      yield {
        at: site.span,
        message:
          `${capitalized(subscriptionOf(link))} will stall at the first row that fits no partition: those of ` +
          `${displayName(parent)} on the subscriber do not take ${rows}.`,
        help: 'Create the partition on the subscriber, before the publisher gets it.',
        related,
        object: tableObject(parent),
        fixes: () => buildFixes(topology, createPartitions(receiver, parent, partitions, site)),
      };
    }
  }
}

function gapsOf({ table, target, subscriber, sources }: KnownReceiver): PartitionGap[] {
  if (!target.isPartitioned) return [];
  const areMadeElsewhere =
    !subscriber.isSnapshot && (subscriber.extensions.get('pg_partman') !== undefined || leavesOf(target).length === 0);
  const inserting = sources.filter(({ publication }) => publication.publish.value.has('insert'));
  if (areMadeElsewhere || inserting.length === 0) return [];
  return partitionGaps(table, target).filter(({ parent }) => {
    // A filter or a CHECK on the key may keep such rows away.
    const readsKey = (stored: StoredExpression | undefined): boolean =>
      [...(stored?.columns.values() ?? [])].some(({ name }) =>
        parent.partitionKey?.columns.some((key) => key?.name === name),
      );
    const mayAddOne = ({ aspect, tables }: Effect): boolean =>
      aspect === 'new-tables' || (aspect === 'new-relations' && mayPass(tables, parent));
    if (subscriber.unfollowedTexts.some(({ effects }) => effects.some(mayAddOne))) return false;
    return !table.checks.some(readsKey) && !inserting.every(({ filter }) => readsKey(filter));
  });
}

function createPartitions(receiver: KnownReceiver, parent: Table, partitions: readonly Table[], site: Site): Remedy[] {
  const isFree = ({ name }: Table): boolean => !receiver.subscriber.table(parent.schema.name, name);
  // A new partition has only the keys and indexes of its parent.
  const findsRows =
    !receiver.leaves.some(sendsOldRows) || !findLookupFault(receiver, { ...parent, isPartitioned: false });
  if (partitions.length === 0 || !findsRows || !partitions.every((each) => isFree(each) && hasRoomFor(parent, each)))
    return [];
  const needs = parent.partitions.values().map(({ partitionOf }) => partitionOf?.site);
  const why = 'Gives the rows a place. The subscription reads the parent, so it needs no refresh.';
  const changes = partitions.map(({ name, partitionOf }) => {
    const sql = `CREATE TABLE ${quoteQualified(parent.schema.name, name)} PARTITION OF ${sqlName(parent)} ${partitionOf?.bound?.sql ?? ''};`;
    return onSubscriber(receiver, { sql, why }, site, [parent.created, ...needs]);
  });
  return [{ title: `Create ${listOf(partitions.map(displayName))}${whereOf(receiver)}`, safety: 'unsafe', changes }];
}
