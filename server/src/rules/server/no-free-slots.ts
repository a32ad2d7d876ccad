import { setParameters, SPARE_CAPACITY } from '../../changes/remedies/parameters';
import { type PairRule, stepsFix } from './pair-rule';

export const noFreeSlots: PairRule = {
  id: 'no-free-slots',
  severity: 'warning',
  summary: 'Every replication slot of the publisher, or every replication origin of the subscriber, is taken.',
  page: {
    problem: `Each subscription keeps one slot on its publisher, and takes one more for each table while it copies that
table. Standbys and other databases draw on the same \`max_replication_slots\`. With none left, running streams go on,
but a new subscription fails with \`all replication slots are in use\` and a newly published table is never copied.

The subscriber needs a replication origin for each of those slots. Their limit is \`max_active_replication_origins\`
from PostgreSQL 18, and the subscriber's own \`max_replication_slots\` before that.`,
    remedy: `Drop the slots that nothing will read again, or raise the limit and restart. Allow one for each subscription
and standby, plus \`max_sync_workers_per_subscription\` for each subscription that may be copying.`,
    manual: 'logical-replication-config.html',
  },

  *check({ servers }) {
    for (const { node, role, facts } of servers) {
      const isPublisher = role === 'publisher';
      const name = isPublisher || facts.version < 18 ? 'max_replication_slots' : 'max_active_replication_origins';
      const used = isPublisher ? facts.slots?.length : facts.origins;
      const limit = facts.limits[name];
      if (used === undefined || used < limit) continue;
      const why = 'Each subscription keeps one, and each table that is being copied takes another.';
      yield {
        side: role,
        object: { kind: 'setting', name },
        message: `No replication ${isPublisher ? 'slot' : 'origin'} is free (${used} in use, ${name} is ${limit}), so no new subscription can start and no table can be copied.`,
        help: `Raise ${name} and restart the server${isPublisher ? ', or drop a slot that nothing reads' : ''}.`,
        fixes: () => [
          stepsFix(
            `Raise ${name}, then restart the server`,
            setParameters(node, { [name]: used + SPARE_CAPACITY }, why),
          ),
        ],
      };
    }
  },
};
