import { type FSWatcher, watch } from 'node:fs';
import { join } from 'node:path';

/** Watches folders that the client does not. Each is watched alone, as a recursive watch would enter node_modules. */
export class FolderWatcher {
  readonly #watchers = new Map<string, FSWatcher>();

  constructor(
    private readonly onChange: (path: string) => void,
    private readonly onError: (error: Error) => void,
  ) {}

  watchOnly(folders: ReadonlySet<string>): void {
    for (const folder of this.#watchers.keys()) if (!folders.has(folder)) this.#stop(folder);
    for (const folder of folders) if (!this.#watchers.has(folder)) this.#start(folder);
  }

  #start(folder: string): void {
    try {
      const watcher = watch(folder, { persistent: false }, (_event, name) => {
        const path = join(folder, name ?? '');
        // A watch stays with a folder that moves away, and would miss the one that takes its name.
        this.#stop(path);
        this.onChange(path);
      });
      this.#watchers.set(folder, watcher.on('error', this.onError));
    } catch (error) {
      this.onError(error as Error);
    }
  }

  #stop(folder: string): void {
    this.#watchers.get(folder)?.close();
    this.#watchers.delete(folder);
  }
}
