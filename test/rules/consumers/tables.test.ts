import { describe, expect, test } from 'vitest';
import {
  CONFIG,
  connectorJson,
  expectFound,
  filtered,
  fixed,
  fixesOf,
  type Keys,
  MIGRATION,
  project,
  readsFeed,
  strimziYaml,
} from '../../support/connectors';
import { reviewOf } from '../../support/findings';

const TABLES = ['orders', 'refunds', 'pulse'].map((name) => `CREATE TABLE ${name} (id int PRIMARY KEY);\n`).join('');
const FEED = `${TABLES}CREATE PUBLICATION feed FOR TABLE orders;\n`;
const lists = (tables: string): Keys => ({ 'table.include.list': tables });
const heartbeat = (query: string): Keys => ({ 'heartbeat.interval.ms': '5000', 'heartbeat.action.query': query });

describe('consumer-table-unpublished', () => {
  const RULE = 'consumer-table-unpublished';
  const both = { ...readsFeed, ...lists('public.orders, PUBLIC\\.Refunds') };

  test.for<[string, string, Keys, string]>([
    [
      'a listed table',
      FEED,
      both,
      'Refunds: Connector shop will get no changes of PUBLIC.Refunds, because publication feed',
    ],
    [
      'the mode all_tables, which leaves a publication alone',
      FEED,
      { ...both, 'publication.autocreate.mode': undefined },
      'Refunds',
    ],
    [
      'the empty publication of no_tables',
      TABLES,
      { 'publication.autocreate.mode': 'no_tables', ...lists('public.orders') },
      'orders',
    ],
    ['an unlogged table', 'CREATE UNLOGGED TABLE cache (id int PRIMARY KEY);', lists('public.cache'), 'unlogged'],
    ['a table that was made elsewhere', 'CREATE PUBLICATION feed FOR TABLE orders;', both, 'Refunds'],
    [
      'the signal table',
      FEED,
      { ...readsFeed, 'signal.data.collection': 'public.pulse' },
      'public.pulse: Connector shop will get no signals',
    ],
    [
      'a heartbeat table',
      FEED,
      { ...readsFeed, ...heartbeat('INSERT INTO "pulse" VALUES (1) ON CONFLICT (id) DO UPDATE SET id = 1') },
      '\\"pulse\\": ',
    ],
    [
      'one that its query creates',
      FEED,
      { ...readsFeed, ...heartbeat('CREATE TABLE IF NOT EXISTS beat (); INSERT INTO beat DEFAULT VALUES') },
      'beat',
    ],
    [
      'a heartbeat table outside the filter',
      TABLES,
      { ...filtered, ...lists('public.orders'), ...heartbeat('UPDATE pulse SET id = 1') },
      'pulse',
    ],
    [
      'the same with no history',
      '',
      { ...filtered, ...lists('public.orders'), ...heartbeat('UPDATE public.pulse SET id = 1') },
      'pulse',
    ],
    [
      'a table outside the schema list',
      TABLES,
      { ...filtered, ...lists('public.orders'), 'schema.include.list': 'sales' },
      'orders',
    ],
  ])('reports %s', ([, sql, keys, part]) => expectFound(RULE, project(sql, keys), [part]));

  test.for<[string, string, Keys]>([
    ['a table that is added later', `${FEED}ALTER PUBLICATION feed ADD TABLE refunds;`, both],
    ['a schema', `${TABLES}CREATE PUBLICATION feed FOR TABLES IN SCHEMA public;`, both],
    ['a wildcard', FEED, { ...readsFeed, ...lists('public.ref.*') }],
    ['no list', FEED, readsFeed],
    ['a publication that was made elsewhere', `${TABLES}ALTER PUBLICATION feed ADD TABLE orders;`, both],
    ['one that the files never mention', TABLES, both],
    [
      'one that a loop adds to',
      `${FEED}DO $$ DECLARE t text; BEGIN FOR t IN SELECT n FROM wanted LOOP EXECUTE format('ALTER PUBLICATION feed ADD TABLE %I', t); END LOOP; END $$;`,
      both,
    ],
    ['another plugin', FEED, { ...both, 'plugin.name': undefined }],
    ['a snapshot alone', FEED, { ...both, 'snapshot.mode': 'INITIAL_ONLY' }],
    ['an unknown mode', FEED, { ...both, 'publication.autocreate.mode': '${MODE}' }],
    ['filtered, which adds it', FEED, { ...both, ...filtered }],
    ['a schema that the search path may give', FEED, { ...readsFeed, ...lists('app.orders') }],
    [
      'a signal table under filtered',
      TABLES,
      { ...filtered, ...lists('public.orders'), 'signal.data.collection': 'public.pulse' },
    ],
    ['a message', FEED, { ...readsFeed, ...heartbeat("SELECT pg_logical_emit_message(false, 'a', 'b')") }],
    ['a query that never runs', FEED, { ...readsFeed, 'heartbeat.action.query': 'UPDATE pulse SET id = 1' }],
  ])('accepts %s', ([, sql, keys]) => expectFound(RULE, project(sql, keys), []));

  test('accepts an unpublished heartbeat table on 14', () => {
    expectFound(RULE, project(FEED, { ...readsFeed, ...heartbeat('UPDATE pulse SET id = 1') }), [], { pgVersion: 14 });
  });

  test('adds the table to the publication, unless that would block its updates', () => {
    expect(fixed(RULE, project(FEED, both))[MIGRATION]).toBe(`${FEED}ALTER PUBLICATION feed ADD TABLE refunds;\n`);
    expect(fixesOf(RULE, project(FEED.replace('refunds (id int PRIMARY KEY', 'refunds (id int'), both))).toEqual([]);
  });

  test('extends the list under filtered', () => {
    const keys = { ...filtered, ...heartbeat('UPDATE pulse SET id = 1') };
    expect(fixed(RULE, project(TABLES, { ...keys, ...lists('public.orders') }))).toEqual(
      project(TABLES, { ...keys, ...lists('public.orders,public.pulse') }),
    );
  });

  test('reports each of two filtered connectors that share a publication', () => {
    const pair = (second: Keys) => ({
      [MIGRATION]: TABLES,
      'c.yaml': [
        strimziYaml({ ...filtered, ...lists('public.orders'), 'slot.name': 'a' }, 'a'),
        strimziYaml({ ...filtered, ...lists('public.refunds'), 'slot.name': 'b', ...second }, 'b'),
      ].join('---\n'),
    });
    expectFound(RULE, pair({}), [
      'public.orders once connector b has started',
      'public.refunds once connector a has started',
    ]);
    expectFound(RULE, pair(lists('public.orders,public.refunds')), ['public.refunds once']);
    expectFound(RULE, pair({ 'publication.autocreate.mode': 'disabled' }), [
      'publication dbz_publication does not have',
    ]);
    for (const keys of [
      { 'publication.name': 'b' },
      { 'database.dbname': 'crm' },
      { 'database.hostname': 'other' },
      lists('public.orders'),
    ])
      expectFound(RULE, pair(keys), []);
  });
});

