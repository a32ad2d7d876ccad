// Which files git leaves alone: those that an ignore pattern matches, unless it tracks them all the same.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { ancestry, pathWithin } from '../base/paths';
import { repositoryOf, tryGit } from './git';

export interface IgnoreFile {
  readonly folder: string;
  readonly rules: Ignore;
}

/** The deepest file that has an opinion decides. */
export function matchesIgnore(ignores: readonly IgnoreFile[], path: string, isFolder: boolean): boolean {
  for (const { folder, rules } of ignores.toReversed()) {
    const { ignored, unignored } = rules.test(pathWithin(folder, path) + (isFolder ? '/' : ''));
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Git's view for the time of one search. It compiles each ignore file once, and runs git at most once a repository. */
export class GitView {
  readonly #byFolder = new Map<string, IgnoreFile[]>();
  readonly #byRepository = new Map<string, Set<string>>();

  ignoreFilesIn(folder: string): IgnoreFile[] {
    let files = this.#byFolder.get(folder);
    if (!files) this.#byFolder.set(folder, (files = readIgnoreFiles(folder)));
    return files;
  }

  /** From the top of the repository, or of the file system, down to the path's folder. */
  ignoreFilesAbove(path: string): IgnoreFile[] {
    const top = repositoryOf(path);
    const folders = top === path || dirname(path) === path ? [] : ancestry(dirname(path));
    return folders
      .slice(0, top === undefined ? undefined : folders.indexOf(top) + 1)
      .reverse()
      .flatMap((folder) => this.ignoreFilesIn(folder));
  }

  /** Whether git tracks this file, or one in this folder. */
  tracks(path: string): boolean {
    const root = repositoryOf(dirname(path));
    if (root === undefined) return false;
    let tracked = this.#byRepository.get(root);
    if (!tracked) this.#byRepository.set(root, (tracked = trackedIn(root)));
    return tracked.has(pathWithin(root, resolve(path)));
  }
}

function readIgnoreFiles(folder: string): IgnoreFile[] {
  return ['.git/info/exclude', '.gitignore']
    .map((name) => join(folder, name))
    .filter((path) => existsSync(path) && statSync(path).isFile())
    .map((path) => ({ folder, rules: ignore({ ignorecase: false }).add(readFileSync(path, 'utf8')) }));
}

function trackedIn(root: string): Set<string> {
  const tracked = new Set<string>();
  for (let name of tryGit(root, 'ls-files', '-z')?.toString().split('\0') ?? []) {
    for (; name !== '' && !tracked.has(name); name = name.slice(0, Math.max(0, name.lastIndexOf('/'))))
      tracked.add(name);
  }
  return tracked;
}
