import { existsSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { ancestry, isInside } from '../base/paths';
import { isConsumerConfig } from '../disk/consumer-inputs';
import { type FoundFiles, isIgnored } from '../disk/discover';
import { readText } from '../disk/read';
import { findNeeded, isFolder } from '../disk/review-inputs';
import { dataConcernsReplication } from '../ide/documents';
import { isKustomization, mayDeclareConsumers } from '../project/consumers/recognise';
import { DATA_FILE, hasSqlExtension, isProjectFile } from '../project/layout/files';
import type { Failure } from '../review/finding';
import type { Workspace } from '../review/workspace';
import type { FolderWatcher } from './watcher';

interface OpenText {
  getText(): string;
}

/** Gives a workspace the editor's text of each open file, and the disk's text of the rest. */
export class Sources {
  readonly #roots = new Set<string>();
  readonly #buffers = new Map<string, OpenText>();
  /** Open files that went from the disk, as at a change of branch. They count again once edited or back. */
  readonly #vanished = new Set<string>();
  /** Paths whose text the workspace has yet to get. */
  readonly #stale = new Set<string>();
  readonly #unreadable = new Map<string, Failure>();
  /** Folders that appeared since the start. Their files may come later. */
  readonly #newFolders = new Set<string>();
  #listed = new Set<string>();
  #listedFolders = new Set<string>();
  /** Every folder in which a new file would be listed. */
  #enteredFolders: readonly string[] = [];
  #listingFailures: Failure[] = [];
  /** The open files that count although no root accounts for them. */
  #strays = new Set<string>();
  #needsListing = true;

  constructor(
    private readonly workspace: Workspace,
    private readonly watcher: FolderWatcher,
    private readonly clientWatchesRoots: boolean,
  ) {}

  addRoot(root: string): void {
    if (isAbsolute(root)) this.#roots.add(root);
    this.#needsListing = true;
  }

  removeRoot(root: string): void {
    this.#roots.delete(root);
    this.#needsListing = true;
  }

  edit(path: string, buffer: OpenText): void {
    this.#buffers.set(path, buffer);
    if (!this.#listed.has(path) && !this.#strays.has(path) && this.#countsUnlisted(path)) this.#needsListing = true;
    this.#vanished.delete(path);
    this.#stale.add(path);
  }

  close(path: string): void {
    this.#buffers.delete(path);
    this.#vanished.delete(path);
    this.#stale.add(path);
    if (this.#strays.has(path)) this.#needsListing = true;
  }

  /** Takes a file or a folder that was created, changed or deleted, and says whether that matters. */
  changedOnDisk(path: string): boolean {
    if (this.#buffers.has(path) && !this.#listed.has(path) && !existsSync(path)) {
      // The file was gone before it was opened, which looks like a new file until the client says otherwise.
      this.#vanished.add(path);
      this.#stale.add(path);
      return true;
    }
    if (this.#listed.has(path)) {
      this.#stale.add(path);
      // replint.json, a changelog and a migration in code may each name further files.
      if (!existsSync(path) || !hasSqlExtension(path)) this.#needsListing = true;
      return true;
    }
    if (this.#listedFolders.has(path)) {
      for (const file of this.#listed) if (isInside(path, file)) this.#stale.add(file);
    } else if (isFolder(path)) {
      if (!this.#mayBeListed(join(path, 'any.sql'))) return false;
      this.#newFolders.add(path);
    } else {
      const isRead =
        isProjectFile(path) || basename(path) === '.gitignore' || isKustomization(path) || isConsumerConfig(path);
      if (!isRead || !this.#mayBeListed(path)) return false;
    }
    this.#needsListing = true;
    return true;
  }

  /** Looks for what changed on disk before the client began to watch. */
  catchUp(): void {
    this.#needsListing = true;
    for (const path of this.#listed) if (mayHaveChangedSinceStart(path)) this.#stale.add(path);
  }

  /** Brings the workspace up to date. */
  update(): void {
    if (this.#needsListing) {
      // First, so that a file that arrives in a new folder is either listed or reported.
      this.#watch();
      this.#list();
      this.#watch();
    }
    for (const path of this.#stale) this.#load(path);
    this.#stale.clear();
  }

  failures(): Failure[] {
    return [...this.#listingFailures, ...this.#unreadable.values()].filter(
      ({ path }) => !this.workspace.excludes(path),
    );
  }

  #watch(): void {
    const folders = [...this.#roots, ...this.#enteredFolders, ...this.#listedFolders, ...this.#newFolders];
    const unwatched = folders.filter((folder) => !(this.clientWatchesRoots && this.#rootOf(folder)));
    this.watcher.watchOnly(new Set(unwatched.filter(isFolder)));
  }

  #list(): void {
    this.#needsListing = false;
    const inRoots = needsOf([...this.#roots].filter(isFolder));
    const listed = new Set(inRoots.paths);
    const strays = [...this.#buffers.keys()].filter((path) => !listed.has(path) && this.#countsUnlisted(path));
    for (const path of needsOf(strays).paths.filter(existsSync)) listed.add(path);
    this.#strays = new Set(strays);

    for (const path of [...listed, ...this.#listed]) {
      if (listed.has(path) === this.#listed.has(path)) continue;
      this.#stale.add(path);
      if (this.#buffers.has(path) && !existsSync(path)) this.#vanished.add(path);
      else this.#vanished.delete(path);
    }
    this.#listed = listed;
    this.#enteredFolders = inRoots.folders ?? [];
    this.#listingFailures = inRoots.failures.filter(({ path }) => this.#rootOf(path));
    this.#listedFolders = new Set([...new Set([...listed].map(dirname))].flatMap((folder) => this.#upToRoot(folder)));
  }

  #load(path: string): void {
    const counts = !isAbsolute(path) || this.#listed.has(path) || this.#strays.has(path);
    const buffer = counts && !this.#vanished.has(path) ? this.#buffers.get(path) : undefined;
    this.#unreadable.delete(path);
    try {
      if (buffer) this.workspace.setFile(path, buffer.getText());
      else if (this.#listed.has(path)) this.workspace.setFile(path, readText(path));
      else this.workspace.deleteFile(path);
    } catch (error) {
      this.workspace.deleteFile(path);
      this.#unreadable.set(path, { path, message: (error as Error).message });
    }
  }

  /** A client sends every JSON or YAML file that is open, and typing in an unrelated one must cost no review. */
  #countsUnlisted(path: string): boolean {
    if (!isAbsolute(path)) return false;
    const isData = DATA_FILE.test(path) || mayDeclareConsumers(path);
    return !isData || isProjectFile(path) || dataConcernsReplication(path, this.#buffers.get(path)?.getText() ?? '');
  }

  #mayBeListed(path: string): boolean {
    const root = this.#rootOf(path);
    return root === undefined || this.#listedFolders.has(dirname(path)) || !isIgnored(path, root);
  }

  #rootOf(path: string): string | undefined {
    return [...this.#roots].find((root) => isInside(root, path));
  }

  #upToRoot(folder: string): string[] {
    return ancestry(folder).filter((each) => each === folder || this.#rootOf(each));
  }
}

function mayHaveChangedSinceStart(path: string): boolean {
  // Some file systems keep times to two seconds.
  return existsSync(path) && statSync(path).ctimeMs > performance.timeOrigin - 2000;
}

/** Given no paths, `findNeeded` would look in the working directory. */
function needsOf(paths: string[]): FoundFiles {
  return paths.length === 0 ? { paths: [], failures: [] } : findNeeded(paths);
}
