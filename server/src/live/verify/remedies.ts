import { listOf } from '../../base/wording';
import { type ChangeOrStep, isChange } from '../../changes/change';
import { copyTablesAgain } from '../../changes/copy-tables';
import { refreshAll } from '../../changes/refresh';
import type { Step } from '../../changes/step';
import { quoteName } from '../../postgres/quote';
import type { Topology } from '../../replication/topology';
import type { RowRemedy } from '../../rules/verify/rows-differ';
import type { Comparison } from './comparison';
import { mendingSteps } from './mend';
import type { Tally } from './tally';

/** What comparing a table has shown. */
export interface Evidence {
  readonly comparison: Comparison;
  readonly tally: Tally;
  /** How many rows the publisher has; undefined if the table was not compared to its end. */
  readonly rows: number | undefined;
  readonly isSubscriberEmpty: boolean;
}

/** A table of no more rows is compared whole once more, which also finds what has come to differ since. */
const SMALL_TABLE_ROWS = 50_000;

/** Best first. */
export function remediesFor({ comparison, tally, rows, isSubscriberEmpty }: Evidence, topology: Topology): RowRemedy[] {
  const { label, flows, subscriptions, returning, unrefreshed, excused } = comparison.table;
  // Rows that are written on the subscriber would travel back, and no wait for a disabled stream ends.
  if (returning.length > 0 || subscriptions.some(({ enabled }) => !enabled)) return [];

  // A new copy would take the rows with it that the subscriber rightly keeps.
  const copy = (title: string): RowRemedy[] =>
    Object.keys(excused).length > 0 ? [] : remedyOf(title, copyTablesAgain(topology, flows));
  const late = flows
    .map(({ link }) => link)
    .filter(({ subscription }) => unrefreshed.some(({ name }) => name === subscription.name));
  if (late[0]) {
    const names = listOf(unrefreshed.map(({ name }) => quoteName(name)));
    return isSubscriberEmpty
      ? remedyOf(`Refresh ${names}, which copies ${label}`, refreshAll(topology, late, late[0].subscription.named))
      : copy(`Empty ${label}, and let ${names} copy it`);
  }

  const isSmall = rows !== undefined && rows <= SMALL_TABLE_ROWS;
  // Without a key, an UPDATE of a row that differs makes it one that was not found.
  const isTraceable = comparison.key.length > 0 || excused.changed !== undefined;
  const listed = !isSmall && rows !== undefined && isTraceable ? tally.all : undefined;
  return [
    { title: `Give the subscriber the publisher's rows of ${label}`, steps: mendingSteps(comparison, tally, listed) },
    ...(isSmall || listed ? [] : copy(`Copy ${label} again, while the writes go on`)),
  ];
}

function remedyOf(title: string, parts: readonly ChangeOrStep[]): RowRemedy[] {
  const steps = parts.map((part): Step =>
    isChange(part) ? { action: 'run', node: part.node, sql: part.sql, why: part.why } : part,
  );
  return steps.length > 0 ? [{ title, steps }] : [];
}
