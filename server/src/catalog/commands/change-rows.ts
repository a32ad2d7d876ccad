import type { SessionCommand } from '../../sql/command';
import { familyOf } from '../model/tables';
import { findWriteBlock } from '../model/write-check';
import type { Scope } from './scope';

/** A migration's own UPDATE or DELETE fails where it stands, whatever later files mend. */
export function noteBlockedWrite(
  scope: Scope,
  { table: name, only, actions }: SessionCommand & { kind: 'change-rows' },
): void {
  const named = scope.findTable(name);
  if (!named) return;
  const leaves = familyOf(named, only).filter((table) => !table.isPartitioned);
  for (const action of actions) {
    const blocks = leaves.flatMap((table) => findWriteBlock(table, action, scope.catalog) ?? []);
    const [block] = blocks;
    // The planner may prune the partition at fault, so the statement is sure to fail only if all are.
    if (!block || (named.isPartitioned && blocks.length < leaves.length)) continue;
    scope.log.notes.push({
      kind: 'blocked-write',
      site: scope.site(name.span),
      table: block.publishedTable.table,
      action,
      block,
    });
    return;
  }
}
