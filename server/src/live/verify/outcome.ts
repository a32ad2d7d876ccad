import { listOf, plural } from '../../base/wording';
import type { Failure } from '../../review/finding';
import { describeCounts, DIFFERENCE_KINDS } from '../../rules';
import { type ComparedTable, INTERRUPTED } from './compare-table';

/** One table's result, as JSON has it. */
export interface TableOutcome {
  readonly name: string;
  readonly status: 'equal' | 'differs' | 'unverified';
  /** How many of the publisher's rows were read. */
  readonly rows: number;
  readonly missing: number;
  readonly extra: number;
  readonly changed: number;
  /** Why the table was not compared to its end, or what was not held against it. */
  readonly notes: readonly string[];
}

export function outcomeOf({ table, rows, tally, obstacle }: ComparedTable): TableOutcome {
  const excuses = DIFFERENCE_KINDS.filter((kind) => tally.excused[kind] > 0).map(
    (kind) => `${plural(tally.excused[kind], `${kind} row`)} left out, as ${table.excused[kind] ?? ''}`,
  );
  return {
    name: table.label,
    status: tally.total > 0 ? 'differs' : obstacle === undefined ? 'equal' : 'unverified',
    rows,
    ...tally.counts,
    notes: [...(obstacle === undefined ? [] : [obstacle]), ...excuses],
  };
}

export function summaryLine(outcome: TableOutcome): string {
  const { name, status, rows, notes } = outcome;
  const result = {
    equal: `equal, ${plural(rows, 'row')}`,
    differs: describeCounts(outcome),
    unverified: 'not verified',
  };
  return `${name}: ${result[status]}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`;
}

/** The tables that an interruption left make one failure. */
export function failuresOf(tables: readonly ComparedTable[]): Failure[] {
  const left = tables.filter(({ obstacle }) => obstacle === INTERRUPTED).map(({ table }) => table.label);
  return [
    ...tables.flatMap(({ table, obstacle }) =>
      obstacle === undefined || obstacle === INTERRUPTED ? [] : [{ path: table.label, message: obstacle }],
    ),
    ...(left.length > 0 ? [{ path: listOf(left), message: INTERRUPTED }] : []),
  ];
}
