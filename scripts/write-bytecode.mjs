// Runs the built command line with this script's arguments, and saves the bytecode that V8 made on the way.
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import v8 from 'node:v8';
import { Script } from 'node:vm';

// Bytecode is valid only under the flags that it was saved with, and the launcher loads it before any are set.
v8.setFlagsFromString = () => {};

for (const name of ['online', 'program']) {
  const filename = resolve(`dist/${name}.js`);
  const script = new Script(readFileSync(filename, 'utf8'), { filename });
  process.once('exit', () => writeFileSync(`dist/${name}.bytecode`, script.createCachedData()));
  script.runInThisContext()(createRequire(filename), dirname(filename), { exports: {} });
}

// The findings of the run are no failure of the build.
process.once('exit', () => {
  if (process.exitCode === 1) process.exitCode = 0;
});
