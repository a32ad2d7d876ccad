import { expect, test } from 'vitest';
import { complete } from '../../server/src/ide/completion';
import { codeLenses } from '../../server/src/ide/lenses';
import { definition, references } from '../../server/src/ide/navigation';
import { planSplit } from '../../server/src/split/plan';
import { open, ORDERS, place } from './project';

// With no version in their names, these are scripts of their own.
const beside = (sql: string) =>
  open({ '/sql/schema.sql': ORDERS, '/sql/seed.sql': 'CREATE INDEX ON orders (note);', '/sql/feed.sql': sql });

test("completion offers a neighbour's tables and columns", () => {
  const labels = (sql: string) => {
    const { review, path, offset } = beside(sql);
    return complete(review, path, offset).map(({ label }) => label);
  };
  expect(labels('CREATE PUBLICATION p FOR TABLE ▮')).toEqual(['orders', 'ONLY']);
  expect(labels('CREATE PUBLICATION p FOR TABLE orders (▮')).toEqual(['id', 'note', 'region']);
});

test('navigation and the lens reach from one script to another', () => {
  const { review, path, offset } = beside('CREATE PUBLICATION p FOR TABLE orders WHERE (▮id > 0);');
  expect(definition(review, path, offset).map(place)).toEqual(['schema.sql:1 id']);
  const uses = references(review, '/sql/schema.sql', ORDERS.indexOf('orders'), false);
  expect(uses.map(place).sort()).toEqual(['feed.sql:1 orders', 'seed.sql:1 orders']);
  expect(codeLenses(review, '/sql/schema.sql').map(({ title }) => title)).toEqual(['Published by p']);
});

test('a split sees the script that replicates the table, and is not confused by one that only uses it', () => {
  const plan = (sql: string) => planSplit(beside(sql).review, { table: 'orders', path: '/sql/schema.sql', ways: 2 });
  const feed = "CREATE PUBLICATION p FOR TABLE orders; CREATE SUBSCRIPTION s CONNECTION 'host=db' PUBLICATION p;";
  expect(plan(feed)).toMatchObject({ sql: expect.stringContaining('ALTER PUBLICATION p DROP TABLE') });
  expect(plan('')).toMatchObject({ sql: expect.stringContaining('copies its own rows') });
});
