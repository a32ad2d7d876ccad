import { nextValueOf, type SequenceState, setSequence } from '../../changes/remedies/sequences';
import { type QualifiedName, sqlNameOf } from '../../postgres/database-object';
import type { LackingObject, SequencePair } from '../../rules/server/cutover/evidence';
import { IS_USER_SCHEMA } from '../audit/pull/queries';
import type { OpenDatabase } from '../pair';
import { inExtensionSql, type Reading } from './reading';

/** Each sequence that a query reads takes a lock. */
const BATCH = 200;

interface SequenceRow extends QualifiedName {
  readonly increment: string;
  readonly mayRead: boolean;
  readonly comesWithExtension: boolean;
  readonly optionsSql: string;
  readonly columns: readonly FilledColumn[];
}

interface FilledColumn {
  readonly tableSql: string;
  readonly columnSql: string;
  /** The column is an integer that takes the sequence's values as they are. */
  readonly isPlain: boolean;
}

const SEQUENCES = `
  SELECT n.nspname AS schema, c.relname AS name, seqincrement AS increment,
    has_sequence_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE') AS "mayRead",
    ${inExtensionSql('pg_class', 'c.oid')} AS "comesWithExtension",
    format('AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s%s', seqtypid::regtype, seqincrement, seqmin, seqmax,
      seqstart, seqcache, CASE WHEN seqcycle THEN ' CYCLE' END) AS "optionsSql",
    (SELECT coalesce(json_agg(json_build_object('tableSql', attrelid::regclass::text, 'columnSql', quote_ident(attname),
        'isPlain', plain AND atttypid = ANY ('{int2, int4, int8}'::regtype[]))), '[]')
      FROM (
        SELECT refobjid, refobjsubid, true FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'i'
        UNION SELECT adrelid, adnum, pg_get_expr(adbin, 0) ~ '^nextval[(].*::regclass[)]$'
        FROM pg_depend JOIN pg_attrdef d ON d.tableoid = classid AND d.oid = objid WHERE refclassid = c.tableoid AND refobjid = c.oid
      ) AS filled (relation, number, plain) JOIN pg_attribute ON attrelid = relation AND attnum = number) AS columns
  FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE ${IS_USER_SCHEMA} ORDER BY 1, 2`;

const keyOf = ({ tableSql, columnSql }: FilledColumn): string => `${tableSql}.${columnSql}`;

/** Pairs the sequences of the two sides, and lists the publisher's that have no partner. */
export async function readSequences(reading: Reading): Promise<{ pairs: SequencePair[]; lacking: LackingObject[] }> {
  const [published = [], subscribed = []] = (await reading.both<SequenceRow>('sequences', SEQUENCES)) ?? [];
  const [sources, targets] = await Promise.all([
    readStates(reading, reading.publisher, published),
    readStates(reading, reading.subscriber, subscribed),
  ]);
  const byName = new Map(published.map((row) => [sqlNameOf(row), row]));
  const byColumn = new Map(published.flatMap((row) => row.columns.map((column) => [keyOf(column), row] as const)));
  const unpaired = new Set(published.filter(({ comesWithExtension }) => !comesWithExtension));
  const pairs: SequencePair[] = [];
  for (const row of subscribed) {
    const partners = partnersOf(row, byName.get(sqlNameOf(row)), byColumn);
    for (const partner of partners) unpaired.delete(partner);
    const target = targets.get(row);
    if (!target) continue;
    // Sequences that count in opposite directions are meant to keep apart.
    const states = partners
      .flatMap((partner) => sources.get(partner) ?? [])
      .filter(({ increment }) => increment > 0n === target.increment > 0n);
    const source = furthest(states, target);
    const issued = partners.length > 0 ? source : furthest(await readColumns(reading, row, target), target);
    if (issued) pairs.push({ target, issued, source });
  }
  return { pairs, lacking: [...unpaired].map((row) => lackOf(row, sources.get(row))) };
}

/** A sequence keeps its name when its table is renamed, so the column that it fills says more than the name. */
function partnersOf(
  row: SequenceRow,
  namesake: SequenceRow | undefined,
  byColumn: ReadonlyMap<string, SequenceRow>,
): SequenceRow[] {
  const own = new Set(row.columns.map(keyOf));
  if (namesake?.columns.some((column) => own.has(keyOf(column)))) return [namesake];
  const sharing = [...new Set([...own].flatMap((key) => byColumn.get(key) ?? []))];
  return namesake && (sharing.length === 0 || namesake.columns.length === 0) ? [...sharing, namesake] : sharing;
}

function furthest(states: readonly SequenceState[], { increment }: SequenceState): SequenceState | undefined {
  return states.toSorted((a, b) => Number((nextValueOf(b) - nextValueOf(a)) * increment))[0];
}

/** `pg_sequences` hides a value that was set and not yet issued, so each sequence is read itself. */
async function readStates(
  reading: Reading,
  server: OpenDatabase,
  rows: readonly SequenceRow[],
): Promise<Map<SequenceRow, SequenceState>> {
  for (const row of rows.filter(({ mayRead }) => !mayRead))
    reading.fail(`sequence ${sqlNameOf(row)}`, `this role may not read it on the ${server.role}`);
  const readable = rows.filter(({ mayRead }) => mayRead);
  const states = new Map<SequenceRow, SequenceState>();
  for (let start = 0; start < readable.length; start += BATCH) {
    const batch = readable.slice(start, start + BATCH);
    const sql = batch.map(
      (row, at) => `SELECT ${at} AS at, last_value AS value, is_called AS "isCalled" FROM ${sqlNameOf(row)}`,
    );
    const values = await reading.query<{ at: number; value: string; isCalled: boolean }>(
      server,
      'sequences',
      sql.join(' UNION ALL '),
    );
    for (const { at, value, isCalled } of values ?? []) {
      const row = batch[at] as SequenceRow;
      states.set(row, {
        schema: row.schema,
        name: row.name,
        increment: BigInt(row.increment),
        lastValue: BigInt(value),
        isCalled,
      });
    }
  }
  return states;
}

async function readColumns(
  reading: Reading,
  { columns }: SequenceRow,
  target: SequenceState,
): Promise<SequenceState[]> {
  const edge = target.increment > 0n ? 'max' : 'min';
  const sql = columns
    .filter(({ isPlain }) => isPlain)
    .map(({ tableSql, columnSql }) => `SELECT ${edge}(${columnSql})::text AS value FROM ${tableSql}`);
  if (sql.length === 0) return [];
  const values = await reading.query<{ value: string | null }>(
    reading.subscriber,
    `sequence ${sqlNameOf(target)}`,
    sql.join(' UNION ALL '),
  );
  return (values ?? []).flatMap(({ value }) =>
    value === null ? [] : [{ ...target, lastValue: BigInt(value), isCalled: true }],
  );
}

/** The sequence of a column needs that column's default or identity too. */
function lackOf(row: SequenceRow, state: SequenceState | undefined): LackingObject {
  const { schema, name, columns, optionsSql } = row;
  const sql =
    state && columns.length === 0
      ? `CREATE SEQUENCE ${sqlNameOf(row)} ${optionsSql};\n${setSequence(state, state).sql ?? ''}`
      : undefined;
  return { object: { kind: 'sequence', schema, name }, label: `sequence ${sqlNameOf(row)}`, state: 'absent', sql };
}
