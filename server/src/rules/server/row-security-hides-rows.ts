import { displayName, sqlName } from '../../catalog/model/catalog';
import type { Fix } from '../../changes/fix';
import { awaitLinks, filterSql, rowSetOf } from '../../changes/remedies/row-sets';
import { copyRows } from '../../changes/remedies/transfer';
import { runStep, type Step } from '../../changes/step';
import { quoteName } from '../../postgres/quote';
import { columnsSent } from '../../replication/receivers';
import { exampleConfig } from '../consumers/wording';
import type { RuleInfo } from '../rule';
import { copyAgainFix } from './copy-again-fix';
import type { AuditEvidence } from './evidence';
import { type FirstCopy, limitedCopies } from './first-copies';
import { type LiveServer, type PairRule, stepsFix } from './pair-rule';

/** What the rule on files and the rule on servers share. */
export const ROW_SECURITY_HIDES_ROWS: RuleInfo = {
  id: 'row-security-hides-rows',
  severity: 'warning',
  summary: "Row security hides rows from a table's first copy or snapshot.",
  page: {
    problem: `A subscription's first copy and a connector's snapshot are ordinary reads, so they leave out, with no error,
every row that a policy hides from their role. Streaming sends all rows, and later changes to the missing ones find
nothing to change.

The rule is silent for a role with \`SUPERUSER\` or \`BYPASSRLS\`, for the table's owner unless row security is forced, for
a role that a \`USING (true)\` policy serves and no restrictive one, and for a role with \`row_security = off\`, whose copy
fails loudly. It is also silent where nothing is copied, as under \`copy_data = false\` or \`snapshot.mode=no_data\`.

Files can know only a role that they create. An audit of both sides takes the role of the subscription's walsender. It
cannot tell whether row security was already on when a finished copy ran.`,
    remedy: `Give the role a \`USING (true)\` policy for \`SELECT\`, or \`BYPASSRLS\`. After a copy that has run, the hidden
rows must be fetched too. \`replint verify\` tells whether any are missing.`,
    example: {
      language: 'properties',
      deployed: `
CREATE ROLE cdc LOGIN REPLICATION;
CREATE ROLE trusted_cdc LOGIN REPLICATION BYPASSRLS;
CREATE TABLE notes (id bigint PRIMARY KEY, tenant integer);
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;`,
      bad: exampleConfig('database.user=cdc'),
      good: exampleConfig('database.user=trusted_cdc'),
    },
    manual: 'logical-replication-security.html',
  },
};

export const rowSecurityHidesRows: PairRule<AuditEvidence> = {
  ...ROW_SECURITY_HIDES_ROWS,

  *check(pair, evidence) {
    const { publisher } = pair;
    if (!publisher) return;
    for (const first of limitedCopies(pair, evidence)) {
      const { schema, name, role, subscription, rowSecurity } = first.access;
      if (rowSecurity === null || first.copy === 'skipped') continue;
      const outcome =
        first.copy === 'done'
          ? 'If it was on during the first copy, the rows that it hid never arrived'
          : 'Its first copy silently leaves out the rows that are hidden';
      yield {
        side: 'publisher',
        object: { kind: 'table', schema, name },
        message: `Row security on ${displayName(first.flow.table)} applies to ${quoteName(role)}, as which subscription ${quoteName(subscription)} connects. ${outcome}.`,
        help: `Let that role see every row${first.copy === 'done' ? ', and fetch those that are missing. replint verify tells whether any are' : ''}.`,
        fixes: () => fixesFor(publisher, first),
      };
    }
  },
};

function fixesFor(publisher: LiveServer, first: FirstCopy): Fix[] {
  const { flow, copy, access, reader } = first;
  const title = `Let ${quoteName(access.role)} see every row of ${displayName(flow.table)}`;
  if (copy !== 'done' || !flow.target) return [stepsFix(title, [showAllRows(first)])];
  const why = `Writes to ${displayName(flow.table)}, while its rows are fetched.`;
  return [
    stepsFix(`${title}, and add the missing ones during a pause`, [
      showAllRows(first),
      { action: 'pause', node: 'publisher', why },
      ...awaitLinks([flow.link]),
      ...copyRows([rowSetOf(flow.table, flow.target, filterSql([flow]) ?? 'true', columnsSent(flow))]),
      { action: 'resume', node: 'publisher', why },
    ]),
    stepsFix(`${title}, and copy the subscription's tables again with no pause`, [
      showAllRows(first),
      ...(copyAgainFix(publisher, reader).migration ?? []),
    ]),
  ];
}

function showAllRows({ access, flow }: FirstCopy): Step {
  const role = quoteName(access.role);
  return access.rowSecurity === 'restrictive'
    ? runStep(
        'publisher',
        `ALTER ROLE ${role} BYPASSRLS;`,
        'A restrictive policy applies to the role, so no other policy would help.',
      )
    : runStep(
        'publisher',
        `CREATE POLICY ${quoteName(`${access.role}_replicates`)} ON ${sqlName(flow.table)} FOR SELECT TO ${role} USING (true);`,
        'The stream already sends this role every changed row.',
      );
}
