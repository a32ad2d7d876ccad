const BYTE_UNITS = ['B', 'kB', 'MB', 'GB', 'TB'];

/** In PostgreSQL's units, which go up by 1024. */
export function formatBytes(bytes: number): string {
  let [size, unit] = [bytes, 0];
  for (; Math.abs(size) >= 1023.5 && unit < BYTE_UNITS.length - 1; unit++) size /= 1024;
  return `${size.toFixed(unit > 0 && Math.abs(size) < 9.95 ? 1 : 0)} ${BYTE_UNITS[unit] ?? ''}`;
}
