import { inflect, listOf } from '../base/wording';
import { displayName, sqlName } from '../catalog/model/catalog';
import type { PublicationTable, Table } from '../catalog/model/objects';
import { quoteName } from '../postgres/quote';
import type { Link } from '../replication/topology';

/** `column a`, `columns a and b`. */
export function named(noun: string, objects: readonly { name: string }[]): string {
  const names = [...new Set(objects.map(({ name }) => quoteName(name)))];
  return `${inflect(noun, names.length)} ${listOf(names)}`;
}

/** `whole` itself, or those of its partitions that are meant. */
export function tableOrPartitions(whole: Table, parts: readonly Table[]): string {
  if (parts.includes(whole)) return displayName(whole);
  return `${inflect('partition', parts.length)} ${listOf(parts.map(displayName))} of ${displayName(whole)}`;
}

export function subscriptionOf({ subscription }: Link): string {
  return `subscription ${quoteName(subscription.name)}`;
}

/** A table as a report's `object` names it. */
export function tableObject(table: Table): string {
  return `table ${sqlName(table)}`;
}

export function publicationTableObject({ publication, table }: PublicationTable): string {
  return `publication ${quoteName(publication.name)}, ${tableObject(table)}`;
}

export function subscriptionObject({ name }: { name: string }): string {
  return `subscription ${quoteName(name)}`;
}
