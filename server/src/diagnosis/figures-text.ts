// Numbers as people read them. The webview imports this file, so it must not import Node.
import { formatBytes, formatDuration, formatRate, formatShare } from '../base/units';
import { formatCount, plural } from '../base/wording';
import { quoteQualified } from '../postgres/quote';
import type { Blocker, CopyProgress, Figures, TableName } from './diagnosis';

export function formatTable({ schema, name }: TableName): string {
  return quoteQualified(schema, name);
}

export function describeBlocker({ pid, user, application, state, transactionSeconds }: Blocker): string {
  if (pid === 0) return 'a prepared transaction';
  const age = transactionSeconds !== null && `transaction open for ${formatDuration(transactionSeconds)}`;
  const details = [user && `user ${user}`, application, state, age].filter(Boolean);
  return `pid ${pid}${details.length > 0 ? ` (${details.join(', ')})` : ''}`;
}

function describeCopy({ state, rows, bytes, totalRows }: CopyProgress): string {
  if (rows === null) return state;
  const total =
    totalRows && rows <= totalRows ? ` of about ${formatCount(totalRows)} (${formatShare(rows / totalRows)})` : '';
  return `${plural(rows, 'row')}${total}, ${formatBytes(bytes ?? 0)}`;
}

/** The figures that are known and worth a line. */
export function describeFigures(figures: Figures): { label: string; value: string }[] {
  const { lagBytes, walRate, drainRate, trend, catchUpSeconds, retainedBytes, slotLostSeconds } = figures;
  const total = (bytes: number | null, rate: number | null): string | null =>
    bytes ? formatBytes(bytes) + (rate ? `, growing by ${formatRate(rate)}` : '') : null;
  const count = (value: number | null): string | null => (value ? formatCount(value) : null);
  const lines: (readonly [string, string | null])[] = [
    ['Lag', lagBytes === null ? null : formatBytes(lagBytes)],
    ['Trend', catchUpSeconds === null ? trend : `catches up in about ${formatDuration(catchUpSeconds)}`],
    ['WAL written', walRate === null ? null : formatRate(walRate)],
    ['WAL drained', drainRate === null ? null : formatRate(drainRate)],
    ['WAL retained', retainedBytes === null ? null : formatBytes(retainedBytes)],
    ['Headroom', figures.headroomBytes === null ? null : formatBytes(figures.headroomBytes)],
    ['Slot lost in', slotLostSeconds === null ? null : `about ${formatDuration(slotLostSeconds)}`],
    ['Spilled', total(figures.spillBytes, figures.spillRate)],
    ['Streamed', total(figures.streamBytes, figures.streamRate)],
    ['Apply errors', count(figures.applyErrors)],
    ['Copy errors', count(figures.syncErrors)],
    ['Conflicts', count(figures.conflicts)],
    ...figures.copies.map((copy) => [`Copy of ${formatTable(copy.table)}`, describeCopy(copy)] as const),
    ...figures.blockers.map((blocker) => ['Blocked by', describeBlocker(blocker)] as const),
  ];
  return lines.flatMap(([label, value]) => (value === null ? [] : [{ label, value }]));
}
