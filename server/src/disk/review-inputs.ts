import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import * as v from 'valibot';
import { ancestry, isInside, pathWithin } from '../base/paths';
import { SourceFile } from '../base/source';
import { baseOf } from '../project/config/patterns';
import { CONFIG_NAME, parseJson } from '../project/config/schema';
import { isKustomization, mayDeclareConsumers } from '../project/consumers/recognise';
import { Deployments } from '../project/consumers/together';
import { DATA_FILE, hasSqlExtension, isSupportFile } from '../project/layout/files';
import { historyFolderOf } from '../project/layout/folders';
import { sideFolderOf } from '../project/layout/grouping';
import { includeCandidates, includesOf } from '../project/layout/includes';
import { TOOLS } from '../project/tools';
import { languageOf } from '../project/tools/code/imports';
import { mayBeCodeMigration } from '../project/tools/code/recognise';
import { VERSION_PREFIX } from '../project/tools/conventions';
import { codeFoldersOf, FLYWAY_FILE, LOCATION_NAME } from '../project/tools/flyway';
import { codeInputs } from './code-inputs';
import { configSearchRoot, isConsumerConfig, scopesOf } from './consumer-inputs';
import { findFiles, type FoundFiles } from './discover';
import { repositoryOf } from './git';
import { GitView } from './ignores';
import { readText, reasonOf } from './read';

// How far above a history its tool keeps files of its own.
const LEVELS_TO_TOOL_FILES = 5;
const TOOL_FOLDERS = ['changelog', 'changelogs', 'liquibase', 'environments', 'conf'];

const NodeFiles = v.object({ nodes: v.record(v.string(), v.object({ files: v.optional(v.array(v.string()), []) })) });

/**
 * Lists what a review of these absolute paths needs: their files, their whole histories, the other side, and replint.json
 * with its nodes' files. `essential` are those that run together with them. A path need not be on disk yet.
 */
export function findNeeded(targets: readonly string[], configPath?: string): FoundFiles & { essential: Set<string> } {
  const walker = new Walker();
  const chosen = targets.flatMap((target) => (isFolder(target) ? walker.walk(target, Infinity) : [target]));
  const { declaring, matchable } = walker.aroundConsumers(targets);
  const wanted = [...new Set([...chosen, ...matchable])];
  const named = new Set(targets.filter((path) => !isConfig(path) && !declaring.includes(path)));
  const folders = new Set(wanted.filter((path) => mayBeMigration(path) || named.has(path)).map(historyFolderOf));
  const near = [...folders].flatMap((folder) => walker.around(folder));
  const flywayFolders = new Set(wanted.filter((path) => FLYWAY_FILE.test(basename(path))).map(dirname));
  const ofFlyway = [...flywayFolders].flatMap((folder) => walker.aroundFlyway(folder));
  const referenced = walker.referencedBy([...wanted, ...near, ...ofFlyway]);
  const walk = (folder: string, depth: number): string[] => walker.walk(folder, depth);
  // A SQL file in a folder such as migrations/sqls may be read by the code above it.
  const above = [...folders]
    .filter((folder) => /migrat/i.test(basename(dirname(folder))))
    .flatMap((folder) => walk(dirname(folder), 0));
  near.push(...above.filter(mayBeCodeMigration));
  const ofCode = codeInputs([...new Set([...wanted, ...near])], walk);
  const around = [...near, ...ofFlyway, ...referenced, ...ofCode].filter((path) => !isConfig(path));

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
  const nodeFolders = new Set(ofNodes.filter(hasSqlExtension).map(historyFolderOf));
  const ofNodesTools = [...nodeFolders].flatMap((folder) => walker.toolFilesAbove(folder));
  ofNodesTools.push(...walker.referencedBy(ofNodesTools).filter(isSupportFile));

  const migrations = around.filter((path) => VERSION_PREFIX.test(pathWithin(historyFolderOf(path), path)));
  return {
    paths: [
      ...new Set([
        ...configs,
        ...wanted,
        ...around,
        ...ofNodes,
        ...ofNodesTools,
        ...codeInputs(ofNodes, walk),
        ...declaring,
      ]),
    ],
    folders: walker.folders,
    failures: walker.failures,
    essential: new Set([...configs, ...migrations, ...referenced, ...ofNodes]),
  };
}

