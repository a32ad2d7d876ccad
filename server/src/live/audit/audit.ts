import type { Catalog } from '../../catalog/model/catalog';
import type { Finding } from '../../review/finding';
import { SERVER_CHECKS } from '../../rules';
import type { Targets } from '../connection/target';
import { type DatabaseToOpen, type Pair, type PairOptions, withDatabases, withPair } from '../pair';
import type { LiveReport } from '../report';
import { causesFirst } from './order';
import type { PulledServer } from './pairing';

export type AuditSettings = PairOptions;

export interface Audit extends LiveReport {
  /** The audited databases as one script, with node directives. */
  readonly text: string;
  /** The findings that a review of the text alone would not give. */
  readonly serverFindings: readonly Finding[];
  readonly databases: readonly AuditedDatabase[];
}

interface AuditedDatabase extends Pick<PulledServer, 'role' | 'facts' | 'publishers'> {
  catalog(): Catalog;
}

/** Runs every rule on the catalogs of one or both sides, and the checks that need a server. */
export function auditServers(targets: Targets, settings: AuditSettings = {}): Promise<Audit> {
  return withPair(targets, settings, audit);
}

export function auditDatabases(databases: readonly DatabaseToOpen[], settings: AuditSettings = {}): Promise<Audit> {
  return withDatabases(databases, settings, audit);
}

function audit(pair: Pair): Promise<Audit> {
  const { review, text, servers } = pair;
  const serverFindings = SERVER_CHECKS.flatMap((rule) => pair.judge(rule, undefined));
  return Promise.resolve({
    ...pair.report(causesFirst([...serverFindings, ...review.findings]), review.failures),
    text,
    serverFindings,
    databases: servers.map(({ role, facts, publishers, catalog }) => ({
      role,
      facts,
      publishers,
      catalog: () => catalog,
    })),
  });
}
