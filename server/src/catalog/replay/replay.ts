import type { Directive } from '../../project/config/directives';
import type { ConfigFile, Consumer } from '../../project/consumers/config-file';
import { DEFAULT_NODE } from '../../project/layout/roles';
import { traitsOf } from '../../project/layout/traits';
import type { History, Plan, Script, ScriptEntry } from '../../project/plan';
import type { Statement } from '../../sql/command';
import { statementsIn } from '../../sql/split';
import type { Log } from '../commands/scope';
import { Catalog } from '../model/catalog';
import type { Declared, Deployment, Inclusion } from '../model/deployment';
import { Journal, Registry } from '../model/journal';
import type { Execution, Reference } from '../model/objects';
import { Databases, serverOf } from './databases';
import { declaredSql } from './declared-sql';
import { ScriptRun } from './script-run';
import { importSiblingTable } from './sibling-tables';

/** How far everything had got before a script ran. */
interface Checkpoint {
  readonly script: Script;
  readonly includes: Inclusion[];
  readonly lastId: number;
  readonly notes: number;
  readonly references: number;
  readonly steps: number;
  /** The mark of each journal that existed by then. */
  readonly marks: readonly number[];
  readonly nodes: number;
}

/** Replays a plan's scripts, and after an edit only those from the edited one on. */
export class Replay implements Deployment {
  readonly catalogs = new Map<string, Catalog>();
  readonly impliedSubscribers = new Map<string, Catalog>();
  readonly notes: Log['notes'] = [];
  readonly references: Reference[] = [];
  readonly executions: Log['executions'] = [];
  /** Whether the result depends on the plan's sibling scripts. */
  hasAskedSiblings = false;
  configs: readonly ConfigFile[] = [];
  declared: readonly Declared[] = [];

  readonly #log: Log;
  readonly #checkpoints: Checkpoint[] = [];
  readonly #journal = new Journal();
  readonly #journals = [this.#journal];
  readonly #databases = new Databases(this.#journal);
  /** The history that first ran on each node. */
  readonly #firstHistories = new Registry<string, History>();
  readonly #scriptsRun = new Registry<Script, History>();
  readonly #frameworkMemory = new Registry<string, unknown>();
  readonly #senders = new WeakMap<Statement, Consumer>();
  #versions = new Map<string, number>();

  constructor(
    readonly plan: Plan,
    private lastId = 0,
  ) {
    const { notes, references, executions } = this;
    this.#log = {
      notes,
      references,
      executions,
      importSiblingTable: (name, scope) => {
        this.hasAskedSiblings ||= plan.siblingScripts.length > 1;
        const others = plan.siblingScripts.filter(
          (script) => !plan.histories.some(({ scripts }) => scripts.includes(script)),
        );
        return importSiblingTable(name, scope, others, (script) => this.#catalogsOfSibling(script));
      },
    };
  }

  get inclusions(): Inclusion[] {
    return this.#checkpoints.flatMap(({ includes }) => includes);
  }

  /** Whether a file that the scripts include has changed since it ran. */
  get hasEditedInclude(): boolean {
    return this.#checkpoints.some((checkpoint) => this.#includesEdited(checkpoint));
  }

