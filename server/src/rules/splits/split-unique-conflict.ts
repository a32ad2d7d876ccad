import { listOf } from '../../base/wording';
import { displayName } from '../../catalog/model/catalog';
import { keyColumnsOf, writeBlocksOf } from '../../catalog/model/write-check';
import { quoteName } from '../../postgres/quote';
import { dividingColumns } from '../../replication/filters/gap';
import { enforcedKeysOf } from '../../replication/keys';
import { sendsOldRows } from '../../replication/published';
import { receiverOf } from '../../replication/receivers';
import { flowsOf, type Split, splitsOf } from '../../replication/splits';
import type { Rule } from '../rule';
import { HALVES, splitExample } from './examples';
import { located, placesOf } from './places';

const HALVES_BY_SHOP = HALVES.map((filter) => filter.replace('id', 'shop'));

export const splitUniqueConflict: Rule = {
  id: 'split-unique-conflict',
  severity: 'warning',
  summary: 'The subscriptions of a split can apply changes to a unique key out of order.',
  page: {
    problem: `Each subscription of a split keeps its own changes in order, but not those of the others. Suppose one row gives up a
unique value and a row in another bucket takes it. If the second subscription gets there first, it fails with a duplicate
key until the first catches up. If two rows swap values in one transaction, each subscription waits for the other for good.

The rule speaks when the split publishes UPDATE or DELETE and the subscriber has a unique index or an exclusion
constraint whose key lacks a column by which the filters differ. A key with all those columns is safe: rows that could collide
then share a subscription.`,
    remedy: `Split by a column that is part of every unique key, or drop the index on the subscriber, where the publisher already
enforces it. A plain index serves queries just as well.

Ignore the rule if values of the key are never reused or moved between rows.`,
    example: {
      bad: splitExample('id bigint PRIMARY KEY, reference text UNIQUE', HALVES),
      good: splitExample(
        'shop bigint, id bigint, reference text, PRIMARY KEY (shop, id), UNIQUE (shop, reference)',
        HALVES_BY_SHOP,
      ),
    },
    manual: 'logical-replication-conflicts.html',
  },

  *check(topology) {
    for (const split of topology.derive(splitsOf)) {
      const flows = flowsOf(split);
      const target = flows[0] && receiverOf(flows[0])?.target;
      if (!target || !changesRows(split)) continue;
      const read = dividingColumns(split.siblings.map(({ filters }) => filters));
      for (const index of enforcedKeysOf(target).filter(({ table, parent }) => table === target || !parent)) {
        const keyed = new Set(keyColumnsOf(index).map(({ name }) => name));
        const lacking = listOf(read.filter((name) => !keyed.has(name)).map(quoteName));
        if (!lacking) continue;
        const name = quoteName(index.name);
        const place = { site: index.created, span: index.created.span, message: `The subscriber's key ${name}.` };
        yield {
          ...located([place, ...placesOf(flows)], split.table),
          message:
            `${displayName(split.table)} is split by ${lacking}, which the subscriber's key ${name} lacks. When a value moves ` +
            'between rows of different subscriptions, one stalls on the key until the other catches up; a swap stalls both for good.',
          help: `Split by a column of every unique key, or drop ${name} on the subscriber.`,
        };
      }
    }
  },
};

/** Where the publisher refuses UPDATE and DELETE, that is the finding, and no value ever moves. */
function changesRows(split: Split): boolean {
  const publishedTables = flowsOf(split).flatMap(({ sources }) => sources.filter(sendsOldRows));
  return (
    publishedTables.length > 0 &&
    publishedTables.every((each) => writeBlocksOf(each, split.publisher.version).length === 0)
  );
}
