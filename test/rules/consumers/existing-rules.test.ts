import { describe, expect, test } from 'vitest';
import {
  expectFound,
  filtered,
  fixesOf,
  type Keys,
  MIGRATION,
  operatorYaml,
  project,
  readsFeed,
} from '../../support/connectors';
import { marks, reviewOf } from '../../support/findings';

const ORDERS = 'CREATE TABLE orders (id int PRIMARY KEY, total int);\n';
const TABLES = `${ORDERS}CREATE TABLE tags (label text NOT NULL);\n`;
const onlyOrders = { 'table.include.list': 'public.orders' };
const autoset = (values: string) => ({ 'replica.identity.autoset.values': values });

describe('identity-missing', () => {
  const RULE = 'identity-missing';
  test.for<[string, Keys]>([
    ['a table that is not captured', onlyOrders],
    ['a captured one under filtered', { ...filtered, 'table.whitelist': 'public.t.*' }],
    ['the signal table under filtered', { ...filtered, ...onlyOrders, 'signal.data.collection': 'public.tags' }],
    ['deletes that are still published', { 'skipped.operations': 'u' }],
    ['an autoset identity for a table that is not captured', { ...onlyOrders, ...autoset('public.*:FULL') }],
  ])('reports %s at its CREATE TABLE', ([, keys]) =>
    expectFound(RULE, project(TABLES, keys), [`${MIGRATION}: tags: `]),
  );

  test.for<[string, string, Keys]>([
    ['another plugin', TABLES, { 'plugin.name': 'wal2json' }],
    ['a snapshot alone', TABLES, { 'snapshot.mode': 'initial_only' }],
    ['skipped updates and deletes', TABLES, { 'skipped.operations': 'u, d' }],
    ['an autoset identity', TABLES, autoset('public.orders:DEFAULT, public.t.*:FULL')],
    ['an autoset index', `${TABLES}CREATE UNIQUE INDEX one ON tags (label);`, autoset('public.tags:INDEX one')],
    ['no_tables', TABLES, { 'publication.autocreate.mode': 'no_tables' }],
    ['a publication that is there', `${TABLES}CREATE PUBLICATION dbz_publication FOR TABLE orders;`, {}],
    ['one that may be there', `${TABLES}\\i elsewhere.sql\n`, {}],
    ['an unknown list under filtered', TABLES, { ...filtered, 'table.include.list': '${TABLES}' }],
    ['an excluded table under filtered', TABLES, { ...filtered, 'table.exclude.list': 'public.tags' }],
  ])('accepts %s', ([, sql, keys]) => expectFound(RULE, project(sql, keys), []));

  test('reports a name that autoset cannot spell, and an identity that it takes away', () => {
    expectFound(RULE, project('CREATE TABLE "Tags" (label text);', autoset('public.*:FULL')), ['"Tags"']);
    expect(marks(project(ORDERS, autoset('public.orders:NOTHING')))).toEqual([
      'identity-missing: REPLICA IDENTITY NOTHING',
    ]);
  });

  test("offers no migration that alters the connector's own publication", () => {
    const fixes = fixesOf(RULE, project(TABLES, { ...filtered, 'table.include.list': 'public.tags' }));
    expect(fixes.length).toBeGreaterThan(0);
    expect(JSON.stringify(fixes.map(({ migration }) => migration))).not.toContain('PUBLICATION');
  });
});

test('invalid-publication: filtered meets FOR ALL TABLES, or an unlogged table', () => {
  const RULE = 'invalid-publication';
  const all = `${ORDERS}CREATE PUBLICATION dbz_publication FOR ALL TABLES;`;
  expectFound(RULE, project(all, filtered), [
    'filtered: PostgreSQL refuses the ALTER PUBLICATION that connector shop sends',
  ]);
  expectFound(RULE, project(all), []);
  const unlogged = `${ORDERS}CREATE UNLOGGED TABLE cache (id int PRIMARY KEY);`;
  expectFound(RULE, project(unlogged, { ...filtered, 'table.include.list': 'public.orders,public.cache' }), [
    'public.cache: ',
  ]);
  expectFound(RULE, project(unlogged, { ...filtered, ...onlyOrders }), []);
});

