import { capitalized, formatCount, inflect, listOf } from '../../base/wording';
import type { Step } from '../../changes/step';
import type { QualifiedName } from '../../postgres/database-object';
import { quoteLiteral, quoteName, quoteQualified } from '../../postgres/quote';
import { type PairRule, stepsFix } from '../server/pair-rule';

export const DIFFERENCE_KINDS = ['missing', 'extra', 'changed'] as const;
export type DifferenceKind = (typeof DIFFERENCE_KINDS)[number];

/** How the subscriber's rows of one table differ from the publisher's, once lag is ruled out. */
export interface TableDifference {
  readonly table: QualifiedName;
  readonly counts: Readonly<Record<DifferenceKind, number>>;
  /** The table was compared to its end. If not, more rows may differ. */
  readonly isWhole: boolean;
  /** The columns that identify a row; none for a table without a key. */
  readonly key: readonly string[];
  readonly changedColumns: readonly string[];
  readonly first: Readonly<Record<DifferenceKind, readonly ExampleRow[]>>;
  /** The subscriptions that have not picked the table up. */
  readonly unrefreshed: readonly string[];
  readonly isTwoWay: boolean;
  /** None where mending the rows would not be safe. */
  remedies(): RowRemedy[];
}

export interface RowRemedy {
  readonly title: string;
  readonly steps: readonly Step[];
}

export interface ExampleRow {
  readonly key: readonly string[];
  /** Undefined unless the user asked for them. A side that lacks the row has no value. */
  readonly values: readonly { column: string; publisher?: string | null; subscriber?: string | null }[] | undefined;
}

export const rowsDiffer: PairRule<readonly TableDifference[]> = {
  id: 'rows-differ',
  severity: 'error',
  summary: "The subscriber's table does not have the rows that its subscriptions should have brought.",
  page: {
    problem: `A stream that runs well can still leave the sides different. PostgreSQL skips an UPDATE or DELETE whose row the
subscriber lacks, and never looks at a row again once it is applied. So a write on the subscriber, a skipped transaction, a
widened row filter or \`copy_data = false\` shows as no error.

[\`replint verify\`](../verify.md) reports each such table with its counts of **missing** rows, which only the publisher
has, **extra** rows, which only the subscriber has, and **changed** rows, which have one key and other values. A table without
a key has no changed rows: each counts as one missing and one extra.`,
    remedy: `Find the cause first, or the rows will differ again: \`replint audit\` knows many. Then follow the finding's steps, which
pause the writes to that table, and run \`replint verify\` again.

Leave a table out with \`--table\` if the subscriber is meant to change it.`,
    manual: 'logical-replication-conflicts.html',
  },

  *check(_pair, differences) {
    for (const difference of differences) {
      const { table, counts, isWhole } = difference;
      const name = quoteQualified(table.schema, table.name);
      const lead = `On the subscriber, ${name} has ${isWhole ? '' : 'at least '}${describeCounts(counts)}.`;
      yield {
        side: 'subscriber',
        object: { kind: 'table', ...table },
        message: [lead, ...DIFFERENCE_KINDS.flatMap((kind) => describeFirst(difference, kind))].join(' '),
        help: helpFor(difference),
        fixes: () => difference.remedies().map(({ title, steps }) => stepsFix(title, steps)),
      };
    }
  },
};

/** As in "3 missing, 0 extra and 1 changed row". */
export function describeCounts(counts: TableDifference['counts']): string {
  return `${listOf(DIFFERENCE_KINDS.map((kind) => `${formatCount(counts[kind])} ${kind}`))} ${inflect('row', counts.changed)}`;
}

function describeFirst({ first, counts, key, changedColumns }: TableDifference, kind: DifferenceKind): string[] {
  const rows = first[kind];
  if (rows.length === 0 || (key.length === 0 && !rows[0]?.values)) return [];
  const tuple = (parts: readonly string[]): string => (parts.length > 1 ? `(${parts.join(', ')})` : parts.join(''));
  const examples = rows.map(({ key: values, values: others }) =>
    [tuple(values.map(shown)), others && `[${others.map((value) => describeValue(value, kind)).join(', ')}]`]
      .filter(Boolean)
      .join(' '),
  );
  const where = kind === 'changed' ? ` in ${listOf(changedColumns.map(quoteName))}` : '';
  const columns = key.length > 0 ? `${tuple(key.map(quoteName))} = ` : '';
  const more = counts[kind] > rows.length ? ' and more' : '';
  return [`${capitalized(kind)}${where}: ${columns}${examples.join(', ')}${more}.`];
}

function describeValue(value: NonNullable<ExampleRow['values']>[number], kind: DifferenceKind): string {
  const [sent, received] = [shown(value.publisher), shown(value.subscriber)];
  return `${quoteName(value.column)} is ${{ missing: sent, extra: received, changed: `${received}, not ${sent}` }[kind]}`;
}

function shown(value: string | null | undefined): string {
  if (value === null || value === undefined) return value === null ? 'NULL' : 'gone';
  return /^-?\d+$/.test(value) ? value : quoteLiteral(value);
}

function helpFor({ unrefreshed, isTwoWay, key }: TableDifference): string {
  if (unrefreshed.length > 0) {
    return `${listOf(unrefreshed.map(quoteName))} has not picked the table up, and gets none of its changes until it is refreshed.`;
  }
  if (isTwoWay) {
    return 'The table is replicated both ways, so either side may be right, and a row that you mend on one is sent to the other.';
  }
  const values = key.length > 0 ? '' : 'The table has no key, so only --show-values shows which rows. ';
  return `${values}Remove the cause, mend the rows, and verify again.`;
}
