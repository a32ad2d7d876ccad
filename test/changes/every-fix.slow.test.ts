import { beforeAll, describe, test } from 'vitest';
import { groupBy } from '../../server/src/base/collections';
import { everyFixTrial, fixTrials, followFix } from '../support/fix-trials';
import { type Servers, startServers, stopServers } from '../support/stage';

// The steps that copy a table again lean on the most server behaviour, so they run on the oldest version too.
const ON_OLDEST = fixTrials(14).filter(({ name }) => /^(advice|field)\//.test(name));

describe.for([...groupBy([...everyFixTrial(), ...ON_OLDEST], ({ version }) => version)])(
  'on %i',
  ([version, trials]) => {
    let servers: Servers;
    beforeAll(async () => {
      servers = await startServers(version);
      return () => stopServers(servers);
    });

    test.for(trials.map((trial) => [trial.name, trial.title, trial] as const))('%s: %s', async ([, , trial]) => {
      await followFix(servers, trial);
    });
  },
);
