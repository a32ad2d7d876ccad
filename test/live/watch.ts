import { onTestFinished } from 'vitest';
import type { Tick } from '../../server/src/diagnosis/diagnosis';
import type { Targets } from '../../server/src/live/connection/target';
import { Monitor } from '../../server/src/live/monitor';
import { waitUntil } from '../support/postgres';

/** Starts a monitor, which runs until the test ends. */
export async function watch(targets: Targets) {
  const ticks: Tick[] = [];
  const monitor = new Monitor(targets, (tick) => ticks.push(tick));
  onTestFinished(() => monitor.stop());
  await monitor.start();
  const until = (what: string, check: (tick: Tick) => unknown) => {
    const from = ticks.length;
    return waitUntil(what, () => ticks.slice(from).find(check));
  };
  const healthy = () => until('it is healthy', ({ streams: [stream] }) => stream?.verdict === 'healthy');
  return { monitor, ticks, until, healthy };
}
