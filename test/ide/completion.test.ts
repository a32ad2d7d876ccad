import { describe, expect, test } from 'vitest';
import { complete } from '../../server/src/ide/completion';
import { reviewText } from '../../server/src/review/workspace';
import { RULES } from '../../server/src/rules';
import { open, ORDERS } from './project';

const EARLIER = `${ORDERS}CREATE UNIQUE INDEX by_region ON orders (region); CREATE UNIQUE INDEX by_note ON orders (note);
CREATE SCHEMA sales; CREATE TABLE sales."Line Items" (id int); CREATE VIEW recent AS SELECT 1; CREATE UNLOGGED TABLE scratch ();
CREATE PUBLICATION shop; CREATE PUBLICATION stock;
-- replint-node reports
CREATE SUBSCRIPTION feed CONNECTION 'host=publisher' PUBLICATION shop;`;
const ON_REPORTS = '-- replint-node reports\n';
const SUBSCRIBE = `${ON_REPORTS}CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION`;
const PEEK = "SELECT pg_logical_slot_peek_binary_changes('s', NULL, NULL, ";

function completions(sql: string, pgVersion = 18) {
  const { review, path, offset } = open({ '/db/1_start.sql': EARLIER, '/db/2_next.sql': sql }, { pgVersion });
  return complete(review, path, offset);
}

const labels = (sql: string, pgVersion?: number) => completions(sql, pgVersion).map(({ label }) => label);

function accept(sql: string, label: string): string {
  const { span, text } = completions(sql).find((each) => each.label === label)!;
  return span.file.text.slice(0, span.start) + text + span.file.text.slice(span.end);
}

test.each([
  ['cre▮', ['CREATE PUBLICATION', 'CREATE SUBSCRIPTION']],
  ['SELECT 1;\nALTER ▮', ['PUBLICATION', 'SUBSCRIPTION']],
  ['DO $$ BEGIN\n  CREATE pub▮\nEND $$;', ['PUBLICATION']],
  ['CREATE PUBLICATION p FOR ▮', ['TABLE', 'ALL TABLES', 'TABLES IN SCHEMA']],
  ['CREATE PUBLICATION p FOR TABLE ▮', ['orders', 'sales."Line Items"', 'ONLY']],
  ['create publication p for table missing, only or▮\nSELECT 1;', ['orders', 'sales."Line Items"']],
  ['CREATE PUBLICATION p FOR TABLE sales.▮', ['"Line Items"']],
  ['CREATE PUBLICATION p FOR TABLES IN SCHEMA ▮', ['public', 'sales', 'CURRENT_SCHEMA']],
  ['CREATE PUBLICATION p FOR TABLE orders ▮', ['WHERE', 'WITH']],
  ['CREATE PUBLICATION p FOR TABLE orders WHERE (▮', ['id', 'note', 'region', 'hashint8']],
  [
    'ALTER PUBLICATION shop ADD TABLE public.orders (id) WHERE (abs(hashint8(▮)) = 1);',
    ['id', 'note', 'region', 'hashint8'],
  ],
  ['DO $$ BEGIN ALTER PUBLICATION shop SET TABLE orders (id, ▮ END $$;', ['note', 'region']],
  ['ALTER PUBLICATION ▮', ['shop', 'stock']],
  ['DROP PUBLICATION IF EXISTS shop, ▮', ['stock']],
  [`${ON_REPORTS}ALTER SUBSCRIPTION ▮`, ['feed']],
  [`${SUBSCRIBE} ▮`, ['shop', 'stock']],
  [`${SUBSCRIBE} shop, ▮`, ['stock']],
  [`${SUBSCRIBE} shop ▮`, ['WITH']],
  [`${ON_REPORTS}ALTER SUBSCRIPTION feed DROP PUBLICATION shop WITH (▮`, ['refresh', 'copy_data']],
  ["ALTER PUBLICATION shop SET (publish = 'insert', ▮)", ['publish_via_partition_root', 'publish_generated_columns']],
  ["CREATE PUBLICATION p WITH (publish = 'insert, ▮')", ['insert', 'update', 'delete', 'truncate']],
  [`${SUBSCRIBE} shop WITH (streaming = ▮`, ['on', 'off', 'parallel']],
  [`${SUBSCRIBE} shop WITH (synchronous_commit = ▮`, ['off', 'local', 'remote_write', 'remote_apply', 'on']],
  [`${PEEK}'proto_version', '▮'`, ['1', '2', '3', '4']],
  [`${PEEK}'publication_names', ▮`, ['shop', 'stock']],
  ['ALTER TABLE orders rep▮', ['REPLICA IDENTITY']],
  ['ALTER TABLE ONLY orders REPLICA IDENTITY ▮', ['DEFAULT', 'USING INDEX', 'FULL', 'NOTHING']],
  ['ALTER TABLE orders REPLICA IDENTITY USING INDEX ▮', ['orders_pkey', 'by_region']],
  ['-- replint-ig▮', ['replint-ignore', 'replint-ignore-file']],
  ['-- replint-node ▮', ['publisher', 'reports', 'subscriber']],
  ['-- replint-ignore ▮', RULES.map(({ id }) => id)],
])('%s', (sql, expected) => {
  expect(labels(sql)).toEqual(expected);
});

