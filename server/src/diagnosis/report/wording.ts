// Phrases that the reports share.
import { quoteName } from '../../postgres/quote';
import type { Advice, Diagnosis, Notice, ServerState, Tick } from '../diagnosis';

export function streamTitle({ slot, subscription }: Diagnosis): string {
  if (subscription === null) return `Slot ${quoteName(slot ?? '')}`;
  return `Subscription ${quoteName(subscription)}${slot === null || slot === subscription ? '' : ` (slot ${quoteName(slot)})`}`;
}

export function describeServer({ side, label, version, problem }: ServerState): string {
  const known = label === null ? '' : ` ${label}, PostgreSQL ${version ?? 'of unknown version'}.`;
  return `${side === 'publisher' ? 'Publisher' : 'Subscriber'}:${known}${problem === null ? '' : ` ${problem}`}`;
}

export function describeCertainty({ confidence, alternatives }: Diagnosis): string {
  return `${confidence} confidence${alternatives.length > 0 ? `; could also be ${alternatives.join(', ')}` : ''}`;
}

export function sqlLines({ sql, side }: Advice): string[] {
  if (!sql) return [];
  return [...(side ? [`-- on the ${side}`] : []), ...sql.split('\n')];
}

/** The notices that no stream's advice already gives. */
export function newNotices({ notices, streams }: Tick): Notice[] {
  return notices.filter(({ text }) => !streams.some(({ advice }) => advice.some((given) => given.text === text)));
}
