import fc from 'fast-check';
import { parseSync } from 'libpg-query';
import { describe, expect, test } from 'vitest';
import type { Step } from '../../server/src/changes/step';
import { quoteName } from '../../server/src/postgres/quote';
import { splitCoverageOf, splitsOf } from '../../server/src/replication/splits';
import { reviewFiles, reviewText } from '../../server/src/review/workspace';
import { planSplit, type SplitRequest } from '../../server/src/split/plan';
import { ORDERS, splitBy } from '../ide/project';
import { runCli, tempProject } from '../support/cli';

type Request = Partial<SplitRequest>;

function replicated({
  table = ORDERS,
  publish = 'FOR TABLE orders',
  subscribe = '',
  copy = table,
}: Record<string, string> = {}) {
  return `${table}\nCREATE PUBLICATION shop ${publish};\n-- replint-node reports\n${copy}
    CREATE SUBSCRIPTION feed CONNECTION 'host=publisher dbname=app' PUBLICATION shop ${subscribe};\n`;
}

const plan = (project: string, request?: Request) =>
  planSplit(reviewFiles({ '/db/1_start.sql': project }), { table: 'orders', ways: 4, ...request });

/** The script, which must review clean as the next migration and on its own. */
function script(project: string, request?: Request): string {
  const result = plan(project, request);
  if ('refusal' in result) throw new Error(result.refusal);
  for (const review of [
    reviewFiles({ '/db/1_start.sql': project, '/db/2_split.sql': result.sql }),
    reviewText(result.sql),
  ]) {
    const added = review.findings.filter(
      ({ span, severity }) => severity !== 'info' && !span.file.path.includes('start'),
    );
    expect([...review.failures, ...added].map(({ message }) => message)).toEqual([]);
  }
  return result.sql;
}

const codeOf = (sql: string) => sql.replace(/^--(?! replint-node).*\n/gm, '');

test('for any number of ways and any key, the filters provably cover each row once', () => {
  const key = fc.array(fc.constantFrom('int', 'bigserial', 'uuid', 'text', 'varchar(9)'), {
    minLength: 1,
    maxLength: 3,
  });
  fc.assert(
    fc.property(fc.integer({ min: 2, max: 64 }), key, fc.boolean(), (ways, types, isReplicated) => {
      const columns = types.map((type, at) => `k${at} ${type}`);
      const table = `CREATE TABLE orders (${columns}, note text, PRIMARY KEY (${types.map((_, at) => `k${at}`)}));`;
      const project = isReplicated ? replicated({ table }) : table;
      const [split] = reviewText(`${project}\n${script(project, { ways })}`).topologies[0]!.derive(splitsOf);
      expect(split!.siblings).toHaveLength(ways);
      expect(splitCoverageOf(split!)).toMatchObject({ isComplete: true, isDisjoint: true });
    }),
    { numRuns: 8 },
  );
});

test.for([
  ['FOR TABLE orders, customers', true],
  ["FOR TABLE orders, customers WITH (publish = 'insert, update, delete')", false],
  ['FOR TABLE orders', false],
] as const)("under %s, the subscriber's foreign key to another table is dropped: %s", ([publish, isDropped]) => {
  const table = `CREATE TABLE customers (id int PRIMARY KEY);
    CREATE TABLE orders (id bigint PRIMARY KEY, customer int REFERENCES customers, earlier bigint REFERENCES orders);`;
  const drops = script(replicated({ table, publish })).match(/(?<=DROP CONSTRAINT IF EXISTS )\w+/g) ?? [];
  expect(drops).toEqual(isDropped ? ['orders_customer_fkey'] : []);
});

test('a replicated table is handed over in order, on the nodes of the project', () => {
  const steps = codeOf(script(replicated(), { ways: 2 }));
  expect(steps).toMatch(
    /node publisher\nBEGIN;.*CREATE PUBLICATION orders_pub.*publish = ''.*node reports\n.*CREATE SUBSCRIPTION orders_sub.*copy_data = false, enabled = false.*BEGIN;.*LOCK TABLE.*shop DROP TABLE.*COMMIT;.*confirmed_flush_lsn.*node reports\n.*ENABLE;.*feed REFRESH/s,
  );
  expect(steps).not.toMatch(/truncate|CREATE TABLE|^\\/im);
});

