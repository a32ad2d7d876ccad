import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { psqlScript } from '../../server/src/changes/psql-script';
import { runStep, type Step } from '../../server/src/changes/step';
import { Cluster } from '../support/postgres';
import { runPsqlScript } from '../support/psql';

const AWKWARD = "it's `echo RAN` :publisher \\ %\nDROP TABLE log; $$";
const STEPS: Step[] = [
  runStep('publisher', 'INSERT INTO log VALUES (1);', AWKWARD),
  { action: 'pause', node: 'publisher', why: AWKWARD },
  runStep('eu-replica', 'INSERT INTO log VALUES (2);', 'Second.'),
];
const CHECKS = [{ node: 'eu-replica', condition: "to_regclass('marker') IS NOT NULL", otherwise: AWKWARD }];

let cluster: Cluster;
let first: string;
let second: string;
beforeAll(async () => {
  cluster = await Cluster.start();
});
afterAll(() => cluster.stop());
beforeEach(async () => {
  [first, second] = [await cluster.createDatabase(), await cluster.createDatabase()];
  await cluster.query('CREATE TABLE log (n int)', first);
  await cluster.query('CREATE TABLE log (n int); CREATE TABLE marker ()', second);
});

const run = (databases: Record<string, string>, input = '\n', steps = STEPS) => {
  const urls = Object.fromEntries(Object.entries(databases).map(([node, name]) => [node, cluster.url(name)]));
  return runPsqlScript(cluster, psqlScript(steps, CHECKS), urls, input);
};
const logs = async () => [await cluster.query('TABLE log', first), await cluster.query('TABLE log', second)];

test('each step runs on its node, and a reason stays text', async () => {
  const { status, stdout, stderr } = await run({ publisher: first, eu_replica: second });
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toContain("it's `echo RAN` :publisher \\ %");
  expect(await logs()).toEqual([[{ n: 1 }], [{ n: 2 }]]);
});

test.each([
  ['the nodes are swapped', () => ({ publisher: second, eu_replica: first }), 'This is not eu-replica'],
  ['both are one database', () => ({ publisher: second, eu_replica: second }), 'another node has the same database'],
  ['a URL is missing', () => ({ eu_replica: second }), 'Give a URL for each node'],
])('nothing changes if %s', async (_, databases, words) => {
  const { status, stderr } = await run(databases());
  expect(status).toBe(3);
  expect(stderr).toContain(words);
  expect(await logs()).toEqual([[], []]);
});

test('it stops at an error, and at a pause that nobody answers', async () => {
  const databases = { publisher: first, eu_replica: second };
  expect((await run(databases, '\n', [runStep('publisher', 'SELECT 1 / 0;', 'Fails.'), ...STEPS])).status).toBe(3);
  expect(await logs()).toEqual([[], []]);
  expect((await run(databases, '')).status).toBe(3);
  expect(await logs()).toEqual([[{ n: 1 }], []]);
});
