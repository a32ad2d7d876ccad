import { describe, expect, test } from 'vitest';
import {
  CONFIG,
  connectorJson,
  expectFound,
  fixed,
  type Keys,
  MIGRATION,
  operatorYaml,
  project,
  readsFeed,
  strimziYaml,
} from '../../support/connectors';
import type { Files } from '../../support/fixed-text';

describe('slot-shared', () => {
  const RULE = 'slot-shared';
  const inOneFile = (keys: Keys = {}, name = 'b', spec = '') => ({
    'c.yaml': `${strimziYaml({}, 'a')}---\n${strimziYaml(keys, name, spec)}`,
  });
  const inTwoFiles = (first: string, second: string, tables = 'public.b'): Files => ({
    [first]: connectorJson({ 'table.include.list': 'public.a' }, 'a'),
    [second]: connectorJson({ 'table.include.list': tables }, 'b'),
  });
  const subscription = (database: string, parameters = '') =>
    operatorYaml(
      'Subscription',
      `name: copy\ndbname: ${database}\ncluster: { name: dest }\npublicationName: feed\nexternalClusterName: source\n${parameters}`,
    );
  const CLUSTER = operatorYaml(
    'Cluster',
    'externalClusters:\n- name: source\n  connectionParameters: { host: db }',
    'dest',
  );

  test.for<[string, Files, string]>([
    ['the default name', inOneFile(), 'Connector b uses slot debezium by default, as connector a does'],
    ['the default, spelled out', inOneFile({ 'slot.name': 'debezium', 'database.port': '5432' }), 'c.yaml: debezium: '],
    ['one name for two databases', inOneFile({ 'database.dbname': 'crm' }, 'a'), 'slot debezium'],
    ['separate tables in one folder', inTwoFiles('k/y.json', 'k/x.json'), 'k/y.json'],
    [
      'one kustomization',
      {
        ...inTwoFiles('k/a/c.json', 'k/b/c.json', 'public.a'),
        'k/kustomization.yaml': 'resources: [a/c.json, b]',
        'k/b/kustomization.yml': 'resources:\n- ./c.json',
      },
      'k/b/c.json',
    ],
    [
      'two subscriptions',
      { 'c.yaml': `${subscription('one')}---\n${subscription('two')}`, 'cluster.yaml': CLUSTER },
      'Subscription copy uses slot copy',
    ],
  ])('reports %s', ([, files, part]) => expectFound(RULE, files, [part]));

  test.for<[string, Files]>([
    ['two names', inOneFile({ 'slot.name': 'b' })],
    ['an unknown name', inOneFile({ 'slot.name': '${SLOT}' })],
    ['another host', inOneFile({ 'database.hostname': 'other' })],
    ['another port', inOneFile({ 'database.port': '5433' })],
    ['unknown hosts', { 'c.yaml': inOneFile()['c.yaml'].replaceAll('hostname: db', 'hostname: ${HOST}') }],
    [
      'a service of each namespace',
      { 'c.yaml': inOneFile()['c.yaml'].replace(/name: ([ab])\n/g, '$&  namespace: $1\n') },
    ],
    ['two versions of one connector', inOneFile({}, 'a')],
    ['a stopped one', inOneFile({}, 'b', '  state: stopped\n')],
    ['a snapshot alone', inOneFile({ 'snapshot.mode': 'initial_only' })],
    ['a shared table', inTwoFiles('k/x.json', 'k/y.json', 'public.b,public.a')],
    ['a pattern that has the table', inTwoFiles('k/x.json', 'k/y.json', 'public.*')],
    ["an environment's file", inTwoFiles('k/x.json', 'k/x-staging.json')],
    ['two folders', inTwoFiles('a/c.json', 'b/c.json')],
    [
      'subscriptions with their own slots',
      { 'c.yaml': [subscription('one'), subscription('two', 'parameters: { slot_name: two }'), CLUSTER].join('---\n') },
    ],
  ])('accepts %s', ([, files]) => expectFound(RULE, files, []));

  test('names the slot after the connector', () => {
    expect(fixed(RULE, inOneFile({}, 'Sales-EU'))).toEqual(inOneFile({ 'slot.name': '"sales_eu"' }, 'Sales-EU'));
  });
});

