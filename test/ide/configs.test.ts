import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { textOf, touches } from '../../server/src/base/source';
import { codeActions } from '../../server/src/ide/actions';
import { complete, isTriggered } from '../../server/src/ide/completion';
import { hover } from '../../server/src/ide/hover';
import { codeLenses } from '../../server/src/ide/lenses';
import { definition, references } from '../../server/src/ide/navigation';
import { documentSymbols } from '../../server/src/ide/symbols';
import { tree } from '../../server/src/ide/tree';
import { CONNECTOR_CLASS } from '../../server/src/project/consumers/recognise';
import { reviewFiles } from '../../server/src/review/workspace';
import { edited, type Files } from '../support/fixed-text';
import { open, place } from './project';

const TABLES = '/app/db/001_tables.sql';
const HISTORY = {
  [TABLES]: `CREATE TABLE orders (id int PRIMARY KEY, total int);
CREATE TABLE order_items (id int PRIMARY KEY);
CREATE SCHEMA crm;
CREATE TABLE crm."Leads (new)" (id int PRIMARY KEY);
`,
  '/app/db/002_publish.sql': 'CREATE PUBLICATION feed FOR TABLE orders;\n',
};

type Keys = Record<string, string>;

const BASE = { 'connector.class': CONNECTOR_CLASS, name: 'shop', 'plugin.name': 'pgoutput' };
const lines = (keys: Keys, line: (key: string, value: string) => string) =>
  Object.entries({ ...BASE, ...keys })
    .map(([key, value]) => `${line(key, value)}\n`)
    .join('');
const variable = (key: string) => `DEBEZIUM_SOURCE_${key.toUpperCase().replaceAll('.', '_')}`;

/** One connector as each kind of file spells it. */
const FORMS: Record<string, (keys: Keys) => Files> = {
  JSON: (keys) => ({ '/app/cdc/shop.json': JSON.stringify({ config: { ...BASE, ...keys } }, null, 2) }),
  YAML: (keys) => ({ '/app/cdc/shop.yaml': lines(keys, (key, value) => `${key}: ${value}`) }),
  'quoted YAML with CRLF': (keys) => ({ '/app/cdc/shop.yml': lines(keys, (key, value) => `"${key}": '${value}'\r`) }),
  properties: (keys) => ({
    '/app/cdc/application.properties': lines(
      keys,
      (key, value) => `debezium.source.${key}=${value.replaceAll('\\', '\\\\')}`,
    ),
  }),
  'variables in a list': (keys) => ({
    '/app/compose.yaml': `environment:\n${lines(keys, (key, value) => `  - ${variable(key)}=${value}`)}`,
  }),
};

const at = (files: Files) => open({ ...HISTORY, ...files });

function hoverText(files: Files) {
  const { review, path, offset } = at(files);
  return hover(review, path, offset, 'docs:')?.markdown;
}

function labels(files: Files) {
  const { review, path, offset } = at(files);
  return complete(review, path, offset).map(({ label }) => label);
}

function definitions(files: Files) {
  const { review, path, offset } = at(files);
  return definition(review, path, offset).map(place);
}

/** The file, and what Replint reads in it, once a completion is taken. */
function accept(files: Files, label: string) {
  const { review, path, offset, files: texts } = at(files);
  const { span, text } = complete(review, path, offset).find((each) => each.label === label)!;
  return reviewFiles(edited(texts, [{ span, text }])).configOf(path)!.consumers[0];
}