test('a table that is not replicated is copied, from publisher to subscriber', () => {
  const sql = codeOf(script(ORDERS, { connection: 'postgresql://app@db.internal/app' }));
  expect(new Set(sql.match(/(?<=replint-node )\w+/g))).toEqual(new Set(['publisher', 'subscriber']));
  expect(sql).toContain("CONNECTION 'postgresql://app@db.internal/app'");
  expect(sql).not.toMatch(/LOCK|copy_data/);
});

test('a subscription that the files do not show is handed over once it is named', () => {
  const project = `${ORDERS}CREATE PUBLICATION shop FOR TABLE orders;`;
  expect(script(project)).toContain('name it with replint split --subscription');
  expect(script(project, { subscription: 'Feed', slot: 'feed_slot' })).toMatch(
    /slot_name = 'feed_slot'.*"Feed" REFRESH/s,
  );
});

test('the comment states the costs and the settings', () => {
  const sql = script(replicated(), { ways: 7 });
  const topics = [
    '4 times',
    'in pieces',
    'TRUNCATE',
    'Hash partitions',
    '7 more in max_replication_slots and max_wal_senders',
  ];
  for (const topic of [...topics, 'max_logical_replication_workers', 'max_worker_processes'])
    expect(sql).toContain(topic);
});

describe('what is kept', () => {
  test("the filter in today's names, the columns, the actions and the options", () => {
    const project = replicated({
      publish:
        "FOR TABLE orders (id, region) WHERE (id < 0 -- why\n OR id > 9) WITH (publish = 'insert, delete, truncate')",
      subscribe: "WITH (streaming, origin = 'any', synchronous_commit = local, slot_name = other, copy_data = false)",
    });
    const rename = 'ALTER TABLE orders RENAME id TO "Id";';
    const sql = script(`${project}${rename}\n-- replint-node publisher\n${rename}`);
    expect(sql).toContain(
      'public.orders ("Id", region)\n  WHERE (("Id" < 0 OR "Id" > 9) AND (hashint8("Id") & 3) = 0)',
    );
    expect(sql).toContain("SET (publish = 'insert, delete')");
    expect(sql).toContain("enabled = false, streaming = true, origin = 'any', synchronous_commit = local);");
    expect(sql).toContain("slot_name = 'other'");
  });

  test('a sample by the same hash still fills every bucket', () => {
    expect(script(replicated({ publish: 'FOR TABLE orders WHERE ((hashint8(id) & 3) = 1)' }))).toContain(
      '((hashint8(id) >> 16) & 3) = 0',
    );
  });

  test('the filters of several publications are ORed', () => {
    const table = `${ORDERS}CREATE PUBLICATION extra FOR TABLE orders WHERE (id > 9);`;
    const sql = script(
      replicated({ table, copy: ORDERS, publish: 'FOR TABLE orders WHERE (id < 0)', subscribe: ', extra' }),
    );
    expect(sql).toMatch(/\(\(id < 0\) OR \(id > 9\)\) AND.*shop DROP TABLE.*extra DROP TABLE/s);
  });

  test("an inheritance parent's children stay where they are", () => {
    const sql = script(replicated({ table: `${ORDERS}CREATE TABLE old_orders (PRIMARY KEY (id)) INHERITS (orders);` }));
    expect(sql).toContain('DROP TABLE ONLY public.orders');
  });
});

test.each([
  [
    'the chosen index',
    'CREATE TABLE orders (id int, code text NOT NULL UNIQUE); ALTER TABLE orders REPLICA IDENTITY USING INDEX orders_code_key;',
    '(hashtext(code) & 3)',
  ],
  ['the primary key under FULL', `${ORDERS}ALTER TABLE orders REPLICA IDENTITY FULL;`, '(hashint8(id) & 3)'],
  [
    'what two unique keys share',
    'CREATE TABLE orders (tenant uuid, id int, code text, PRIMARY KEY (tenant, id), UNIQUE (code, tenant));',
    '(uuid_hash(tenant) & 3)',
  ],
  [
    'the part of a key that a filter may read',
    "CREATE TYPE kind AS ENUM ('a'); CREATE TABLE orders (kind kind, id int, PRIMARY KEY (kind, id));",
    '(hashint4(id) & 3)',
  ],
])('it hashes %s', (_, table, bucket) => {
  expect(script(table)).toContain(`WHERE (${bucket} = 0)`);
});

