import { groupBy } from '../../base/collections';
import { inflect, listOf } from '../../base/wording';
import { displayName } from '../../catalog/model/catalog';
import { buildFixes } from '../../changes/change';
import { advanceSequences } from '../../changes/sequences';
import { quoteName } from '../../postgres/quote';
import { columnsSent } from '../../replication/receivers';
import { type SequenceUse, sequenceUsesOf } from '../../replication/sequences';
import type { TableFlow, Topology } from '../../replication/topology';
import type { Rule } from '../rule';
import { subscriptionObject } from '../wording';
import { lacksTarget } from './subscriber-missing-table';

export const sequenceNotReplicated: Rule = {
  id: 'sequence-not-replicated',
  severity: 'info',
  summary: "A sequence that fills a subscribed table's column stays behind on the subscriber.",
  page: {
    problem: `
The values of a serial, an identity or a \`nextval()\` default are replicated, but the sequence is not. That is harmless
while the subscriber is only read. Once it takes writes, as after a switch-over or an upgrade, its sequence hands out
numbers that are already in the table, and inserts fail with duplicate keys.`,
    remedy: `
Once writes to the publisher have stopped and the subscriber has caught up, move each sequence past the values that have
arrived. The fix's step does so for all of them. For one, with the root's name if the table is partitioned:

\`\`\`sql
SELECT setval(pg_get_serial_sequence('tickets', 'id'), max(id)) FROM tickets;
\`\`\`

\`replint cutover\` takes the values from the publisher instead, so that those of deleted rows are not used again either.
Turn the rule off if your subscribers never take writes.`,
    example: {
      bad: `
CREATE TABLE tickets (id bigserial PRIMARY KEY);
CREATE PUBLICATION support FOR TABLE tickets;
-- replint-node reports
CREATE TABLE tickets (id bigserial PRIMARY KEY);
CREATE SUBSCRIPTION support CONNECTION 'host=publisher' PUBLICATION support;`,
      good: `
CREATE TABLE tickets (id bigserial PRIMARY KEY);
CREATE PUBLICATION support FOR TABLE tickets;
-- replint-node reports
CREATE TABLE tickets (id bigint PRIMARY KEY);
CREATE SUBSCRIPTION support CONNECTION 'host=publisher' PUBLICATION support;`,
    },
    manual: 'logical-replication-restrictions.html',
  },

  *check(topology) {
    for (const links of groupBy(topology.links, ({ subscriber }) => subscriber).values()) {
      const usesByLink = links.map((link) => ({ link, uses: link.flows.flatMap((flow) => usesIn(topology, flow)) }));
      // A sequence may fill tables of several subscriptions, and has to get past them all.
      const bySequence = groupBy(
        usesByLink.flatMap(({ uses }) => uses),
        ({ sequence }) => sequence,
      );
      const noted = new Set<string>();
      for (const { link, uses } of usesByLink) {
        const names = [...new Set(uses.map(({ sequence }) => sequence))].filter((name) => !noted.has(name));
        if (names.length === 0) continue;
        for (const name of names) noted.add(name);
        const ofEach = names.map((name) => bySequence.get(name)).filter((each) => each !== undefined);
        const { subscription, home, publisher } = link;
        const title = `Move the ${inflect('sequence', names.length)} past the rows (just before ${home.node} takes writes)`;
        yield {
          at: subscription.named.span,
          message: `Sequences are not replicated: on the subscriber, ${listOf(ofEach.map(([use]) => describe(use)))} ${inflect('stays', names.length, 'stay')} behind the rows that arrive.`,
          help: 'Before the subscriber takes writes, move each sequence past the highest value with setval().',
          object: subscriptionObject(subscription),
          fixes: () => {
            const changes = advanceSequences(topology, home.node, ofEach);
            return changes.length > 0 && home !== publisher
              ? buildFixes(topology, [{ title, safety: 'unsafe', changes }])
              : [];
          },
        };
      }
    }
  },
};

/** Where the subscriber's table is not shown, it is likely to have the publisher's sequences. */
function usesIn(topology: Topology, flow: TableFlow): SequenceUse[] {
  const table = flow.target ?? flow.table;
  if (!table.partitionOf && table.columns.every(({ filler }) => filler === 'nothing')) return [];
  return lacksTarget(flow) ? [] : columnsSent(flow).flatMap(({ name }) => sequenceUsesOf(topology, table, name));
}

function describe({ sequence, table, column }: SequenceUse): string {
  return `${sequence} (${displayName(table)}.${quoteName(column.name)})`;
}
