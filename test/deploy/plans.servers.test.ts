import { beforeAll, describe, expect, onTestFailed, test } from 'vitest';
import { runCli, tempProject } from '../support/cli';
import { follow, followScript } from '../support/follow';
import { versionWithFilters } from '../support/postgres-binaries';
import { SEED } from '../support/seed';
import { type Servers, startServers, stopServers } from '../support/stage';
import { generatedScenario } from './generator';
import { HISTORIES_IN_CODE } from './in-code';
import { CASES, deploy, expectSameColumns, filesOf, onRunningStream, subscribe } from './scenario';
import { orders } from './scenarios';

let servers: Servers;
beforeAll(async () => {
  servers = await startServers(versionWithFilters());
  return () => stopServers(servers);
});

describe.for([
  ['keeps up', false],
  ['applies nothing until a wait', true],
] as const)('with a subscriber that %s', ([, lagging]) => {
  test.for(CASES)('%s', async ([, scenario]) => {
    const { steps } = await deploy(servers, scenario, lagging);
    expect(steps.some(({ action }) => action === 'pause')).toBe(scenario.pauses);
  });
});

test.for(Array.from({ length: 3 }, (_, at) => at))('generated migrations %i', async (at) => {
  const scenario = generatedScenario(`${SEED} few ${at}`);
  onTestFailed(() => console.error([scenario.publisher, scenario.change].flat().join('\n--\n')));
  await deploy(servers, scenario, at % 3 !== 0);
});

test("the command line's script runs as it stands, with the files that it wrote", async () => {
  const scenario =
    orders(`ALTER TABLE orders RENAME note TO remark; ALTER TABLE orders ADD made timestamptz NOT NULL DEFAULT now();
ALTER PUBLICATION feed ADD TABLE extras;`);
  const files = Object.entries(filesOf(scenario)).map(([path, text]) => [path.replace('/repo/', ''), text]);
  const { stdout } = runCli(['plan', '--write', '--format', 'psql'], { cwd: tempProject(Object.fromEntries(files)) });
  expect(stdout).toContain('(subscriber/003_');
  await onRunningStream(servers, scenario, async (nodes) => {
    const swapped = { publisher: nodes.subscriber!, subscriber: nodes.publisher! };
    await expect(followScript(swapped, stdout)).rejects.toThrow('This is not publisher');
    await followScript(nodes, stdout, { lagging: true });
    await expectSameColumns(nodes);
  });
});

test.for(Object.entries(HISTORIES_IN_CODE))(
  'the files written for %s run in their order',
  async ([, { files, orders: schema }]) => {
    const { stdout } = runCli(['plan', '--write', '--format', 'json'], { cwd: tempProject(files) });
    const publisher = 'INSERT INTO orders (qty) VALUES (1); CREATE PUBLICATION feed FOR ALL TABLES;';
    await onRunningStream(
      servers,
      { schema, publisher, change: [], subscribers: { replica: subscribe() } },
      async (nodes) => {
        await follow(nodes, JSON.parse(stdout).steps, { alsoWrites: [], lagging: true });
        await expectSameColumns(nodes);
      },
    );
  },
);
