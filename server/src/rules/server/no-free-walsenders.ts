import { setParameters, SPARE_CAPACITY } from '../../changes/remedies/parameters';
import { type PairRule, stepsFix } from './pair-rule';

export const noFreeWalsenders: PairRule = {
  id: 'no-free-walsenders',
  severity: 'warning',
  summary: 'Every walsender that the publisher allows is in use.',
  page: {
    problem: `Each subscription, each table being copied, each standby and each base backup takes one of
\`max_wal_senders\`. With none left the next connection is refused. So is a subscriber that reconnects after a network
fault, until its old walsender times out.`,
    remedy: `Raise \`max_wal_senders\` to at least \`max_replication_slots\` plus the standbys that use no slot, and
restart. Raise it on the standbys first: they stop replaying when their value is below the primary's.`,
    manual: 'logical-replication-config.html',
  },

  *check({ publisher }) {
    if (!publisher?.facts.walsenders) return;
    const { walsenders, limits } = publisher.facts;
    if (walsenders.length < limits.max_wal_senders) return;
    const wanted = Math.max(walsenders.length + SPARE_CAPACITY, limits.max_replication_slots);
    const why = 'Each subscription, table copy and standby takes a walsender.';
    yield {
      side: 'publisher',
      object: { kind: 'setting', name: 'max_wal_senders' },
      message: `No walsender is free (${walsenders.length} in use, max_wal_senders is ${limits.max_wal_senders}), so no other subscription can connect and no table can be copied.`,
      help: 'Raise max_wal_senders, on any standby first, and restart the server.',
      fixes: () => [
        stepsFix(
          'Raise max_wal_senders, standbys first, then restart the server',
          setParameters(publisher.node, { max_wal_senders: wanted }, why),
        ),
      ],
    };
  },
};
