import { existsSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import * as v from 'valibot';
import { ancestry, pathWithin } from '../base/paths';
import { SourceFile } from '../base/source';
import { baseOf } from '../project/config/patterns';
import { CONFIG_NAME, parseJson } from '../project/config/schema';
import { isSupportFile } from '../project/layout/files';
import { historyFolderOf } from '../project/layout/folders';
import { sideFolderOf } from '../project/layout/grouping';
import { VERSION_PREFIX } from '../project/tools/conventions';
import { findFiles, type FoundFiles } from './discover';
import { TrackedFiles } from './ignores';
import { readText, reasonOf } from './read';

// How far above a history its tool keeps files of its own.
const LEVELS_TO_TOOL_FILES = 4;

const NodeFiles = v.object({ nodes: v.record(v.string(), v.object({ files: v.optional(v.array(v.string()), []) })) });

/**
 * Lists what a review of these absolute paths needs: their files, their whole histories, the other side, and replint.json
 * with its nodes' files. `essential` are those that run together with them. A path need not be on disk yet.
 */
export function findNeeded(targets: readonly string[], configPath?: string): FoundFiles & { essential: Set<string> } {
  const walker = new Walker();
  const wanted = targets.flatMap((target) => (isFolder(target) ? walker.walk(target, Infinity) : [target]));
  const folders = new Set(wanted.filter((path) => !isSupportFile(path)).map(historyFolderOf));
  const around = [...folders].flatMap((folder) => walker.around(folder)).filter((path) => !isConfig(path));

  const starts = new Set(
    targets.length > 0 ? targets.map((target) => (isFolder(target) ? target : dirname(target))) : [process.cwd()],
  );
  const nearest = [...starts].flatMap(
    (start) =>
      ancestry(start)
        .map((folder) => join(folder, CONFIG_NAME))
        .find(existsSync) ?? [],
  );
  const configs = configPath ? [configPath] : [...new Set([...nearest, ...wanted.filter(isConfig)])];
  const ofNodes = configs.flatMap(nodeFilesOf);

  const migrations = around.filter((path) => VERSION_PREFIX.test(pathWithin(historyFolderOf(path), path)));
  return {
    paths: [...new Set([...configs, ...wanted, ...around, ...ofNodes])],
    folders: walker.folders,
    failures: walker.failures,
    essential: new Set([...configs, ...migrations, ...ofNodes]),
  };
}

function isConfig(path: string): boolean {
  return path.endsWith(sep + CONFIG_NAME);
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

class Walker {
  readonly failures: FoundFiles['failures'] = [];
  readonly folders: string[] = [];
  readonly #walks = new Map<string, string[]>();
  readonly #whole = new Set<string>();
  readonly #tracked = new TrackedFiles();

  /** Lists a folder's files, or none if a folder above it was listed in full. */
  walk(folder: string, depth: number): string[] {
    if (ancestry(folder).some((above) => this.#whole.has(above))) return [];
    if (depth === Infinity) this.#whole.add(folder);
    const key = `${depth} ${folder}`;
    const known = this.#walks.get(key);
    if (known) return known;
    const { paths, folders, failures } = findFiles(folder, depth, this.#tracked);
    if (depth === Infinity) for (const entered of folders) this.folders.push(entered);
    this.#walks.set(key, paths);
    this.failures.push(...failures);
    return paths;
  }

  around(folder: string): string[] {
    const side = sideFolderOf(folder);
    const near = this.walk(folder, 2).filter((path) => isSupportFile(path) || historyFolderOf(path) === folder);
    const otherSides = side ? this.walk(dirname(side), 3).filter((path) => sideFolderOf(historyFolderOf(path))) : [];
    const parents = ancestry(folder).slice(1, LEVELS_TO_TOOL_FILES + 1);
    return [...near, ...otherSides, ...parents.flatMap((parent) => this.walk(parent, 0).filter(isSupportFile))];
  }
}

/** Throws an error that names the first path that is not there. */
export function requirePaths(paths: readonly string[]): void {
  for (const path of paths) {
    try {
      statSync(path);
    } catch (error) {
      throw new Error(`${path}: ${reasonOf(error)}`, { cause: error });
    }
  }
}

/** The review reports a config that cannot be read, and a pattern that matches nothing. */
function nodeFilesOf(configPath: string): string[] {
  let patterns: string[];
  try {
    const { nodes } = v.parse(NodeFiles, parseJson(new SourceFile(configPath, readText(configPath)).text));
    patterns = Object.values(nodes).flatMap(({ files }) => files);
  } catch {
    return [];
  }
  const bases = patterns.map((pattern) => baseOf(pattern, dirname(configPath))).filter((base) => existsSync(base));
  return bases.flatMap((base) => (isFolder(base) ? findFiles(base).paths : [base]));
}
