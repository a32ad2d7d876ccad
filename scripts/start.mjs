// `npm start` reviews the example project; `npm start -- ARGS` runs the command line.
import { spawnSync } from 'node:child_process';
import { resolve } from 'node:path';

await import('./install.mjs');
await import('./build.mjs');

const args = process.argv.slice(2);
const isTour = args.length === 0;
const { status } = spawnSync(
  process.execPath,
  [resolve('dist/cli.js'), ...(isTour ? ['check', 'examples/shop'] : args)],
  {
    stdio: 'inherit',
    cwd: isTour ? undefined : process.env.INIT_CWD,
  },
);

// The example has hazards on purpose, so finding them is success.
process.exit(isTour && status === 1 ? 0 : (status ?? 2));
