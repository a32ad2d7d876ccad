import { groupBy } from '../../base/collections';
import { listOf } from '../../base/wording';
import { displayName, findColumn } from '../../catalog/model/catalog';
import type { Column, Table } from '../../catalog/model/objects';
import { quoteName } from '../../postgres/quote';
import { columnsSent } from '../../replication/receivers';
import type { TableFlow } from '../../replication/topology';
import type { Rule } from '../rule';
import { subscriptionObject } from '../wording';
import { lacksTarget } from './subscriber-missing-table';

export const sequenceNotReplicated: Rule = {
  id: 'sequence-not-replicated',
  severity: 'info',
  summary: "The sequence of a subscribed table's serial or identity column stays behind on the subscriber.",
  page: {
    problem: `
The values of a serial or identity column are replicated, but its sequence is not. That is harmless while the subscriber
is only read. Once it takes writes, as after a switch-over or an upgrade, its sequence hands out numbers that are already
in the table, and inserts fail with duplicate keys.`,
    remedy: `
Before the subscriber takes writes, move each sequence past the publisher's:

\`\`\`sql
SELECT setval(pg_get_serial_sequence('tickets', 'id'), max(id)) FROM tickets;
\`\`\`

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
      const noted = new Set<Table>();
      for (const { subscription, flows } of links) {
        const numbered = flows.flatMap((flow) => {
          const column = noted.has(flow.table) || lacksTarget(flow) ? undefined : numberedColumn(flow);
          noted.add(flow.table);
          return column ? [`${displayName(flow.table)}.${quoteName(column.name)}`] : [];
        });
        if (numbered.length === 0) continue;
        yield {
          at: subscription.named.span,
          message: `Sequences are not replicated: on the subscriber, the next value for ${listOf(numbered)} stays behind the rows that arrive.`,
          help: 'Before the subscriber takes writes, move each sequence past the highest value with setval().',
          object: subscriptionObject(subscription),
        };
      }
    }
  },
};

/** Where the subscriber's table is not shown, it is likely to have the publisher's sequences. */
function numberedColumn(flow: TableFlow): Column | undefined {
  const { target } = flow;
  return columnsSent(flow).find((column) => {
    const filler = (target ? findColumn(target, column.name) : column)?.filler;
    return filler === 'sequence' || filler === 'identity';
  });
}
