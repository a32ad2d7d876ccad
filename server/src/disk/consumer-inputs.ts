import { closeSync, constants, openSync, readSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { LIMITS } from '../base/limits';
import { ancestry, isInside } from '../base/paths';
import { declaresConsumers, mayDeclareConsumers } from '../project/consumers/recognise';
import { repositoryOf } from './git';
import { decodeText } from './read';

let head: Buffer | undefined;

/** Whether the file on disk is the config of a connector or an operator. Of a large one only the start is searched. */
export function isConsumerConfig(path: string): boolean {
  if (!mayDeclareConsumers(path)) return false;
  try {
    const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      head ??= Buffer.allocUnsafeSlow(LIMITS.configBytes);
      const bytes = head.subarray(0, readSync(descriptor, head));
      // UTF-16 has a NUL in every other byte.
      const mayName = bytes.includes('postgresql.') || bytes.includes(0);
      return mayName && declaresConsumers(path, decodeText(bytes));
    } finally {
      closeSync(descriptor);
    }
  } catch {
    // Nearly all such files have nothing to do with replication, so one that cannot be read is no failure.
    return false;
  }
}

/** The folder in which the configs about a path may lie: its repository, or else the working directory. */
export function configSearchRoot(path: string): string | undefined {
  const root = repositoryOf(path) ?? process.cwd();
  const isProject = dirname(root) !== root && root !== homedir() && root !== tmpdir();
  return isProject && isInside(root, path) ? root : undefined;
}

/** For each config, the nearest folder above it that holds one of the migrations. */
export function scopesOf(configs: readonly string[], migrations: readonly string[]): Map<string, string | undefined> {
  const holders = new Set([...new Set(migrations.map(dirname))].flatMap(ancestry));
  return new Map(configs.map((path) => [path, ancestry(dirname(path)).find((folder) => holders.has(folder))]));
}
