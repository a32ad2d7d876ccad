import { beforeAll, expect, test } from 'vitest';
import { testVersion } from '../support/postgres-binaries';
import { type Servers, startServers, stopServers } from '../support/stage';
import { casesFor, tryCase } from '../support/trials';

// A sample, since `npm run test:matrix` runs them all. REPLINT_CASES sets its size.
const SAMPLE = casesFor(testVersion(), Number(process.env.REPLINT_CASES ?? 40));

let servers: Servers;
beforeAll(async () => {
  servers = await startServers();
  return () => stopServers(servers);
});

test.for(SAMPLE)('$name has its outcome, and its fixes mend it', async (testCase) => {
  expect((await tryCase(servers, testCase)).surprises).toEqual([]);
});
