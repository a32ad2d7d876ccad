import { type ServerRule, sqlFix } from './server-rule';

export const walLevel: ServerRule = {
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

  *check({ node, role, facts }) {
    if (role !== 'publisher' || facts.walLevel === 'logical') return;
    yield {
      subject: { kind: 'setting', name: 'wal_level' },
      message: `wal_level is ${facts.walLevel}, so nothing can subscribe to this server.`,
      help: 'Set wal_level to logical and restart the server.',
      fixes: () => [
        sqlFix('Set wal_level to logical, then restart the server', [node, 'ALTER SYSTEM SET wal_level = logical;']),
      ],
    };
  },
};
