import { plural } from '../base/wording';
import { quoteName } from '../postgres/quote';
import type { MappedHistory, MappedMember, MappedStream, MappedTable } from './map';

// The phrases in which the command line and the editor show a map.

export function describeHistory({ tool, node, files }: MappedHistory): string {
  return `${tool ?? 'no known tool'}, ${plural(files.length, 'file')}, on ${node}`;
}

export function describeKey({ primaryKey }: MappedTable): string {
  if (primaryKey === null) return 'key unknown';
  return primaryKey.length > 0 ? `key (${primaryKey.map(quoteName).join(', ')})` : 'no key';
}

export function describeIdentity({ identity, identityIndex }: MappedTable): string {
  if (identity !== 'index') return `identity ${identity ?? 'unknown'}`;
  return identityIndex === undefined ? 'identity index dropped' : `identity index ${quoteName(identityIndex)}`;
}

/** A table's column list and row filter in a publication; empty where it has neither. */
export function describeMember({ columns, filter }: MappedMember): string {
  return [columns && `(${columns.map(quoteName).join(', ')})`, filter && `WHERE ${filter}`].filter(Boolean).join(' ');
}

export function describeSender({ from }: MappedStream): string {
  return from ?? 'a publisher outside the files';
}

export function describeReceiver({ to, subscription, connector }: MappedStream): string {
  if (connector !== undefined) return `connector ${connector}`;
  return to ?? (subscription === undefined ? 'a reader outside the files' : 'an unnamed subscriber');
}
