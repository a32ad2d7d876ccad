import type { Section } from '../../project/plan';
import type { SessionCommand } from '../../sql/command';
import type { Catalog } from '../model/catalog';
import type { NameTest } from '../model/name-test';
import type { Execution, Site } from '../model/objects';

type Path = readonly string[] | undefined;

interface Savepoint {
  readonly mark: number;
  readonly path: Path;
  readonly localPath: Path;
}

/** A ROLLBACK goes back to its own `mark` and `path`. */
interface Transaction extends Savepoint {
  readonly id: number;
  readonly openedBy: 'begin' | 'tool' | undefined;
  savepoints: (Savepoint & { name: string | undefined })[] | undefined;
  /** The first statement that took a transaction id. A rollback to a savepoint does not give that back. */
  firstWrite: Execution | undefined;
  localPath: Path;
}

const DEFAULT_PATH = ['public'];

/** One file's connection to one database: its transaction and its search path. */
export class ReplaySession {
  path: Path;
  transaction: Transaction;
  /** Under `session_replication_role = replica`, foreign keys do nothing. */
  isReplicaRole = false;
  /** Why the migration tool itself refuses a CREATE or DROP SUBSCRIPTION in the running part of the file. */
  toolRefusal: Section['refusal'];
  /** After a repeated CREATE TABLE, the file is describing the subscriber. */
  isOnImpliedSubscriber = false;
  /** The latest repeated CREATE TABLE. What the file made before it may be on another database. */
  repeatedTable: Execution | undefined;

  /** What is known of each numbered hole in dynamic SQL: whether it is one name, and which objects that may mean. */
  readonly holes = new Map<string, { isName: boolean; objects: NameTest }>();

  constructor(
    readonly catalog: Catalog,
    private readonly nextId: () => number,
  ) {
    this.transaction = this.#open(undefined);
  }

  get searchPath(): readonly string[] {
    return this.transaction.localPath ?? this.path ?? DEFAULT_PATH;
  }

  /** A path that an earlier file set may still hold, when the tool keeps its connection. */
  get lookupPath(): readonly string[] {
    const { pathHints } = this.catalog;
    return (
      this.transaction.localPath ?? this.path ?? (pathHints.length > 0 ? [...DEFAULT_PATH, ...pathHints] : DEFAULT_PATH)
    );
  }

  mayHaveMovedSince({ execution }: Site): boolean {
    return this.repeatedTable !== undefined && this.repeatedTable.order > execution.order;
  }

  /** Commits, and starts a transaction block or a transaction of one statement. */
  restart(openedBy: Transaction['openedBy']): void {
    this.transaction = this.#open(openedBy);
  }

  control({ verb, savepoint, chain }: SessionCommand & { kind: 'transaction' }): void {
    const savepoints = (this.transaction.savepoints ??= []);
    if (verb === 'begin') {
      if (!this.transaction.openedBy) this.restart('begin');
    } else if (verb === 'savepoint') {
      savepoints.push({ name: savepoint, ...this.save() });
    } else if (verb === 'release' || verb === 'rollback-to') {
      const at = savepoints.findLastIndex(({ name }) => name === savepoint);
      const named = savepoints[at];
      if (!named) return;
      if (verb === 'rollback-to') this.rollBackTo(named);
      savepoints.length = verb === 'release' ? at : at + 1;
    } else {
      if (verb === 'rollback') this.rollBackTo(this.transaction);
      this.restart(chain ? 'begin' : undefined);
    }
  }

  save(): Savepoint {
    return { mark: this.catalog.journal.mark, path: this.path, localPath: this.transaction.localPath };
  }

  rollBackTo(savepoint: Savepoint): void {
    this.catalog.journal.undoTo(savepoint.mark);
    [this.path, this.transaction.localPath] = [savepoint.path, savepoint.localPath];
  }

  setPath({ path: written, scope }: SessionCommand & { kind: 'search-path' }): void {
    const { catalog } = this;
    const path = written?.filter((name) => name !== '' && !['$user', 'pg_catalog', 'pg_temp'].includes(name));
    if (scope === 'session') [this.path, this.transaction.localPath] = [path ?? DEFAULT_PATH, undefined];
    if (scope === 'transaction') this.transaction.localPath = path ?? DEFAULT_PATH;
    const hints = path?.filter((name) => !catalog.pathHints.includes(name)) ?? [];
    if (scope !== 'transaction' && hints.length > 0)
      catalog.journal.set(catalog, 'pathHints', [...catalog.pathHints, ...hints]);
  }

  #open(openedBy: Transaction['openedBy']): Transaction {
    const { mark } = this.catalog.journal;
    const id = this.nextId();
    return { id, openedBy, mark, path: this.path, savepoints: undefined, firstWrite: undefined, localPath: undefined };
  }
}