describe('consumer-table-unknown', () => {
  const RULE = 'consumer-table-unknown';
  const RENAMED = `${TABLES}ALTER TABLE refunds RENAME TO credits;`;

  test.for<[string, string, string, string, string | undefined]>([
    ['no schema', TABLES, 'orders', 'has no schema', 'public.orders'],
    ['a rename', RENAMED, 'public\\.refunds', 'is now public.credits', 'public\\.credits'],
    [
      'two renames',
      `${RENAMED}ALTER TABLE credits RENAME TO notes;`,
      'public.refunds',
      'is now public.notes',
      'public.notes',
    ],
    [
      'a rename in a partial history',
      'ALTER TABLE refunds RENAME TO credits;',
      'public.refunds',
      'is now',
      'public.credits',
    ],
    ['a move', `${TABLES}ALTER TABLE refunds SET SCHEMA old;`, 'public.refunds', 'is now old.refunds', 'old.refunds'],
    ['a drop', `${TABLES}DROP TABLE refunds;`, 'public.refunds', 'is dropped', undefined],
    ['a view', `${TABLES}CREATE VIEW totals AS SELECT 1;`, 'public.totals', 'is a view', undefined],
    ['a slip', TABLES, 'public.refund', 'Did you mean public.refunds?', 'public.refunds'],
    [
      'the wrong schema',
      `${TABLES}CREATE TABLE sales.leads (id int PRIMARY KEY);`,
      'public.leads',
      'Did you mean',
      'sales.leads',
    ],
    ['a database before the schema', TABLES, 'shop.public.orders', 'Did you mean', 'public.orders'],
  ])('reports %s', ([, sql, entry, part, mended]) => {
    const listing = (last: string) => project(sql, lists(sql.includes('pulse') ? `public.pulse, ${last}` : last));
    expectFound(RULE, listing(entry), [part]);
    if (mended) expect(fixed(RULE, listing(entry))[CONFIG]).toBe(listing(mended)[CONFIG]);
  });

  test.for<[string, string, Keys]>([
    ['a pattern', TABLES, lists('public.orders,public.old_.*,.*')],
    ['an exclude list', TABLES, { 'table.exclude.list': 'public.gone,gone' }],
    ["a tool's table", TABLES, lists('public.orders,public.flyway_schema_history,public._prisma_migrations')],
    ['a schema that the search path may give', TABLES, lists('app.orders')],
    ['another letter case', 'CREATE TABLE "Orders" (id int PRIMARY KEY);', lists('public.orders')],
    ['a swap', `${RENAMED}CREATE TABLE refunds (id int PRIMARY KEY);`, lists('public.refunds')],
    ['a history that starts midway', `${TABLES}ALTER TABLE users ADD age int;`, lists('public.orders,public.teams')],
    [
      'one that refers to other tables',
      `${TABLES}ALTER TABLE orders ADD buyer int REFERENCES users;`,
      lists('public.orders,public.teams'),
    ],
    [
      'one with dynamic SQL',
      `${TABLES}DO $$ BEGIN EXECUTE format('CREATE TABLE %I ()', f()); END $$;`,
      lists('public.orders,public.teams'),
    ],
  ])('accepts %s', ([, sql, keys]) => expectFound(RULE, project(sql, keys), []));

  test('accepts a table of the script beside the matched one', () => {
    const config = connectorJson(lists('public.orders,public.pulse,public.teams'));
    expectFound(RULE, { 'shop.sql': TABLES, 'people.sql': 'CREATE TABLE teams (id int);', 'c.json': config }, []);
  });

  test('misses a table in the only script, but not in one of several that shares some names', () => {
    const files = { 'shop/init.sql': TABLES, 'connect/c.json': connectorJson(lists('public.orders,public.teams')) };
    expectFound(RULE, files, ['public.teams is no table']);
    expectFound(RULE, { ...files, 'demo/init.sql': 'CREATE TABLE songs (id int PRIMARY KEY);' }, []);
  });

  test('only notes an old name that is listed beside the new one', () => {
    const { findings } = reviewOf(project(RENAMED, lists('public.refunds,public.credits')));
    expect(findings.filter(({ rule }) => rule === RULE).map(({ severity }) => severity)).toEqual(['info']);
  });
});

