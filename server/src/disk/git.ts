import type { SpawnSyncReturns } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ancestry } from '../base/paths';

/** The top folder of the repository, or of the submodule, that holds a path. */
export function repositoryOf(path: string): string | undefined {
  return ancestry(path).find((folder) => existsSync(join(folder, '.git')));
}

export function runGit(cwd: string, args: readonly string[], input?: string): SpawnSyncReturns<Buffer> {
  // Loaded here, since it slows the start of every other run.
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  // A repository's own settings could otherwise name a program to run.
  return spawnSync('git', ['-c', 'core.fsmonitor=false', ...args], { cwd, input, maxBuffer: Infinity });
}

/** What git prints, or undefined if it fails. */
export function tryGit(cwd: string, ...args: string[]): Buffer | undefined {
  const { status, stdout } = runGit(cwd, args);
  return status === 0 ? stdout : undefined;
}

export function git(cwd: string, problem: string, ...args: string[]): string {
  const { status, stdout, error } = runGit(cwd, args);
  if (error) throw new Error(`--since needs git: ${error.message}`);
  if (status !== 0) throw new Error(problem);
  return stdout.toString();
}
