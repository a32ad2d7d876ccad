import { groupBy } from '../../base/collections';
import { capitalized } from '../../base/wording';
import { displayName, sqlName } from '../../catalog/model/catalog';
import { leavesOf, lineageOf, type PublishedTable } from '../../catalog/model/membership';
import type { ForeignKey, Table } from '../../catalog/model/objects';
import { familyOf } from '../../catalog/model/tables';
import { buildFixes } from '../../changes/change';
import { onSubscriber, whereOf } from '../../changes/subscriber';
import { quoteName } from '../../postgres/quote';
import { type Receiver, subscribedReceivers } from '../../replication/receivers';
import type { Link, Topology } from '../../replication/topology';
import { actionsCause, blame, publishedCause, subscribedCause } from '../blame';
import type { Report, Rule } from '../rule';
import { subscriptionOf, tableObject } from '../wording';

const example = (options: string): string => `
CREATE TABLE regions (id int PRIMARY KEY);
CREATE PUBLICATION geo FOR TABLE regions${options};
-- replint-node reports
CREATE TABLE regions (id int PRIMARY KEY);
CREATE TABLE quotas (region_id int PRIMARY KEY REFERENCES regions);
CREATE SUBSCRIPTION geo CONNECTION 'host=publisher' PUBLICATION geo;`;

export const truncateBlocked: Rule = {
  id: 'truncate-blocked',
  severity: 'warning',
  summary: 'A published TRUNCATE meets a foreign key from a table that is not truncated with it.',
  page: {
    problem: `
Apply checks no foreign key, with one exception: a TRUNCATE is refused while a table that refers to the truncated one is
left out, even an empty one. The subscription then fails for ever with \`cannot truncate a table referenced in a foreign key
constraint\`. CASCADE on the publisher does not help, since a subscriber truncates just the tables that it is sent.

The referring table is truncated in the same step only if the same subscription gets it, with \`truncate\` published, and
the publisher has that foreign key too. So the rule speaks of a table of the subscriber's own, of one that is not published
or comes through another subscription, and of a key that only the subscriber has.`,
    remedy: `
Drop the foreign key on the subscriber, which also frees a subscription that is stuck. Apply never enforced it. Or leave
\`truncate\` out of \`publish\` before one is run, and empty the table with DELETE. If the table is never truncated, suppress
the finding.`,
    example: { bad: example(''), good: example(" WITH (publish = 'insert, update, delete')") },
    manual: 'logical-replication-restrictions.html',
  },

  *check(topology) {
    const reported = new Set<ForeignKey>();
    const described = topology.derive(subscribedReceivers).filter((each) => !each.isAssumed && truncating(each));
    for (const [link, receivers] of groupBy(described, (receiver) => receiver.link)) {
      const byTarget = new Map(receivers.map((receiver) => [receiver.target, receiver]));
      for (const receiver of receivers) {
        const source = truncating(receiver);
        for (const key of keysOn(receiver.target)) {
          if (!link || !source || reported.has(key) || goesAlong(key.table, receiver, byTarget)) continue;
          reported.add(key);
          yield reportKey(topology, link, receiver, source, key);
        }
      }
    }
  },
};

function reportKey(
  topology: Topology,
  link: Link,
  receiver: Receiver,
  source: PublishedTable,
  key: ForeignKey,
): Report {
  const { site, related } = blame(
    { site: key.created, message: 'The foreign key is made here', isRoot: true },
    { ...publishedCause(source), isContext: true },
    { ...actionsCause(source), isContext: true },
    subscribedCause(link, source),
  );
  const [name, referrer] = [quoteName(key.name), displayName(key.table)];
  const drop = {
    sql: `ALTER TABLE ${sqlName(key.table)} DROP CONSTRAINT ${name};`,
    why: `A TRUNCATE can be applied again. The subscriber's own writes to ${referrer} are no longer checked.`,
  };
  const title = `Drop foreign key ${name}${whereOf(receiver)}`;
  return {
    at: site.span,
    message:
      `${capitalized(subscriptionOf(link))} will stall on a TRUNCATE of ${displayName(receiver.table)}, because ` +
      `${referrer} refers to it on the subscriber and is not truncated with it.`,
    help: `Drop the foreign key there, or leave truncate out of publish in ${quoteName(source.publication.name)}.`,
    related,
    object: tableObject(key.table),
    fixes: () =>
      buildFixes(topology, [{ title, safety: 'unsafe', changes: [onSubscriber(receiver, drop, site, [key.created])] }]),
  };
}

/** The options of a publication that is made elsewhere are not known until the files set them. */
function truncating({ sources }: Receiver): PublishedTable | undefined {
  return sources.find(
    ({ publication: { publish, created } }) => publish.value.has('truncate') && (created ?? publish.source),
  );
}

/** The foreign keys that a TRUNCATE of the table runs into. */
function keysOn(table: Table): ForeignKey[] {
  const members = table.isPartitioned ? familyOf(table, false) : [];
  return [...new Set([...lineageOf(table), ...members])].flatMap(({ referencedBy }) => referencedBy.values());
}

/** Whether each TRUNCATE that reaches the receiver names the subscriber's referring table too, or may. */
function goesAlong(referrer: Table, receiver: Receiver, byTarget: ReadonlyMap<Table, Receiver>): boolean {
  const sender = lineageOf(referrer)
    .map((each) => byTarget.get(each)?.table)
    .find(Boolean);
  if (!sender) return false;
  if (!sender.created || receiver.publisher.hidden.get(sender) || !receiver.table.created) return true;
  // The publisher refuses to truncate a table without all that refer to it.
  const forced = new Set([receiver.table]);
  for (const table of forced)
    for (const key of keysOn(table)) for (const each of [key.table, ...leavesOf(key.table)]) forced.add(each);
  return forced.has(sender);
}
