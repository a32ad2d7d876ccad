const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

/** A size in PostgreSQL's units, which go up by 1024. */
export function formatBytes(bytes: number): string {
  let [size, unit] = [bytes, 0];
  for (; Math.abs(size) >= 1023.5 && unit < BYTE_UNITS.length - 1; unit++) size /= 1024;
  return `${size.toFixed(unit > 0 && Math.abs(size) < 9.95 ? 1 : 0)} ${BYTE_UNITS[unit] ?? ''}`;
}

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