test('only what the version has is offered', () => {
  expect(labels('CREATE PUBLICATION p FOR TABLE orders ▮', 14)).toEqual(['WITH']);
  expect(labels('CREATE PUBLICATION p WITH (▮', 17)).toEqual(['publish', 'publish_via_partition_root']);
  expect(labels(`${SUBSCRIBE} shop WITH (streaming = ▮`, 15)).toEqual(['on', 'off']);
  expect(labels(`${PEEK}▮`, 14)).toEqual(['proto_version', 'publication_names', 'binary', 'messages', 'streaming']);
  expect(labels('ALTER SUBSCRIPTION s SET (▮', 17)).not.toContain('two_phase');
  expect(labels('ALTER SUBSCRIPTION s SET (▮', 18)).toContain('two_phase');
  expect(labels('▮', 14)).not.toContain('split');
});

test.each([
  ['ALTER PUBLICATION shop ADD TABLE or▮dxx;', 'orders', 'ALTER PUBLICATION shop ADD TABLE orders;'],
  [
    'ALTER PUBLICATION shop ADD TABLE sales."Li▮";',
    '"Line Items"',
    'ALTER PUBLICATION shop ADD TABLE sales."Line Items";',
  ],
  [
    'ALTER PUBLICATION shop ADD TABLE sales."Li▮\nSELECT 1;',
    '"Line Items"',
    'ALTER PUBLICATION shop ADD TABLE sales."Line Items"\nSELECT 1;',
  ],
  [
    "ALTER PUBLICATION shop SET (publish = 'insert, up▮');",
    'update',
    "ALTER PUBLICATION shop SET (publish = 'insert, update');",
  ],
  ['ALTER PUBLICATION shop SET (publish = ▮);', 'insert', "ALTER PUBLICATION shop SET (publish = 'insert');"],
  [`${PEEK}▮)`, 'binary', `${PEEK}'binary')`],
  [
    '--replint-ignore split-gap, split-c▮\r\nSELECT 1;',
    'split-cost',
    '--replint-ignore split-gap, split-cost\r\nSELECT 1;',
  ],
])('accepting an item in %s', (sql, label, expected) => {
  expect(accept(sql, label)).toBe(expected);
});

test.each([
  'SELECT ▮',
  'SELECT * FROM orders WHERE (▮',
  'SELECT CASE WHEN true THEN c▮',
  'sel▮',
  'CREATE TABLE t (▮',
  'CREATE TA▮',
  'CREATE INDEX ON orders (id) WITH (▮',
  'ALTER TABLE orders ▮',
  'ALTER TABLE orders ADD COLUMN x int DEFAULT (▮',
  'CREATE PUBLICATION p; SELECT ▮',
  'CREATE PUBLICATION p FOR TABLE -- the ▮',
  'CREATE PUBLICATION p FOR TABLE /* ▮ */ orders',
  "CREATE PUBLICATION p FOR TABLE orders WHERE (note = '▮')",
  `${ON_REPORTS}CREATE SUBSCRIPTION s CONNECTION '▮'`,
  'CREATE PUBLICATION ▮',
  '-- re▮',
  '-- replint-ignore split-cost -- because ▮',
])('nothing in %s', (sql) => {
  expect(labels(sql)).toEqual([]);
});