describe('consumer-partition-names', () => {
  const RULE = 'consumer-partition-names';
  const ROOT = 'CREATE TABLE visits (id int PRIMARY KEY) PARTITION BY LIST (id);\n';
  const VISITS = `${ROOT}CREATE TABLE visits_1 PARTITION OF visits FOR VALUES IN (1);\nCREATE TABLE visits_2 PARTITION OF visits DEFAULT;\n`;
  const published = (options = '') => `${VISITS}CREATE PUBLICATION feed FOR TABLE visits${options};\n`;
  const VIA_ROOT = ' WITH (publish_via_partition_root = true)';
  const root = lists('public.visits');
  const viaRoot = { 'publish.via.partition.root': 'true' };

  test.for<[string, string, Keys, string]>([
    ['the root alone', VISITS, root, 'sends them as public.visits_1 and public.visits_2'],
    [
      'one partition left out',
      VISITS,
      { ...filtered, ...lists('public.visits,public.visits_1') },
      'sends them as public.visits_2,',
    ],
    [
      'an option that comes too late',
      published(),
      { ...root, ...viaRoot, 'publication.name': 'feed' },
      'publication feed',
    ],
    [
      "partitions alone, under the root's name",
      published(VIA_ROOT),
      { ...readsFeed, ...lists('public.visits_.*') },
      'sends them as public.visits,',
    ],
  ])('reports %s', ([, sql, keys, part]) => expectFound(RULE, project(sql, keys), [part]));

  test.for<[string, string, Keys]>([
    ['the option in the migration', published(VIA_ROOT), { ...readsFeed, ...root }],
    ['the option in the config', VISITS, { ...root, ...viaRoot }],
    ['an unknown option', VISITS, { ...root, 'publish.via.partition.root': '${ROOT}' }],
    ['a wide pattern', VISITS, lists('public.visits.*')],
    ['some partitions alone', VISITS, lists('public.visits_1')],
    [
      'partitions that filtered publishes by themselves',
      VISITS,
      { ...filtered, ...viaRoot, ...lists('public.visits_1') },
    ],
    ['a pattern that cannot be evaluated', VISITS, lists('public.visits,public.visits\\p{Punct}.')],
    [
      'a publication that was made elsewhere',
      `${VISITS}ALTER PUBLICATION feed ADD TABLE visits;`,
      { ...readsFeed, ...root },
    ],
    ['no partition yet', ROOT, root],
  ])('accepts %s', ([, sql, keys]) => expectFound(RULE, project(sql, keys), []));

  test('sets the option where the publication is made, or widens the list', () => {
    expect(fixed(RULE, project(published(), { ...readsFeed, ...root }))[MIGRATION]).toBe(published(VIA_ROOT));
    expect(fixed(RULE, project(VISITS, root))).toEqual(project(VISITS, { ...root, ...viaRoot }));
    expect(fixed(RULE, project(VISITS, root), 'Capture')).toEqual(
      project(VISITS, lists('public.visits,public.visits_1,public.visits_2')),
    );
  });
});
