// Records every state on real servers for test/live/replay.test.ts, and the example that ships with the extension.
// Usage: npx tsx scripts/record-states.ts [example] [VERSION...]. Run it on an otherwise idle Linux machine.
import { writeFileSync } from 'node:fs';
import { writeRecording } from '../server/src/diagnosis/recording';
import { record } from '../server/src/live/record';
import { Lab } from '../test/live/lab';
import { play, SCENES } from '../test/live/scenes';
import { FILTER_STATES, STATES } from '../test/live/states';
import { store, type StoredScene, VERSIONS } from '../test/live/stored';

async function recordVersion(lab: Lab): Promise<void> {
  const { version } = lab.publisher;
  const scenes: StoredScene[] = [];
  for (const scene of SCENES) {
    const states = scene.states.filter((state) => version >= 15 || !FILTER_STATES.includes(state));
    if (states.length === 0) continue;
    scenes.push({ states, takes: await play(lab, { ...scene, states }) });
    await lab.reset();
  }
  store(version, scenes);
}

async function recordExample(lab: Lab): Promise<void> {
  await STATES['apply-seq-scan'](lab, 'inventory');
  await STATES.network(lab, 'events');
  await STATES.healthy(lab, 'customers');
  await STATES['walsender-error'](lab, 'orders');
  await STATES['apply-blocked'](lab, 'invoices');
  const recording = await record(lab.targets(), { seconds: 60 });
  writeFileSync('examples/recordings/example.replint-recording', writeRecording({ ...recording, windowSeconds: 10 }));
}

async function main(wanted: string[]): Promise<void> {
  for (const name of wanted.length > 0 ? wanted : ['example', ...VERSIONS.map(String)]) {
    console.error(`Recording ${name}`);
    const lab = await Lab.start(name === 'example' ? {} : { version: Number(name) });
    await (name === 'example' ? recordExample(lab) : recordVersion(lab)).finally(() => lab.stop());
  }
}

void main(process.argv.slice(2));