describe.each(Object.entries(FORMS))('a connector in %s', (_, form) => {
  const listing = (list: string) => form({ 'publication.name': 'feed', 'table.include.list': list });

  test('a key says what it does to the server, and shows the SQL that follows', () => {
    const files = form({ 'publication.autocreate.mode': 'filtered', 'table.include.list': 'public.orders' });
    const marked = Object.entries(files).map(([path, text]) => [path, text.replace(/autocreate/i, '▮$&')]);
    const text = hoverText(Object.fromEntries(marked));
    expect(text).toContain('**`publication.autocreate.mode`** · default: `all_tables`');
    expect(text).toContain('**`filtered`**');
    expect(text).toContain('CREATE PUBLICATION dbz_publication FOR TABLE public.orders');
  });

  test('an entry of a list is about its table, and a pattern names what it matches', () => {
    expect(hoverText(listing('public.order_items, public.or▮ders'))).toContain('Goes to connector `shop`.');
    expect(hoverText(listing('public.order_▮items, public.orders'))).toContain('`feed` does not send it');
    expect(hoverText(listing('public\\.or▮d.*'))).toContain('2 tables: `public.orders` and `public.order_items`');
    expect(hoverText(listing('public.in▮voices'))).toContain('matches no table');
  });

  test('an entry leads to its tables, and the publication to its CREATE', () => {
    expect(definitions(listing('public.orders,PUBLIC.ORDER_▮ITEMS'))).toEqual(['001_tables.sql:2 order_items']);
    expect(definitions(listing('public.or▮d.*'))).toHaveLength(2);
    expect(definitions(listing('public.in▮voices'))).toEqual([]);
    expect(definitions(form({ 'publication.name': 'FE▮ED' }))).toEqual(['002_publish.sql:1 feed']);
  });

  test('completion offers the tables that the list lacks', () => {
    expect(labels(listing('public.orders,▮'))).toEqual(['public.order_items', 'crm.Leads (new)']);
    expect(labels(listing('public.orders, ▮'))).toEqual(['public.order_items', 'crm.Leads (new)']);
    expect(labels(listing('▮'))).toHaveLength(3);
  });

  test('completion works where the half-typed name matches no history', () => {
    expect(labels(form({ 'table.include.list': 'public.or▮' }))).toContain('public.orders');
  });

  test.each([
    ['public.or▮', 'public.orders', 'public.orders'],
    ['pu▮blic.x,public.orders', 'public.order_items', 'public.order_items,public.orders'],
    ['public\\.orders, ▮', 'public.order_items', 'public\\.orders, public\\.order_items'],
    ['public.orders,c▮', 'crm.Leads (new)', 'public.orders,crm.Leads \\(new\\)'],
  ])('in %s, taking %s gives %s', (list, label, expected) => {
    expect(accept(listing(list), label).settings.value('table.include.list')).toBe(expected);
  });

  test('other values get their own names or words, and free text gets none', () => {
    expect(labels(form({ 'schema.include.list': '▮' }))).toEqual(['public', 'crm']);
    expect(labels(form({ 'publication.name': 'f▮' }))).toContain('feed');
    expect(labels(form({ 'publication.autocreate.mode': 'f▮' }))).toContain('filtered');
    expect(labels(form({ 'table.include.list': 'public.orders', 'column.exclude.list': '▮' }))).toEqual([
      'public.orders.id',
      'public.orders.total',
    ]);
    expect(labels(form({ 'slot.name': 'o▮' }))).toEqual([]);
    expect(labels(listing('${TAB▮LES}'))).toEqual([]);
  });

  test('a password gets no hover', () => {
    expect(hoverText(form({ 'database.password': 'hun▮ter2' }))).toBeUndefined();
  });

  test('the SQL knows its reader, and the references of a table reach into the list', () => {
    const marked = { [TABLES]: HISTORY[TABLES].replace('orders', 'or▮ders'), ...listing('public.orders') };
    const { review, offset } = at(marked);
    expect(hoverText(marked)).toContain('Goes to connector `shop`.');
    expect(codeLenses(review, TABLES)).toMatchObject([{ title: 'Published by feed → connector shop' }]);
    expect(references(review, TABLES, offset, false).map(textOf)).toEqual(['orders', 'public.orders']);
  });
});

test('a table that is sent and not listed is said to be discarded', () => {
  const marked = { [TABLES]: HISTORY[TABLES].replace('order_items', 'or▮der_items') };
  const text = hoverText({ ...marked, ...FORMS.JSON({ 'table.include.list': 'public.orders' }) });
  expect(text).toContain('sent to connector `shop`, whose lists discard them');
});

test('completion goes on in JSON that lacks a comma, and stops outside the quotes', () => {
  const json = (list: string) => ({
    '/app/shop.json': `{ "connector.class": "${CONNECTOR_CLASS}"\n"table.include.list": ${list} }`,
  });
  expect(labels(json('"public.▮"'))).toContain('public.orders');
  for (const list of ['"public.o"▮', '▮"public.o"', '"public.o" ▮']) expect(labels(json(list)), list).toEqual([]);
});

test('the list opens unasked after a dot, and not after a quote', () => {
  const opens = (list: string) => {
    const { review, path, offset } = at(FORMS['quoted YAML with CRLF']({ 'table.include.list': list }));
    return isTriggered(review, path, offset);
  };
  expect(['public.▮', 'public\\.▮', '▮'].map(opens)).toEqual([true, true, false]);
});

