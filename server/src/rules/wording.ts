import { inflect, listOf } from '../base/wording';
import { displayName } from '../catalog/model/catalog';
import type { PublicationTable, Table } from '../catalog/model/objects';
import type { DatabaseObject } from '../postgres/database-object';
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

export function tableObject({ schema, name }: Table): DatabaseObject {
  return { kind: 'table', schema: schema.name, name };
}

export function publicationObject({ name }: { name: string }): DatabaseObject {
  return { kind: 'publication', name };
}

export function publicationTableObject({ publication, table }: PublicationTable): DatabaseObject {
  return { kind: 'publication', name: publication.name, table: { schema: table.schema.name, name: table.name } };
}

export function subscriptionObject({ name }: { name: string }): DatabaseObject {
  return { kind: 'subscription', name };
}
