import type { SessionCommand } from '../../sql/command';
import type { Scope } from '../scope';
import { familyOf } from '../tables';
import { findWriteBlock } from '../write-check';

/** A migration's own UPDATE or DELETE fails where it stands, whatever later files mend. */
export function noteBlockedWrite(
  scope: Scope,
  { table: name, only, actions }: SessionCommand & { kind: 'change-rows' },
): void {
  const named = scope.findTable(name);
  if (!named) return;
  for (const action of actions) {
    const blocks = familyOf(named, only)
      .filter((table) => !table.isPartitioned)
      .map((table) => ({ table, block: findWriteBlock(table, action, scope.catalog) }));
    // The planner may prune the partition at fault, so the statement is sure to fail only if all are.
    const { table, block } =
      (named.isPartitioned ? blocks.every((each) => each.block) && blocks[0] : blocks.find((each) => each.block)) || {};
    if (table && block)
      return void scope.log.remarks.push({ kind: 'blocked-write', site: scope.site(name.span), table, action, block });
  }
}