  #includesEdited({ includes }: Checkpoint): boolean {
    return includes.some(({ from, include, script }) => this.plan.options.includedScript(from, include) !== script);
  }

  /** Catches up with the plan's scripts. `fromStart` replays even those that have not changed. */
  update(fromStart: boolean): void {
    const { histories } = this.plan;
    const scripts = histories.flatMap((history) => history.scripts);
    const versions = versionsInDirectives(scripts);
    const isStale = fromStart || JSON.stringify([...versions]) !== JSON.stringify([...this.#versions]);
    this.#versions = versions;
    const edited = isStale
      ? 0
      : scripts.findIndex((script, at) => {
          const checkpoint = this.#checkpoints[at];
          return checkpoint?.script !== script || this.#includesEdited(checkpoint);
        });
    if (edited < 0) return;
    this.#rewindTo(edited);
    // The parser and the replay each run faster while they have the processor's caches to themselves.
    for (const script of scripts.slice(edited)) parseAhead(script);
    let index = 0;
    for (const history of histories) {
      for (const script of history.scripts) {
        if (index >= edited) this.#runScript(this.#checkpoint(script), history);
        index++;
      }
    }
  }

  /** Runs what these consumers send, in place of what the former ones did. The migrations are not replayed. */
  declare(configs: readonly ConfigFile[], declared: readonly Declared[]): void {
    this.#rewindTo(this.plan.histories.reduce((count, { scripts }) => count + scripts.length, 0));
    this.configs = configs;
    this.declared = declared;
    for (const kind of ['publication', 'subscription', 'connector'])
      for (const each of declared) if (each.consumer.kind === kind) this.#runDeclared(each);
  }

  senderOf({ outermost }: Execution): Consumer | undefined {
    return this.#senders.get(outermost);
  }

  #runDeclared({ consumer, node: matched }: Declared): void {
    // What a connector sends depends on what the database has.
    const node =
      consumer.kind === 'connector'
        ? matched
        : consumer.kind === 'publication'
          ? (matched ?? consumer.node)
          : consumer.node;
    if (node === undefined) return;
    const { file, span, name = '', publication = '' } = consumer;
    const history = this.#firstHistories.get(matched ?? node) ?? historyOf(node, []);
    const entries: ScriptEntry[] = [{ kind: 'directive', directive: { kind: 'node', node, version: undefined, span } }];
    const script = { file, traits: traitsOf(''), entries, downStatements: [], directives: [] };
    const checkpoint = this.#checkpoint(script);
    const catalog = this.#catalog(node);
    const { statements, mayAddTables } = declaredSql(consumer, catalog);
    for (const statement of statements) this.#senders.set(statement, consumer);
    entries.push(...statements);
    this.#runScript(checkpoint, history);
    const published = catalog.publications.get(publication);
    if (published && mayAddTables && !published.allTables) catalog.journal.set(published, 'membersKnown', false);
    const subscription = consumer.kind === 'subscription' ? catalog.subscriptions.get(name) : undefined;
    if (subscription) catalog.journal.set(subscription, 'publisherNode', matched);
  }

  #checkpoint(script: Script): Checkpoint {
    const checkpoint = {
      script,
      includes: [],
      lastId: this.lastId,
      notes: this.notes.length,
      references: this.references.length,
      steps: this.executions.length,
      marks: this.#journals.map(({ mark }) => mark),
      nodes: this.catalogs.size,
    };
    this.#checkpoints.push(checkpoint);
    return checkpoint;
  }

  #rewindTo(index: number): void {
    const checkpoint = this.#checkpoints[index];
    if (!checkpoint) return;
    this.#checkpoints.length = index;
    this.lastId = checkpoint.lastId;
    this.notes.length = checkpoint.notes;
    this.references.length = checkpoint.references;
    this.executions.length = checkpoint.steps;
    // Cached filters still point into a discarded catalog, and would keep all that it holds alive.
    for (const [at, journal] of this.#journals.entries()) journal.undoTo(checkpoint.marks[at] ?? 0);
    this.#journals.length = checkpoint.marks.length;
    for (const node of [...this.catalogs.keys()].slice(checkpoint.nodes)) {
      this.catalogs.delete(node);
      this.impliedSubscribers.delete(node);
    }
  }

  #catalog(node: string): Catalog {
    let catalog = this.catalogs.get(node);
    if (!catalog) {
      const server = serverOf(node);
      catalog = new Catalog(node, this.#versions.get(server) ?? this.plan.options.versionOf(server));
      this.catalogs.set(node, catalog);
      const impliedSubscriber = new Catalog(node, catalog.version);
      this.impliedSubscribers.set(node, impliedSubscriber);
      this.#journals.push(catalog.journal, impliedSubscriber.journal);
    }
    return catalog;
  }

  #runScript({ script, includes }: Checkpoint, history: History): void {
    const run = new ScriptRun(script, history, {
      log: this.#log,
      databases: this.#databases,
      nextId: () => ++this.lastId,
      hasNode: (node) => this.catalogs.has(node),
      open: (node) => {
        if (!this.#firstHistories.get(node)) this.#journal.put(this.#firstHistories, node, history);
        const catalog = this.#catalog(node);
        const isFirst = this.#firstHistories.get(node) === history;
        return { catalog, impliedSubscriber: this.impliedSubscribers.get(node), isFirst };
      },
      follow: (directive, node) => this.#follow(directive, node),
      resolve: (from, include) => {
        const included = this.plan.options.includedScript(from, include);
        includes.push({ from, include, script: included });
        return included;
      },
      recall: (key) => this.#frameworkMemory.get(`${history.node} ${history.folder} ${key}`),
      remember: (key, value) =>
        this.#journal.put(this.#frameworkMemory, `${history.node} ${history.folder} ${key}`, value),
      hasRunBefore: (each) => {
        const hasRun = this.#scriptsRun.get(each) === history;
        this.#journal.put(this.#scriptsRun, each, history);
        return hasRun;
      },
    });
    run.run();
  }

  #follow(directive: Directive, node: string): void {
    if (directive.kind !== 'node' && directive.kind !== 'snapshot' && directive.kind !== 'subscription') return;
    const catalog = this.#catalog(node);
    const { journal } = catalog;
    if (directive.kind === 'snapshot') journal.set(catalog, 'isSnapshot', true);
    const subscription = directive.kind === 'subscription' ? catalog.subscriptions.get(directive.name) : undefined;
    if (directive.kind !== 'subscription' || !subscription) return;
    journal.set(subscription, 'enabled', directive.enabled);
    journal.set(subscription, 'pickedUp', directive.tables);
    journal.set(subscription, 'publisherNode', directive.publisher);
    journal.set(subscription, 'refreshed', subscription.created);
  }

  #catalogsOfSibling(script: Script): readonly Catalog[] {
    let catalogs = siblingCatalogs.get(script);
    if (!catalogs) {
      const history = historyOf(DEFAULT_NODE, [script]);
      // A sibling's statements count as earlier than any of the importing script's.
      const replay = new Replay({ ...this.plan, histories: [history], siblingScripts: [] }, -(2 ** 30));
      replay.update(true);
      siblingCatalogs.set(script, (catalogs = [...replay.catalogs.values()]));
    }
    return catalogs;
  }
}

const siblingCatalogs = new WeakMap<Script, readonly Catalog[]>();

/** A statement is parsed when its command is first read. */
function parseAhead(script: Script): void {
  if (script.code) script.code.parse?.();
  else statementsIn(script.entries).forEach(({ command }) => command);
}

function historyOf(node: string, scripts: readonly Script[]): History {
  return { node, otherNodes: new Map(), folder: undefined, tool: undefined, scripts };
}

function versionsInDirectives(scripts: readonly Script[]): Map<string, number> {
  const directives = scripts.filter(({ traits }) => traits.namesItsNodes).flatMap((script) => script.directives);
  return new Map(
    directives.flatMap((directive) =>
      directive.kind === 'node' && directive.version ? [[directive.node, directive.version]] : [],
    ),
  );
}
