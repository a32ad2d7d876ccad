import type { QualifiedName } from '../../sql/command';
import { markUnknown } from '../commands/mark-unknown';
import type { Scope } from '../commands/scope';
import { effectiveIdentity } from '../model/write-check';
import { type Frame, mayBeSkipped } from '../plpgsql/frame';

const GUARDED = {
  what: 'Replint cannot tell whether this statement runs, and takes it to',
  remedy: 'Take it out of its condition, or make the condition one on the system catalogs.',
};

/** Runs a change of a table, and records it if a guard may skip it although the table has no identity without it. */
export function watchingForGuardedIdentity(scope: Scope, name: QualifiedName, frame: Frame, change: () => void): void {
  const table = scope.find(name, ({ tables }) => tables);
  const hadNone = table !== undefined && effectiveIdentity(table).kind === 'none';
  change();
  if (!hadNone || effectiveIdentity(table).kind === 'none' || !mayBeSkipped(frame)) return;
  const cause = markUnknown(scope, GUARDED, [{ aspect: 'guarded-identity', of: { of: 'name', is: table.name } }]);
  scope.catalog.noteHidden(table, 'guarded-identity', cause);
}
