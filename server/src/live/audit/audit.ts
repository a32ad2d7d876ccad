import type { Catalog } from '../../catalog/model/catalog';
import type { Side } from '../../postgres/sides';
import { type HeldWal, heldWal, type WalFacts } from '../../postgres/wal-holders';
import type { Finding } from '../../review/finding';
import { SERVER_CHECKS } from '../../rules';
import type { AuditEvidence } from '../../rules/server/evidence';
import type { Targets } from '../connection/target';
import { Evidence } from '../evidence';
import {
  type DatabaseToOpen,
  databasesOf,
  onSide,
  type OpenDatabase,
  type Pair,
  type PairOptions,
  settingsIn,
  withDatabases,
} from '../pair';
import type { LiveReport } from '../report';
import { readWalFacts } from '../wal-facts';
import { readAccess } from './access';
import { gapsOfAssumption, readPreflight, withAssumed, withRealFixes } from './assumed';
import { causesFirst } from './order';
import type { PulledServer } from './pairing';
import { watchWorkers } from './workers';

export interface AuditSettings extends PairOptions {
  /** Tables to judge as if they were published, beside those in the config's `assumePublished`. */
  readonly assumePublished?: readonly string[];
}

export interface Audit extends LiveReport {
  /** The audited databases as one script, with node directives. */
  readonly text: string;
  /** The findings that a review of the text alone would not give. */
  readonly serverFindings: readonly Finding[];
  readonly databases: readonly AuditedDatabase[];
  /** Who holds the WAL of the publisher, or of a subscriber that is audited alone. */
  readonly wal: HeldWal | undefined;
}

interface AuditedDatabase extends Pick<PulledServer, 'role' | 'facts' | 'publishers'> {
  /** The server refused to list its subscriptions, so its catalog has none. */
  readonly hidesSubscriptions: boolean;
  catalog(): Catalog;
}

/** Runs every rule on the catalogs of one or both sides, and the checks that need a server. */
export function auditServers(targets: Targets, settings: AuditSettings = {}): Promise<Audit> {
  return auditDatabases(databasesOf(targets), settings);
}

export async function auditDatabases(
  databases: readonly DatabaseToOpen[],
  settings: AuditSettings = {},
): Promise<Audit> {
  const patterns = [...(settingsIn(settings.config).assumePublished ?? []), ...(settings.assumePublished ?? [])];
  const use = async (pair: Pair): Promise<Audit> =>
    auditOf(pair, await readEvidence(pair, settings, patterns), patterns);
  return withDatabases(databases, settings, use, (servers) => withAssumed(servers, patterns));
}

function auditOf(pair: Pair, evidence: AuditEvidence, patterns: readonly string[]): Audit {
  const { review, text, servers, publisher, subscriber } = pair;
  const serverFindings = SERVER_CHECKS.flatMap((rule) => pair.judge(rule, evidence));
  const report = pair.report(causesFirst([...serverFindings, ...review.findings.map(withRealFixes)]), review.failures);
  const isTarget =
    evidence.preflight && report.notice?.id === 'not-a-pair' && subscriber?.facts.subscriptions.length === 0;
  const wal = evidence.wal.publisher ?? evidence.wal.subscriber;
  return {
    ...report,
    notice: isTarget ? undefined : report.notice,
    unchecked: [...report.unchecked, ...gapsOfAssumption(publisher, subscriber, patterns)],
    text,
    serverFindings,
    wal: wal && heldWal(wal),
    databases: servers.map(({ role, facts, publishers, catalog }) => ({
      role,
      facts,
      publishers,
      hidesSubscriptions: facts.enabledSubscriptions === undefined,
      catalog: () => catalog,
    })),
  };
}

async function readEvidence(
  { publisher, subscriber }: Pair,
  settings: AuditSettings,
  patterns: readonly string[],
): Promise<AuditEvidence> {
  const on = <Result>(
    server: OpenDatabase | undefined,
    read: (server: OpenDatabase) => Promise<Result>,
  ): Promise<Result> | undefined => server && onSide(server.role, settings.signal, () => read(server));
  const wal: Partial<Record<Side, WalFacts>> = { publisher: await on(publisher, readWal) };
  if (subscriber?.facts.instance !== publisher?.facts.instance) wal.subscriber = await on(subscriber, readWal);
  return {
    wal,
    access: (await on(publisher, readAccess)) ?? [],
    failures: (await on(subscriber, (server) => watchWorkers(server, settings))) ?? [],
    preflight:
      patterns.length > 0 ? await on(publisher, (server) => readPreflight(server, subscriber, patterns)) : undefined,
  };
}

async function readWal({ session, refusals }: OpenDatabase): Promise<WalFacts> {
  const evidence = new Evidence(session);
  const facts = await readWalFacts(session, evidence);
  for (const { what, reason } of evidence.unread) refusals.note(what, reason);
  return facts;
}
