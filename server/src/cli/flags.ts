import { resolve } from 'node:path';
import { InvalidArgumentError, Option } from 'commander';
import { readVersion, versionProblem } from '../postgres/versions';
import { FORMATS } from './report/reported';

// Flags that several commands share.

export const formatFlag = (): Option =>
  new Option('--format <format>', 'how to print the findings').choices(FORMATS).default('text');

export const configFlag = (): Option =>
  new Option('--config <file>', 'use this file in place of the nearest replint.json').argParser((path) =>
    resolve(path),
  );

export const pgVersionFlag = (): Option =>
  new Option('--pg-version <major>', 'the version of PostgreSQL, 14 or later').argParser(
    (text) => readVersion(text) ?? reject(versionProblem(text)),
  );

export const assumePublishedFlag = (meaning = 'tables that are published outside the files'): Option =>
  new Option('--assume-published <glob>', `${meaning}, such as "public.*"; may be repeated`).argParser(
    (glob: string, earlier?: string[]) => [...(earlier ?? []), glob],
  );

export const maxWarningsFlag = (): Option =>
  new Option('--max-warnings <count>', 'exit with 1 when there are more warnings than this').argParser((text) =>
    /^\d+$/.test(text) ? Number(text) : reject('It must be a whole number, 0 or more.'),
  );

function reject(problem: string): never {
  throw new InvalidArgumentError(problem);
}
