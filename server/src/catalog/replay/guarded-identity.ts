import type { QualifiedName } from '../../sql/command';
import { markUnknown } from '../commands/mark-unknown';
import type { Scope } from '../commands/scope';
import type { Table } from '../model/objects';
import { effectiveIdentity, hasGuardedIdentity, identitySourceOf } from '../model/write-check';
import { type Frame, mayBeSkipped } from '../plpgsql/frame';

const GUARDED = {
  what: 'Replint cannot tell whether this statement runs, and takes it to',
  remedy: 'Take it out of its condition, or make the condition one on the system catalogs.',
};

/** Runs a change of a table, and records it if a guard may skip it although the table may have no identity without it. */
export function watchingForGuardedIdentity(scope: Scope, name: QualifiedName, frame: Frame, change: () => void): void {
  const table = scope.find(name, ({ tables }) => tables);
  const needsOne = table?.created !== undefined && (!hasIdentity(table) || hasGuardedIdentity(table, scope.catalog));
  change();
  if (!needsOne || !hasIdentity(table) || identitySourceOf(table) !== scope.execution) return;
  // Where a guard that the table was created under fails, there is no table.
  const guards = frame.guards.filter((guard) => !table.created?.execution.guards.includes(guard));
  if (!mayBeSkipped({ ...frame, guards })) return;
  const cause = markUnknown(scope, GUARDED, [{ aspect: 'guarded-identity', of: { of: 'name', is: table.name } }]);
  scope.catalog.noteHidden(table, 'guarded-identity', cause);
}

function hasIdentity(table: Table): boolean {
  return ['key', 'full'].includes(effectiveIdentity(table).kind);
}
