import { describe, expect, test } from 'vitest';
import { codeLenses } from '../../server/src/ide/lenses';
import { locate } from '../../server/src/ide/locate';
import { definition, references } from '../../server/src/ide/navigation';
import type { SqlSymbol, TreeItem } from '../../server/src/ide/results';
import { documentSymbols, workspaceSymbols } from '../../server/src/ide/symbols';
import { mapOf } from '../../server/src/review/map';
import { tree } from '../../server/src/ide/tree';
import { open, ORDERS, place, splitBy } from './project';

const FILES = {
  '/shop/replint.json':
    '{ "nodes": { "publisher": { "files": ["db"] }, "reports": { "files": ["reports"], "pgVersion": 16 } } }',
  '/shop/db/1_tables.sql': `CREATE TABLE orders (id bigint NOT NULL, note text);
CREATE UNIQUE INDEX orders_key ON orders (id);
CREATE TABLE drafts (id int);
CREATE TABLE log (line text);`,
  '/shop/db/2_publish.sql': `ALTER TABLE orders REPLICA IDENTITY USING INDEX orders_key;
ALTER TABLE log REPLICA IDENTITY FULL;
DO $$ BEGIN CREATE PUBLICATION shop FOR TABLE orders (id) WHERE (abs(hashint8(id)) % 2 = 0), log; END $$;`,
  '/shop/db/3_rename.sql': 'ALTER TABLE orders RENAME TO sales;\nALTER TABLE sales RENAME id TO key;',
  '/shop/reports/1_subscribe.sql': `CREATE TABLE sales (key bigint PRIMARY KEY);
CREATE SUBSCRIPTION feed CONNECTION 'host=publisher password=x' PUBLICATION shop;
ALTER SUBSCRIPTION feed SET (binary);`,
};

/** Puts the cursor where the project has this text. */
function at(marked: string) {
  const plain = marked.replace('▮', '');
  return open(Object.fromEntries(Object.entries(FILES).map(([path, text]) => [path, text.replace(plain, marked)])));
}

describe('definition', () => {
  test.each([
    ['FOR TABLE ▮orders', '1_tables.sql:1 orders'],
    ['TABLE sales▮ RENAME', '1_tables.sql:1 orders'],
    ['hashint8(▮id)', '1_tables.sql:1 id'],
    ['(▮id) WHERE', '1_tables.sql:1 id'],
    ['USING INDEX ▮orders_key', '1_tables.sql:2 orders_key'],
    ["x' PUBLICATION ▮shop", '2_publish.sql:3 shop'],
    ['▮feed SET', '1_subscribe.sql:2 feed'],
  ])('of %s', (marked, expected) => {
    const { review, path, offset } = at(marked);
    expect(definition(review, path, offset).map(place)).toEqual([expected]);
  });

  test.each([
    [`${ORDERS}DROP TABLE orders;\n${ORDERS}CREATE PUBLICATION p FOR TABLE ▮orders;`, ['script.sql:3 orders']],
    [`${ORDERS}CREATE PUBLICATION p FOR TABLE ▮orders;\nDROP TABLE orders;\n${ORDERS}`, ['script.sql:1 orders']],
    [`${ORDERS}CREATE PUBLICATION p FOR TABLE ▮public.ORDERS WHERE (`, ['script.sql:1 orders']],
    [`${ORDERS}CREATE PUBLICATION p FOR TABLE orders WHERE (▮region =`, ['script.sql:1 region']],
    ['CREATE PUBLICATION p FOR TABLE ▮elsewhere;', []],
    [`${ORDERS}CREATE TABLE items (id bigint REFERENCES ▮orders);`, ['script.sql:1 orders']],
    [`${ORDERS}ALTER TABLE items ADD FOREIGN KEY (a) REFERENCES ▮public.orders (id);`, ['script.sql:1 orders']],
    [`${ORDERS}CREATE TABLE items (a text, FOREIGN KEY (a) REFERENCES orders (id, ▮note));`, ['script.sql:1 note']],
    [`${ORDERS}INSERT INTO ▮orders (id) VALUES (1);`, ['script.sql:1 orders']],
    [`${ORDERS}CREATE TABLE items (id bigint REFERENCES other.▮orders);`, []],
    [`${ORDERS}SELECT ▮orders FROM items;`, []],
  ])('in %s', (sql, expected) => {
    const { review, path, offset } = open(sql);
    expect(definition(review, path, offset).map(place)).toEqual(expected);
  });
});

