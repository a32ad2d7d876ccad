import { beforeAll, expect, test } from 'vitest';
import { runStep, type Step, waitStep } from '../../server/src/changes/step';
import { awaitSlot } from '../../server/src/changes/waits';
import { reviewFiles } from '../../server/src/review/workspace';
import { follow } from '../support/follow';
import { type Servers, startServers, stopServers } from '../support/stage';
import { CASES, filesOf, onRunningStream, type Scenario } from './scenario';

// What a check says of running a whole migration on each side, against what servers make of that.

let servers: Servers;
beforeAll(async () => {
  servers = await startServers();
  return () => stopServers(servers);
});

type Order = 'subscribers' | 'publisher';

async function isSafe(scenario: Scenario, order: Order): Promise<boolean> {
  const change = `BEGIN; ${[scenario.change].flat().join('')} COMMIT;`;
  const onPublisher = runStep('publisher', change, 'Because.');
  const onSubscriber = runStep('subscriber', change.replace(/ALTER PUBLICATION.*;/, ''), 'Because.');
  const wait = waitStep('publisher', awaitSlot('sub'), 'Because.');
  const refresh = runStep('subscriber', 'ALTER SUBSCRIPTION sub REFRESH PUBLICATION;', 'Because.');
  const steps: Step[] = order === 'subscribers' ? [onSubscriber, onPublisher, wait] : [onPublisher, wait, onSubscriber];
  for (const lagging of [true, false]) {
    const failure = await onRunningStream(servers, scenario, (nodes) =>
      follow(nodes, [...steps, refresh], { ...scenario.workload, lagging }).then(() => undefined, String),
    );
    if (failure === undefined) continue;
    expect(failure).toMatch(/stalls|A worker failed|A step failed|the subscriber lacks/);
    return false;
  }
  return true;
}

test.for(CASES)('%s', async ([, scenario]) => {
  const own = [scenario.change].flat().map((sql) => sql.replace(/ALTER PUBLICATION.*;/, ''));
  const findings = reviewFiles(filesOf({ ...scenario, own })).findings.filter(({ rule }) => rule.startsWith('deploy-'));
  const named = new Set(findings.flatMap(({ message }) => /^Deploy to (?:the )?(\w+) first/.exec(message)?.[1] ?? []));
  expect(findings).not.toEqual([]);
  if (named.size > 0) {
    expect([...named]).toHaveLength(1);
    expect(await isSafe(scenario, [...named][0] as Order)).toBe(true);
  } else expect([await isSafe(scenario, 'subscribers'), await isSafe(scenario, 'publisher')]).toEqual([false, false]);
});