test('syntax-error: a hyphen in a name that is sent unquoted', () => {
  expectFound('syntax-error', project(ORDERS, { 'publication.name': 'shop-feed' }), [
    'shop-feed: PostgreSQL refuses the CREATE PUBLICATION',
  ]);
  expect(
    marks(project(`${ORDERS}CREATE PUBLICATION "shop-feed" FOR ALL TABLES;`, { 'publication.name': 'shop-feed' })),
  ).toEqual([]);
});

test('filtered keeps a row filter only while the tables stay the same', () => {
  const sql = `${TABLES}CREATE PUBLICATION dbz_publication FOR TABLE orders WHERE (id > 0);`;
  const filtersUnder = (tables: string) => {
    const [link] = reviewOf(project(sql, { ...filtered, 'table.include.list': tables })).topologies[0]!.connectors;
    return link!.publication!.publicationTables.values().filter(({ filter }) => filter).length;
  };
  expect(['public.orders', 'public.orders,public.tags'].map(filtersUnder)).toEqual([1, 0]);
});

test("slot-before-publication: a migration makes the connector's slot, and no publication", () => {
  const RULE = 'slot-before-publication';
  const slot = (name: string) => `SELECT pg_create_logical_replication_slot('${name}', 'pgoutput');\n`;
  expectFound(RULE, project(ORDERS + slot('debezium')), ['is created after slot debezium']);
  expectFound(RULE, project(`${ORDERS}CREATE PUBLICATION other;\n${slot('debezium')}`), ['dbz_publication']);
  expectFound(RULE, project(ORDERS + slot('other')), []);
  expectFound(RULE, project(`${ORDERS}CREATE PUBLICATION dbz_publication;\n${slot('debezium')}`), []);
});

test('unknown-publication: a connector that may not create it', () => {
  const RULE = 'unknown-publication';
  const feed = `${ORDERS}CREATE PUBLICATION feed FOR TABLE orders;\n`;
  expectFound(RULE, project(`${feed}ALTER PUBLICATION feed RENAME TO stream;`, readsFeed), ['It is now stream.']);
  expectFound(RULE, project(`${feed}DROP PUBLICATION feed;`, readsFeed), ['feed: Connector shop will not start']);
  for (const name of ['feeds', 'Feed'])
    expectFound(RULE, project(feed, { ...readsFeed, 'publication.name': name }), ['Did you mean feed?']);
  expectFound(RULE, project(ORDERS, readsFeed), []);
  expectFound(RULE, project(`${feed}DROP PUBLICATION feed;`, { 'publication.name': 'feed' }), []);
});

test.for<Keys>([{}, filtered, { 'plugin.name': undefined }])(
  'consumer-contract-change: what a connector with %j captures',
  (keys) => {
    const after = (sql: string, more: Keys = {}) => ({
      ...project(TABLES, { ...keys, ...onlyOrders, ...more }),
      'db/002_next.sql': sql,
    });
    const RULE = 'consumer-contract-change';
    expectFound(RULE, after('ALTER TABLE orders RENAME total TO sum;'), [
      'renames column total of orders, which connector shop receives',
    ]);
    expectFound(RULE, after('ALTER TABLE orders RENAME TO sales;'), ['renames orders']);
    expectFound(RULE, after('DROP TABLE orders;'), ['drops orders']);
    expectFound(RULE, after('ALTER TABLE tags DROP label;'), []);
    expectFound(RULE, after('ALTER TABLE orders DROP total;', { 'column.exclude.list': 'public.orders.total' }), []);
  },
);