test('a comment gets the directives and the rules', () => {
  const commented = (comment: string) => ({ '/app/shop.yaml': `${comment}\nconnector.class: ${CONNECTOR_CLASS}\n` });
  expect(labels(commented('# rep▮'))).toEqual(['replint-ignore', 'replint-ignore-file']);
  expect(labels(commented('# replint-ignore ▮'))).toContain('identity-missing');
  expect(labels(commented('# the orders ▮'))).toEqual([]);
  expect(hoverText(commented('# replint-ignore identity-▮missing'))).toContain('**Rule** `identity-missing`');
});

describe("an operator's publication", () => {
  const resource = (spec: string) => ({
    '/app/k8s/publication.yaml': `apiVersion: postgresql.cnpg.io/v1\nkind: Publication\nspec:\n  name: mirror\n${spec}\n`,
  });
  const table = (keys: string) => resource(`  target:\n    objects:\n      - table:\n          ${keys}`);

  test('its keys and its parameters have hovers', () => {
    expect(hoverText(resource('  target:\n    all▮Tables: true'))).toContain(
      'CREATE PUBLICATION mirror FOR ALL TABLES',
    );
    expect(hoverText(resource('  parameters:\n    pub▮lish: insert'))).toContain('are not sent');
  });

  test('its tables and columns are completed, and lead to their definitions', () => {
    expect(labels(table('name: o▮'))).toEqual(['orders', 'order_items']);
    expect(labels(table('schema: crm\n          name: ▮'))).toEqual(['Leads (new)']);
    expect(labels(table('name: orders\n          columns: [id, t▮]'))).toContain('total');
    expect(definitions(table('name: or▮ders'))).toEqual(['001_tables.sql:1 orders']);
    expect(definitions(table('name: orders\n          columns:\n            - to▮tal'))).toEqual([
      '001_tables.sql:1 total',
    ]);
  });
});

test('a config has no outline and no split, although SQL stands for it', () => {
  const keys = { 'publication.autocreate.mode': 'filtered', 'table.include.list': 'public.or▮ders' };
  const { review, path, offset } = at(FORMS.JSON(keys));
  expect(documentSymbols(review, path)).toEqual([]);
  expect(codeActions(review, path, offset, offset, new Date()).filter(({ kind }) => kind === 'split')).toEqual([]);
});

test('the tree has each connector under its publisher, with its findings and tables, or else by itself', () => {
  const config = FORMS.JSON({ 'publication.name': 'feed' });
  const [node] = tree(reviewFiles({ ...HISTORY, ...config }));
  expect(node.children.slice(0, 2)).toMatchObject([
    { kind: 'publication', description: '→ connector shop' },
    {
      kind: 'connector',
      label: 'shop',
      description: '← feed',
      children: [{ description: 'consumer-no-heartbeat' }, { label: 'orders' }],
    },
  ]);
  expect(tree(reviewFiles(config))).toMatchObject([
    { kind: 'connector', children: [{ description: 'consumer-no-heartbeat' }] },
  ]);
});

test('every feature answers at any offset of a config with a stretch cut out', () => {
  const keys = {
    'publication.autocreate.mode': 'filtered',
    'table.include.list': 'public\\.orders, crm.(a|b)',
    'replica.identity.autoset.values': 'public.orders:FULL',
    'database.password': 'hunter2',
  };
  const configs = Object.values(FORMS).flatMap((form) => Object.entries(form(keys)));
  fc.assert(
    fc.property(fc.constantFrom(...configs), fc.nat(400), fc.nat(12), ([path, whole], from, length) => {
      const text = whole.slice(0, from) + whole.slice(from + length);
      const review = reviewFiles({ ...HISTORY, [path]: text });
      for (let offset = from % 3; offset <= text.length; offset += 3) {
        expect(hover(review, path, offset, 'docs:')?.markdown ?? '').not.toMatch(/undefined|\[object|NaN/);
        const [item] = complete(review, path, offset);
        if (item) expect(touches(item.span, offset) && !textOf(item.span).includes('\n')).toBe(true);
        for (const { file } of definition(review, path, offset)) expect(review.scriptOf(file.path)).toBeDefined();
      }
      tree(review);
    }),
    { numRuns: 60 },
  );
});
