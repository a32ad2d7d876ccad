import { beforeAll, describe, expect, test } from 'vitest';
import { follow, followScript } from '../support/follow';
import { versionWithFilters } from '../support/postgres-binaries';
import { underWrites } from '../support/printed-commands';
import { onStage, type Servers, type Stage, startServers, stopServers } from '../support/stage';
import { asUndo, carriersOf, planFromServers, runScript, SHOP, shop, stateOf } from './stage';

const onShop = (servers: Servers, project: string, work: (stage: Stage) => Promise<void>) =>
  onStage(servers, project, async (stage) => {
    await stage.settle();
    await work(stage);
  });

async function expectSuccess(stage: Stage, psql: string): Promise<string> {
  const { status, stdout, stderr } = await runScript(stage, psql);
  expect(status, stderr).toBe(0);
  return stdout + stderr;
}

describe('on one version', () => {
  let servers: Servers;
  beforeAll(async () => {
    servers = await startServers(versionWithFilters());
    return () => stopServers(servers);
  });

  test.for([3, 4, 5, 6, 7])('the undo takes back a split that stopped after step %i', async (done) => {
    await onShop(servers, SHOP, async (stage) => {
      const before = await stateOf(stage);
      const { steps, undo } = await planFromServers(stage, { ways: 2 });
      await follow(stage.databases, [...steps.slice(0, done), ...undo]);
      expect(await stateOf(stage)).toEqual(before);
    });
  });

  test.for([5, 7, 8, 9, 10, 11, 12])('an undo that stopped after step %i can be run again', async (done) => {
    await onShop(servers, SHOP, async (stage) => {
      const before = await stateOf(stage);
      const { steps, undo } = await planFromServers(stage, { ways: 2 });
      await follow(stage.databases, [...steps, ...undo.slice(0, done), ...undo]);
      expect(await stateOf(stage)).toEqual(before);
    });
  });

  test('a table that is split is merged, and can then be split another way', async () => {
    await onShop(servers, shop({ listed: "orders WHERE (region <> 'us')" }), async (stage) => {
      await follow(stage.databases, (await planFromServers(stage)).steps);
      await expect(planFromServers(stage)).rejects.toThrow('merge those into one subscription');
      await followScript(stage.databases, (await planFromServers(stage, { undo: true })).psql, { lagging: true });
      expect(await carriersOf(stage)).toEqual(['orders_sub_0']);
      await follow(stage.databases, (await planFromServers(stage, { ways: 2 })).steps);
      expect(await carriersOf(stage)).toEqual(['orders_v2_sub_0', 'orders_v2_sub_1']);
      const { rowCount } = await stage.databases.subscriber!.session.query("SELECT FROM orders WHERE region = 'us'");
      expect(rowCount).toBe(0);
    });
  });

  test.for([
    "region <> 'us' AND id BETWEEN -5 AND 90000 AND id NOT IN (3, 4)",
    "(id > 0 OR (id < -9 OR region LIKE 'e\\\\%')) AND NOT (region IS NULL)",
    "CASE region WHEN 'eu' THEN id % 2 ELSE id / 2 END::numeric <> 1.50",
    "(id, region) > (2, 'eu') AND coalesce(region, '') COLLATE \"C\" >= 'a'",
    "region <> ALL ('{us,\"it''s\"}') AND id::float8 < 1e18",
  ])('the filter %s passes the check of a script that was planned from its server', async (filter) => {
    await onShop(servers, shop({ listed: `orders WHERE (${filter})` }), async (stage) => {
      await expectSuccess(stage, (await planFromServers(stage, { ways: 2 })).psql);
    });
  });

  test('a two-phase subscription is split and joined again', async () => {
    await onShop(servers, shop({ options: 'two_phase' }), async (stage) => {
      const { steps, undo } = await planFromServers(stage, { ways: 2 });
      await follow(stage.databases, steps);
      await follow(stage.databases, undo);
    });
  });

  test('a transaction that is open across the hand-over, or changes a key, loses nothing', async () => {
    await onShop(servers, SHOP, async (stage) => {
      const { steps, undo } = await planFromServers(stage);
      const alsoWrites = [
        `INSERT INTO orders VALUES (:n, 'slow'); SELECT pg_sleep(0.2)`,
        `UPDATE orders SET id = -id WHERE id = (SELECT max(id) FROM orders WHERE region = 'slow') AND region = 'slow'`,
      ];
      await follow(stage.databases, steps, { alsoWrites });
      await follow(stage.databases, undo, { alsoWrites });
    });
  });

  test("the old subscription's password reaches the new ones, and no script, screen or log", async () => {
    await onShop(servers, SHOP, async (stage) => {
      const { publisher, subscriber } = stage.databases;
      const conninfo = `${publisher!.cluster.conninfo(publisher!.database)} password=hunter2`;
      await subscriber!.session.query(`ALTER SUBSCRIPTION feed CONNECTION '${conninfo}'`);
      await subscriber!.session.query(`ALTER DATABASE ${subscriber!.database} SET log_statement = 'all'`);
      const plan = await planFromServers(stage);
      const output = await expectSuccess(stage, plan.psql);
      const { rows } = await subscriber!.session.query('SELECT DISTINCT subconninfo FROM pg_subscription');
      expect(rows).toEqual([{ subconninfo: conninfo }]);
      expect(JSON.stringify(plan) + output + stage.log()).not.toContain('hunter2');
    });
  });
});

test.for([
  [15, 18],
  [16, 17],
  [17, 15],
  [18, 16],
] as const)('a split from %i to %i and its undo run as one script', async ([from, to]) => {
  const servers = await startServers(from, to);
  try {
    await onShop(servers, shop({ listed: "orders WHERE (region IN ('eu', 'uk'))" }), async (stage) => {
      const before = await stateOf(stage);
      const { psql } = await planFromServers(stage, { ways: 2 });
      await underWrites(stage.databases, () => expectSuccess(stage, psql));
      expect(await carriersOf(stage)).toEqual(['orders_sub_0', 'orders_sub_1']);
      await underWrites(stage.databases, () => expectSuccess(stage, asUndo(psql)));
      expect((await stateOf(stage))[1]).toEqual(before[1]);
    });
  } finally {
    await stopServers(servers);
  }
});