describe('CloudNativePG', () => {
  const publication = (target: string, more = '') =>
    operatorYaml('Publication', `name: Feed\ntarget:\n  ${target}\n${more}`);
  const objects = (...items: string[]) => `objects: [${items.join(', ')}]`;
  const subscription = (more = '', name = 'Feed') =>
    operatorYaml('Subscription', `name: copy\ndbname: app\ncluster: { name: dest }\npublicationName: ${name}\n${more}`);
  const review = (sql: string, ...resources: string[]) => ({
    [MIGRATION]: sql,
    'k8s/db.yaml': resources.join('---\n'),
  });
  const sent = (files: Record<string, string>) => {
    const { deployment } = reviewOf(files).topologies[0]!;
    return deployment.executions.filter((each) => deployment.senderOf(each)).map(({ statement }) => statement.text);
  };

  test('a publication is created with its names as they are, or altered if it is there', () => {
    const resource = publication(
      objects('table: { name: orders, schema: public, only: true, columns: [id, total] }', 'table: { name: Big }'),
      'parameters: { publish: insert }',
    );
    expect(sent(review(ORDERS, subscription('parameters: { binary: "true" }'), resource))).toEqual([
      `CREATE PUBLICATION "Feed" FOR TABLE ONLY public.orders (id, total), "Big" WITH (publish = 'insert')`,
      `CREATE SUBSCRIPTION copy CONNECTION '' PUBLICATION "Feed" WITH ("binary" = 'true')`,
    ]);
    expect(sent(review(`${ORDERS}CREATE PUBLICATION "Feed";`, resource))).toEqual([
      'ALTER PUBLICATION "Feed" SET TABLE ONLY public.orders (id, total), "Big"',
      `ALTER PUBLICATION "Feed" SET (publish = 'insert')`,
    ]);
  });

  test.for<[string, string, string]>([
    ['identity-missing', publication('allTables: true'), 'k8s/db.yaml: true: '],
    [
      'identity-missing',
      publication(objects('table: { name: orders }', 'table: { name: tags }')),
      'k8s/db.yaml: tags: ',
    ],
    [
      'column-list-missing-identity',
      publication(objects('table: { name: orders, columns: [total] }')),
      'k8s/db.yaml: orders: ',
    ],
    ['invalid-publication', publication(objects('table: { name: orders, columns: [sum] }')), 'that the operator sends'],
    [
      'invalid-option',
      publication(objects('table: { name: orders }'), 'parameters: { publsh: insert }'),
      'publsh: insert: ',
    ],
    ['invalid-option', subscription('parameters: { streaming: maybe }'), 'streaming'],
    [
      'unknown-publication',
      `${publication(objects('table: { name: orders }'))}---\n${subscription('', 'feed')}`,
      'Did you mean "Feed"?',
    ],
  ])('%s is reported in the resource', ([rule, resource, part]) => expectFound(rule, review(TABLES, resource), [part]));

  test('sound resources, and those with placeholders, get nothing', () => {
    expect(marks(review(TABLES, publication(objects('table: { name: orders }')), subscription()))).toEqual([]);
    expect(marks(review(TABLES, publication('allTables: true', 'parameters: { publish: insert }')))).toEqual([]);
    expect(marks(review(TABLES, publication('allTables: true', 'parameters: { publish: "${ACTIONS}" }')))).toEqual([]);
    expect(marks(review(TABLES, publication('allTables: {{ .Values.all }}')))).toEqual([]);
    expect(marks(review(TABLES, subscription()))).toEqual([]);
  });

  test("a connector is judged on the operator's publication", () => {
    const resource = operatorYaml('Publication', `name: feed\ntarget:\n  ${objects('table: { name: orders }')}`);
    const files = {
      ...project(TABLES, { 'publication.name': 'feed', 'table.include.list': 'public.orders,public.tags' }),
      'z.yaml': resource,
    };
    expect(marks(files)).toEqual(['consumer-table-unpublished: public.tags']);
  });

  test('a subscription is a reader of new migrations', () => {
    const files = {
      ...review(ORDERS, publication('allTables: true'), subscription()),
      'db/002_a.sql': 'ALTER TABLE orders ADD note text;',
    };
    expectFound('deploy-order', files, ['Deploy to subscribers first']);
  });
});
