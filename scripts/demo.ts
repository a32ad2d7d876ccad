// npm run demo [STATE]: a throwaway publisher and subscriber in that state, until Ctrl+C.
import { Lab } from '../test/live/lab';
import { FILTER_STATES, type State, STATES } from '../test/live/states';
import { testVersion } from '../test/support/postgres-binaries';

const isState = (name: string): name is State => Object.hasOwn(STATES, name);

async function main(state = 'apply-seq-scan'): Promise<void> {
  if (!isState(state)) throw new Error(`There is no state "${state}". Choose from: ${Object.keys(STATES).join(', ')}.`);
  if (FILTER_STATES.includes(state) && testVersion() < 15) throw new Error(`${state} needs PostgreSQL 15 or newer.`);
  if (state === 'apply-skips' && testVersion() < 18) throw new Error(`${state} needs PostgreSQL 18 or newer.`);
  // Exiting stops the servers and deletes their data.
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(0));

  console.error(`Starting two PostgreSQL ${testVersion()} servers and bringing them into the state ${state}...`);
  const lab = await Lab.start();
  await STATES[state](lab, 'orders');
  const { publisher, subscriber } = lab.targets();
  console.log(`
Publisher:  ${publisher.text}
Subscriber: ${subscriber.text}

Add them as a connection in the Replint view, or run:

  node dist/cli.js diagnose --publisher ${publisher.text} --subscriber ${subscriber.text}

To see what less privileged roles get, connect as "monitor" (pg_monitor), "helped" (pg_monitor and the CPU
function) or "plain" (no grants). Ctrl+C stops the servers and deletes their data.`);
}

main(process.argv[2]).catch((error: Error) => {
  console.error(error.message);
  process.exit(2);
});
