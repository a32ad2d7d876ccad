import { setParameters } from '../../changes/remedies/parameters';
import { type PairRule, stepsFix } from './pair-rule';

export const walLevel: PairRule = {
  id: 'wal-level',
  severity: 'error',
  summary: "The publisher's `wal_level` is not `logical`.",
  page: {
    problem: `Only with \`wal_level = logical\` does WAL hold enough to rebuild a row's changes. Below that, publications
can be created, but no logical slot can: CREATE SUBSCRIPTION fails on the other side. The default is \`replica\`.

\`replint audit\` checks the server given as \`--publisher\`. A subscriber needs no particular level.`,
    remedy: `Set \`wal_level = logical\` and restart. A standby that publishes needs it on its primary too. On a managed
service, use its own switch, such as \`rds.logical_replication\` on Amazon RDS.`,
    manual: 'logical-replication-config.html',
  },

  *check({ publisher }) {
    if (!publisher) return;
    const { walLevel: level, version } = publisher.facts;
    // From 19 the first logical slot raises the effective level by itself.
    if (level === 'logical' || (level === 'replica' && version >= 19)) return;
    const why =
      'Only then does WAL hold enough to decode. On Amazon RDS and Aurora the parameter is rds.logical_replication.';
    yield {
      side: 'publisher',
      object: { kind: 'setting', name: 'wal_level' },
      message: `wal_level is ${level}, so nothing can subscribe to this server.`,
      help: 'Set wal_level to logical and restart the server.',
      fixes: () => [
        stepsFix(
          'Set wal_level to logical, then restart the server',
          setParameters(publisher.node, { wal_level: 'logical' }, why),
        ),
      ],
    };
  },
};
