// As on a managed service: the role owns its database and its subscription, logs in by password, and is no superuser.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { remediesOfTick, scriptOf } from '../../server/src/diagnosis/steps';
import { liveScript } from '../../server/src/live/report';
import { splitPlannerFor } from '../../server/src/live/split';
import { verifyServers } from '../../server/src/live/verify/verify';
import { underWrites } from '../support/printed-commands';
import { runPsqlScript } from '../support/psql';
import { onStage, type Servers, type Stage, stopServers } from '../support/stage';
import { BAD_ID, logged, look, rowsOf, startPair, targetsOf } from './remedies/support';

let servers: Servers;
beforeAll(async () => {
  servers = await startPair(17, 16);
  const hba = join(servers.publishers.data, 'pg_hba.conf');
  writeFileSync(hba, `host all streamer all scram-sha-256\n${readFileSync(hba, 'utf8')}`);
  for (const cluster of Object.values(servers)) {
    await cluster.query(`CREATE ROLE admin LOGIN REPLICATION IN ROLE pg_monitor, pg_create_subscription;
      CREATE ROLE streamer LOGIN REPLICATION PASSWORD 'hunter2' IN ROLE pg_read_all_data; SELECT pg_reload_conf()`);
  }
  return () => stopServers(servers);
});

const AS_OWNER = `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I OWNER TO admin', current_database()); END $$;
  SET ROLE admin; CREATE TABLE orders (id bigint PRIMARY KEY, note text)`;

function asOwner(filter: string, work: (stage: Stage, conninfo: string) => Promise<void>) {
  const script = `${AS_OWNER}; INSERT INTO orders SELECT generate_series(1, 50);
    CREATE PUBLICATION p FOR TABLE orders ${filter}; RESET ROLE;\n-- replint-node subscriber\n${AS_OWNER}`;
  return onStage(servers, script, async (stage) => {
    const conninfo = `${servers.publishers.conninfo(stage.databases.publisher!.database)} user=streamer password=hunter2`;
    await rowsOf(stage, 'subscriber', `CREATE SUBSCRIPTION s CONNECTION '${conninfo}' PUBLICATION p`);
    await rowsOf(stage, 'subscriber', 'RESET ROLE');
    await stage.settle();
    await work(stage, conninfo);
  });
}

function runAsOwner(stage: Stage, script: string) {
  const { publisher, subscriber } = targetsOf(stage, 'admin');
  return runPsqlScript(servers.publishers, script, { publisher: publisher.text, subscriber: subscriber.text }, '\n\n');
}

async function expectSuccess(stage: Stage, script: string) {
  const { status, stdout, stderr } = await runAsOwner(stage, script);
  expect(status, stderr).toBe(0);
  expect(script + stdout + stderr).not.toContain('hunter2');
}

test('a split and its undo take the password from the environment', () =>
  asOwner('', async (stage, conninfo) => {
    const plan = (await splitPlannerFor(targetsOf(stage, 'admin')))({ table: 'orders', ways: 2 });
    if ('refusal' in plan) throw new Error(plan.refusal);
    expect((await runAsOwner(stage, plan.psql)).stderr).toContain('password is required');
    vi.stubEnv('REPLINT_CONNECTION', conninfo);
    onTestFinished(() => void vi.unstubAllEnvs());
    await underWrites(stage.databases, () => expectSuccess(stage, plan.psql));
    expect(await rowsOf(stage, 'subscriber', 'SELECT FROM pg_subscription')).toHaveLength(3);
    await underWrites(stage.databases, () => expectSuccess(stage, `\\set undo 1\n${plan.psql}`));
    expect(await rowsOf(stage, 'subscriber', 'SELECT FROM pg_subscription')).toHaveLength(1);
  }));

test.for(['copy-changed-rows', 'copy-again'])('a stalled filter is recovered by %s', (id) =>
  asOwner('WHERE (abs(hashint8(id)) % 1 = 0)', async (stage) => {
    await stage.apply(`INSERT INTO orders VALUES (${BAD_ID}); DELETE FROM orders WHERE id < 9`);
    await logged(stage, 'integer out of range');
    const tick = await look(stage, 'admin');
    const script = scriptOf(remediesOfTick(tick).find((remedy) => remedy.id === id)!.steps, tick.servers);
    await underWrites(stage.databases, () => expectSuccess(stage, script), { startsBroken: true });
  }),
);

test('rows are mended, unless a foreign key would act, which is said before the pause', () =>
  asOwner('', async (stage) => {
    const verify = () => verifyServers(targetsOf(stage, 'admin'));
    await rowsOf(stage, 'subscriber', `UPDATE orders SET note = 'wrong' WHERE id < 9`);
    const script = liveScript(await verify());
    await expectSuccess(stage, script);
    expect((await verify()).tables).toMatchObject([{ status: 'equal' }]);

    await rowsOf(stage, 'subscriber', 'CREATE TABLE own (id bigint REFERENCES orders ON DELETE CASCADE)');
    expect(await runAsOwner(stage, script)).toMatchObject({
      status: 3,
      stdout: expect.not.stringContaining('pause'),
      stderr: expect.stringContaining('may set session_replication_role'),
    });
  }));
