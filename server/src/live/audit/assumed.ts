// A database is judged as if some tables were published by adding a publication to its text, and nothing to the server.
import { type QualifiedName, sqlNameOf } from '../../postgres/database-object';
import { tableMatcher } from '../../project/config/patterns';
import { ASSUMED_NAME } from '../../replication/assumed';
import type { Finding } from '../../review/finding';
import type { AssumedRelation, PreflightFacts } from '../../rules/server/evidence';
import type { OpenDatabase } from '../pair';
import type { PulledServer } from './pairing';
import type { PulledRelation, Snapshot } from './pull/snapshot';

/** Whether a pattern matches the relation, or a table whose partition or sequence it is. */
function matching({ relations }: Snapshot, patterns: readonly string[]): PulledRelation[] {
  const matchers = patterns.map(tableMatcher);
  const byOid = new Map(relations.map((relation) => [relation.oid, relation]));
  const isMatch = ({ schema, name, belongsTo }: PulledRelation): boolean =>
    matchers.some((matcher) => matcher(schema, name)) ||
    belongsTo.some((oid) => {
      const whole = byOid.get(oid);
      return whole !== undefined && isMatch(whole);
    });
  return relations.filter(isMatch);
}

function assumedRelations(snapshot: Snapshot, patterns: readonly string[]): AssumedRelation[] {
  return matching(snapshot, patterns).flatMap(({ schema, name, kind, isUnlogged }): AssumedRelation[] => {
    if (kind === 'v' || kind === 'f') return [];
    const table = isUnlogged ? 'unlogged table' : 'table';
    return [{ schema, name, kind: kind === 'S' ? 'sequence' : kind === 'm' ? 'materialized view' : table }];
  });
}

/** Whether the subscriber is a target that has yet to subscribe, and already has some of the tables. */
function isReadyTarget(subscriber: PulledServer, tables: readonly QualifiedName[]): boolean {
  const own = new Set(subscriber.snapshot.relations.map(sqlNameOf));
  return ![...subscriber.publishers.values()].some(Boolean) && tables.some((table) => own.has(sqlNameOf(table)));
}

/** Adds the publication to the publisher's text, and to a target's a disabled subscription that has picked nothing up. */
export function withAssumed(servers: readonly PulledServer[], patterns: readonly string[]): PulledServer[] {
  const publisher = servers.find(({ role }) => role === 'publisher');
  const tables = publisher ? assumedRelations(publisher.snapshot, patterns).filter(({ kind }) => kind === 'table') : [];
  if (!publisher || tables.length === 0) return [...servers];
  return servers.map((server) => {
    const { snapshot } = server;
    if (server === publisher) {
      const members = tables.map((table) => `ALTER PUBLICATION ${ASSUMED_NAME} ADD TABLE ONLY ${sqlNameOf(table)};\n`);
      const script = `${snapshot.script}\n-- The server does not have this.\nCREATE PUBLICATION ${ASSUMED_NAME};\n${members.join('')}`;
      return { ...server, snapshot: { ...snapshot, script } };
    }
    if (!isReadyTarget(server, tables)) return server;
    const assumed = {
      oid: 0,
      name: ASSUMED_NAME,
      enabled: false,
      slot: ASSUMED_NAME,
      publications: [ASSUMED_NAME],
      options: {},
      tables: [],
    };
    return {
      ...server,
      snapshot: { ...snapshot, subscriptions: [...snapshot.subscriptions, assumed] },
      publishers: new Map([...server.publishers, [ASSUMED_NAME, publisher.node]]),
    };
  });
}

/** No server has the assumed publication or subscription, so a fix that changes one cannot be run. */
export function withRealFixes(finding: Finding): Finding {
  const fixes: Finding['fixes'] = () =>
    finding.fixes().filter(({ migration }) => !migration?.some(({ sql }) => sql?.includes(ASSUMED_NAME)));
  return { ...finding, fixes };
}

/** A sentence for each thing that the assumption leaves unchecked. */
export function gapsOfAssumption(
  publisher: OpenDatabase | undefined,
  subscriber: OpenDatabase | undefined,
  patterns: readonly string[],
): string[] {
  if (!publisher || patterns.length === 0) return [];
  const idle = patterns.filter((pattern) => matching(publisher.snapshot, [pattern]).length === 0);
  const isBare = subscriber && ![...subscriber.publishers.values()].some(Boolean);
  return [
    ...idle.map(
      (pattern) => `Not checked: ${pattern}, which is assumed to be published, matches nothing on the publisher.`,
    ),
    ...(isBare
      ? ["Not checked: the subscriber's columns, types and keys, since it has none of those tables yet."]
      : []),
  ];
}

export async function readPreflight(
  publisher: OpenDatabase,
  subscriber: OpenDatabase | undefined,
  patterns: readonly string[],
): Promise<PreflightFacts> {
  const names = async ({ session, refusals }: OpenDatabase, sql: string): Promise<string[] | undefined> =>
    (await refusals.attempt('extensions', () => session.query<{ name: string }>(sql)))?.map(({ name }) => name);
  const installed = await names(publisher, 'SELECT extname AS name FROM pg_extension ORDER BY 1');
  const available =
    subscriber &&
    (await names(subscriber, 'SELECT name FROM pg_available_extensions UNION SELECT extname FROM pg_extension'));
  const largeObjects = await publisher.refusals.attempt('large objects', () =>
    publisher.session.queryRow<{ count: number }>('SELECT count(*)::float8 FROM pg_largeobject_metadata'),
  );
  return {
    relations: assumedRelations(publisher.snapshot, patterns),
    largeObjects: largeObjects?.count ?? 0,
    unavailableExtensions: installed?.filter((name) => available && !available.includes(name)) ?? [],
  };
}
