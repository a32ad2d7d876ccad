import type { SourceFile } from '../../base/source';
import type { Directive } from '../../project/config/directives';
import type { DatabaseView } from '../../project/database-view';
import type { Include } from '../../project/layout/includes';
import type { History, Script, ScriptEntry, Section } from '../../project/plan';
import type { Statement } from '../../sql/command';
import { type Log, TEMPORARY_SCHEMA } from '../commands/scope';
import { ReplaySession } from '../commands/session';
import type { Catalog } from '../model/catalog';
import { viewOf } from './database-view';
import type { Databases } from './databases';
import { Executor } from './executor';
import { PsqlState } from './psql-state';

/** What one script needs of the whole replay. */
export interface ReplayHost extends Pick<DatabaseView, 'recall' | 'remember'> {
  readonly log: Log;
  readonly databases: Databases;
  readonly nextId: () => number;
  readonly hasNode: (node: string) => boolean;
  /** `isFirst` says that no other history ran on the node before this one. */
  open(node: string): { catalog: Catalog; impliedSubscriber: Catalog | undefined; isFirst: boolean };
  follow(directive: Directive, node: string): void;
  resolve(from: SourceFile, include: Include): Script | undefined;
  /** Says whether the script has run in this history, and notes that it runs now. */
  hasRunBefore(script: Script): boolean;
}

// Files that each include the next one twice would run for ever.
const MOST_INCLUDES = 10_000;

/** Runs one file of a history, with the files that it includes. */
export class ScriptRun {
  readonly #connections = new Map<string, { executor: Executor; isFirst: boolean }>();
  readonly #psql = new PsqlState();
  readonly #running = new Set<Script>();
  readonly #start: string;
  /** A file that spans databases is run by hand, whatever tool owns its folder. */
  readonly #spansNodes: boolean;
  #node: string;
  #section: Section | undefined;
  #includesLeft = MOST_INCLUDES;

  constructor(
    private readonly script: Script,
    private readonly history: History,
    private readonly host: ReplayHost,
  ) {
    this.#node = this.#start = history.otherNodes.get(script.file.path) ?? history.node;
    const { directives } = script;
    this.#spansNodes =
      directives.length > 1 &&
      new Set(directives.flatMap((each) => (each.kind === 'node' ? [each.node] : []))).size > 1;
  }

  run(): void {
    this.#runEntries(this.script);
    for (const { executor } of this.#connections.values()) {
      const { catalog } = executor.session;
      catalog.journal.forget(catalog.schemas, TEMPORARY_SCHEMA);
    }
  }

  #runEntries(script: Script): void {
    // A file that runs again, because it is both included and in the history, is seldom meant to.
    const isRepeat = this.host.hasRunBefore(script);
    this.#running.add(script);
    const take = (entry: ScriptEntry): void => {
      if (entry.kind === 'branch') this.#psql.follow(entry);
      else if (entry.kind === 'session') {
        this.#node = this.#start;
        this.#connections.clear();
      } else if (entry.kind === 'section') {
        if (script === this.script) this.#startSection(entry);
      } else if (entry.kind === 'directive') {
        if (entry.directive.kind === 'node') this.#node = entry.directive.node;
        this.host.follow(entry.directive, this.#node);
      } else if (!this.#psql.isSkipping) this.#runStatement(entry, script, isRepeat);
    };
    if (script.code)
      script.code.run(
        viewOf(() => this.#connection().executor.session, this.host),
        take,
      );
    else for (const entry of script.entries) take(entry);
    this.#running.delete(script);
  }

  #startSection(section: Section): void {
    if (section.node ?? this.#section?.node) this.#node = section.node ?? this.#start;
    this.#section = section;
    for (const { executor } of this.#connections.values())
      executor.session.restart(section.wrapped && !this.#spansNodes ? 'tool' : undefined);
  }

  #runStatement(statement: Statement, script: Script, isRepeat: boolean): void {
    const { command } = statement;
    const { databases, hasNode } = this.host;
    if (command.kind === 'set-variable') return this.#psql.set(command.name, command.value, statement.text);
    if (command.kind === 'connect') {
      this.#node = databases.connect(this.#node, command.database, this.#connections.has(this.#node));
      return void this.#connections.delete(this.#node);
    }
    const included = command.kind === 'include' ? this.host.resolve(script.file, command) : undefined;
    if (included && this.#running.has(included)) return;
    if (included && this.#includesLeft-- > 0) return this.#psql.within(() => this.#runEntries(included));

    const { executor, isFirst } = this.#connection();
    if (command.kind === 'create-database') databases.create(this.#node, command.database, hasNode);
    executor.session.toolRefusal = this.#section?.refusal;
    // Another history on this node may in truth run later, or never.
    executor.runOutermost(
      statement,
      isRepeat || this.#section?.isConditional === true || !isFirst,
      this.#section?.guard,
    );
  }

  #connection(): { executor: Executor; isFirst: boolean } {
    let connection = this.#connections.get(this.#node);
    if (!connection) {
      const { history, host } = this;
      const { log, nextId } = host;
      const { catalog, impliedSubscriber: unnamed, isFirst } = host.open(this.#node);
      const session = new ReplaySession(catalog, nextId);
      if (this.#section?.wrapped && !this.#spansNodes) session.restart('tool');
      const traits = [...this.#running].map((script) => script.traits);
      const holdsBothSides =
        traits.some((each) => each.createsSubscription) && !traits.some((each) => each.namesItsNodes);
      const impliedSubscriber = holdsBothSides ? unnamed : undefined;
      connection = {
        executor: new Executor(session, { history, log, psql: this.#psql, impliedSubscriber, nextId }),
        isFirst,
      };
      this.#connections.set(this.#node, connection);
    }
    return connection;
  }
}
