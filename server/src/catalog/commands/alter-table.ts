import type { SchemaCommand, TableAction } from '../../sql/command';
import { Refused } from '../events';
import type { Column, Table } from '../model';
import type { Scope } from '../scope';
import { addColumn, changeColumn, dropColumn, setExpression, setNotNull, setType } from './columns';
import { addConstraint, addConstraints, checksNamed, dropConstraint } from './constraints';
import { attachPartition, detachPartition, disinherit, inherit } from './hierarchy';
import { setReplicaIdentity } from './replica-identity';

export function alterTable(
  scope: Scope,
  { table: name, only, actions }: SchemaCommand & { kind: 'alter-table' },
): void {
  const table = scope.useTable(name);
  if (!table) return;
  for (const action of actions.toSorted((first, second) => passOf(first) - passOf(second)))
    act(scope, table, only, action);
}

/** The server runs a statement's actions by kind, not as written: drops, new types, new columns, constraints, the rest. */
function passOf(action: TableAction): number {
  if (action.kind === 'set-not-null') return action.notNull ? 3 : 0;
  const pass = ['drop-column drop-constraint', 'set-type', 'add-column', 'add-constraint'].findIndex((kinds) =>
    kinds.includes(action.kind),
  );
  return pass < 0 ? 4 : pass;
}

function act(scope: Scope, table: Table, only: boolean, action: TableAction): void {
  const { journal } = scope;
  const site = scope.site(action.span);
  if ('column' in action && action.kind !== 'add-column') {
    return changeColumn(scope, table, only, action.column, (column, owner) =>
      actOnColumn(scope, column, owner, action),
    );
  }
  switch (action.kind) {
    case 'add-column':
      if (addColumn(scope, table, action)) addConstraints(scope, table, action.constraints, only);
      return;
    case 'add-constraint':
      return addConstraint(scope, table, action.constraint, only);
    case 'drop-constraint':
      return dropConstraint(scope, table, action.name, only, site);
    case 'validate-constraint':
      return checksNamed(table, action.name).forEach((check) => journal.set(check, 'validated', true));
    case 'replica-identity':
      return setReplicaIdentity(scope, table, action);
    case 'set-persistence':
      return setPersistence(scope, table, action);
    case 'attach-partition':
    case 'detach-partition': {
      const partition = scope.useTable(action.partition);
      if (partition && action.kind === 'attach-partition')
        attachPartition(scope, table, partition, scope.site(action.partition.span));
      else if (partition) detachPartition(scope, partition);
      return;
    }
    case 'inherit':
    case 'no-inherit': {
      const parent = scope.useTable(action.parent);
      if (parent) (action.kind === 'inherit' ? inherit : disinherit)(scope, parent, table);
    }
  }
}

function actOnColumn(scope: Scope, column: Column, table: Table, action: TableAction): void {
  if (action.kind === 'drop-column') dropColumn(scope, column, table, action.cascade, scope.site(action.span));
  if (action.kind === 'set-type') setType(scope, column, table, action);
  if (action.kind === 'set-not-null') setNotNull(scope, column, table, action);
  if (action.kind === 'set-filler') scope.journal.set(column, 'filler', action.filler);
  if (action.kind === 'set-expression') setExpression(scope, column, table, action);
}

function setPersistence(
  scope: Scope,
  table: Table,
  { persistence, span }: TableAction & { kind: 'set-persistence' },
): void {
  if (table.persistence === persistence) return;
  const [listing] = table.listings.values();
  if (listing && persistence === 'unlogged') {
    throw new Refused(
      'publication',
      'object_not_in_prerequisite_state',
      span,
      `cannot change table "${table.name}" to unlogged because it is part of a publication`,
      {
        related: [
          { span: listing.site.span, message: `Publication ${listing.publication.name} lists the table here.` },
        ],
        advice: 'An unlogged table writes no WAL to replicate. Drop it from the publication first.',
      },
    );
  }
  // On a partitioned table this has no effect up to 17, and is an error from 18.
  if (table.isPartitioned) return;
  scope.journal.set(table, 'persistence', persistence);
  scope.journal.set(table, 'placed', scope.site(span));
}
