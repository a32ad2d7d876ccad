import type { Span } from '../../base/source';
import type { Catalog } from '../model/catalog';
import { Refused } from '../model/notes';
import type { Scope } from './scope';
import { adviseOnBlock } from './transaction-block';

/** Undefined where the files neither create nor drop a slot of this name. */
export function hasSlot({ events }: Catalog, name: string): boolean | undefined {
  const last = events.findLast(
    (event) => (event.kind === 'slot-created' || event.kind === 'slot-dropped') && event.slot === name,
  );
  return last && last.kind === 'slot-created';
}

export function createSlot(scope: Scope, slot: string | undefined, plugin: string | undefined, span: Span): void {
  if (slot !== undefined && hasSlot(scope.catalog, slot)) return;
  const { firstWrite } = scope.session.transaction;
  if (firstWrite) {
    throw new Refused(
      'slot-after-write',
      'active_sql_transaction',
      span,
      'cannot create logical replication slot in transaction that has performed writes',
      {
        related: [{ span: firstWrite.statement.span, message: 'This writes first.' }],
        advice: adviseOnBlock(scope.execution),
      },
    );
  }
  scope.catalog.record({ kind: 'slot-created', site: scope.site(span), slot, plugin });
}
