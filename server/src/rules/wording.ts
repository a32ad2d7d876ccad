import { displayName, sqlName } from '../catalog/catalog';
import type { Listing, Table } from '../catalog/model';
import type { Link } from '../replication/topology';
import { quoteName } from '../sql/quote';

const MOST_SHOWN = 4;

/** `a`, `a and b`, `a, b and c`; a long list is cut short. */
export function listOf(words: readonly string[]): string {
  const shown =
    words.length > MOST_SHOWN ? [...words.slice(0, MOST_SHOWN - 1), `${words.length - MOST_SHOWN + 1} more`] : words;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1) ?? ''}` : shown.join('');
}

/** `column a`, `columns a and b`. */
export function named(noun: string, objects: readonly { name: string }[]): string {
  const names = [...new Set(objects.map(({ name }) => quoteName(name)))];
  return `${noun}${names.length > 1 ? 's' : ''} ${listOf(names)}`;
}

/** `whole` itself, or those of its partitions that are meant. */
export function tableOrPartitions(whole: Table, parts: readonly Table[]): string {
  if (parts.includes(whole)) return displayName(whole);
  return `partition${parts.length > 1 ? 's' : ''} ${listOf(parts.map(displayName))} of ${displayName(whole)}`;
}

export function subscriptionOf({ subscription }: Link): string {
  return `subscription ${quoteName(subscription.name)}`;
}

/** For a report's `object`. */
export function tableObject(table: Table): string {
  return `table ${sqlName(table)}`;
}

export function listingObject({ publication, table }: Listing): string {
  return `publication ${quoteName(publication.name)}, ${tableObject(table)}`;
}

export function subscriptionObject({ name }: { name: string }): string {
  return `subscription ${quoteName(name)}`;
}

export function capitalized(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}
