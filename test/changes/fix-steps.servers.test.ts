import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { auditServers } from '../../server/src/live/audit/audit';
import { bestSteps } from '../../server/src/review/fix-steps';
import { reviewText } from '../../server/src/review/workspace';
import { RULES } from '../../server/src/rules';
import { runCli, tempProject } from '../support/cli';
import { fixTrials, followFix } from '../support/fix-trials';
import { follow, followScript, printedSql, stepsIn } from '../support/follow';
import { versionWithFilters } from '../support/postgres-binaries';
import { runPsqlScript } from '../support/psql';
import { onStage, type Servers, type Stage, startServers, stopServers } from '../support/stage';

let servers: Servers;
beforeAll(async () => {
  servers = await startServers(versionWithFilters());
  return () => stopServers(servers);
});

// A sample, since every-fix.slow.test.ts follows them all.
const SAMPLE_SIZE = 10;
const trials = fc.subarray(fixTrials(versionWithFilters()), { minLength: SAMPLE_SIZE, maxLength: SAMPLE_SIZE });

test.for(fc.sample(fc.noBias(trials), 1)[0]!)('$name: $title', async (trial) => {
  await followFix(servers, trial);
});

const SUBSCRIBE = `CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;`;
const stream = (tables: string, publisherOnly = '') => `${tables} ${publisherOnly} CREATE PUBLICATION p FOR ALL TABLES;
-- replint-node subscriber
${tables} ${SUBSCRIBE}`;

function urlsOf({ databases }: Stage) {
  const [publisher, subscriber] = [databases.publisher!, databases.subscriber!].map(({ cluster, database }) =>
    cluster.url(database),
  );
  return { publisher: publisher!, subscriber: subscriber! };
}

const KEYED = 'CREATE TABLE t (id int PRIMARY KEY, note text);';
const FULL = 'CREATE TABLE t (id int NOT NULL, note text); ALTER TABLE t REPLICA IDENTITY FULL;';
const TIER = `ALTER TABLE t ADD tier text NOT NULL DEFAULT 'basic';`;

test.for([
  ['a default under FULL', FULL, TIER],
  ['a default that was dropped', KEYED, `${TIER} ALTER TABLE t ALTER tier DROP DEFAULT;`],
  ['a default that was dropped, under FULL', FULL, `${TIER} ALTER TABLE t ALTER tier DROP DEFAULT;`],
  [
    'a NULL on its way',
    KEYED,
    `ALTER TABLE t ADD tier int; INSERT INTO t VALUES (0); UPDATE t SET tier = id; ALTER TABLE t ALTER tier SET NOT NULL, ALTER tier SET DEFAULT 0;`,
  ],
])("an audit's fix for a new column makes old rows equal: %s", ([, tables, change]) =>
  onStage(servers, stream(tables!, 'INSERT INTO t SELECT generate_series(1, 9);'), async (stage) => {
    await stage.settle();
    await stage.apply(change!);
    const { publisher, subscriber } = urlsOf(stage);
    const { findings } = await auditServers({ publisher: { text: publisher }, subscriber: { text: subscriber } });
    await follow(stage.databases, bestSteps(findings.find(({ rule }) => rule === 'subscriber-missing-column')!), {
      startsBroken: true,
    });
    await expect(stage.databases.subscriber!.session.query('INSERT INTO t VALUES (-1, NULL, NULL)')).rejects.toThrow(
      'not-null',
    );
  }),
);

test('the subscriber can take writes once its sequences are moved', async () => {
  const script = stream(`CREATE SEQUENCE invoice_no; CREATE SEQUENCE code_no; CREATE SEQUENCE down INCREMENT -1;
    CREATE TABLE t (id serial PRIMARY KEY, number bigint UNIQUE DEFAULT nextval('invoice_no'), debt int UNIQUE DEFAULT nextval('down'),
      code text UNIQUE DEFAULT 'A1-' || lpad(nextval('code_no')::text, 5, '0'));
    CREATE TABLE "U" ("Id" int GENERATED ALWAYS AS IDENTITY PRIMARY KEY) PARTITION BY HASH ("Id");
    CREATE TABLE u0 PARTITION OF "U" FOR VALUES WITH (MODULUS 1, REMAINDER 0);
    CREATE TABLE v (number numeric PRIMARY KEY DEFAULT nextval('invoice_no'));`);
  const writes = ['t', '"U"', 'v'].map((table) => `INSERT INTO ${table} DEFAULT VALUES`);
  await onStage(servers, script, async ({ databases }) => {
    await follow(databases, [], { writes });
    const { session } = databases.subscriber!;
    for (const write of writes.slice(0, 2))
      await expect(session.query(`BEGIN; ${write}`).finally(() => session.query('ROLLBACK'))).rejects.toThrow(
        'duplicate',
      );
    await follow(databases, reviewText(script).findings.flatMap(bestSteps), { writes: [] });
    for (const write of writes) await session.query(write);
    const { rows } = await session.query('SELECT number FROM t INTERSECT SELECT number FROM v');
    expect(rows).toEqual([]);
  });
});

test("the procedure on a rule's page runs as printed", async () => {
  const printing = RULES.filter(({ page }) => `${page.problem}${page.remedy}`.includes('```sql'));
  expect(printing.map(({ id }) => id)).toEqual(['sequence-not-replicated']);
  const [{ id, page }] = printing as [(typeof RULES)[number]];
  await onStage(servers, page.example!.bad, async ({ databases }) => {
    await follow(databases, []);
    await follow(databases, stepsIn(printedSql(`docs/rules/${id}.md`, 'What to do')[0]!, 'reports'), { writes: [] });
    await databases.reports!.session.query('INSERT INTO tickets DEFAULT VALUES');
  });
});

test('check --format psql mends several faults in one script, and only on the nodes that it means', async () => {
  const tables = `${KEYED} CREATE TABLE u (id bigint PRIMARY KEY);`;
  const start = `${tables} INSERT INTO t VALUES (1); INSERT INTO u SELECT generate_series(1, 50);
    CREATE PUBLICATION p FOR TABLE t, u WHERE (id BETWEEN 900000 AND 2);`;
  const cwd = tempProject({
    'publisher/001_start.sql': start,
    'publisher/002_tier.sql': TIER,
    'publisher/003_index.sql': 'CREATE INDEX ON u (id);',
    'subscriber/001_start.sql': `${tables} ${SUBSCRIBE}`,
  });
  const { status, stdout } = runCli(['check', '--format', 'psql'], { cwd });
  expect(status).toBe(1);
  expect(stdout).toMatch(/^-- Run with: .*\n-- Before you do, read step \d+\. Destroys data: empties u /);

  await onStage(servers, `${start}\n-- replint-node subscriber\n${tables} ${SUBSCRIBE}`, async (stage) => {
    await stage.settle();
    await stage.apply(TIER);
    const { publisher, subscriber } = urlsOf(stage);
    const swapped = await runPsqlScript(servers.publishers, stdout, { publisher: subscriber, subscriber: publisher });
    expect(swapped).toMatchObject({
      status: 3,
      stderr: expect.stringContaining('This is not publisher: it lacks publication p.'),
    });
    await followScript(stage.databases, stdout, { startsBroken: true });
  });
});
