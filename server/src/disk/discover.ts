import { type Dirent, existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { ancestry, pathWithin } from '../base/paths';
import { hasSqlExtension, isProjectFile } from '../project/layout/files';
import { reasonOf } from './read';

export interface FoundFiles {
  paths: string[];
  /** The folders that were entered, where a file that appears would be found. */
  folders?: string[];
  failures: { path: string; message: string }[];
}

const NEVER_ENTERED = new Set(['node_modules', '.git']);

interface IgnoreFile {
  folder: string;
  rules: Ignore;
}

/** The SQL and support files under a folder, less those that git ignores. */
export function findFiles(root: string, depth = Infinity): FoundFiles {
  const found: Required<FoundFiles> = { paths: [], folders: [], failures: [] };
  const visited = new Set<string>();
  const links: (() => void)[] = [];
  const walk = (folder: string, inherited: IgnoreFile[], levelsLeft: number): void => {
    let entries: Dirent[];
    try {
      const real = realpathSync.native(folder);
      if (visited.has(real)) return;
      visited.add(real);
      entries = readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      found.failures.push({ path: folder, message: reasonOf(error) });
      return;
    }
    found.folders.push(folder);
    const ignores = entries.some(({ name }) => name === '.gitignore')
      ? [...inherited, ...ignoreFilesIn(folder)]
      : inherited;
    const prefix = join(folder, sep);
    for (const entry of entries) {
      const path = prefix + entry.name;
      const isFolder = entry.isDirectory() || (entry.isSymbolicLink() && leadsToFolder(path));
      if (isFolder ? NEVER_ENTERED.has(entry.name) || levelsLeft === 0 : !isProjectFile(path)) continue;
      if (matches(ignores, path, isFolder)) continue;
      if (!isFolder) found.paths.push(path);
      // Links go last, so that a folder is known by its own name.
      else if (entry.isSymbolicLink()) links.push(() => walk(path, ignores, levelsLeft - 1));
      else walk(path, ignores, levelsLeft - 1);
    }
  };
  // Whoever names an ignored folder wants it reviewed.
  const above = ignoreFilesAbove(root);
  walk(root, matches(above, root, true) ? [] : above, depth);
  for (const follow of links) follow();
  return found;
}

/** Whether `findFiles(root)` would pass over this file. */
export function isIgnored(path: string, root: string): boolean {
  const ignores = ignoreFilesAbove(path).filter(
    ({ folder }) => folder.length >= root.length || !matches(ignoreFilesAbove(root), root, true),
  );
  return (
    pathWithin(root, path)
      .split('/')
      .some((name) => NEVER_ENTERED.has(name)) || matches(ignores, path, false)
  );
}

function leadsToFolder(link: string): boolean {
  return !hasSqlExtension(basename(link)) && existsSync(link) && statSync(link).isDirectory();
}

function ignoreFilesIn(folder: string): IgnoreFile[] {
  return ['.git/info/exclude', '.gitignore']
    .map((name) => join(folder, name))
    .filter((path) => existsSync(path) && statSync(path).isFile())
    .map((path) => ({ folder, rules: ignore({ ignorecase: false }).add(readFileSync(path, 'utf8')) }));
}

/** From the top of the repository, or of the file system, down to the path's folder. */
function ignoreFilesAbove(path: string): IgnoreFile[] {
  if (existsSync(join(path, '.git'))) return [];
  const folders = dirname(path) === path ? [] : ancestry(dirname(path));
  const top = folders.findIndex((folder) => existsSync(join(folder, '.git')));
  return folders
    .slice(0, top < 0 ? undefined : top + 1)
    .reverse()
    .flatMap(ignoreFilesIn);
}

/** The deepest file that has an opinion decides. */
function matches(ignores: readonly IgnoreFile[], path: string, isFolder: boolean): boolean {
  for (const { folder, rules } of ignores.toReversed()) {
    const { ignored, unignored } = rules.test(pathWithin(folder, path) + (isFolder ? '/' : ''));
    if (ignored || unignored) return ignored;
  }
  return false;
}
