// Phrases that the reports share.
import { listOf } from '../../base/wording';
import { isShort } from '../../changes/step-text';
import { quoteName } from '../../postgres/quote';
import { describeHolder } from '../../postgres/wal-holders';
import type { Advice, Diagnosis, Notice, Remedy, ServerState, Tick, WalReport } from '../diagnosis';
import type { StreamGroup } from '../groups';
import { remedyKey } from '../steps';

const MOST_HOLDERS = 4;

export function streamTitle({ slot, subscription, database: name, isInOtherDatabase }: Diagnosis): string {
  const database = isInOtherDatabase ? ` of database ${quoteName(name ?? '')}` : '';
  if (subscription === null) return `Slot ${quoteName(slot ?? '')}${database}`;
  const isNamedAlike = slot === null || (slot === subscription && !database);
  return `Subscription ${quoteName(subscription)}${isNamedAlike ? '' : ` (slot ${quoteName(slot)}${database})`}`;
}

export function groupTitle(group: StreamGroup): string {
  if (group.length === 1) return streamTitle(group[0]);
  const names = group.map(({ slot, subscription }) => quoteName(subscription ?? slot ?? ''));
  return `${group[0].subscription === null ? 'Slots' : 'Subscriptions'} ${listOf(names)}`;
}

export function describeServer({ side, label, version, problem }: ServerState): string {
  const known = label === null ? '' : ` ${label}, PostgreSQL ${version ?? 'of unknown version'}.`;
  return `${side === 'publisher' ? 'Publisher' : 'Subscriber'}:${known}${problem === null ? '' : ` ${problem}`}`;
}

export function describeCertainty({ confidence, alternatives }: Diagnosis): string {
  return `${confidence} confidence${alternatives.length > 0 ? `; could also be ${alternatives.join(', ')}` : ''}`;
}

/** The holders that matter beside the one in the summary. */
export function otherHolders({ holders, summary, severity }: WalReport): string[] {
  const shown = severity === 'ok' ? [] : holders.map(describeHolder).filter((text) => !summary.includes(text));
  return shown.slice(0, MOST_HOLDERS);
}

export function scriptCommand({ id, isRecommended }: Remedy): string {
  return `--format psql${isRecommended ? '' : ` --remedy ${id}`}`;
}

/** A short remedy as commented SQL, and otherwise how to get it. */
export function remedyLines({ remedy }: Advice): string[] {
  if (!remedy) return [];
  if (!isShort(remedy)) return [`${scriptCommand(remedy)} prints the steps.`];
  return remedy.steps.flatMap(({ node, sql, why }) => [`-- on the ${node}. ${why}`, sql ?? '']);
}

/** Gives each piece of advice once, however many streams carry it. */
export function onceEach(): (advice: readonly Advice[]) => Advice[] {
  const given = new Set<string>();
  return (advice) =>
    advice.map(({ text, remedy }) => {
      if (!remedy) return { text };
      const isRepeated = given.has(remedyKey(remedy));
      given.add(remedyKey(remedy));
      return isRepeated ? { text: `${text} The steps are above.` } : { text, remedy };
    });
}

/** Two sides that are no pair make all else doubtful, so that is said first. */
export function isAboutThePair({ id }: Notice): boolean {
  return id === 'not-a-pair' || id === 'sides-swapped';
}

/** The other notices, unless some stream's advice already gives them. */
export function newNotices({ notices, streams }: Tick): Notice[] {
  const isGiven = ({ text }: Notice): boolean =>
    streams.some(({ advice }) => advice.some((given) => given.text === text));
  return notices.filter((notice) => !isAboutThePair(notice) && !isGiven(notice));
}
