import type { Catalog } from '../../catalog/model/catalog';
import { runsBefore, type Site, type Subscription } from '../../catalog/model/objects';
import { buildFix } from '../../changes/change';
import type { Fix } from '../../changes/fix';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Topology } from '../../replication/topology';
import type { Rule } from '../rule';
import { subscriptionObject } from '../wording';

export const slotLeftBehind: Rule = {
  id: 'slot-left-behind',
  severity: 'warning',
  summary: 'A subscription is dropped after slot_name = NONE, and nothing drops its slot.',
  page: {
    problem: `
\`DROP SUBSCRIPTION\` normally drops the slot on the publisher. After \`SET (slot_name = NONE)\` it does not. The slot then
keeps all WAL from that moment on, and holds back the cleaning of the system catalogs, until the publisher's disk is full
or \`max_slot_wal_keep_size\` is reached.`,
    remedy: `
Run \`SELECT pg_drop_replication_slot('name')\` on the publisher. Ignore the rule if the publisher is gone, or if a consumer
outside these files takes the slot over.`,
    example: {
      bad: `
CREATE SUBSCRIPTION archive CONNECTION 'host=db' PUBLICATION archive;
ALTER SUBSCRIPTION archive DISABLE;
ALTER SUBSCRIPTION archive SET (slot_name = NONE);
DROP SUBSCRIPTION archive;`,
      good: `
CREATE SUBSCRIPTION archive CONNECTION 'host=db' PUBLICATION archive;
DROP SUBSCRIPTION archive;`,
    },
    manual: 'sql-dropsubscription.html',
  },

  *check(topology) {
    for (const home of topology.catalogs) {
      for (const event of home.events) {
        if (event.kind !== 'subscription-dropped') continue;
        const { subscription, site } = event;
        const slot = subscription.slot === null ? subscription.detachedSlot : undefined;
        if (!slot || isDroppedOrReused(topology, subscription, slot.name, site)) continue;
        const sql = `SELECT pg_drop_replication_slot(${quoteLiteral(slot.name)});`;
        yield {
          at: site.span,
          message: `Slot ${quoteName(slot.name)} stays on the publisher with nobody to read it, and keeps WAL until the disk is full.`,
          help: `Run ${sql} on the publisher.`,
          related: [{ span: slot.site.span, message: 'The subscription lets go of its slot here.' }],
          object: subscriptionObject(subscription),
          fixes: () => dropOnPublisher(topology, topology.publisherOf(subscription, home), sql, site),
        };
      }
    }
  },
};

function isDroppedOrReused({ catalogs }: Topology, owner: Subscription, slot: string, dropped: Site): boolean {
  return catalogs.some(
    ({ events, subscriptions }) =>
      subscriptions.values().some((other) => other.slot === slot) ||
      events.some((event) => {
        if (event.kind === 'slot-dropped') {
          return (event.slot ?? slot) === slot && !(owner.created && runsBefore(event.site, owner.created));
        }
        if (event.kind !== 'subscription-dropped' || event.subscription === owner) return false;
        const heir = event.subscription;
        return (heir.slot ?? heir.detachedSlot?.name) === slot && runsBefore(event.site, dropped) !== true;
      }),
  );
}

function dropOnPublisher(topology: Topology, publisher: Catalog | undefined, sql: string, after: Site): Fix[] {
  if (!publisher) return [];
  const fix = buildFix(topology, `Drop the slot on ${publisher.node}`, 'unsafe', [
    {
      node: publisher.node,
      sql,
      after,
      loss: 'skips',
      why: 'what the slot holds is never sent, and its WAL is freed.',
    },
  ]);
  // Files that run in an order of their own could drop the slot before it is let go of.
  const sharesFiles = topology.deployment.executions.some(
    ({ node, history }) => node === publisher.node && history === after.execution.history,
  );
  return [sharesFiles ? fix : { ...fix, edits: [] }];
}
