import { SourceFile } from '../base/source';
import { quoteName } from '../postgres/quote';
import { type Side, SIDES } from '../postgres/sides';
import { type Config, parseConfig } from '../project/config/schema';
import type { Mispairing } from '../replication/mispairing';
import type { Failure, Finding } from '../review/finding';
import { type Review, type Settings, Workspace } from '../review/workspace';
import { RULE_INFO } from '../rules';
import type { LiveServer, PairRule, ServerPair } from '../rules/server/pair-rule';
import { loadParser } from '../sql/parser';
import { AUDIT_PATH, writeDocument } from './audit/document';
import { mispairingOf, pairUp, type PulledServer, type ReadDatabase } from './audit/pairing';
import { readSnapshot, TIMEOUT_SECONDS } from './audit/pull/read';
import { SideError } from './connection/error';
import { openSession, type Session, type SessionOptions } from './connection/session';
import type { Target, Targets } from './connection/target';
import { Refusals } from './refusals';
import { type LiveReport, nodeChecksOf } from './report';
import { readServerFacts } from './server-facts';

export interface Progress {
  readonly message: string;
  readonly done?: number;
  readonly total?: number;
}

export interface PairOptions extends SessionOptions {
  /** A replint.json. Its `rules` and `externalConsumers` apply. */
  readonly config?: { readonly path: string; readonly text: string };
  readonly rules?: Settings['rules'];
  readonly onProgress?: (progress: Progress) => void;
}

export interface DatabaseToOpen {
  readonly node: string;
  readonly role: Side;
  readonly target: Target;
}

export type OpenDatabase = PulledServer & LiveServer;

/** One or both sides with a session each, their catalogs pulled and reviewed. It holds inside `withPair`. */
export interface Pair extends ServerPair<OpenDatabase> {
  /** The databases as one script, with node directives. The spans of findings point into it. */
  readonly text: string;
  /** What the rules on SQL say of that script. */
  readonly review: Review;
  /** Set where both sides are given and the subscriber does not read the publisher. */
  readonly notice: Mispairing | undefined;
  /** Runs a rule, with the user's severities. */
  judge<Evidence>(rule: PairRule<Evidence>, evidence: Evidence): Finding[];
  /** What a command hands to the terminal or the editor. */
  report(findings: readonly Finding[], failures?: readonly Failure[]): LiveReport;
}

/** Opens the sides that are given, and closes them after `use`. Throws a SideError if one cannot be reached or read. */
export function withPair<Result>(
  targets: Targets,
  options: PairOptions,
  use: (pair: Pair) => Promise<Result>,
): Promise<Result> {
  return withDatabases(databasesOf(targets), options, use);
}

export function databasesOf(targets: Targets): DatabaseToOpen[] {
  return SIDES.flatMap((role) => (targets[role] ? [{ node: role, role, target: targets[role] }] : []));
}

/** The same for any number of nodes. The first of each role make the pair. `amend` changes what is reviewed. */
export async function withDatabases<Result>(
  databases: readonly DatabaseToOpen[],
  options: PairOptions,
  use: (pair: Pair) => Promise<Result>,
  amend = (servers: PulledServer[]): PulledServer[] => servers,
): Promise<Result> {
  const workspace = workspaceFor(options);
  const sessions: Session[] = [];
  options.onProgress?.({ message: 'Reading the catalogs' });
  try {
    const reads = databases.map((database) =>
      onSide(database.role, options.signal, () => read(database, options, sessions)),
    );
    // Each session must have been opened or given up before any is closed.
    await Promise.allSettled(reads);
    const servers = pairUp(await Promise.all(reads));
    await loadParser();
    return await use(reviewed(amend(servers), workspace));
  } finally {
    await Promise.all(sessions.map((session) => session.close()));
  }
}

/** Both sides, for a command that has nothing to say of one alone. */
export function requireBoth({ publisher, subscriber, notice }: Pair): Record<Side, OpenDatabase> {
  if (!publisher || !subscriber) throw new Error('This needs both a publisher and a subscriber.');
  if (notice) throw new Error(notice.text);
  return { publisher, subscriber };
}

/** Names the side in whatever `work` throws, except an abort. */
export async function onSide<Result>(
  side: Side,
  signal: AbortSignal | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    signal?.throwIfAborted();
    throw new SideError(side, error);
  }
}

async function read(database: DatabaseToOpen, options: SessionOptions, opened: Session[]): Promise<ReadDatabase> {
  const session = await openSession(database.target, {
    ...options,
    timeoutSeconds: options.timeoutSeconds ?? TIMEOUT_SECONDS,
  });
  opened.push(session);
  const refusals = new Refusals();
  const snapshot = await readSnapshot(session, refusals);
  return { ...database, session, refusals, snapshot, facts: await readServerFacts(session, snapshot, refusals) };
}

function reviewed(pulled: readonly PulledServer[], workspace: Workspace): Pair {
  const document = writeDocument(pulled);
  workspace.setFile(AUDIT_PATH, document.text);
  const review = workspace.review();
  const file = workspace.file(AUDIT_PATH) as SourceFile;
  const [topology] = review.topologiesOf(AUDIT_PATH);
  const servers = pulled.map((server): OpenDatabase => {
    const catalog = topology?.catalogs.find(({ node }) => node === server.node);
    if (!catalog)
      throw new Error(`The catalog of the ${server.role} could not be reviewed: ${review.failures[0]?.message ?? ''}`);
    return { ...server, catalog };
  });
  const [publisher, subscriber] = SIDES.map((side) => servers.find(({ role }) => role === side));
  const links = (topology?.links ?? []).filter(
    (link) => link.home === subscriber?.catalog && publisher !== undefined && link.publisher === publisher.catalog,
  );
  const pair = { servers, publisher, subscriber, links };
  const notice = publisher && subscriber && mispairingOf(publisher, subscriber);
  return {
    ...pair,
    text: document.text,
    review,
    notice,
    judge: (rule, evidence) =>
      review.toFindings(
        rule,
        [...rule.check(pair, evidence)].map(({ side, ...report }) => ({
          ...report,
          at: { file, ...document.rangeOf(pair[side], report.object) },
        })),
      ),
    report: (findings, failures = []) => ({
      subject: servers.map(({ role, facts }) => `${role} ${quoteName(facts.database)}`).join(' and '),
      findings,
      failures,
      notice,
      unchecked: servers.flatMap(({ role, refusals }) => refusals.describe(role)),
      nodeChecks: servers.flatMap((server) => nodeChecksOf(server, servers)),
    }),
  };
}

export function settingsIn(config: PairOptions['config']): Config {
  if (!config) return {};
  try {
    return parseConfig(new SourceFile(config.path, config.text).text, [...RULE_INFO.keys()]);
  } catch (error) {
    throw new Error(`${config.path}: ${(error as Error).message}`, { cause: error });
  }
}

/** The rest of a replint.json is about files. */
function workspaceFor({ config, rules }: PairOptions): Workspace {
  const workspace = new Workspace({ configPath: config?.path, rules });
  const whole = settingsIn(config);
  if (config)
    workspace.setFile(config.path, JSON.stringify({ rules: whole.rules, externalConsumers: whole.externalConsumers }));
  return workspace;
}
