// The files as git has them at an earlier commit, through submodules and symbolic links.
import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { groupBy } from '../base/collections';
import { git, runGit, tryGit } from './git';
import { decodeText } from './read';

export interface FormerFile {
  readonly repository: string;
  readonly blob: string;
}

const [LINK, SUBMODULE] = ['120000', '160000'];
const MAX_LINKS = 40;
const FAILED = '--since: git failed';

/** All paths are absolute. */
export class FormerFiles {
  readonly #files = new Map<string, FormerFile>();
  readonly #linkTargets = new Map<string, string>();
  readonly #changed = new Set<string>();
  readonly #resolved = new Map<string, string>();

  /** Takes in a repository's tree at a commit, with those of its submodules. */
  add(repository: string, commit: string): void {
    const list = (...args: string[]): string[] =>
      git(repository, FAILED, ...args)
        .split('\0')
        .filter(Boolean);
    const links = new Map<string, FormerFile>();
    for (const line of list('ls-tree', '-r', '-z', commit)) {
      const [mode, , blob = ''] = line.split(/[ \t]/, 3);
      const path = resolve(repository, line.slice(line.indexOf('\t') + 1));
      if (mode !== SUBMODULE) (mode === LINK ? links : this.#files).set(path, { repository, blob });
      // A submodule that lacks its former commit counts as new.
      else if (existsSync(join(path, '.git')) && tryGit(path, 'cat-file', '-e', blob)) this.add(path, blob);
    }
    for (const [path, target] of readAll(links)) this.#linkTargets.set(path, resolve(dirname(path), target));
    for (const name of list('diff', '--name-only', '--no-renames', '--ignore-submodules', '-z', commit, '--'))
      this.#changed.add(resolve(repository, name));
  }

  /** The file to which a path led. */
  at(path: string): FormerFile | undefined {
    return this.#files.get(this.#resolve(path));
  }

  /** Whether the path leads to the same file as then, and that has not changed. */
  isSame(path: string): boolean {
    const former = this.#resolve(path);
    return this.#files.has(former) && !this.#changed.has(former) && former === realpathSync.native(path);
  }

  /** The paths that led to a file in this folder or below it. */
  below(folder: string): string[] {
    const prefix = join(this.#resolve(folder), sep);
    return [...this.#files.keys(), ...this.#linkTargets.keys()]
      .filter((path) => path.startsWith(prefix))
      .map((path) => join(folder, path.slice(prefix.length)));
  }

  /** Whether a folder was, or lay in, a link. */
  wasLinked(folder: string): boolean {
    return this.#resolve(folder) !== folder;
  }

  /** Says that a folder above the repositories is a link now, and so was one then. */
  addLink(path: string, target: string): void {
    if (path !== target) this.#linkTargets.set(path, target);
  }

  #resolve(path: string, links = 0): string {
    const parent = dirname(path);
    if (parent === path || links > MAX_LINKS) return path;
    let folder = this.#resolved.get(parent);
    if (folder === undefined) this.#resolved.set(parent, (folder = this.#resolve(parent, links)));
    const direct = join(folder, basename(path));
    const target = this.#linkTargets.get(direct);
    return target === undefined ? direct : this.#resolve(target, links + 1);
  }
}

/** The texts of these files, with one run of git for each repository. */
export function readAll<Key>(files: ReadonlyMap<Key, FormerFile>): Map<Key, string> {
  const texts = new Map<Key, string>();
  for (const [repository, own] of groupBy(files, ([, file]) => file.repository)) {
    const { status, stdout } = runGit(
      repository,
      ['cat-file', '--batch'],
      own.map(([, { blob }]) => `${blob}\n`).join(''),
    );
    let at = 0;
    for (const [key] of own) {
      const start = stdout.indexOf('\n', at) + 1;
      const size = Number(stdout.toString('latin1', at, start).split(' ')[2]);
      if (status !== 0 || Number.isNaN(size)) throw new Error(FAILED);
      texts.set(key, decodeText(stdout.subarray(start, start + size)));
      at = start + size + 1;
    }
  }
  return texts;
}
