// No step holds a row's values: they would be stale by the time it runs, and reports show none unasked.
import { doBlock, when } from '../../changes/plpgsql';
import { writeAsReplica } from '../../changes/remedies/replica-role';
import { lossyStep, runStep, type Step, waitStep } from '../../changes/step';
import { awaitSlot } from '../../changes/waits';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Side } from '../../postgres/sides';
import type { DifferenceKind } from '../../rules/verify/rows-differ';
import { type Comparison, isAmong, type RowIdentity, textArray } from './comparison';
import type { Tally } from './tally';
import { VALUE_SETTINGS } from './values';

const BEGIN = [
  'BEGIN;',
  Object.entries({ ...VALUE_SETTINGS, search_path: 'pg_catalog' })
    .map(([name, value]) => `SET LOCAL ${name} = ${quoteLiteral(value)};`)
    .join(' '),
];

const IS_KIND: Record<DifferenceKind, string> = {
  missing: 'here.line IS NULL',
  extra: 'sent.line IS NULL',
  changed: 'here.line <> sent.line',
};

interface Mend {
  readonly comparison: Comparison;
  readonly kinds: readonly DifferenceKind[];
  /** The conditions that the rows to mend meet on each side. */
  readonly scope: (side: Side) => string[];
  /** A file in the folder where psql runs. */
  readonly file: string;
}

/** Steps that give the subscriber the publisher's rows: those `listed`, or else all. */
export function mendingSteps(comparison: Comparison, tally: Tally, listed: readonly RowIdentity[] | undefined): Step[] {
  const { label, subscriptions, excused } = comparison.table;
  const removes = tally.counts.extra + tally.counts.changed > 0;
  const mend: Mend = {
    comparison,
    kinds: (removes ? (['missing', 'extra', 'changed'] as const) : (['missing'] as const)).filter(
      (kind) => !excused[kind],
    ),
    scope: (side) => (listed ? [isAmong(comparison, comparison[side], listed)] : []),
    file: `replint-rows-${comparison.publisher.shape.oid}.txt`,
  };
  const pause = (action: 'pause' | 'resume', why: string): Step => ({ action, node: 'publisher', why });
  return [
    runStep('subscriber', writeAsReplica([label]), `Stops here, before the pause, if this role may not mend ${label}.`),
    pause('pause', `Nothing may write to ${label} until its rows are mended.`),
    ...subscriptions.map(({ name, slot }) =>
      waitStep('publisher', awaitSlot(slot ?? name), `Wait until ${quoteName(name)} has applied all that was written.`),
    ),
    runStep(
      'publisher',
      exportSql(mend),
      `Write ${listed ? 'the rows that differ' : `all published rows of ${label}`} to ${mend.file}, in the folder where psql runs.`,
    ),
    removes
      ? lossyStep(
          'destroys',
          'subscriber',
          applySql(mend, true),
          `deletes or replaces the subscriber's rows of ${label} that the publisher does not have, and adds those it lacks. The old rows are first saved in a file replint-removed-*.csv.`,
        )
      : runStep('subscriber', applySql(mend, false), `Add the rows of ${label} that the subscriber lacks.`),
    pause('resume', `Writes to ${label} may go on.`),
  ];
}

/** A NULL marks the end, so that a file that is cut short cannot pass for a table without rows. */
function exportSql({ comparison: { publisher }, scope, file }: Mend): string {
  return [
    ...BEGIN,
    'SET LOCAL max_parallel_workers_per_gather = 0;',
    `COPY (SELECT ${textArray(publisher.texts)}\n  ${publisher.rowsWhere(...scope('publisher'))}`,
    `  UNION ALL SELECT NULL) TO STDOUT (ENCODING 'UTF8') \\g ${file}`,
    'COMMIT;',
  ].join('\n');
}

function applySql(mend: Mend, removes: boolean): string {
  return [
    ...BEGIN,
    writeAsReplica([mend.comparison.table.label]),
    ...loadSql(mend),
    changesSql(mend),
    ...(removes ? removeSql(mend) : []),
    ...insertSql(mend, removes),
    'COMMIT;',
    '-- This empties the file.',
    `COPY (SELECT WHERE false) TO STDOUT \\g ${mend.file}`,
  ].join('\n');
}

