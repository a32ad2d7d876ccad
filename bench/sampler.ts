import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Monitor } from '../server/src/live/monitor';
import { type Side, SIDES } from '../server/src/postgres/sides';
import { Lab } from '../test/live/lab';
import { testVersion } from '../test/support/postgres-binaries';

export const MAX_SAMPLER_SHARE = 0.05;

interface SamplerCost extends Record<Side, number> {
  version: number;
  slots: number;
  seconds: number;
}

/** The share of one core that Replint's backend uses on each server, read from Linux's scheduler, as a superuser. */
export async function measureSamplerCost(slots = 20, seconds = 10): Promise<SamplerCost> {
  const lab = await Lab.start({ settings: testVersion() >= 18 ? { max_active_replication_origins: slots } : {} });
  let streams = 0;
  const monitor = new Monitor(lab.targets(), (tick) => {
    streams = tick.streams.filter(({ walsender, applyWorker }) => walsender?.pid && applyWorker?.pid).length;
  });
  try {
    const names = Array.from({ length: slots }, (_, index) => `table_${index}`);
    for (const name of names) await lab.stream(name);
    for (const name of names) await lab.walsender(name);
    await lab.keepWriting(names[0]!, names.map((name) => `INSERT INTO ${name} (note) VALUES ('x')`).join(';'), 200);
    await monitor.start();
    const backend = `SELECT pid FROM pg_stat_activity WHERE application_name = 'replint'`;
    const pids = await Promise.all(SIDES.map(async (side) => (await lab[side].query(backend))[0]!.pid as number));
    const cpuMs = () => pids.map((pid) => Number(readFileSync(`/proc/${pid}/schedstat`, 'utf8').split(' ')[0]) / 1e6);

    const [start, before] = [performance.now(), cpuMs()];
    await sleep(seconds * 1000);
    const [publisher, subscriber] = cpuMs().map((used, index) => (used - before[index]!) / (performance.now() - start));
    if (streams !== slots) throw new Error(`The sampler saw ${streams} running streams, not ${slots}.`);
    return { version: lab.publisher.version, slots, seconds, publisher: publisher!, subscriber: subscriber! };
  } finally {
    await monitor.stop();
    await lab.stop();
  }
}
