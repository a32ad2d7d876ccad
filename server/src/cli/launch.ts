#!/usr/bin/env node
// Compiling the program takes longer than a small review, so the build leaves V8's bytecode beside it.
// V8 ignores bytecode that another version made.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Script } from 'node:vm';

type Program = (load: NodeJS.Require, folder: string) => void;

const filename = join(__dirname, 'program.js');
const cachedData = readFileSync(join(__dirname, 'program.bytecode'));
const program = new Script(readFileSync(filename, 'utf8'), { filename, cachedData }).runInThisContext() as Program;
program(require, __dirname);
