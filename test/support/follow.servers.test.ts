import { beforeAll, expect, test } from 'vitest';
import { psqlScript } from '../../server/src/changes/psql-script';
import { runStep, type Step, waitStep } from '../../server/src/changes/step';
import { awaitSlot } from '../../server/src/changes/waits';
import { follow, type FollowOptions, followScript, neverFollowed, stepsIn } from './follow';
import { versionWithFilters } from './postgres-binaries';
import { onStage, type Servers, startServers, stopServers } from './stage';

let servers: Servers;
beforeAll(async () => {
  servers = await startServers(versionWithFilters());
  return () => stopServers(servers);
});

const stream = (tables: string, published = 'TABLE t') => `${tables}; CREATE PUBLICATION p FOR ${published};
-- replint-node subscriber
${tables}; CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;`;
const PLAIN = stream('CREATE TABLE t (id int PRIMARY KEY, note text)');

const onPublisher = (sql: string) => runStep('publisher', sql, 'Because.');
const onSubscriber = (sql: string) => runStep('subscriber', sql, 'Because.');
const PAUSE: Step = { action: 'pause', node: 'publisher', why: 'Writes to t.' };
const RESUME: Step = { ...PAUSE, action: 'resume' };
const WAIT = waitStep('publisher', awaitSlot('s'), 'Because.');
const RENAME = 'ALTER TABLE t RENAME note TO remark;';

const followOn = (script: string, steps: Step[], options?: FollowOptions) =>
  onStage(servers, script, (stage) => follow(stage.databases, steps, options));

test('the writes fit the tables, and filters, column lists and roots are no difference', async () => {
  const tables = `CREATE TYPE mood AS ENUM ('sad', 'glad');
    CREATE TABLE t (id serial PRIMARY KEY, note text, secret text);
    CREATE TABLE "Mixed up" (id uuid PRIMARY KEY, t int REFERENCES t ON DELETE CASCADE, a json, b jsonb, c bytea, d mood,
      e numeric(4, 2), f timestamptz, g date, h boolean, i inet, j text[], k varchar(3), l interval, m real, n point);
    CREATE TABLE parted (id bigint, region text, PRIMARY KEY (id, region)) PARTITION BY LIST (region);
    CREATE TABLE eu PARTITION OF parted FOR VALUES IN ('eu');
    CREATE TABLE us PARTITION OF parted FOR VALUES IN ('us')`;
  const published = `TABLE t (id, note), "Mixed up", parted WHERE (region = 'eu') WITH (publish_via_partition_root)`;
  await onStage(servers, stream(tables, published), async ({ databases }) => {
    const { refusals } = await follow(databases, [WAIT, WAIT]);
    expect(refusals.filter((message) => !message.includes('no partition'))).toEqual([]);
    const { rows } = await databases.subscriber!.session.query(
      `SELECT max(length(note)) AS longest, bool_or(note IS NULL) AS "hasNull", count(secret)::int AS secrets,
         (SELECT array_agg(DISTINCT region) FROM parted) AS regions FROM t`,
    );
    expect(rows).toEqual([{ longest: 4000, hasNull: true, secrets: 0, regions: ['eu'] }]);
  });
});

test.for<[string, Step[], RegExp, FollowOptions?]>([
  ['a step that fails', [onPublisher('SELECT 1 / 0; SELECT 1;')], /division by zero/],
  ['a stall', [onPublisher('ALTER TABLE t ADD extra int;')], /stalls: .*missing replicated column/],
  ['a long value that stalls', [onSubscriber('CREATE INDEX ON t (note);')], /index row size/],
  ['a lost row', [WAIT, onSubscriber('DELETE FROM t;')], /the subscriber lacks [1-9]/],
  ['a table that leaves the stream', [onPublisher('ALTER PUBLICATION p DROP TABLE t;')], /lacks [1-9]/],
  ['a disabled subscription', [onSubscriber('ALTER SUBSCRIPTION s DISABLE;')], /s is disabled/],
  ['refused updates', [onPublisher('ALTER TABLE t REPLICA IDENTITY NOTHING;')], /refuses writes/],
  ['a pause without end', [PAUSE], /paused/],
  ['a missing wait', [PAUSE, onSubscriber(RENAME), onPublisher(RENAME), RESUME], /"note"/, { lagging: true }],
  ['writes that all fail', [], /No write was accepted/, { writes: ['INSERT INTO t VALUES (NULL)'] }],
  ['a new finding', [], /A new finding/, { findings: () => [String(process.hrtime.bigint())] }],
])('it notices %s', async ([, steps, message, options]) => {
  await expect(followOn(PLAIN, steps, options)).rejects.toThrow(message);
});

test('a script pauses the application and waits for a lagging subscriber, and then counts as followed', async () => {
  const steps = [PAUSE, WAIT, onSubscriber(RENAME), onPublisher(RENAME), RESUME];
  const other = { sql: 'ALTER TABLE t DROP note;' };
  expect(neverFollowed([...steps, other])).toEqual([RENAME, other.sql]);
  await onStage(servers, PLAIN, ({ databases }) => followScript(databases, psqlScript(steps, []), { lagging: true }));
  expect(neverFollowed([{ sql: 'ALTER TABLE app."U" RENAME a TO b;' }, other])).toEqual([other.sql]);
});

test('the application moves to the node that resumes it', async () => {
  const back = stepsIn(`-- replint-node subscriber
DROP SUBSCRIPTION s; CREATE PUBLICATION back FOR TABLE t;
-- replint-node publisher
CREATE SUBSCRIPTION back CONNECTION 'host=subscriber' PUBLICATION back WITH (copy_data = false);`);
  const { accepted } = await followOn(PLAIN, [PAUSE, WAIT, ...back, { ...RESUME, node: 'subscriber' }]);
  expect(accepted).toBeGreaterThan(10);
});
