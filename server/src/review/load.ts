import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { CONFIG_NAME, parseConfig } from '../project/config';
import { findFiles, readText, reasonOf } from '../project/discover';
import { ancestry, isSupportFile } from '../project/files';
import { historyFolderOf } from '../project/folders';
import { sideFolderOf } from '../project/grouping';
import { baseOf, isInside } from '../project/patterns';
import { VERSION_PREFIX } from '../project/tools';
import { RULE_INFO } from '../rules';
import type { Failure } from './finding';
import type { Workspace } from './workspace';

export interface Loaded {
  /** Whether a file was asked for, rather than read for what it tells about those that were. */
  isSelected(path: string): boolean;
  readonly failures: Failure[];
}

// How far above a history its tool keeps files of its own.
const LEVELS_TO_TOOL_FILES = 4;

/** Reads these files and folders, and all that they need: their whole histories, the other side, and replint.json. */
export function loadPaths(workspace: Workspace, paths: readonly string[], configPath?: string): Loaded {
  const loader = new Loader(workspace);
  const targets = paths.map((written) => ({ path: resolve(written), isFolder: isFolder(written) }));
  const isSelected = (path: string): boolean => targets.some((target) => isInside(target.path, path));

  const wanted = targets.flatMap((target) => (target.isFolder ? loader.walk(target.path, Infinity) : [target.path]));
  wanted.forEach((path) => loader.read(path));
  const folders = new Set(wanted.filter((path) => !isSupportFile(path)).map(historyFolderOf));
  for (const folder of folders) loader.readAround(folder);

  const starts = targets.map((target) => (target.isFolder ? target.path : dirname(target.path)));
  const nearest = (starts.length > 0 ? starts : [process.cwd()]).flatMap(
    (start) =>
      ancestry(start)
        .map((folder) => join(folder, CONFIG_NAME))
        .find(existsSync) ?? [],
  );
  const configs = configPath ? [configPath] : [...nearest, ...wanted.filter((path) => basename(path) === CONFIG_NAME)];
  for (const config of new Set(configs)) loader.readConfig(config);

  const matters = (path: string): boolean =>
    isSelected(path) ||
    configs.includes(path) ||
    (folders.has(historyFolderOf(path)) && VERSION_PREFIX.test(basename(path)));
  return { isSelected, failures: loader.failures.filter(({ path }) => matters(path) && !workspace.excludes(path)) };
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    throw new Error(`${path}: ${reasonOf(error)}`, { cause: error });
  }
}

class Loader {
  readonly failures: Failure[] = [];
  readonly #read = new Set<string>();
  readonly #walks = new Map<string, number>();

  constructor(private readonly workspace: Workspace) {}

  read(path: string): void {
    if (this.#read.has(path)) return;
    this.#read.add(path);
    try {
      this.workspace.setFile(path, readText(path));
    } catch (error) {
      this.failures.push({ path, message: (error as Error).message });
    }
  }

  /** Gives nothing for a folder that was walked already. */
  walk(folder: string, depth: number): string[] {
    if (
      (this.#walks.get(folder) ?? -1) >= depth ||
      ancestry(folder).some((above) => this.#walks.get(above) === Infinity)
    )
      return [];
    this.#walks.set(folder, depth);
    const { paths, failures } = findFiles(folder, depth);
    this.failures.push(...failures);
    return paths;
  }

  readAround(folder: string): void {
    const side = sideFolderOf(folder);
    const near = this.walk(folder, 2).filter((path) => isSupportFile(path) || historyFolderOf(path) === folder);
    const otherSides = side ? this.walk(dirname(side), 3).filter((path) => sideFolderOf(historyFolderOf(path))) : [];
    const above = ancestry(folder)
      .slice(1, LEVELS_TO_TOOL_FILES + 1)
      .flatMap((parent) => this.walk(parent, 0).filter(isSupportFile));
    for (const path of [...near, ...otherSides, ...above]) if (basename(path) !== CONFIG_NAME) this.read(path);
  }

  readConfig(path: string): void {
    this.read(path);
    for (const pattern of nodePatternsIn(this.workspace.file(path)?.text)) {
      const base = baseOf(pattern, dirname(path));
      // The review says so if a pattern matches nothing.
      if (existsSync(base)) for (const file of isFolder(base) ? findFiles(base).paths : [base]) this.read(file);
    }
  }
}

/** The review reports a config that is not valid. */
function nodePatternsIn(text = '{}'): string[] {
  try {
    return Object.values(parseConfig(text, [...RULE_INFO.keys()]).nodes ?? {}).flatMap(({ files }) => files ?? []);
  } catch {
    return [];
  }
}
