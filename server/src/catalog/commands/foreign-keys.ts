import type { ConstraintDefinition } from '../../sql/command';
import { findColumn } from '../model/catalog';
import type { ForeignKey, Index, Table } from '../model/objects';
import { keyColumnsOf, primaryKeyOf } from '../model/write-check';
import { useColumn } from './column-references';
import { chooseName } from './naming';
import type { Scope } from './scope';

export function addForeignKey(
  scope: Scope,
  table: Table,
  definition: ConstraintDefinition & { kind: 'foreign' },
): void {
  const { columns, referencedColumns, onDelete, onUpdate, validated } = definition;
  const isTaken = (name: string): boolean => table.foreignKeys.some((other) => other.name === name);
  const name = definition.name ?? chooseName(table.name, columns, 'fkey', isTaken);
  const references = scope.findTable(definition.references);
  if (isTaken(name)) return;
  const primaryKey = references && referencedColumns.length === 0 ? primaryKeyOf(references) : undefined;
  const key: ForeignKey = {
    name,
    table,
    columns: columns.flatMap((column) => useColumn(scope, table, column) ?? []),
    references,
    referencedName: definition.references,
    referencedColumns: primaryKey
      ? keyColumnsOf(primaryKey)
      : referencedColumns.flatMap((column) => (references && findColumn(references, column)) ?? []),
    onDelete,
    onUpdate,
    validated,
    created: scope.site(definition.span),
  };
  scope.journal.append(table, 'foreignKeys', key);
  if (references) scope.journal.put(references.referencedBy, key, key);
}

export function dropForeignKey({ journal }: Scope, key: ForeignKey): void {
  const others = key.table.foreignKeys.filter((other) => other !== key);
  journal.set(key.table, 'foreignKeys', others);
  if (key.references) journal.forget(key.references.referencedBy, key);
}

/** The foreign keys that rest on a unique index go with it, unless another index has the same columns. */
export function dropForeignKeysOn(scope: Scope, index: Index): void {
  const { referencedBy, indexes } = index.table;
  for (const key of referencedBy.values()) {
    const serves = ({ unique, keys }: Index): boolean =>
      unique &&
      keys.length === key.referencedColumns.length &&
      keys.every(({ column }) => column && key.referencedColumns.includes(column));
    if (serves(index) && !indexes.some((other) => other !== index && serves(other))) dropForeignKey(scope, key);
  }
}
