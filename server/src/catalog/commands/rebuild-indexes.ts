import { indexKey } from '../../sql/definitions';
import { findColumn } from '../model/catalog';
import type { Index, Site, Table } from '../model/objects';
import { familyOf } from '../model/tables';
import { copyIndex, dependsOn, dropHeirs } from './indexes';
import type { Scope } from './scope';

/**
 * A new type or expression makes the server build the column's indexes again. It restores the name and the identity of
 * each, but not those of the indexes that partitions have from a parent.
 */
export function rebuildPartitionIndexes(scope: Scope, table: Table, columnName: string, site: Site): void {
  if (!table.isPartitioned) return;
  const roots = familyOf(table, false).flatMap((member) => {
    const column = member.isPartitioned ? findColumn(member, columnName) : undefined;
    return column ? member.indexes.filter((index) => !index.parent && dependsOn(index, column)) : [];
  });
  // All of them go first, which frees their names.
  for (const root of roots) dropHeirs(scope, root, site, true);
  for (const root of roots) {
    // It is now the table's newest, which decides the names that a later partition gives its copies.
    scope.journal.set(root.table, 'indexes', [...root.table.indexes.filter((other) => other !== root), root]);
    scope.journal.set(root, 'nameParts', presentNameParts(root));
    copyDown(scope, root, root, site);
  }
}

function presentNameParts({ keys, include }: Index): Index['nameParts'] {
  return [
    ...keys.map(({ column, expression }) => ({ column: column?.name, expression: expression?.expression })),
    ...include.map(({ name }) => indexKey(name)),
  ];
}

/** Even under ON ONLY, and even where a partition has an equal index of its own. */
function copyDown(scope: Scope, parent: Index, formerParent: Index | undefined, site: Site): void {
  for (const partition of parent.table.partitions.values()) {
    if (partition.kind !== 'table') continue;
    const former =
      formerParent && partition.droppedIndexes.findLast(({ index }) => index.parent === formerParent)?.index;
    const heir = copyIndex(scope, parent, partition, former?.created ?? site);
    scope.journal.set(heir, 'parent', parent);
    copyDown(scope, heir, former, site);
  }
}
