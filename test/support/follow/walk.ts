import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Step } from '../../../server/src/changes/step';
import { startPsql } from '../psql';
import { Application, type Workload } from './application';
import { noteFollowed } from './coverage';
import { differencesIn, findTable, type Flow, flowsOf } from './rows';
import {
  type Database,
  holdBack,
  type LiveSubscription,
  type OpenDatabase,
  ServerLog,
  settle,
  subscriptionsAmong,
  withLocalConnections,
} from './streams';

/** Each node's database, by the name that the steps use. */
export type Nodes = Record<string, Database>;

export interface FollowOptions extends Workload {
  /** Where the application writes at first. By default on the nodes that subscribe to nothing, or else on the first. */
  writeOn?: readonly string[];
  /** The stream fails before the steps, or may while they run. Without this, any error of a worker fails the test. */
  startsBroken?: boolean;
  /** The subscribers apply nothing, except during a `wait` or a step that has the word "subscription". */
  lagging?: boolean;
  /** Subscriptions that may end disabled, and whose tables are not compared. */
  retired?: readonly string[];
  /** Lists findings, before and after. One that only the second list has fails the test. */
  findings?: () => Promise<readonly string[]> | readonly string[];
}

export interface Followed {
  /** How many writes changed a row, and the messages with which others were refused. */
  accepted: number;
  refusals: string[];
  /** The errors of replication workers, from the first step to the end. */
  streamErrors: string[];
  /** What psql printed. */
  output: string;
}

const STEP_TIMEOUT_MS = 90_000;
// A step that mends a stall meets its error a few times. One that waits in vain meets it for ever.
const REPEATS_IN_VAIN = 60;
const NO_IDENTITY = /^cannot (update|delete from) table/;

/** One way through some steps, from the first write to the comparison. */
export class Walk {
  readonly #application: Application;
  readonly #folder = mkdtempSync(join(tmpdir(), 'replint-follow-'));
  readonly #ran: string[] = [];
  #output = '';
  #stepLog: ServerLog;
  #stepStart = Date.now();
  #release: (() => Promise<void>) | undefined;

  private constructor(
    private readonly nodes: ReadonlyMap<string, OpenDatabase>,
    private readonly options: FollowOptions,
  ) {
    this.#application = new Application(nodes, options);
    this.#stepLog = this.#newLog();
  }

