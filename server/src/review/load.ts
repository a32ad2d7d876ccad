import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { CONFIG_NAME, parseConfig } from '../project/config';
import { findFiles, type Found, readText, reasonOf } from '../project/discover';
import { ancestry, isSupportFile } from '../project/files';
import { historyFolderOf } from '../project/folders';
import { sideFolderOf } from '../project/grouping';
import { baseOf, pathWithin } from '../project/patterns';
import { VERSION_PREFIX } from '../project/tools';
import { RULE_INFO } from '../rules';
import { SourceFile } from '../sql/source';
import type { Failure } from './finding';
import type { Workspace } from './workspace';

export interface Loaded {
  /** Whether a file was asked for, rather than read for what it tells about those that were. */
  isSelected(path: string): boolean;
  /** Whether the review of the selected files is in doubt if this one fails. */
  bearsOnSelection(path: string): boolean;
  readonly failures: Failure[];
}

// How far above a history its tool keeps files of its own.
const LEVELS_TO_TOOL_FILES = 4;

/** Reads these files and folders and all that they need. Throws if one is not there. */
export function loadPaths(workspace: Workspace, paths: readonly string[], configPath?: string): Loaded {
  for (const path of paths) {
    try {
      statSync(path);
    } catch (error) {
      throw new Error(`${path}: ${reasonOf(error)}`, { cause: error });
    }
  }
  const targets = new Set(paths.map((path) => resolve(path)));
  const needed = findNeeded([...targets], configPath);
  const failures: Failure[] = needed.failures;
  for (const path of needed.paths) {
    try {
      workspace.setFile(path, readText(path));
    } catch (error) {
      failures.push({ path, message: (error as Error).message });
    }
  }
  const isSelected = (path: string): boolean =>
    targets.has(path) || ancestry(path).some((folder) => targets.has(folder));
  const bearsOnSelection = (path: string): boolean => isSelected(path) || needed.essential.has(path);
  return {
    isSelected,
    bearsOnSelection,
    failures: failures.filter(({ path }) => bearsOnSelection(path) && !workspace.excludes(path)),
  };
}

/**
 * Lists what a review of these absolute paths needs: their files, their whole histories, the other side, and replint.json
 * with its nodes' files. `essential` are those that run together with them. A path need not be on disk yet.
 */
export function findNeeded(targets: readonly string[], configPath?: string): Found & { essential: Set<string> } {
  const walker = new Walker();
  const wanted = targets.flatMap((target) => (isFolder(target) ? walker.walk(target, Infinity) : [target]));
  const folders = new Set(wanted.filter((path) => !isSupportFile(path)).map(historyFolderOf));
  const around = [...folders]
    .flatMap((folder) => walker.around(folder))
    .filter((path) => basename(path) !== CONFIG_NAME);

  const starts = new Set(
    targets.length > 0 ? targets.map((target) => (isFolder(target) ? target : dirname(target))) : [process.cwd()],
  );
  const nearest = [...starts].flatMap(
    (start) =>
      ancestry(start)
        .map((folder) => join(folder, CONFIG_NAME))
        .find(existsSync) ?? [],
  );
  const configs = configPath
    ? [configPath]
    : [...new Set([...nearest, ...wanted.filter((path) => basename(path) === CONFIG_NAME)])];
  const ofNodes = configs.flatMap(nodeFilesOf);

  const migrations = around.filter((path) => VERSION_PREFIX.test(pathWithin(historyFolderOf(path), path)));
  return {
    paths: [...new Set([...configs, ...wanted, ...around, ...ofNodes])],
    failures: walker.failures,
    essential: new Set([...configs, ...migrations, ...ofNodes]),
  };
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

class Walker {
  readonly failures: Found['failures'] = [];
  readonly #walks = new Map<string, string[]>();
  readonly #whole = new Set<string>();

  /** Gives nothing for a folder within one that was walked in full. */
  walk(folder: string, depth: number): string[] {
    if (ancestry(folder).some((above) => this.#whole.has(above))) return [];
    if (depth === Infinity) this.#whole.add(folder);
    const key = `${depth} ${folder}`;
    const known = this.#walks.get(key);
    if (known) return known;
    const { paths, failures } = findFiles(folder, depth);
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

/** The review reports a config that cannot be read, and a pattern that matches nothing. */
function nodeFilesOf(configPath: string): string[] {
  let patterns: string[];
  try {
    const { nodes = {} } = parseConfig(new SourceFile(configPath, readText(configPath)).text, [...RULE_INFO.keys()]);
    patterns = Object.values(nodes).flatMap(({ files }) => files ?? []);
  } catch {
    return [];
  }
  const bases = patterns.map((pattern) => baseOf(pattern, dirname(configPath))).filter((base) => existsSync(base));
  return bases.flatMap((base) => (isFolder(base) ? findFiles(base).paths : [base]));
}
