// Data that no stream carries goes from one server to the other through psql, by way of a file.
import { listOf } from '../../base/wording';
import { quoteName } from '../../postgres/quote';
import { lossyStep, runStep, type Step } from '../step';

/** With these, a value's text reads back as the same value on any version, and no policy hides a row in silence. */
export const EXACT_TEXT = {
  DateStyle: 'ISO',
  IntervalStyle: 'postgres',
  TimeZone: 'UTC',
  extra_float_digits: '3',
  bytea_output: 'hex',
  lc_monetary: 'C',
  search_path: 'pg_catalog',
  row_security: 'off',
};

const BEGIN = ['BEGIN;', ...Object.entries(EXACT_TEXT).map(([name, value]) => `SET LOCAL ${name} = '${value}';`)].join(
  ' ',
);

interface Transfer {
  /** Names the file. */
  readonly name: string;
  /** What it moves, as in "the rows of tags". */
  readonly what: string;
  /** For the publisher, on one line. */
  readonly query: string;
  /** The columns of the table `replint_moved`, in which the subscriber finds the query's rows. */
  readonly columns: string;
  readonly statements: readonly string[];
  readonly why: string;
  /** `why` then says what is destroyed. */
  readonly destroys?: boolean;
}

export function transfer({ name, what, query, columns, statements, why, destroys }: Transfer): Step[] {
  const file = `'replint_${name}.copy'`;
  const format = "WITH (ENCODING 'UTF8')";
  const load = [
    BEGIN,
    `CREATE TEMP TABLE replint_moved (${columns}) ON COMMIT DROP;`,
    `\\copy replint_moved FROM ${file} ${format}`,
    ...statements,
    'COMMIT;',
    // An empty file would load again, as no rows.
    `\\copy (SELECT 'This file has been used.') TO ${file}`,
  ].join('\n');
  return [
    runStep(
      'publisher',
      `${BEGIN}\n\\copy (${query}) TO ${file} ${format}\nCOMMIT;`,
      `Writes ${what} to a file in psql's folder, which the next step reads and then wipes.`,
    ),
    destroys ? lossyStep('destroys', 'subscriber', load, why) : runStep('subscriber', load, why),
  ];
}

/** Some rows of a table that both sides have. */
export interface RowSet {
  /** The table's name for people, and for SQL. */
  readonly label: string;
  readonly sqlName: string;
  /** What follows FROM on each side, such as `ONLY public.tags`. */
  readonly onPublisher: string;
  readonly onSubscriber: string;
  readonly columns: readonly string[];
  readonly where: string;
  /** Whether the subscriber's own such rows are deleted first. If not, only what it lacks is added. */
  readonly replaces: boolean;
}

/** The publisher must not write to these tables meanwhile. As in a stream, ordinary triggers and foreign keys rest. */
export function copyRows(sets: readonly RowSet[]): Step[] {
  if (sets.length === 0) return [];
  const labels = (some: readonly RowSet[]): string => listOf(some.map(({ label }) => label));
  const replaced = sets.filter(({ replaces }) => replaces);
  return transfer({
    name: 'rows',
    what: `the rows of ${labels(sets)}`,
    query: sets
      .map((set, at) => `SELECT ${at}, ${lineOf(set)} FROM ${set.onPublisher} WHERE ${set.where}`)
      .join(' UNION ALL '),
    columns: 'source int, line text',
    statements: ['SET LOCAL session_replication_role = replica;', ...sets.flatMap(loadSql)],
    destroys: replaced.length > 0,
    why:
      replaced.length > 0
        ? `puts the publisher's rows in place of those that the subscriber has in ${labels(replaced)}, and adds what it lacks elsewhere.`
        : 'Adds the rows that the subscriber lacks, and changes no other.',
  });
}

/** A row as one text. */
export function lineOf({ columns }: Pick<RowSet, 'columns'>): string {
  return `ROW(${columns.map(quoteName).join(', ')})::text`;
}

function loadSql(set: RowSet, at: number): string[] {
  const { sqlName, onSubscriber, where, replaces } = set;
  const columns = set.columns.map(quoteName).join(', ');
  const shape = `pg_temp.replint_shape_${at}`;
  return [
    `CREATE TEMP TABLE ${shape} ON COMMIT DROP AS SELECT ${columns} FROM ${sqlName} WITH NO DATA;`,
    ...(replaces ? [`DELETE FROM ${onSubscriber} WHERE ${where};`] : []),
    `INSERT INTO ${sqlName} (${columns}) OVERRIDING SYSTEM VALUE SELECT shaped.* FROM (
  SELECT line::${shape}::text FROM replint_moved WHERE source = ${at}
  EXCEPT ALL SELECT ${lineOf(set)} FROM ${onSubscriber} WHERE ${where}
) AS lacking (line), unnest(ARRAY[lacking.line::${shape}]) AS shaped;`,
  ];
}