const UNIQUE = 'CREATE TABLE orders (id int PRIMARY KEY, code text UNIQUE);';
const PARTITIONED =
  'CREATE TABLE orders (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE rest PARTITION OF orders DEFAULT;';

test('a second unique key is no obstacle where the subscriber lacks it, or rows are only inserted', () => {
  script(replicated({ table: UNIQUE, copy: UNIQUE.replace(' UNIQUE', '') }));
  script(replicated({ table: UNIQUE, publish: "FOR TABLE orders WITH (publish = 'insert')" }));
});

test.each<[string, string, Request?]>([
  ['from 2 to 64', ORDERS, { ways: 1 }],
  ['from 2 to 64', ORDERS, { ways: 65 }],
  ['from 2 to 64', ORDERS, { ways: 2.5 }],
  ['Did you mean orders?', ORDERS, { table: 'ordrs' }],
  ['a.orders and b.orders', 'CREATE TABLE a.orders (); CREATE TABLE b.orders ();'],
  ['cannot publish the unlogged table', ORDERS.replace('TABLE', 'UNLOGGED TABLE')],
  ['the publisher runs 14', `-- replint-node publisher 14\n${ORDERS}`],
  ['subscriber runs PostgreSQL 14', replicated().replace('reports', 'reports 14')],
  ['no replica identity', 'CREATE TABLE orders (id int);'],
  ['no replica identity', `${ORDERS}ALTER TABLE orders REPLICA IDENTITY NOTHING;`],
  ['FULL and no key', 'CREATE TABLE orders (id int); ALTER TABLE orders REPLICA IDENTITY FULL;'],
  ['do not show the key', 'CREATE PUBLICATION p FOR TABLE orders;'],
  ['no column that Replint can hash', 'CREATE TABLE orders (id citext PRIMARY KEY);'],
  ['a second unique key, orders_code_key', UNIQUE],
  ['a second unique key', replicated({ table: UNIQUE.replace(' UNIQUE', ''), copy: UNIQUE })],
  [
    'an exclusion constraint',
    'CREATE TABLE orders (id int PRIMARY KEY, during tsrange, EXCLUDE USING gist (during WITH &&));',
  ],
  ['through FOR ALL TABLES', replicated({ publish: 'FOR ALL TABLES' })],
  ['through TABLES IN SCHEMA', replicated({ publish: 'FOR TABLE orders, TABLES IN SCHEMA public' })],
  ['under its own name', replicated({ table: PARTITIONED })],
  ['through orders', replicated({ table: PARTITIONED }), { table: 'rest' }],
  ['the partition rest', `${PARTITIONED}ALTER TABLE rest REPLICA IDENTITY NOTHING;`],
  ['through s0 and s1', splitBy('id < 0', 'id >= 0')],
  ['is disabled', `${replicated()}ALTER SUBSCRIPTION feed DISABLE;`],
  [
    'has not picked up',
    `${replicated({ publish: '' })}-- replint-node publisher\nALTER PUBLICATION shop ADD TABLE orders;`,
  ],
  ['Fix filter-abs-overflow', replicated({ publish: 'FOR TABLE orders WHERE (abs(hashint8(id)) > 5)' })],
  ['nothing to split', replicated({ publish: "FOR TABLE orders WITH (publish = 'truncate')" })],
  ['does not receive orders', replicated({ publish: '' }), { subscription: 'feed' }],
  [
    'goes to the nodes reports and audit',
    `${replicated()}-- replint-node audit\nCREATE SUBSCRIPTION other CONNECTION '' PUBLICATION shop;`,
  ],
  [
    'other reads shop too',
    `${replicated()}-- replint-node audit\nCREATE SUBSCRIPTION other CONNECTION '' PUBLICATION shop;`,
    { to: 'reports' },
  ],
  ['not a name for a node', ORDERS, { to: 'a\nDROP TABLE orders;' }],
  ['not valid', ORDERS, { connection: 'db.internal' }],
])('it refuses: %s', (reason, project, request) => {
  expect(plan(project, request)).toMatchObject({ refusal: expect.stringContaining(reason) });
});

