import { columnList, displayName } from '../../catalog/model/catalog';
import { effectiveIdentity, primaryKeyOf } from '../../catalog/model/write-check';
import type { Receiver } from '../../replication/receivers';
import { identityCause, ON_SUBSCRIBER } from '../blame';
import type { Rule } from '../rule';
import { named } from '../wording';
import { problemsOf, rowReport, skipsSilently, tablesOf, whoOf } from './row-reports';

export const identityMismatch: Rule = {
  id: 'identity-mismatch',
  severity: 'error',
  summary: "The subscriber's key needs columns that the publisher does not send of an old row, or it has no key.",
  page: {
    problem: `
A subscriber finds the row for an UPDATE or DELETE by its key: its replica identity index, or else its primary key. Of
the old row the publisher sends only its own replica identity. If the key has any other column, the apply worker fails
with \`publisher did not send replica identity column expected by the logical replication target relation\`. If there is
no key, it fails unless the publisher's identity is FULL. It then retries for ever. Inserts work, so this shows late.

A plain unique index, a deferrable primary key or FULL on the subscriber is no key. Under
\`publish_via_partition_root\` the identity that counts is the root's, not the partitions'.`,
    remedy: `
Give the subscriber a key on the publisher's identity columns, or on some of them. That also frees a subscription that
is already stalled. Widening the publisher's identity helps only with changes made afterwards, so the
table then has to be copied again.`,
    example: {
      bad: `
CREATE TABLE parts (id int PRIMARY KEY, label text);
CREATE PUBLICATION factory FOR TABLE parts;
-- replint-node reports
CREATE TABLE parts (id int, label text);
CREATE SUBSCRIPTION factory CONNECTION 'host=publisher' PUBLICATION factory;`,
      good: `
CREATE TABLE parts (id int PRIMARY KEY, label text);
CREATE PUBLICATION factory FOR TABLE parts;
-- replint-node reports
CREATE TABLE parts (id int PRIMARY KEY, label text);
CREATE SUBSCRIPTION factory CONNECTION 'host=publisher' PUBLICATION factory;`,
    },
    manual: 'logical-replication-publication.html',
  },

  *check(topology) {
    for (const problem of problemsOf(topology, 'mismatch')) {
      const { receiver, fault, leaves } = problem;
      if (receiver.isAssumed) continue;
      const isDeferred = !fault.key && primaryKeyOf(leaves[0]) !== undefined;
      const outcome = skipsSilently(problem) ? 'silently skip every' : 'stall at the first';
      const lack = isDeferred ? 'its primary key there is deferrable' : 'it has no primary key or identity index there';
      const reason = fault.key
        ? `its key there has ${named('column', fault.unsent)}, which the publisher does not send of the old row`
        : `${lack}, and the publisher does not send whole old rows`;
      const message = `${whoOf(receiver)} will ${outcome} UPDATE or DELETE of ${tablesOf(problem)}: ${reason}.`;
      yield* rowReport(
        topology,
        problem,
        { message, help: adviceFor(receiver) },
        identityCause(leaves[0], ON_SUBSCRIBER),
        { site: fault.key?.created, message: "The subscriber's key is made here" },
      );
    }
  },
};

function adviceFor({ table }: Receiver): string {
  const sent = effectiveIdentity(table);
  if (sent.kind === 'key') return `Give the subscriber's table a key on (${columnList(sent.columns)}).`;
  if (sent.kind === 'full') return "Give the subscriber's table a key on columns that the publisher sends.";
  return `Subscribers are told the identity of the root, not of its partitions. Give ${displayName(table)} one too.`;
}
