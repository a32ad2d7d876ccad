#!/usr/bin/env node
// Compiling the program takes longer than a small review, so the build leaves V8's bytecode beside it.
// V8 ignores bytecode that another version made.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

type Bundle = (load: (id: string) => unknown, folder: string, module: { exports: unknown }) => void;

function run(name: string): unknown {
  const filename = join(__dirname, `${name}.js`);
  const cachedData = readFileSync(join(__dirname, `${name}.bytecode`));
  const bundle = new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext() as Bundle;
  const loaded = { exports: {} };
  bundle((id) => (id === './online.js' ? run('online') : module.require(id)), __dirname, loaded);
  return loaded.exports;
}

run('program');
