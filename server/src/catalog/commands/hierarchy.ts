import type { PartitionBound } from '../../sql/command';
import { findColumn } from '../model/catalog';
import { lineageOf } from '../model/membership';
import type { Site, Table } from '../model/objects';
import { familyOf, forgetIndexes, knowsKey } from '../model/tables';
import { copyCheck } from './constraints';
import { passIndex } from './indexes';
import type { Scope } from './scope';
import { passTrigger, removeTrigger } from './triggers';

export function attachPartition(
  scope: Scope,
  parent: Table,
  partition: Table,
  site: Site,
  bound: PartitionBound | undefined,
): void {
  const { journal } = scope;
  if (partition.partitionOf || lineageOf(parent).includes(partition) || (parent.created && !parent.isPartitioned))
    return;
  journal.set(parent, 'isPartitioned', true);
  journal.put(parent.partitions, partition, partition);
  journal.set(partition, 'partitionOf', { parent, site, bound });
  for (const trigger of parent.triggers) passTrigger(scope, trigger, partition);
  for (const check of parent.checks) copyCheck(scope, check, partition);
  // From 17 a UNIQUE and a primary key no longer stand for each other, but only here and only at this level.
  for (const index of parent.indexes) passIndex(scope, index, partition, site, scope.catalog.version >= 17);
  if (!parent.indexesKnown) for (const member of familyOf(partition, false)) inheritDoubt(scope, parent, member);
}

/** A table that takes its indexes from one whose indexes are not all known. */
export function inheritDoubt({ catalog, journal }: Scope, source: Table | undefined, table: Table): void {
  const keyKnown = source !== undefined && knowsKey(source) && knowsKey(table);
  forgetIndexes(journal, table);
  journal.set(table, 'keyKnown', keyKnown);
  const cause = source && catalog.hidden.get(source)?.key;
  if (cause) catalog.noteHidden(table, 'key', cause);
}

/** ATTACH PARTITION, by which a NOT NULL that the parent has too stops being the table's own. */
export function attachTable(
  scope: Scope,
  parent: Table,
  table: Table,
  site: Site,
  bound: PartitionBound | undefined,
): void {
  for (const column of table.columns)
    scope.journal.set(column, 'hasOwnNotNull', column.notNull === true && !findColumn(parent, column.name)?.notNull);
  attachPartition(scope, parent, table, site, bound);
}

/** The partition keeps the indexes that it was given, but not the triggers. */
export function detachPartition(scope: Scope, partition: Table): void {
  const { journal } = scope;
  if (partition.partitionOf) journal.put(partition.partitionOf.parent.partitions, partition, undefined);
  journal.set(partition, 'partitionOf', undefined);
  for (const index of partition.indexes) journal.set(index, 'parent', undefined);
  for (const { name, parent } of partition.triggers) if (parent) removeTrigger(scope, partition, name);
}

export function inherit(scope: Scope, parent: Table, child: Table): void {
  if (child.parents.includes(parent) || familyOf(child, false).includes(parent)) return;
  scope.journal.put(parent.children, child, child);
  scope.journal.append(child, 'parents', parent);
  for (const check of parent.checks) if (!check.noInherit) copyCheck(scope, check, child);
}

export function disinherit(scope: Scope, parent: Table, child: Table): void {
  scope.journal.put(parent.children, child, undefined);
  scope.journal.set(
    child,
    'parents',
    child.parents.filter((other) => other !== parent),
  );
  for (const column of child.columns)
    if (!child.parents.some((other) => findColumn(other, column.name))) scope.journal.set(column, 'isInherited', false);
}
