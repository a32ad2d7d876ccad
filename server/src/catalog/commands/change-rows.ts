import type { SessionCommand } from '../../sql/command';
import { assignedColumnsOf } from '../../sql/rows';
import { leavesOf, lineageOf } from '../model/membership';
import type { ForeignKey, Site, Table } from '../model/objects';
import { familyOf } from '../model/tables';
import { findWriteBlock } from '../model/write-check';
import type { Scope } from './scope';

/** An UPDATE or DELETE that the server runs: the statement's own, or one that a foreign key sets off. */
interface Write {
  readonly table: Table;
  readonly only: boolean;
  readonly action: 'update' | 'delete';
  readonly via: ForeignKey | undefined;
}

/** Records a migration's own write. Its UPDATE or DELETE fails where it stands, whatever later files mend. */
export function changeRows(
  scope: Scope,
  { table: name, only, actions }: SessionCommand & { kind: 'change-rows' },
  isCaught: boolean,
): void {
  const table = scope.findTable(name);
  if (!table) return;
  const site = scope.site(name.span);
  scope.journal.push(table.writes, { actions, site });
  for (const action of actions)
    if (action !== 'insert' && !isCaught && noteBlocked(scope, { table, only, action, via: undefined }, site)) return;
}

/** Says whether the write fails, or one that it sets off. */
function noteBlocked(scope: Scope, first: Write, site: Site): boolean {
  const writes = [first];
  const followed = new Set<ForeignKey>();
  for (const write of writes) {
    const { table, only, action, via } = write;
    const leaves = familyOf(table, only).filter(({ isPartitioned }) => !isPartitioned);
    const blocks = leaves.flatMap((leaf) => findWriteBlock(leaf, action, scope.catalog) ?? []);
    const [block] = blocks;
    // The planner may prune the partition at fault, so the statement is sure to fail only if all are.
    if (block && (!table.isPartitioned || blocks.length === leaves.length)) {
      scope.log.notes.push({ kind: 'blocked-write', site, table: block.publishedTable.table, action, block, via });
      return true;
    }
    for (const key of keysSetOffBy(scope, write).filter((each) => !followed.has(each))) {
      followed.add(key);
      const deletes = action === 'delete' && key.onDelete === 'cascade';
      writes.push({
        table: key.table,
        only: !key.table.isPartitioned,
        action: deletes ? 'delete' : 'update',
        via: key,
      });
    }
  }
  return false;
}

/** The foreign keys that write to their own table for each row that this write changes. */
function keysSetOffBy(scope: Scope, { table, action, via }: Write): ForeignKey[] {
  if (!table.cascades || scope.session.isReplicaRole) return [];
  const keys = [...new Set([...lineageOf(table), ...leavesOf(table)])]
    .flatMap(({ referencedBy }) => referencedBy.values())
    .filter((key) => !['no action', 'restrict'].includes(action === 'delete' ? key.onDelete : key.onUpdate));
  if (keys.length === 0 || isStillEmpty(scope, table)) return [];
  if (action === 'delete') return keys;
  const assigned = via?.columns.map(({ name }) => name) ?? assignedColumnsOf(scope.execution.statement);
  return keys.filter(({ referencedColumns }) => referencedColumns.some(({ name }) => assigned.includes(name)));
}

/** A table that this very file made has no rows until the file adds some. */
function isStillEmpty(scope: Scope, table: Table): boolean {
  const isFilled = ({ writes }: Table): boolean => writes.some(({ actions }) => actions.includes('insert'));
  return scope.hasJustCreated(table) && ![...lineageOf(table), ...leavesOf(table)].some(isFilled);
}

export function truncate(scope: Scope, { tables, cascade }: SessionCommand & { kind: 'truncate' }): void {
  const emptied = new Map<Table, Site>();
  for (const { table: name, only } of tables) {
    const table = scope.findTable(name);
    for (const member of table ? familyOf(table, only) : []) emptied.set(member, scope.site(name.span));
  }
  for (const [table, site] of emptied) {
    scope.journal.push(table.writes, { actions: ['truncate'], site });
    for (const key of cascade ? table.referencedBy.values() : [])
      for (const member of familyOf(key.table, !key.table.isPartitioned)) emptied.set(member, site);
  }
}
