import type { Script } from '../../project/plan';
import type { QualifiedName } from '../../sql/command';
import { copyColumns } from '../commands/columns';
import { copyCheck } from '../commands/constraints';
import { copyIndex } from '../commands/indexes';
import type { Scope } from '../commands/scope';
import type { Catalog } from '../model/catalog';
import type { Table } from '../model/objects';
import { addTable, forgetIndexes, UNKNOWN_IDENTITY } from '../model/tables';

/** Copies in the table of this name, if exactly one sibling script defines it. */
export function importSiblingTable(
  name: QualifiedName,
  scope: Scope,
  siblingScripts: readonly Script[],
  catalogsOf: (script: Script) => readonly Catalog[],
): Table | undefined {
  const schema = name.schema ?? scope.session.searchPath[0] ?? 'public';
  const word = new RegExp(name.name.replace(/[^\w]/g, '.+'), 'i');
  const namesakes = siblingScripts
    .filter((script) => word.test(script.file.text))
    .flatMap((script) => catalogsOf(script).flatMap((catalog) => catalog.table(schema, name.name) ?? []));
  const [original, ...rivals] = namesakes.filter(({ created }) => created);
  if (!original || rivals.length > 0) return undefined;

  const table = copyTable(scope, original);
  // Nothing says whether another sibling's changes to the table run first.
  for (const other of namesakes.filter(({ created }) => !created)) {
    if (other.identity.site) scope.journal.set(table, 'identity', UNKNOWN_IDENTITY);
    if (other.indexes.length > 0) forgetIndexes(scope.journal, table);
    if (other.columns.some(({ changed }) => changed)) scope.journal.set(table, 'columnsKnown', false);
  }
  return table;
}

function copyTable(scope: Scope, original: Table): Table {
  const { journal } = scope;
  const table = addTable(scope.journal, { ...original, schema: scope.schema(original.schema.name) });
  journal.set(table, 'keyKnown', original.keyKnown);
  copyColumns(scope, original.columns, table, () => ({}));
  for (const check of original.checks) copyCheck(scope, check, table);
  for (const index of original.indexes) {
    const copy = copyIndex(scope, index, table, index.created, index.name);
    if (original.identity.index === index) journal.set(table, 'identity', { ...original.identity, index: copy });
  }
  for (const partition of original.partitions.values()) {
    if (scope.catalog.table(partition.schema.name, partition.name) || !partition.partitionOf) continue;
    const copy = copyTable(scope, partition);
    journal.put(table.partitions, copy, copy);
    journal.set(copy, 'partitionOf', { ...partition.partitionOf, parent: table });
  }
  return table;
}