function mayBeMigration(path: string): boolean {
  return !(isSupportFile(path) || mayDeclareConsumers(path)) || mayBeCodeMigration(path);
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
  readonly #consumerFiles = new Set<string>();
  /** The files of the folders that were listed to some depth, and of those that were listed in full. */
  readonly #walks = new Map<string, string[]>();
  readonly #whole = new Map<string, string[]>();
  readonly #git = new GitView();

  /** Lists a folder's files, or none if a folder above it was listed in full. */
  walk(folder: string, depth: number): string[] {
    if (this.#isListed(folder)) return [];
    const key = `${depth} ${folder}`;
    const known = this.#walks.get(key);
    if (known) return known;
    const { paths, configs, folders, failures } = findFiles(folder, { depth, git: this.#git });
    for (const path of configs) this.#consumerFiles.add(path);
    if (depth === Infinity) {
      this.#whole.set(folder, paths);
      for (const entered of folders) this.folders.push(entered);
    } else this.#walks.set(key, paths);
    this.failures.push(...failures);
    return paths;
  }

  #isListed(folder: string): boolean {
    return ancestry(folder).some((above) => this.#whole.has(above));
  }

  /**
   * The configs of connectors and operators that bear on the targets, from anywhere in their repository, and the files
   * of all the histories that those could be matched with.
   */
  aroundConsumers(targets: readonly string[]): { declaring: string[]; matchable: string[] } {
    const declaring = new Set([...this.#consumerFiles, ...targets.filter(isConsumerConfig)]);
    const roots = new Set(targets.flatMap((target) => configSearchRoot(target) ?? []));
    const matchable = [...roots].flatMap((root) => {
      if (this.#isListed(root)) return [];
      const rest = findFiles(root, { git: this.#git, except: new Set(this.#whole.keys()) });
      const paths = [...this.#whole.values(), rest.paths].flat();
      const configs = [...this.#consumerFiles, ...rest.configs];
      const own = [...configs, ...declaring].filter((path) => !isKustomization(path));
      if (own.length === 0) return [];
      const touches = (place: string): boolean =>
        targets.some((target) => isInside(place, target) || isInside(target, place));
      const all = [...scopesOf(own, paths.filter(mayBeMigration))];
      const near = all.flatMap(([path, scope]) => (touches(scope ?? path) ? path : []));
      const kustomizations = near.length > 0 ? configs.filter(isKustomization) : [];
      // A config that is deployed with these may share a slot with them. Without its own history it would be matched with theirs.
      const deployments = new Deployments(kustomizations.flatMap(readIfPossible));
      const scopes = all.filter(([path]) => near.some((each) => each === path || deployments.declaresBoth(each, path)));
      for (const path of [...kustomizations, ...scopes.map(([config]) => config)]) declaring.add(path);
      const folders = [...new Set(scopes.flatMap(([, scope]) => scope ?? []))];
      return paths.filter((path) => folders.some((folder) => isInside(folder, path)));
    });
    return { declaring: [...declaring].every(isKustomization) ? [] : [...declaring], matchable };
  }

  around(folder: string): string[] {
    const named = sideFolderOf(folder);
    // A folder above the repository, such as /home/pub, says nothing about the project.
    const side = named && isInside(repositoryOf(folder) ?? named, named) ? named : undefined;
    const near = this.walk(folder, 2).filter((path) => isSupportFile(path) || historyFolderOf(path) === folder);
    const otherSides = side ? this.walk(dirname(side), 3).filter((path) => sideFolderOf(historyFolderOf(path))) : [];
    return [...near, ...otherSides, ...this.toolFilesAbove(folder)];
  }

  toolFilesAbove(folder: string): string[] {
    const parents = ancestry(folder).slice(1, LEVELS_TO_TOOL_FILES + 1);
    // Liquibase's changelogs and MyBatis's settings may have a folder beside the SQL.
    const beside = parents.slice(0, 2).flatMap((parent) => TOOL_FOLDERS.map((name) => join(parent, name)));
    return [...parents, ...beside.filter(isFolder)].flatMap((each) => this.walk(each, 0).filter(isToolFile));
  }

  /** Flyway searches the subfolders of a location, and has its Java migrations under another root. */
  aroundFlyway(folder: string): string[] {
    const folders = ancestry(folder).slice(0, LEVELS_TO_TOOL_FILES);
    const location = folders.findLast((each) => LOCATION_NAME.test(basename(each)));
    const inCode = codeFoldersOf(location ?? folder).filter(isFolder);
    const found = [location ? this.walk(location, LEVELS_TO_TOOL_FILES) : this.walk(dirname(folder), 1)];
    return [...found, ...inCode.map((each) => this.walk(each, LEVELS_TO_TOOL_FILES))]
      .flat()
      .filter((path) => FLYWAY_FILE.test(basename(path)) || isToolFile(path));
  }

  /** A folder that a changelog includes may hold changelogs of any name. */
  #allIn(folder: string): string[] {
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => DATA_FILE.test(name));
    return [...this.walk(folder, Infinity), ...names.map((name) => join(folder, name))];
  }

  /** All that the tools' own files among these lead to, such as what a changelog includes. */
  referencedBy(paths: readonly string[]): string[] {
    const queue = new Set(paths.filter(isToolFile));
    const found: string[] = [];
    for (const path of queue) {
      for (const candidates of referencesIn(path)) {
        const target = candidates.find((candidate) => existsSync(candidate));
        const files = target === undefined ? [] : isFolder(target) ? this.#allIn(target) : [target];
        for (const file of files) found.push(file);
        for (const file of files.filter(isToolFile)) queue.add(file);
      }
    }
    return found;
  }
}

function isToolFile(path: string): boolean {
  return isSupportFile(path) && !isConfig(path) && !(languageOf(path) && mayBeCodeMigration(path));
}

/** The review reports a file that cannot be read. */
function readIfPossible(path: string): SourceFile[] {
  try {
    return [new SourceFile(path, readText(path))];
  } catch {
    return [];
  }
}

function referencesIn(path: string): string[][] {
  return readIfPossible(path).flatMap((file) => TOOLS.flatMap((tool) => tool.referencesIn?.(file) ?? []));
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

/** The files on disk that a script's `\i` and `\ir` name. They may lie outside the folders that were searched. */
export function includedFiles(path: string, text: string): string[] {
  const isFile = (candidate: string): boolean => existsSync(candidate) && statSync(candidate).isFile();
  return includesOf(text).flatMap((include) => includeCandidates(path, include).find(isFile) ?? []);
}