test.each([
  "host=db password='hunter2 \\' x' user=app",
  'host=db sslpassword=hunter2',
  'postgres://app:hunter2@db/app',
  'postgres://db/app?password=hunter2',
  'postgres://app:x@hunter2@db/app',
  'postgres://app:x/hunter2@db/app',
  'host=db password=x hunter2',
])('the password of %s is never written', (connection) => {
  const old = replicated().replace('host=publisher dbname=app', connection.replaceAll("'", "''"));
  expect(JSON.stringify([plan(ORDERS, { connection }), plan(old)])).not.toContain('hunter2');
});

test('new names avoid every publication, subscription and slot', () => {
  const taken =
    "SELECT pg_create_logical_replication_slot('orders_v2_sub_1', 'test_decoding'); CREATE PUBLICATION orders_pub_3;";
  expect(script(ORDERS + taken)).toContain('CREATE SUBSCRIPTION orders_v3_sub_0');
});

test('no name changes what the script does, and every slot name is valid', () => {
  const pieces = [
    '"',
    "'",
    '$$',
    '$_$',
    '\n',
    '\r',
    '\\',
    '%',
    ';',
    '--',
    '*/',
    '/*',
    ' replint-node x',
    'É',
    '表',
    'a'.repeat(14),
  ];
  const name = fc
    .array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 4 })
    .map((parts) => `"${parts.join('').replaceAll('"', '""')}"`);
  const kinds = (sql: string) => parseSync(sql).stmts!.map(({ stmt }) => Object.keys(stmt!)[0]);
  const plain = kinds(script(replicated()));
  fc.assert(
    fc.property(name, (odd) => {
      const project = replicated()
        .replace(/\b(?:orders|id|shop|feed)\b/g, () => odd)
        .replace(/;\n$/, ' WITH (slot_name = old);');
      const sql = script(project, { table: odd });
      expect(kinds(sql)).toEqual(plain);
      for (const [, slot] of sql.matchAll(/^CREATE SUBSCRIPTION (\S+)/gm))
        expect(quoteName(slot!)).toMatch(/^[a-z0-9_]{1,63}$/);
    }),
    { numRuns: 25 },
  );
});

describe('replint split', () => {
  test('prints a script that replint check passes', () => {
    const cwd = tempProject({ 'db/1_start.sql': replicated().replaceAll('orders', '"Orders"') });
    const { status, stdout, stderr } = runCli(['split', 'Orders', 'db', '--ways', '3', '--connection', 'host=db'], {
      cwd,
    });
    expect([status, stderr, stdout.match(/CONNECTION 'host=db'/g)?.length]).toEqual([0, '', 3]);
    expect(runCli(['check', '--max-warnings', '0', '-'], { cwd, input: stdout }).status).toBe(0);
  });

  test('prints its steps and their undo as JSON, and the undo alone as a script', () => {
    const cwd = tempProject({ 'schema.sql': replicated() });
    const { steps, undo } = JSON.parse(runCli(['split', 'orders', '--format', 'json'], { cwd }).stdout);
    expect(steps.map(({ action, node }: Step) => `${action} ${node}`).slice(-3)).toEqual([
      'run publisher',
      'wait publisher',
      'run reports',
    ]);
    const { stdout } = runCli(['split', 'orders', '--undo', '--format', 'psql'], { cwd });
    for (const { sql } of undo) expect(stdout).toContain(sql);
    expect(stdout).not.toContain('CREATE PUBLICATION orders_pub');
  });

  test.each([
    [['orders', '--publisher', 'host=db'], 'both --publisher URL and --subscriber URL'],
    [['orders', '.', '--publisher', 'host=db', '--subscriber', 'host=db'], 'from files or from servers'],
    [['other'], 'use --publisher and --subscriber'],
    [['orders', '--ways', 'four'], 'from 2 to 64'],
    [['orders', '--pg-version', '14'], 'PostgreSQL 15'],
    [['orders', 'missing'], 'missing'],
  ])('%j exits with 2 and one line', (args, reason) => {
    const { status, stdout, stderr } = runCli(['split', ...args], { cwd: tempProject({ 'schema.sql': ORDERS }) });
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toMatch(new RegExp(`^replint: .*${reason}.*\n$`));
  });
});
