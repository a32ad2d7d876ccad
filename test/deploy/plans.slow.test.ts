import { beforeAll, describe, expect, onTestFailed, test } from 'vitest';
import { versionWithFilters } from '../support/postgres-binaries';
import { SEED } from '../support/seed';
import { type Servers, startServers, stopServers } from '../support/stage';
import { generatedScenario } from './generator';
import { deploy } from './scenario';
import { SCENARIOS } from './scenarios';

let servers: Servers;
beforeAll(async () => {
  servers = await startServers(versionWithFilters());
  return () => stopServers(servers);
});

describe.for([
  ['keeps up', false],
  ['applies nothing until a wait', true],
] as const)('with a subscriber that %s', ([, lagging]) => {
  test.for(Object.entries(SCENARIOS))('%s', async ([, scenario]) => {
    const { steps } = await deploy(servers, scenario, lagging);
    expect(steps.some(({ action }) => action === 'pause')).toBe(scenario.pauses ?? false);
  });
});

test.for(Array.from({ length: Number(process.env.REPLINT_PLANS ?? 60) }, (_, at) => at))(
  'generated migrations %i',
  async (at) => {
    const scenario = generatedScenario(`${SEED} many ${at}`);
    onTestFailed(() => console.error([scenario.publisher, scenario.change].flat().join('\n--\n')));
    await deploy(servers, scenario, at % 3 !== 0);
  },
);