describe('consumer-no-heartbeat', () => {
  const RULE = 'consumer-no-heartbeat';
  test.for<Keys>([{}, { 'heartbeat.interval.ms': '0' }, { 'plugin.name': undefined }, { 'lsn.flush.mode': 'manual' }])(
    'reports %j',
    (keys) => expectFound(RULE, project('', keys), ['has no heartbeat']),
  );
  test.for<Keys>([
    { 'heartbeat.interval.ms': '1' },
    { 'heartbeat.interval.ms': '${MS}' },
    { 'snapshot.mode': 'initial_only' },
    { 'lsn.flush.mode': 'connector_and_driver' },
  ])('accepts %j', (keys) => expectFound(RULE, project('', keys), []));

  test('keeps a query that is there', () => {
    const query = { 'heartbeat.action.query': 'SELECT 1' };
    expect(fixed(RULE, project('', query))).toEqual(project('', { ...query, 'heartbeat.interval.ms': '10000' }));
  });
});

describe('consumer-unchanged-toast', () => {
  const RULE = 'consumer-unchanged-toast';
  const table = (type: string) =>
    `CREATE DOMAIN prose AS text;\nCREATE TABLE posts (id int PRIMARY KEY, body ${type});\n`;
  const POSTS = table('text');

  test.for(['text', 'varchar', 'json', 'jsonb', 'bytea', 'int[]', 'prose'])('reports %s', (type) =>
    expectFound(RULE, project(table(type)), ['posts.body unchanged']),
  );

  test('reports once for a connector', () => {
    expectFound(RULE, project(`${POSTS}CREATE TABLE files (id int PRIMARY KEY, data bytea);`), [
      'posts.body and files.data',
    ]);
  });

  test.for<[string, string, Keys]>([
    ['a bounded type', table('varchar(80)'), {}],
    ['the key', 'CREATE TABLE posts (slug text PRIMARY KEY);', {}],
    ['FULL', `${POSTS}ALTER TABLE posts REPLICA IDENTITY FULL;`, {}],
    ['FULL from the connector', POSTS, { 'replica.identity.autoset.values': 'public.*:FULL' }],
    ['a table that is not captured', POSTS, { 'table.exclude.list': 'public.posts' }],
    ['an excluded column', POSTS, { 'column.exclude.list': 'public.posts.body' }],
    ['a column list', `${POSTS}CREATE PUBLICATION feed FOR TABLE posts (id);`, readsFeed],
    ['inserts alone', `${POSTS}CREATE PUBLICATION feed FOR TABLE posts WITH (publish = 'insert');`, readsFeed],
    ['skipped updates', POSTS, { 'skipped.operations': 'u' }],
    [
      'the post processor',
      POSTS,
      { 'post.processors': 'r', 'r.type': 'io.debezium.processors.reselect.ReselectColumnsPostProcessor' },
    ],
  ])('accepts %s', ([, sql, keys]) => expectFound(RULE, project(sql, keys), []));

  test('offers FULL and the post processor', () => {
    expect(fixed(RULE, project(POSTS), 'FULL')[MIGRATION]).toBe(`${POSTS}ALTER TABLE posts REPLICA IDENTITY FULL;\n`);
    expect(fixed(RULE, project(POSTS, { 'post.processors': 'own' }), 'Reselect')[CONFIG]).toContain('"own,reselect"');
  });
});

describe('password-in-connection', () => {
  const RULE = 'password-in-connection';
  test.for(['plum-kettle', 'pa$sword', '123456'])('reports %s', (password) =>
    expectFound(RULE, project('', { 'database.password': password }), ['has a password in it']),
  );
  test.for(['', 'cdc', '${file:/secrets:password}', '$PASSWORD', '<password>', '****'])('accepts %j', (password) =>
    expectFound(RULE, project('', { 'database.password': password }), []),
  );
  test('accepts a tag that a tool resolves', () =>
    expectFound(RULE, { 'c.yaml': strimziYaml({ 'database.password': '!Ref Secret' }) }, []));
});
