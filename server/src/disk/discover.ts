import { type Dirent, existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import { pathWithin } from '../base/paths';
import { isKustomization } from '../project/consumers/recognise';
import { hasSqlExtension, isProjectFile } from '../project/layout/files';
import { mayBeCodeMigration } from '../project/tools/code/recognise';
import { MIGRATION_IN_CODE } from '../project/tools/conventions';
import { isConsumerConfig } from './consumer-inputs';
import { GitView, type IgnoreFile, matchesIgnore } from './ignores';
import { reasonOf } from './read';

export interface FoundFiles {
  paths: string[];
  /** The configs of connectors and operators, and kustomizations. Only a search to any depth looks for them. */
  configs?: string[];
  /** The folders that were entered, where a file that appears would be found. */
  folders?: string[];
  failures: { path: string; message: string }[];
}

const NEVER_ENTERED =
  /^(?:node_modules|__MACOSX|\.(?:git|hg|svn|jj|history|ipynb_checkpoints|terraform|venv)|site-packages|__pycache__)$/;
// What macOS, Emacs, Office and git's merge tools leave beside a file.
const DROPPING = /^(?:\._|\.#|~\$)|_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+\.\w+$/;

export interface SearchOptions {
  readonly depth?: number;
  readonly git?: GitView;
  /** Folders to leave out, since their files are known already. */
  readonly except?: ReadonlySet<string>;
}

/** The SQL and support files under a folder, less editors' droppings and those that git ignores. */
export function findFiles(
  root: string,
  { depth = Infinity, git = new GitView(), except }: SearchOptions = {},
): Required<FoundFiles> {
  const found: Required<FoundFiles> = { paths: [], configs: [], folders: [], failures: [] };
  const seeksConfigs = depth === Infinity;
  const visited = new Set<string>();
  const links: (() => void)[] = [];
  const walk = (folder: string, inherited: IgnoreFile[], levelsLeft: number, knownReal?: string): void => {
    let entries: Dirent[];
    let real: string;
    try {
      real = knownReal ?? realpathSync.native(folder);
      if (visited.has(real)) return;
      visited.add(real);
      entries = readdirSync(folder, { withFileTypes: true });
    } catch (error) {
      found.failures.push({ path: folder, message: reasonOf(error) });
      return;
    }
    found.folders.push(folder);
    const has = (wanted: string): boolean => entries.some(({ name }) => name === wanted);
    // The patterns of a repository do not reach into its submodules.
    const ignores = has('.git')
      ? git.ignoreFilesIn(folder)
      : has('.gitignore')
        ? [...inherited, ...git.ignoreFilesIn(folder)]
        : inherited;
    const hasSql = entries.some(({ name }) => hasSqlExtension(name));
    const prefix = join(folder, sep);
    for (const entry of entries) {
      const path = prefix + entry.name;
      const isFolder = entry.isDirectory() || (entry.isSymbolicLink() && leadsToFolder(path));
      const isPassedOver = (): boolean => matchesIgnore(ignores, path, isFolder) && !git.tracks(path);
      if (!isFolder && seeksConfigs && isConfigFile(path, entry.name) && !isPassedOver()) found.configs.push(path);
      if (isFolder ? NEVER_ENTERED.test(entry.name) || levelsLeft === 0 : !isRead(path, entry.name, hasSql)) continue;
      if (except?.has(path) || isPassedOver()) continue;
      if (!isFolder) found.paths.push(path);
      // Links go last, so that a folder is known by its own name.
      else if (entry.isSymbolicLink()) links.push(() => walk(path, ignores, levelsLeft - 1));
      else walk(path, ignores, levelsLeft - 1, real + sep + entry.name);
    }
  };
  // Whoever names an ignored folder wants it reviewed.
  const above = git.ignoreFilesAbove(root);
  walk(root, matchesIgnore(above, root, true) ? [] : above, depth);
  for (const follow of links) follow();
  return found;
}

function isConfigFile(path: string, name: string): boolean {
  return (isKustomization(name) || isConsumerConfig(path)) && !DROPPING.test(name);
}

function isRead(path: string, name: string, isBesideSql: boolean): boolean {
  // Away from SQL, `404.js` is no migration.
  const isStray = !isBesideSql && /^\d/.test(name) && MIGRATION_IN_CODE.test(name) && !mayBeCodeMigration(path);
  return !isStray && isProjectFile(path) && !DROPPING.test(name);
}

/** Whether `findFiles(root)` would pass over this file. */
export function isIgnored(path: string, root: string): boolean {
  const git = new GitView();
  const isRootIgnored = matchesIgnore(git.ignoreFilesAbove(root), root, true);
  const ignores = git.ignoreFilesAbove(path).filter(({ folder }) => folder.length >= root.length || !isRootIgnored);
  return (
    DROPPING.test(basename(path)) ||
    pathWithin(root, path)
      .split('/')
      .some((name) => NEVER_ENTERED.test(name)) ||
    (matchesIgnore(ignores, path, false) && !git.tracks(path))
  );
}

function leadsToFolder(link: string): boolean {
  return !hasSqlExtension(basename(link)) && existsSync(link) && statSync(link).isDirectory();
}