describe('references', () => {
  const found = (marked: string, includeDefinition: boolean) => {
    const { review, path, offset } = at(marked);
    return references(review, path, offset, includeDefinition).map(place).sort();
  };

  test('follow a table through a rename, and stay on its node', () => {
    expect(found('CREATE TABLE ▮orders', false)).toEqual([
      '1_tables.sql:2 orders',
      '2_publish.sql:1 orders',
      '2_publish.sql:3 orders',
      '3_rename.sql:1 orders',
      '3_rename.sql:1 sales',
      '3_rename.sql:2 sales',
    ]);
  });

  test('of a publication reach its subscribers', () => {
    expect(found('▮shop FOR', true)).toEqual(['1_subscribe.sql:2 shop', '2_publish.sql:3 shop']);
  });

  test('of a column take in its list and its filter', () => {
    expect(found('TO ▮key', false).filter((each) => each.startsWith('2_'))).toEqual([
      '2_publish.sql:3 id',
      '2_publish.sql:3 id',
    ]);
  });
});

test('document symbols outline a file, DO blocks included', () => {
  const outline = ({ name, detail, children }: SqlSymbol): unknown[] => [
    `${detail} ${name}`.trim(),
    ...children.flatMap(outline),
  ];
  expect(documentSymbols(open(FILES).review, '/shop/db/2_publish.sql').map(outline)).toEqual([
    ['replica identity orders'],
    ['replica identity log'],
    ['create publication shop', 'orders', 'log'],
  ]);
});

test('workspace symbols have their last names', () => {
  const found = (query: string) =>
    workspaceSymbols(open(FILES).review, query).map(({ kind, name, detail }) => `${kind} ${name} (${detail})`);
  expect(found('SALes')).toEqual(['table sales (publisher)', 'table sales (reports)']);
  expect(found('fd')).toEqual(['subscription feed (reports)']);
  expect(found('orders')).toEqual(['index orders_key (sales on publisher)']);
});

test('a lens stands on each published table, and says where it goes', () => {
  const lenses = codeLenses(open(FILES).review, '/shop/db/1_tables.sql');
  expect(lenses.map(({ span, title, targets }) => [place(span), title, targets.map(place)]).sort()).toEqual([
    [
      '1_tables.sql:1 orders',
      'Published by shop → feed on reports',
      ['2_publish.sql:3 orders', '1_subscribe.sql:2 feed'],
    ],
    ['1_tables.sql:4 log', 'Published by shop → feed on reports', ['2_publish.sql:3 log', '1_subscribe.sql:2 feed']],
  ]);
  const { review, path } = open(splitBy('id < 0', 'id >= 0'));
  expect(codeLenses(review, path).map(({ title }) => title)).toEqual(['Published by p0 and p1 → s0 and s1 on reports']);
});

