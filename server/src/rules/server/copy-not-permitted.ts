import { columnList, displayName, sqlName } from '../../catalog/model/catalog';
import { runStep } from '../../changes/step';
import { quoteName } from '../../postgres/quote';
import type { AuditEvidence } from './evidence';
import { columnsCopied, type FirstCopy, unreadableTables } from './first-copies';
import { type PairRule, stepsFix } from './pair-rule';

export const copyNotPermitted: PairRule<AuditEvidence> = {
  id: 'copy-not-permitted',
  severity: 'error',
  summary: 'The role with which a subscription connects may not read a table that is still to be copied.',
  page: {
    problem: `Streaming needs only \`REPLICATION\`, but a table's first copy is an ordinary \`COPY\`. Without \`USAGE\` on the
schema and \`SELECT\` on the published columns it fails every few seconds, and the table stays empty while the other
tables stream. A table that the next refresh will copy counts too.

This needs both sides. The role is the one that the subscription's walsender runs as, so the subscription must be
connected.`,
    remedy: `\`GRANT SELECT\` on the publisher. The copy then starts again by itself. \`ALTER DEFAULT PRIVILEGES\` covers
later tables.`,
    manual: 'logical-replication-security.html',
  },

  *check(pair, evidence) {
    for (const copy of unreadableTables(pair, evidence)) {
      const { schema, name, role, subscription, mayUseSchema } = copy.access;
      const table = displayName(copy.flow.table);
      const lack = mayUseSchema ? 'read it' : `use schema ${quoteName(schema)}`;
      yield {
        side: 'publisher',
        object: { kind: 'table', schema, name },
        message: `Subscription ${quoteName(subscription)} cannot copy ${table}: it connects as ${quoteName(role)}, which may not ${lack}.`,
        help: 'GRANT SELECT on the publisher.',
        fixes: () => [
          stepsFix(`Let ${quoteName(role)} read ${table}`, [
            runStep('publisher', grantSql(copy), 'A copy that is failing starts again by itself.'),
          ]),
        ],
      };
    }
  },
};

/** A column list may be there to keep other columns from this very role. */
function grantSql({ access, flow }: FirstCopy): string {
  const role = quoteName(access.role);
  const isListed = flow.sources.every(({ publicationTable }) => publicationTable?.columns);
  const columns = isListed ? ` (${columnList(columnsCopied(flow))})` : '';
  const usage = access.mayUseSchema ? '' : `GRANT USAGE ON SCHEMA ${quoteName(access.schema)} TO ${role};\n`;
  return `${usage}GRANT SELECT${columns} ON ${sqlName(flow.table)} TO ${role};`;
}
