import { SourceFile } from '../../base/source';
import type { Catalog } from '../../catalog/model/catalog';
import { SIDES } from '../../postgres/sides';
import { parseConfig } from '../../project/config/schema';
import type { Failure, Finding } from '../../review/finding';
import { type Settings, Workspace } from '../../review/workspace';
import { RULE_INFO, SERVER_CHECKS } from '../../rules';
import type { AuditedServer } from '../../rules/server/server-rule';
import { loadParser } from '../../sql/parser';
import { SideError } from '../connection/error';
import { withSession } from '../connection/session';
import type { Target, Targets } from '../connection/target';
import { describeServerObject, type PulledServer, writeDocument } from './document';
import { subscriptionsReading } from './pairing';
import { readSnapshot, TIMEOUT_SECONDS } from './pull/read';
import type { Snapshot } from './pull/snapshot';
import { type IdentifiedFacts, readServerFacts } from './server-facts';

/** The path of the audit's document in the spans of its findings. */
export const AUDIT_PATH = '<audit>';

export interface AuditSettings {
  /** A replint.json. Its `rules` and `externalConsumers` apply. */
  readonly config?: { readonly path: string; readonly text: string };
  readonly rules?: Settings['rules'];
}

export interface Audit {
  /** The audited databases as one script, with node directives. */
  readonly text: string;
  /** All findings, in the order of the text. */
  readonly findings: readonly Finding[];
  /** The findings that a review of the text alone would not give. */
  readonly serverFindings: readonly Finding[];
  readonly failures: readonly Failure[];
  readonly databases: readonly AuditedDatabase[];
}

interface AuditedDatabase extends PulledServer {
  catalog(): Catalog | undefined;
}

export interface DatabaseToAudit extends Pick<AuditedServer, 'node' | 'role'> {
  readonly target: Target;
}

/** Runs every rule on the catalogs of one or both sides, and the checks that need a server. */
export function auditServers(targets: Targets, settings: AuditSettings = {}): Promise<Audit> {
  const databases = SIDES.flatMap((role) => {
    const target = targets[role];
    return target ? [{ node: role, role, target }] : [];
  });
  return auditDatabases(databases, settings);
}

export async function auditDatabases(
  databases: readonly DatabaseToAudit[],
  settings: AuditSettings = {},
): Promise<Audit> {
  const workspace = workspaceFor(settings);
  const servers = pair(await Promise.all(databases.map(read)));
  await loadParser();
  const document = writeDocument(servers);
  workspace.setFile(AUDIT_PATH, document.text);
  const review = workspace.review();
  const file = workspace.file(AUDIT_PATH) as SourceFile;
  const catalogs = (): Catalog[] => review.topologiesOf(AUDIT_PATH).flatMap((topology) => topology.catalogs);

  const serverFindings = SERVER_CHECKS.flatMap((rule) =>
    review.toFindings(
      rule,
      servers.flatMap((server) =>
        [...rule.check(server)].map(({ subject, ...report }) => ({
          ...report,
          at: { file, ...document.rangeOf(server.node, subject) },
          object: describeServerObject(subject),
        })),
      ),
    ),
  );
  return {
    text: document.text,
    findings: [...serverFindings, ...review.findings].sort((a, b) => a.span.start - b.span.start),
    serverFindings,
    failures: review.failures,
    databases: servers.map((server) => ({
      ...server,
      catalog: () => catalogs().find(({ node }) => node === server.node),
    })),
  };
}

/** The rest of a replint.json is about files, and a server shows for itself what is published. */
function workspaceFor({ config, rules }: AuditSettings): Workspace {
  const workspace = new Workspace({ configPath: config?.path, rules });
  if (!config) return workspace;
  try {
    const whole = parseConfig(new SourceFile(config.path, config.text).text, [...RULE_INFO.keys()]);
    workspace.setFile(config.path, JSON.stringify({ rules: whole.rules, externalConsumers: whole.externalConsumers }));
    return workspace;
  } catch (error) {
    throw new Error(`${config.path}: ${(error as Error).message}`, { cause: error });
  }
}

interface ReadDatabase extends DatabaseToAudit {
  readonly snapshot: Snapshot;
  readonly facts: IdentifiedFacts;
}

function read(database: DatabaseToAudit): Promise<ReadDatabase> {
  return withSession(database.target, { timeoutSeconds: TIMEOUT_SECONDS }, async (session) => ({
    ...database,
    snapshot: await readSnapshot(session),
    facts: await readServerFacts(session),
  })).catch((error: unknown) => {
    throw new SideError(database.role, error);
  });
}

/** Works out which subscription reads which of the other databases, in either direction. */
function pair(databases: readonly ReadDatabase[]): PulledServer[] {
  const places = new Set(databases.map(({ facts }) => `${facts.instance} ${facts.database}`));
  if (places.size < databases.length) throw new Error('The publisher and the subscriber are the same database.');
  const links = databases.flatMap((from) =>
    databases.filter((to) => to !== from).map((to) => ({ from, to, names: subscriptionsReading(to, from) })),
  );
  return databases.map((database) => {
    const { node, role, snapshot, facts } = database;
    const publisherOf = (name: string): string | null =>
      links.find(({ to, names }) => to === database && names.has(name))?.from.node ?? null;
    return {
      node,
      role,
      snapshot,
      facts,
      publishers: new Map(snapshot.subscriptions.map(({ name }) => [name, publisherOf(name)])),
      readers: links
        .filter(({ from }) => from === database)
        .flatMap(({ to, names }) =>
          to.facts.subscriptions.filter(({ name }) => names.has(name)).map((reader) => ({ ...reader, node: to.node })),
        ),
    };
  });
}