  static async take(nodes: Nodes, options: FollowOptions, steps: (walk: Walk) => Promise<void>): Promise<Followed> {
    const open = new Map<string, OpenDatabase>();
    for (const [name, { cluster, database }] of Object.entries(nodes))
      open.set(name, { cluster, database, session: await cluster.connect(database) });
    const walk = new Walk(open, options);
    try {
      return await walk.#take(steps);
    } finally {
      await walk.#application.close();
      for (const { session } of open.values()) await session.end();
      rmSync(walk.#folder, { recursive: true });
    }
  }

  async #take(steps: (walk: Walk) => Promise<void>): Promise<Followed> {
    const { startsBroken, findings } = this.options;
    const application = this.#application;
    const knownFindings = (await findings?.()) ?? [];
    const subscriptions = await this.#subscriptions();
    // The steps are for a stream that is under way, not for one whose first copy happens to be still running.
    if (!startsBroken) await settle(subscriptions, this.#newLog());
    const earlierFlows = await flowsOf(subscriptions);
    const log = this.#newLog();

    for (const node of this.options.writeOn ?? this.#sources(subscriptions))
      await application.resume(this.#known(node));
    application.start();
    await steps(this);
    await application.stop();
    const problems = await this.#problemsAtEnd(earlierFlows);

    const streamErrors = [...log.errors().keys()];
    if (!startsBroken && problems.length === 0)
      problems.push(...streamErrors.map((each) => `A worker failed: ${each}`));
    const gained = ((await findings?.()) ?? []).filter((finding) => !knownFindings.includes(finding));
    problems.push(...gained.map((finding) => `A new finding: ${finding}`));
    if (problems.length > 0) throw new Error(`${problems.join('\n')}\nafter:\n${this.#ran.join('\n')}`);

    this.#ran.forEach(noteFollowed);
    const refusals = application.refusals.map(({ message }) => message);
    return { accepted: application.accepted, refusals, streamErrors, output: this.#output };
  }

  /** All that comes before a step's SQL: a round of writes, and what a `pause` or `resume` asks for. */
  async approach({ action, node, sql = '' }: Step): Promise<void> {
    this.#known(node);
    if (this.options.lagging) this.#release ??= await holdBack([...this.nodes.values()]);
    await this.#application.round();
    if (action === 'pause') await this.#application.pause(node);
    if (action === 'resume') await this.#application.resume(node);
    if (action === 'wait' || /subscription/i.test(sql)) await this.#letApply();
    [this.#stepLog, this.#stepStart] = [this.#newLog(), Date.now()];
  }

  /** `prompts` are answered with Enter, once `answer` has dealt with them. */
  async runPsql(
    node: string,
    sql: string,
    variables: Record<string, string>,
    prompts?: { pattern: RegExp; answer(prompt: string): Promise<void> },
  ): Promise<void> {
    const { cluster, database } = this.nodes.get(node)!;
    const text = withLocalConnections(sql, this.nodes);
    const { psql, ended } = startPsql(cluster, cluster.url(database), this.#folder, text, variables);
    this.#ran.push(sql);

    let failure: unknown;
    const giveUp = (reason: unknown) => {
      failure ??= reason;
      psql.stdin!.end();
      psql.kill('SIGINT');
    };
    let unread = '';
    if (!prompts) psql.stdin!.end();
    psql.stdout!.on('data', (chunk: string) => {
      const prompt = prompts && (unread += chunk).match(prompts.pattern)?.at(-1);
      if (!prompt) return;
      unread = '';
      prompts.answer(prompt).then(() => psql.stdin!.write('\n'), giveUp);
    });
    const watch = setInterval(() => {
      const stall = this.#stepLog.stall(REPEATS_IN_VAIN);
      if (stall) giveUp(`The stream stalls: ${stall}`);
      if (Date.now() - this.#stepStart > STEP_TIMEOUT_MS) giveUp('The step does not end.');
    }, 500);

    const { status, stdout, stderr } = await ended.finally(() => clearInterval(watch));
    this.#output += stdout + stderr;
    if (failure !== undefined || status !== 0)
      throw new Error(`${failure ?? 'A step failed.'}\n${stderr}\nin psql on ${node}:\n${sql}\n${stdout.slice(-300)}`);
  }

  async #problemsAtEnd(earlierFlows: readonly Flow[]): Promise<string[]> {
    const application = this.#application;
    if (application.isPaused) return ['The steps leave the application paused.'];
    const log = this.#newLog();
    const refusedBefore = application.refusals.length;
    await application.round();
    await this.#letApply();
    const subscriptions = await this.#subscriptions();
    const stopped = subscriptions.flatMap(({ name, isEnabled, publisher }) => [
      ...(isEnabled ? [] : [`${name} is disabled.`]),
      ...(publisher ? [] : [`${name} reads from none of the nodes.`]),
    ]);
    if (stopped.length > 0) return stopped;
    // The second round comes after every copy, so it has to travel through the stream.
    await settle(subscriptions, log);
    await application.round();
    await settle(subscriptions, log);
    const stall = log.stall();
    if (stall) return [`The stream stalls: ${stall}`];

    const blocked = application.refusals.slice(refusedBefore).find(({ message }) => NO_IDENTITY.test(message));
    if (blocked) return [`The publisher refuses writes: ${blocked.message}`];
    const flows = await this.#flowsToCompare(subscriptions, earlierFlows);
    if (flows.length === 0) return ['No table is replicated, so nothing was compared.'];
    return [...(await differencesIn(flows)), ...application.shortcomings()];
  }

  /** A table that the steps took out of its stream still has to be equal, unless the stream now runs the other way. */
  async #flowsToCompare(subscriptions: readonly LiveSubscription[], earlier: readonly Flow[]): Promise<Flow[]> {
    const { alsoTables = [], ignoreTables = [] } = this.options;
    const flows = await flowsOf(subscriptions);
    const expected = [
      ...earlier.map((flow) => ({ ...flow, key: flow.oid as number | string })),
      ...subscriptions.flatMap(({ publisher, subscriber }) =>
        alsoTables.map((key) => ({ publisher: publisher!, subscriber, key })),
      ),
    ];
    for (const { key, ...flow } of expected) {
      const found = await findTable(flow.publisher, key);
      const ends = [flow.publisher, flow.subscriber];
      const isCarried = flows.some(
        ({ table, publisher, subscriber }) =>
          table === found?.table && ends.includes(publisher) && ends.includes(subscriber),
      );
      if (found && !isCarried) flows.push({ ...flow, ...found });
    }
    const kept: Flow[] = [];
    for (const flow of flows) {
      const ignored = [];
      for (const name of ignoreTables) ignored.push((await findTable(flow.publisher, name))?.oid);
      if (!ignored.includes(flow.oid)) kept.push(flow);
    }
    return kept;
  }

  async #letApply(): Promise<void> {
    await this.#release?.();
    this.#release = undefined;
  }

  async #subscriptions(): Promise<LiveSubscription[]> {
    const all = await subscriptionsAmong([...this.nodes.values()]);
    return all.filter(({ name }) => !this.options.retired?.includes(name));
  }

  #sources(subscriptions: readonly LiveSubscription[]): string[] {
    const names = [...this.nodes.keys()];
    const sources = names.filter((name) => {
      const node = this.nodes.get(name);
      return (
        subscriptions.some((each) => each.publisher === node) && !subscriptions.some((each) => each.subscriber === node)
      );
    });
    return sources.length > 0 ? sources : names.slice(0, 1);
  }

  #known(node: string): string {
    if (!this.nodes.has(node)) throw new Error(`No database was given for the node ${node}.`);
    return node;
  }

  #newLog(): ServerLog {
    return new ServerLog([...this.nodes.values()].map(({ cluster }) => cluster));
  }
}
