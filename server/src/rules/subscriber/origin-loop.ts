import { groupBy } from '../../base/collections';
import { capitalized, listOf } from '../../base/wording';
import { displayName } from '../../catalog/model/catalog';
import { buildFixes, type Remedy } from '../../changes/change';
import { setSubscriptionOption } from '../../changes/options';
import { echoedAction, findLoops, forwardsReplicated, type Loop } from '../../replication/loops';
import { blame, type Cause, publishedCause } from '../blame';
import type { Rule } from '../rule';
import { named, subscriptionObject, subscriptionOf } from '../wording';

export const originLoop: Rule = {
  id: 'origin-loop',
  severity: 'error',
  summary: 'Subscriptions carry a table round a cycle of nodes, so each change comes back to where it started.',
  page: {
    problem: `
By default a node publishes the changes that it received as well as its own. Where two or more nodes subscribe to each
other's copy of a table, an INSERT comes home as a duplicate key and stalls the subscription. An UPDATE, a TRUNCATE, or an
INSERT into a table without a key goes round for ever. \`origin = none\` on one subscription of the cycle is not enough.`,
    remedy: `
From 16, set \`origin = none\` on both subscriptions. Each node then sends only its own changes, so with more than two
nodes every one has to subscribe to every other. On 15, give the nodes row filters that no row passes twice, and leave
\`truncate\` out of \`publish\`.`,
    example: {
      bad: `
-- replint-node east
CREATE TABLE notes (id uuid PRIMARY KEY);
CREATE PUBLICATION east_notes FOR TABLE notes;
-- replint-node west
CREATE TABLE notes (id uuid PRIMARY KEY);
CREATE PUBLICATION west_notes FOR TABLE notes;
CREATE SUBSCRIPTION from_east CONNECTION 'host=east' PUBLICATION east_notes;
-- replint-node east
CREATE SUBSCRIPTION from_west CONNECTION 'host=west' PUBLICATION west_notes;`,
      good: `
-- replint-node east
CREATE TABLE notes (id uuid PRIMARY KEY);
CREATE PUBLICATION east_notes FOR TABLE notes;
-- replint-node west
CREATE TABLE notes (id uuid PRIMARY KEY);
CREATE PUBLICATION west_notes FOR TABLE notes;
CREATE SUBSCRIPTION from_east CONNECTION 'host=east' PUBLICATION east_notes WITH (origin = none);
-- replint-node east
CREATE SUBSCRIPTION from_west CONNECTION 'host=west' PUBLICATION west_notes WITH (origin = none);`,
    },
    manual: 'sql-createsubscription.html',
  },

  *check(topology) {
    const nodesOf = (loop: Loop): string[] => loop.map(({ link }) => link.home.node).sort();
    for (const loops of groupBy(findLoops(topology), (loop) => nodesOf(loop).join('\n')).values()) {
      const [loop] = loops;
      const [first, ...others] = loop.flatMap(({ link, sources }) => [
        { site: link.subscription.named, message: `${capitalized(subscriptionOf(link))} is part of the cycle` },
        ...sources.slice(0, 1).map(publishedCause),
      ]);
      if (!first) continue;
      const origins = loop.map(({ link }): Cause => ({
        site: link.subscription.options.origin?.source?.site,
        message: 'Its origin is set here',
      }));
      const { site, related } = blame(first, ...others, ...origins);
      const tables = listOf([...new Set(loops.map(([{ table }]) => displayName(table)))]);
      const action = echoedAction(loop);
      const outcome =
        action === 'insert'
          ? 'an inserted row comes back as a duplicate, which stalls replication'
          : `each ${action?.toUpperCase() ?? 'change'} goes round for ever`;
      const hasOrigin = loop.every(({ publisher }) => publisher.version >= 16);
      yield {
        at: site.span,
        message: `Nodes ${listOf(nodesOf(loop))} send ${tables} on to each other: ${outcome}.`,
        help: hasOrigin
          ? 'Set origin = none on every subscription of the cycle, so that each node sends only its own changes.'
          : 'origin = none needs PostgreSQL 16. Until then use row filters that no row passes twice, without truncate.',
        related,
        object: subscriptionObject(loop[0].link.subscription),
        // In a longer ring the nodes depend on each other to pass changes on.
        fixes: () => (hasOrigin && loop.length === 2 ? buildFixes(topology, [ownChangesOnly(loops)]) : []),
      };
    }
  },
};

function ownChangesOnly(loops: readonly Loop[]): Remedy {
  const subscriptions = [
    ...new Set(
      loops
        .flat()
        .filter(forwardsReplicated)
        .map(({ link }) => link.subscription),
    ),
  ];
  const changes = subscriptions.map((subscription) =>
    setSubscriptionOption(
      subscription,
      'origin',
      'none',
      'The subscription no longer gets changes that its publisher itself received.',
    ),
  );
  return { title: `Set origin = none on ${named('subscription', subscriptions)}`, safety: 'unsafe', changes };
}
