import { groupBy } from '../../base/collections';
import { listOf } from '../../base/wording';
import { displayName } from '../../catalog/model/catalog';
import { decodingCost, flowsOf, splitsOf } from '../../replication/splits';
import type { Rule } from '../rule';
import { HALVES, splitExample } from './examples';
import { located, placesOf } from './places';

export const splitCost: Rule = {
  id: 'split-cost',
  severity: 'info',
  summary: 'What it costs to spread a table over several subscriptions.',
  page: {
    problem: `A split gives a table several apply workers. It helps when one apply worker is the limit, and it has a price:

- **Every walsender decodes all of the database's WAL.** The filter comes last. In Peter Smith's measurements on
  pgsql-hackers, a filter that dropped every row still left about half the work, so N subscriptions cost the publisher
  about (N + 1) / 2 times the decoding of one.
- **Transactions arrive in pieces.** Each subscription commits its own share, so readers of the subscriber can see half
  a transaction. An UPDATE that moves a row to another bucket is a DELETE on one subscription and an INSERT on another.
- Each subscription needs a slot, a walsender and an apply worker, and the slowest one decides how much WAL is kept.`,
    remedy: `Check with \`replint diagnose\` that the apply worker is the limit. A split does nothing for a slow network, and makes a
busy publisher busier. Partitioning the table gains nothing by itself: all the partitions of one subscription share its
one apply worker.

Once the cost is accepted, turn the note off with \`"split-cost": "off"\`.`,
    example: {
      bad: splitExample('id bigint PRIMARY KEY', HALVES),
      good: splitExample('id bigint PRIMARY KEY', ['id > 0']),
    },
    manual: 'logical-replication-architecture.html',
  },

  *check(topology) {
    const bySubscriptions = groupBy(topology.derive(splitsOf), (split) =>
      JSON.stringify(flowsOf(split).map(({ link }) => [link.home.node, link.subscription.name])),
    );
    for (const group of bySubscriptions.values()) {
      const [split] = group;
      const ways = split.siblings.length;
      const tables = listOf(group.map(({ table }) => displayName(table)));
      yield {
        ...located(placesOf(flowsOf(split)), split.table),
        message:
          `${ways} subscriptions share ${tables}. The publisher decodes all of its WAL for each, which makes about ${decodingCost(ways)} times ` +
          'the work of one, and a transaction reaches the subscriber in pieces.',
        help: 'A split pays only if the apply worker is the limit. Partitions under one subscription would gain nothing.',
      };
    }
  },
};