test('the snippets review clean as they are inserted', () => {
  const snippets = completions('▮').filter(({ kind }) => kind === 'snippet');
  expect(snippets.map(({ label }) => label)).toEqual(['publication', 'subscription', 'split']);
  const [publication, subscription, split] = snippets.map(({ text }) => {
    const defaults = new Map<string, string>();
    return text.replace('$0', '').replace(/\$\{(\d)(?::([^}]*)|\|(\w+)[^}]*)?\}/g, (_, stop, value, choice) => {
      if (!defaults.has(stop)) defaults.set(stop, value ?? choice);
      return defaults.get(stop)!;
    });
  });
  expect(reviewText(ORDERS + publication + ON_REPORTS + subscription).findings).toEqual([]);
  expect(reviewText(ORDERS + split).findings.map(({ rule }) => rule)).toEqual(['split-cost']);
});

test('a table that the publication or the list has already is not offered again', () => {
  const offersOrders = (sql: string) => labels(sql).includes('orders');
  const add = 'ALTER PUBLICATION shop ADD TABLE orders;\n';
  expect(offersOrders(`${add}ALTER PUBLICATION shop ADD TABLE ▮`)).toBe(false);
  expect(offersOrders('CREATE PUBLICATION p FOR TABLE ONLY public.orders WHERE (id > 1), ▮')).toBe(false);
  expect(offersOrders(`${add}ALTER PUBLICATION stock ADD TABLE ▮`)).toBe(true);
  expect(offersOrders(`${add}ALTER PUBLICATION shop SET TABLE ▮`)).toBe(true);
  expect(offersOrders(`${add}ALTER PUBLICATION shop DROP TABLE ▮`)).toBe(true);
  expect(offersOrders(`ALTER PUBLICATION shop ADD TABLE ▮;\n${add}`)).toBe(true);
  expect(offersOrders('ALTER PUBLICATION shop ADD TABLE orders▮;')).toBe(true);
});

describe('ADD offers what is no member yet, and DROP what is', () => {
  const FILL = 'ALTER PUBLICATION shop ADD TABLE orders, TABLES IN SCHEMA sales;\n';
  const names = (sql: string) => completions(sql).flatMap(({ kind, label }) => (kind === 'keyword' ? [] : label));

  test.each([
    [`${FILL}ALTER PUBLICATION shop DROP TABLE ▮`, ['orders']],
    [`${FILL}ALTER PUBLICATION shop DROP TABLE orders▮;`, ['orders']],
    [`${FILL}ALTER PUBLICATION shop DROP TABLE orders, ▮`, []],
    [`${FILL}ALTER PUBLICATION stock DROP TABLE ▮`, []],
    [`ALTER PUBLICATION shop DROP TABLE ▮;\n${FILL}`, []],
    [`${FILL}ALTER PUBLICATION shop DROP TABLE ▮;\nALTER PUBLICATION shop DROP TABLE orders;`, ['orders']],
    ['ALTER PUBLICATION made_elsewhere DROP TABLE ▮', ['orders', 'sales."Line Items"']],
    [`${FILL}ALTER PUBLICATION shop DROP TABLES IN SCHEMA ▮`, ['sales']],
    [`${FILL}ALTER PUBLICATION shop ADD TABLES IN SCHEMA ▮`, ['public']],
    [`${ON_REPORTS}ALTER SUBSCRIPTION feed DROP PUBLICATION ▮`, ['shop']],
    [`${ON_REPORTS}ALTER SUBSCRIPTION feed ADD PUBLICATION ▮`, ['stock']],
  ])('%s', (sql, expected) => {
    expect(names(sql)).toEqual(expected);
  });
});

test('a keyword takes the case in which it is begun', () => {
  expect(accept('create publication p for table▮', 'TABLE')).toBe('create publication p for table');
  expect(accept('CREATE PUBLICATION p FOR T▮', 'TABLE')).toBe('CREATE PUBLICATION p FOR TABLE');
});
