import type pg from 'pg';
import { LOCK_NOT_AVAILABLE } from '../../catalog-sql';
import { isRefusal, type Session } from '../../connection/session';
import type { Refusals } from '../../refusals';
import { relationKey } from './dependencies';
import * as QUERIES from './queries';
import type { CatalogRows, Key } from './rows';
import { isPlainNextval, PulledSchema, valueKey } from './schema';
import { type Snapshot, snapshotOf } from './snapshot';
import { SUPPORTS } from './support-query';

/**
 * Most of the settings decide how the server spells constants and names. Nested loops are off because, just after
 * many tables were made, the planner still takes the catalogs to be small.
 */
const SETTINGS = {
  standard_conforming_strings: 'on',
  quote_all_identifiers: 'off',
  bytea_output: 'hex',
  DateStyle: 'ISO',
  IntervalStyle: 'postgres',
  TimeZone: 'UTC',
  extra_float_digits: '3',
  lock_timeout: '5s',
  enable_nestloop: 'off',
};

/** For one query, which may return a row for each column of the database. */
export const TIMEOUT_SECONDS = 120;

const ATTEMPTS = 5;
/** What the server raises when asked to write the SQL of something that has just been dropped. */
const VANISHED = ['XX000', '42P01', '42703', '42704'];

/** Reads one database from one snapshot, in a fixed number of queries. Starts again if DDL gets in between. */
export async function readSnapshot(session: Session, refusals: Refusals): Promise<Snapshot> {
  // Some services keep subscriptions from their customers' roles. Inside the transaction a refusal would cost all.
  const seesSubscriptions = (await refusals.attempt('subscriptions', () => readSubscriptions(session))) !== undefined;
  let reason = '';
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    try {
      const schema = await session.transaction(() => readSchema(session, seesSubscriptions), {
        isRepeatable: true,
        settings: SETTINGS,
      });
      if (schema) return snapshotOf(schema);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (!VANISHED.includes(error.code ?? '')) throw explain(error, session);
      reason = ` (${error.message})`;
    }
  }
  throw new Error(
    `The schema of ${session.label} kept changing while it was read${reason}. Try again once the migration is done.`,
  );
}

async function readSchema(session: Session, seesSubscriptions: boolean): Promise<PulledSchema | undefined> {
  const schema = new PulledSchema(await readRows(session, seesSubscriptions));
  return (await isStale(schema, session)) ? undefined : schema;
}

function explain(error: pg.DatabaseError, { label }: Session): Error {
  return new Error(
    error.code === LOCK_NOT_AVAILABLE
      ? `A table of ${label} is locked exclusively, as by a migration or VACUUM FULL. Try again once that is done.`
      : `The catalogs of ${label} cannot be read: ${error.message}.`,
    { cause: error },
  );
}

async function readRows(session: Session, seesSubscriptions: boolean): Promise<CatalogRows> {
  const { version } = session;
  const subscribing = seesSubscriptions ? await readSubscriptions(session) : { subscriptions: [], pickedUp: [] };
  const applies = [subscribing.subscriptions.length > 0];
  return {
    ...subscribing,
    version,
    schemas: await session.query(QUERIES.SCHEMAS),
    relations: await session.query(QUERIES.RELATIONS),
    columns: await session.query(QUERIES.COLUMNS),
    constraints: await session.query(QUERIES.CONSTRAINTS),
    indexes: await session.query(QUERIES.indexes(version)),
    publicationTables: await session.query(QUERIES.publicationTables(version)),
    supports: await session.query(SUPPORTS),
    inheritance: await session.query(QUERIES.INHERITANCE),
    dependencies: await session.query(QUERIES.DEPENDENCIES),
    publications: await session.query(QUERIES.publications(version)),
    foreignKeys: await session.query(QUERIES.FOREIGN_KEYS),
    triggers: await session.query(QUERIES.TRIGGERS, applies),
    routineBodies: await session.query(QUERIES.ROUTINE_BODIES, applies),
  };
}

async function readSubscriptions(session: Session): Promise<Pick<CatalogRows, 'subscriptions' | 'pickedUp'>> {
  return {
    subscriptions: await session.query(QUERIES.subscriptions(session.version)),
    pickedUp: await session.query(QUERIES.PICKED_UP),
  };
}

/** SQL text from the server has today's names. It belongs to the snapshot if nothing that it names has changed since. */
async function isStale({ rows, needed, dependencies }: PulledSchema, session: Session): Promise<boolean> {
  const namedByDefaults = rows.columns.flatMap((column) => {
    const key = valueKey(column);
    const needs = key && !isPlainNextval(column) ? dependencies.needsOf(key) : [];
    return needs.filter((need) => need !== relationKey(column.relation));
  });
  const relations = [
    ...oidsIn('pg_class', namedByDefaults),
    ...rows.relations.filter(({ kind }) => kind === 'p').map(({ oid }) => oid),
    ...[
      ...rows.columns.filter(({ generated }) => generated !== ''),
      ...rows.constraints.filter(({ kind }) => kind === 'c'),
      ...rows.indexes.filter(({ definitionSql }) => definitionSql !== null),
      ...rows.publicationTables.filter(({ filterSql }) => filterSql !== null),
    ].map(({ relation }) => relation),
  ];
  const values = [[...new Set(relations)], oidsIn('pg_type', needed), oidsIn('pg_proc', needed)];
  return (await session.queryRow<{ isStale: boolean }>(QUERIES.IS_STALE, values)).isStale;
}

function oidsIn(catalog: string, keys: Iterable<Key>): number[] {
  return [...keys].filter((key) => key.startsWith(`${catalog}:`)).map((key) => Number(key.slice(catalog.length + 1)));
}