describe('the tree', () => {
  const lines = (items: readonly TreeItem[], indent = ''): string[] =>
    items.flatMap(({ kind, label, description, severity, children }) => [
      indent +
        (kind === 'problem'
          ? description
          : [label, description, severity && `[${severity}]`].filter(Boolean).join(' ')),
      ...lines(children, `${indent}  `),
    ]);
  const flat = (items: readonly TreeItem[]): TreeItem[] => items.flatMap((item) => [item, ...flat(item.children)]);

  test('puts each problem under what it is about', () => {
    expect(lines(tree(open(FILES, { rules: { 'subscriber-missing-table': 'off' } }).review))).toEqual([
      'publisher PostgreSQL 18 [error]',
      '  shop → feed on reports [error]',
      '    sales (key) WHERE abs(hashint8(key)) % 2 = 0 [error]',
      '      filter-abs-overflow',
      '    log',
      '  Tables 3',
      '    drafts no key, identity default',
      '    log no key, identity full',
      '    sales no key, identity index orders_key',
      'reports PostgreSQL 16 [warning]',
      '  feed ← shop on publisher [warning]',
      '    password-in-connection',
      '    sales',
      '    log',
      '  Tables 1',
      '    sales key (key), identity default',
      expect.stringMatching(/^shop\/db .* 3 files, on publisher/),
      '  1_tables.sql',
      '  2_publish.sql',
      '  3_rename.sql',
      expect.stringMatching(/^shop\/reports .* 1 file, on reports/),
      '  1_subscribe.sql',
    ]);
  });

  test('shows a refused statement under its node', () => {
    expect(lines(tree(open('CREATE PUBLICATION p; CREATE PUBLICATION q WITH (pubish);').review))).toContain(
      '  invalid-option',
    );
  });

  test('groups unrelated projects, folds those without replication, and repeats no id', () => {
    const { review } = open({ ...FILES, '/a/db/1.sql': splitBy('id < 0', 'id > 0'), '/b/db/1.sql': ORDERS });
    const items = tree(review);
    expect(items.map(({ kind }) => kind)).toEqual(['project', 'project', 'folder']);
    expect(items[2].children).toMatchObject([{ kind: 'project' }]);
    expect(new Set(flat(items).map(({ id }) => id)).size).toBe(flat(items).length);
  });

  test('shows the files in their order and those left out, also where nothing is published', () => {
    const { review } = open({ '/db/V10__b.sql': 'SELECT 1;', '/db/V9__a.sql': ORDERS, '/db/U9__a.sql': 'SELECT 1;' });
    expect(lines(tree(review))).toEqual([
      'publisher PostgreSQL 18',
      '  Tables 1',
      '    orders key (id), identity default',
      expect.stringMatching(/^db Flyway, 2 files/i),
      '  V9__a.sql',
      '  V10__b.sql',
      'Left out 1',
      `  U9__a.sql ${review.leftOut[0].reason}`,
    ]);
  });

  test("has each of the map's unknowns, at its place", () => {
    const { review } = open('CREATE TABLE t (a int); CREATE PUBLICATION p FOR TABLE t;\n\\ir missing.sql\n');
    const unknowns = mapOf(review).groups.flatMap((group) => group.unknowns);
    expect(unknowns).not.toEqual([]);
    expect(flat(tree(review)).filter(({ kind }) => kind === 'unknown')).toMatchObject(
      unknowns.map(({ what, span }) => ({ label: what, span })),
    );
  });
});

test("locate finds the line behind what a server shows, on the publisher's side", () => {
  const { review } = open(FILES);
  const found = (kind: 'table' | 'identity' | 'filter', table: string, publication?: string) => {
    const span = locate(review, { kind, schema: 'public', table, publication });
    return span && place(span);
  };
  expect(found('table', 'sales')).toBe('1_tables.sql:1 orders');
  expect(found('identity', 'log')).toBe('2_publish.sql:2 REPLICA IDENTITY FULL');
  expect(found('filter', 'sales', 'shop')).toBe('2_publish.sql:3 WHERE (abs(hashint8(id)) % 2 = 0)');
  expect([found('filter', 'sales', 'other'), found('identity', 'sales'), found('table', 'orders')]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test('the tree tells projects apart whose folders end alike', () => {
  const paths = ['/repo/billing/db/migrations', '/repo/search/db/migrations', '/repo/shop/sql'];
  const { review } = open(Object.fromEntries(paths.map((path) => [`${path}/001_a.sql`, 'CREATE PUBLICATION p;'])));
  expect(tree(review).map(({ label }) => label)).toEqual(['billing/db/migrations', 'search/db/migrations', 'shop/sql']);
});
