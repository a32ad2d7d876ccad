import { type Journal, Registry } from '../model/journal';

/** A further database on a node's server is the node `server/database`. */
export function serverOf(node: string): string {
  return node.replace(/\/.*/s, '');
}

/** Which node psql's `\c` leads to. */
export class Databases {
  /** Node names, by `server/database`. */
  readonly #nodes = new Registry<string, string>();

  constructor(private readonly journal: Journal) {}

  create(from: string, database: string, isTaken: (node: string) => boolean): void {
    const key = `${serverOf(from)}/${database}`;
    // One that is created again was dropped, and is another database.
    let fresh = key;
    for (let count = 2; isTaken(fresh); count++) fresh = `${key}/${count}`;
    this.journal.put(this.#nodes, key, fresh);
  }

  /** The first database that a file opens with, and that no file creates, is taken to be the one that files start in. */
  connect(from: string, database: string, hasRun: boolean): string {
    const server = serverOf(from);
    const key = `${server}/${database}`;
    const isStart = (!hasRun || database === 'postgres') && !this.#nodes.values().includes(server);
    if (!this.#nodes.get(key)) this.journal.put(this.#nodes, key, isStart ? server : key);
    return this.#nodes.get(key) ?? key;
  }
}