function loadSql({ comparison: { columns, subscriber }, file }: Mend): string[] {
  const problem = `${file} is empty or cut short. Run these steps again from the start.`;
  const values = columns.map(({ declaredType }, at) => `fields[${at + 1}]::${declaredType}`);
  return [
    'CREATE TEMP TABLE replint_file (fields text[]) ON COMMIT DROP;',
    `\\copy replint_file FROM '${file}' (ENCODING 'UTF8')`,
    doBlock([
      when(
        'NOT EXISTS (SELECT FROM replint_file WHERE fields IS NULL)',
        `RAISE EXCEPTION USING MESSAGE = ${quoteLiteral(problem)};`,
      ),
    ]),
    `CREATE TEMP TABLE replint_sent ON COMMIT DROP AS SELECT ${namesOf(columns)} FROM ${subscriber.from} WITH NO DATA;`,
    `INSERT INTO replint_sent SELECT ${values.join(', ')} FROM replint_file WHERE fields IS NOT NULL;`,
  ];
}

/** Pairs the rows by key, or without one by content. Equal rows are numbered, so that each finds one partner. */
function changesSql({ comparison: { columns, key, subscriber }, kinds, scope }: Mend): string {
  const line = `ROW(${namesOf(columns)})::text`;
  const identity = key.length > 0 ? `ROW(${key.map(quoteName).join(', ')})::text` : line;
  const numbered = (from: string, conditions: readonly string[]): string =>
    `(SELECT tableoid AS holder, ctid AS place, replint_row AS whole, ${line} AS line,
    ${identity} AS identity, row_number() OVER (PARTITION BY ${identity}) AS number
    FROM ${from} AS replint_row${conditions.map((condition) => ` WHERE ${condition}`).join('')})`;
  return `CREATE TEMP TABLE replint_changes ON COMMIT DROP AS
  SELECT here.holder, here.place, here.whole AS old_row, sent.whole AS new_row, sent.line IS NOT NULL AS is_sent
  FROM ${numbered(subscriber.from, scope('subscriber'))} AS here
  FULL JOIN ${numbered('replint_sent', [])} AS sent USING (identity, number)
  WHERE ${kinds.map((kind) => IS_KIND[kind]).join(' OR ')};`;
}

function removeSql({ comparison: { subscriber } }: Mend): string[] {
  return [
    `SELECT 'replint-removed-${subscriber.shape.oid}-' || to_char(now(), 'YYYYMMDD-HH24MISS-US') || '.csv' AS replint_removed \\gset`,
    'COPY (SELECT (old_row).* FROM replint_changes WHERE place IS NOT NULL) TO STDOUT (FORMAT csv, HEADER) \\g :replint_removed',
    `DELETE FROM ${subscriber.from} WHERE (tableoid, ctid) IN (SELECT holder, place FROM replint_changes);`,
  ];
}

/** A row that is replaced keeps the values of the columns that only the subscriber has. */
function insertSql({ comparison: { table, columns, subscriber } }: Mend, removes: boolean): string[] {
  const sent = columns.filter(({ isGenerated }) => !isGenerated);
  const own = subscriber.shape.columns.filter((column) => !column.isGenerated && !columns.includes(column));
  const insert = (kept: typeof own, condition: string): string => {
    const values = [namesOf(sent, '(new_row).'), namesOf(kept, '(old_row).')].filter(Boolean).join(', ');
    const names = namesOf([...sent, ...kept]);
    return `INSERT INTO ${table.label}${names && ` (${names})`} OVERRIDING SYSTEM VALUE
  SELECT ${values} FROM replint_changes WHERE ${condition};`;
  };
  return removes && own.length > 0
    ? [insert(own, 'is_sent AND place IS NOT NULL'), insert([], 'place IS NULL')]
    : [insert([], 'is_sent')];
}

function namesOf(columns: readonly { name: string }[], prefix = ''): string {
  return columns.map(({ name }) => prefix + quoteName(name)).join(', ');
}
