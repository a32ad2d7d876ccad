import type pg from 'pg';
import type { Catalog } from '../../../server/src/catalog/model/catalog';
import { asPublishedBy, type PublishedTable, publishedTablesIn } from '../../../server/src/catalog/model/membership';
import type { Publication } from '../../../server/src/catalog/model/objects';
import { findWriteBlock } from '../../../server/src/catalog/model/write-check';
import { type Review, reviewText } from '../../../server/src/review/workspace';
import { CLEAN_SLATE, OPENING } from './generator';
import type { World } from './names';
import type { Server } from './server';

const REFUSAL = 'PostgreSQL refuses this statement: ';
const BLOCKING_RULES = ['identity-missing', 'filter-outside-identity', 'column-list-missing-identity'];
const STATEMENTS_BETWEEN_LOOKS = 10;

export interface Trial {
  /** Whether the history starts by dropping every name, so that no object can exist unseen. */
  isClosed: boolean;
  next(world: World): string | undefined;
}

export interface Outcome {
  statements: string[];
  /** The first thing on which Replint and the server disagree. */
  disagreement: string | undefined;
  /** What they agreed on. */
  refusals: string[];
  facts: string[];
}

/** Runs a history on the server and through Replint, up to their first disagreement. */
export async function compare(server: Server, { isClosed, next }: Trial): Promise<Outcome> {
  await server.wipe();
  const outcome: Outcome = { statements: [], disagreement: undefined, refusals: [], facts: [] };
  let text = isClosed ? OPENING + CLEAN_SLATE : OPENING;
  let world = await server.world();
  const pgVersion = world.version;
  const refusalsIn = (script: string) => {
    const { findings, failures } = reviewText(script, { pgVersion });
    if (failures[0]) throw new Error(`${failures[0].message}\n${script}`);
    return findings.filter(({ message }) => message.startsWith(REFUSAL));
  };
  const look = async () => {
    const facts = await server.facts();
    outcome.facts.push(...facts);
    return differenceInState(reviewText(text, { pgVersion }), facts);
  };

  for (let sql, accepted = 0; !outcome.disagreement && (sql = next(world));) {
    // These pass over a missing object, which Replint has to assume was made elsewhere.
    if (!isClosed && /ALTER TABLE IF EXISTS|EXCEPTION/.test(sql)) continue;
    outcome.statements.push(sql);
    const error = await server.run(sql);
    if (!error) {
      text += `${sql};\n`;
      world = await server.world();
      if (++accepted % STATEMENTS_BETWEEN_LOOKS === 0 && !server.isInBlock) outcome.disagreement = await look();
    } else if (isAboutReplication(sql, error, isClosed)) {
      const ours = refusalsIn(`${text}${sql};`).map(({ message }) => message.slice(REFUSAL.length));
      if (ours.some((message) => message.startsWith(error.message.trimEnd().replace(/pg_temp_\d+/, 'pg_temp'))))
        outcome.refusals.push(error.message);
      else outcome.disagreement = `the server says: ${error.message}\nReplint says: ${ours.join('\n') || 'nothing'}`;
    } else if (error.code === '08006' && !sql.startsWith('DO')) {
      // It passed every check that needs no publisher. A bad slot name is for the publisher to refuse.
      const ours = refusalsIn(`${text}${sql};`).find(
        ({ message }) => !message.includes('could not create replication slot'),
      );
      if (ours) outcome.disagreement = `the server goes on to connect after what gets: ${ours.message}`;
    }
  }
  await server.run('COMMIT');
  outcome.disagreement ??= await look();
  return outcome;
}

/** Whether the error is one that Replint has to foresee. */
function isAboutReplication(
  sql: string,
  { message, code, detail, where, routine }: pg.DatabaseError,
  isClosed: boolean,
): boolean {
  const failed = /^SQL statement "(.*)"$/m.exec(where ?? '')?.[1] ?? sql;
  const isMissing = /^(?:relation|schema|publication|subscription) "[^"]*" does not exist/.test(message);
  const isUnseen = !isClosed && (isMissing || sql.includes('EXISTS (SELECT'));
  // Within a handler's reach, Replint misses syntax that only 14 lacks.
  if (message.startsWith('syntax error') && sql.includes('EXCEPTION')) return false;
  if (code === '08006' || isUnseen) return false;
  if (/^\w+ (?:PUBLICATION|SUBSCRIPTION)/.test(failed) || message.startsWith('syntax error')) return true;
  // A generated column that depends on a dropped one is reason enough.
  if (/^column .* depends on/m.test(detail ?? '')) return false;
  return routine === 'ATExecReplicaIdentity' || /publication|replica identity/.test(`${message} ${detail}`);
}

function differenceInState(review: Review, facts: string[]): string | undefined {
  const refusal = review.failures[0] ?? review.findings.find(({ message }) => message.startsWith(REFUSAL));
  if (refusal) return `the server accepts what gets: ${refusal.message}`;
  const blocked = review.findings.find(({ rule }) => BLOCKING_RULES.includes(rule));
  const [catalog] = review.topologies[0]!.deployment.catalogs.values();
  const ours = catalog ? factsOf(catalog) : [];
  const lines = [
    ...facts.filter((fact) => !ours.includes(fact)).map((fact) => `only the server says: ${fact}`),
    ...ours.filter((fact) => !facts.includes(fact)).map((fact) => `only Replint says: ${fact}`),
  ];
  if (lines.length > 0) return lines.join('\n');
  const block = facts.find((fact) => fact.includes(' blocks '));
  return block && !blocked ? `no finding says that ${block}` : undefined;
}

/** The server lists a root even when none of its partitions is logged. */
function rootsIn(publication: Publication, catalog: Catalog): PublishedTable[] {
  const roots = publication.viaRoot.value ? catalog.tables().filter(({ isPartitioned }) => isPartitioned) : [];
  return roots.flatMap((root) => asPublishedBy(publication, root) ?? []);
}

function factsOf(catalog: Catalog): string[] {
  const published = catalog.publications
    .values()
    .flatMap((publication) =>
      [...publishedTablesIn(publication, catalog), ...rootsIn(publication, catalog)]
        .filter(({ sentAs }) => sentAs.created)
        .map(({ sentAs }) => `${publication.name} publishes ${sentAs.schema.name}.${sentAs.name}`),
    );
  const tables = catalog.tables().filter(({ kind, created }) => kind === 'table' && created);
  const described = tables.flatMap((table) => {
    const { form, index } = table.identity;
    const canBlock = !table.isPartitioned && table.columns.length > 0;
    return [
      `has identity ${form[0]}${index && !index.isDropped ? ` ${index.name}` : ''}`,
      ...table.indexes.map(({ name }) => `has index ${name}`),
      ...table.columns.map(({ name }) => `has column ${name}`),
      ...(['update', 'delete'] as const)
        .filter((action) => canBlock && findWriteBlock(table, action, catalog))
        .map((action) => `blocks ${action}`),
    ].map((fact) => `${table.schema.name}.${table.name} ${fact}`);
  });
  return [...published, ...described];
}

/** Leaves out every statement that the disagreement does not need. */
export async function shrink(server: Server, isClosed: boolean, failure: Outcome): Promise<Outcome> {
  let smallest = failure;
  for (const size of [16, 4, 1]) {
    for (let end = smallest.statements.length; end > 0; end -= size) {
      const rest = smallest.statements.filter((_, at) => at < end - size || at >= end);
      const outcome = await compare(server, { isClosed, next: () => rest.shift() });
      if (outcome.disagreement) smallest = outcome;
    }
  }
  return smallest;
}
