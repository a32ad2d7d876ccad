import type { Diagnosis, Tick } from './diagnosis';
import { isAboutThePair } from './report/wording';

/** A stream that cannot be judged, and shows no sign of trouble, does not fail a health check. */
export function isUnhealthy({ verdict, severity }: Diagnosis): boolean {
  return verdict === 'unknown' ? severity !== 'info' : verdict !== 'healthy';
}

export function needsAttention({ streams, wal, notices }: Tick): boolean {
  return streams.some(isUnhealthy) || wal?.severity === 'warning' || notices.some(isAboutThePair);
}
