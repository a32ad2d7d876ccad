import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { Database } from './streams';
import { type Action, readTables, writesTo } from './writes';

export interface Workload {
  /** Statements to try in each round, in place of those derived from the catalog. `:n` is a new number each time. */
  writes?: readonly string[];
  /** The same, beside the derived ones. */
  alsoWrites?: readonly string[];
  /** What the derived writes do. By default, what each table published when it was first seen. */
  actions?: readonly Action[];
  /** Columns that get neither NULLs nor long values, since the steps make them part of a key on the publisher. */
  keyColumns?: readonly string[];
  /** Tables to write to and to compare although nothing publishes them. */
  alsoTables?: readonly string[];
  /** Tables that get no derived writes and are not compared. */
  ignoreTables?: readonly string[];
}

const EVERY_ACTION: Action[] = ['insert', 'update', 'delete'];
const REST_MS = 40;

// No two writes of a process share a number, so a second run on the same tables repeats no key.
let lastNumber = 10_000;
const nextNumber = () => ++lastNumber;

interface Writer {
  session: pg.Client;
  /** By oid, so that a table is still written to after a step has renamed it or taken it from its publication. */
  tables: Map<number, { name: string; actions: readonly Action[]; accepted: number; refusal?: string }>;
}

/** Writes to some nodes, round after round. A write that the server refuses is noted, as the schema may be changing. */
export class Application {
  accepted = 0;
  readonly refusals: pg.DatabaseError[] = [];
  readonly #writers = new Map<string, Writer>();
  readonly #active = new Set<string>();
  #rounds: Promise<void> = Promise.resolve();
  #loop: Promise<void> | undefined;
  #isRunning = false;

  constructor(
    private readonly nodes: ReadonlyMap<string, Database>,
    private readonly workload: Workload,
  ) {}

  get isPaused(): boolean {
    return this.#active.size === 0;
  }

  async resume(node: string): Promise<void> {
    if (!this.#writers.has(node)) {
      const { cluster, database } = this.nodes.get(node)!;
      const session = await cluster.connect(database);
      await session.query(`SET lock_timeout = '2s'; SET jit = off; SET plan_cache_mode = force_generic_plan`);
      this.#writers.set(node, { session, tables: new Map() });
    }
    this.#active.add(node);
  }

  /** Ends once the last write has. */
  async pause(node: string): Promise<void> {
    this.#active.delete(node);
    await this.#rounds;
  }

  round(): Promise<void> {
    return (this.#rounds = this.#rounds.then(async () => {
      for (const node of [...this.#active]) await this.#write(this.#writers.get(node)!);
    }));
  }

  /** Goes on writing in the background until `stop`. */
  start(): void {
    this.#isRunning = true;
    const loop = async () => {
      for (await sleep(REST_MS); this.#isRunning; await sleep(REST_MS)) await this.round();
    };
    // The next `round` throws the same error.
    this.#loop = loop().catch(() => {});
  }

  async stop(): Promise<void> {
    this.#isRunning = false;
    await this.#loop;
  }

  async close(): Promise<void> {
    await this.stop();
    for (const { session } of this.#writers.values()) await session.end();
  }

  /** Why the writes so far would prove nothing. */
  shortcomings(): string[] {
    const { writes, alsoWrites } = this.workload;
    const unwritten = [...this.#writers.values()]
      .flatMap(({ tables }) => [...tables.values()])
      .filter(({ accepted }) => accepted === 0 && !alsoWrites)
      .map(({ name, refusal }) => `No write to ${name} was accepted (${refusal}). Pass alsoWrites or ignoreTables.`);
    const isIdle = this.accepted === 0 && writes?.length !== 0;
    return isIdle && unwritten.length === 0 ? [`No write was accepted (${this.refusals[0]?.message}).`] : unwritten;
  }

  async #write({ session, tables }: Writer): Promise<void> {
    const { writes, alsoWrites = [], actions, alsoTables = [], ignoreTables = [], keyColumns = [] } = this.workload;
    const read = () => readTables(session, [...tables.keys()], alsoTables, ignoreTables).catch(this.#refused);
    for (const table of (writes ? undefined : await read()) ?? []) {
      const published = table.actions.length > 0 ? table.actions : EVERY_ACTION;
      const known = tables.get(table.oid) ?? { name: table.name, actions: actions ?? published, accepted: 0 };
      tables.set(table.oid, known);
      for (const column of table.columns) column.isKey ||= keyColumns.includes(column.name);
      for (const sql of writesTo(table, known.actions, nextNumber)) {
        if (await this.#attempt(session, sql)) known.accepted++;
        else known.refusal ??= this.refusals.at(-1)?.message;
      }
    }
    for (const sql of [...(writes ?? []), ...alsoWrites])
      await this.#attempt(session, sql.replace(/(?<!:):n\b/g, String(nextNumber())));
  }

  async #attempt(session: pg.Client, sql: string): Promise<boolean> {
    const result = await session.query(sql).catch(this.#refused);
    const isAccepted = result !== undefined && result.rowCount !== 0;
    if (isAccepted) this.accepted++;
    return isAccepted;
  }

  readonly #refused = (error: unknown): undefined => {
    if (!(error instanceof pg.DatabaseError) || error.severity !== 'ERROR') throw error;
    this.refusals.push(error);
  };
}
