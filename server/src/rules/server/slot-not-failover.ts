import { awaitRelease } from '../../changes/remedies/slots';
import { alterSubscriptions, enableSubscriptions, stopSubscriptions } from '../../changes/remedies/subscriptions';
import { runStep, type Step } from '../../changes/step';
import { quoteName } from '../../postgres/quote';
import { isSyncSlot } from '../../postgres/slots';
import type { ServerFacts } from './facts';
import { ownSlots, type PairRule, type Reader, stepsFix } from './pair-rule';

const FAILOVER_SINCE = 17;
/** From 19 a subscriber keeps this physical slot for itself. */
const CONFLICT_SLOT = 'pg_conflict_detection';

export const slotNotFailover: PairRule = {
  id: 'slot-not-failover',
  severity: 'info',
  summary: 'The publisher has a standby, and a logical slot would not survive a failover to it.',
  page: {
    problem: `A standby has none of its primary's logical slots. After a failover the consumer finds no slot, and has to
copy everything again. From PostgreSQL 17 a standby can keep a copy of each slot that has \`failover\` set.

This is a note for a publisher of 17 or later that streams to a standby or has a physical slot. A tool such as Patroni
may keep the slots by other means.`,
    remedy: `Set \`failover = true\` on the subscription, which must be on 17 or later too, or in the connector. The standby
needs \`sync_replication_slots\` and \`hot_standby_feedback\` on, a \`primary_slot_name\`, and a \`dbname\` in
\`primary_conninfo\`. Name its slot in the primary's \`synchronized_standby_slots\`, so that no consumer gets ahead of it.`,
    manual: 'logical-replication-failover.html',
  },

  *check({ publisher, subscriber }) {
    if (!publisher || publisher.facts.version < FAILOVER_SINCE || !hasStandby(publisher.facts)) return;
    for (const { name, hasFailover, isTemporary, invalidation } of ownSlots(publisher)) {
      if (hasFailover || isTemporary || invalidation !== null || isSyncSlot(name)) continue;
      const canAsk = (subscriber?.facts.version ?? 0) >= FAILOVER_SINCE;
      const reader = publisher.readers.find(({ slot }) => canAsk && slot === name);
      yield {
        side: 'publisher',
        object: { kind: 'slot', name },
        message: `The publisher has a standby, but slot ${quoteName(name)} would not survive a failover to it.`,
        help: `Have its consumer set failover, which a subscription can from PostgreSQL ${FAILOVER_SINCE}, and turn sync_replication_slots on on the standby.`,
        fixes: () => (reader ? [stepsFix('Make it a failover slot', setFailover(publisher.node, reader, name))] : []),
      };
    }
  },
};

function hasStandby({ isStandby, walsenders = [], slots = [] }: ServerFacts): boolean {
  const hasSlot = slots.some(
    ({ name, database, isTemporary }) => database === null && !isTemporary && name !== CONFLICT_SLOT,
  );
  return !isStandby && (hasSlot || walsenders.some(({ isPhysical }) => isPhysical));
}

function setFailover(publisher: string, { name, node, enabled }: Reader, slot: string): Step[] {
  const why = 'Marks the slot. A standby copies it only with sync_replication_slots on.';
  return [
    ...stopSubscriptions(
      [name],
      'Only a disabled subscription can change this. Its slot keeps the changes meanwhile.',
      node,
    ),
    awaitRelease(publisher, [slot]),
    runStep(node, alterSubscriptions([name], 'SET (failover = true)'), why),
    ...(enabled ? enableSubscriptions([name], node) : []),
  ];
}
