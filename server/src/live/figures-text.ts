// Numbers as people read them. The webview imports this file, so it must not import Node.
import { formatBytes } from '../rules/server/bytes';
import { quoteQualified } from '../sql/quote';
import type { Blocker, CopyProgress, Figures, TableName } from './diagnosis';

export { formatBytes };

export function formatRate(bytesPerSecond: number): string {
  return `${formatBytes(bytesPerSecond)}/s`;
}

export function formatDuration(seconds: number): string {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86_400)} days`;
}

export function formatShare(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function formatCount(count: number, noun?: string): string {
  const digits = String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');
  return noun ? `${digits} ${noun}${digits === '1' ? '' : 's'}` : digits;
}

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
  return `${formatCount(rows, 'row')}${total}, ${formatBytes(bytes ?? 0)}`;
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
