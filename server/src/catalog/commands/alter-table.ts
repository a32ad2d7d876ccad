import type { Span } from '../../base/source';
import type { ConstraintDefinition, SchemaCommand, TableAction } from '../../sql/command';
import { hasPlaceholder } from '../../sql/templates';
import { displayName } from '../model/catalog';
import { mayPass, type NameTest, testOfName } from '../model/name-test';
import { Refused } from '../model/notes';
import type { Schema, Table } from '../model/objects';
import { addColumn, changeColumn, dropColumnByName, setExpression, setNotNull, setType } from './columns';
import { addConstraint, addConstraints, constraintsNamed, dropConstraint } from './constraints';
import { attachTable, detachPartition, disinherit, inherit } from './hierarchy';
import { markUnknown } from './mark-unknown';
import { rebuildPartitionIndexes } from './rebuild-indexes';
import { setReplicaIdentity } from './replica-identity';
import type { Scope } from './scope';
import { setFiring } from './triggers';

/** The server runs a statement's actions in these passes, and only within a pass as written. */
const PASSES = [
  'drop',
  'set-type',
  'add-column',
  'adopt-index',
  'column-constraints',
  'add-constraint',
  'foreign-key',
  'other',
] as const;
type Pass = (typeof PASSES)[number];

interface Task {
  readonly pass: Pass;
  run(): void;
}

export function alterTable(
  scope: Scope,
  { table: name, only, actions }: SchemaCommand & { kind: 'alter-table' },
): void {
  const table = scope.useTable(name);
  if (!table) return;
  if (!table.created) doubtNamesakes(scope, table, name.span, actions);
  const tasks: Task[] = [];
  for (const action of actions) addTasks(scope, table, only, action, tasks);
  if (actions.length > 1) tasks.sort((first, second) => PASSES.indexOf(first.pass) - PASSES.indexOf(second.pass));
  for (const task of tasks) task.run();
}

/**
 * A tool or a role can set the search path outside the files, so that `orders` and `app.orders` are one table.
 * A name with a placeholder may be that of any table that it fits.
 */
function doubtNamesakes(scope: Scope, table: Table, span: Span, actions: readonly TableAction[]): void {
  const setsIdentity = actions.some(({ kind }) => kind === 'replica-identity');
  const addsKey = actions.some((action) => constraintsOf(action).some(({ kind }) => kind === 'primary'));
  if (!setsIdentity && !addsKey) return;
  const { name, schema } = table;
  const isTemplate = hasPlaceholder(name);
  const inSchema: NameTest = schema.name === 'public' || {
    any: [{ of: 'schema', is: 'public' }, testOfName('schema', schema.name)],
  };
  const of: NameTest = { all: [testOfName('name', name), inSchema] };
  const isNamesake = ({ tables }: Schema): boolean => {
    const namesake = tables.get(name);
    return namesake?.created !== undefined && mayPass(of, namesake);
  };
  if (!isTemplate && !scope.catalog.schemas.values().some(isNamesake)) return;
  const what = `Replint cannot tell whether ${displayName(table)} is a table that the files create under another name`;
  const remedy = isTemplate
    ? "Write the table's name out."
    : 'Name the table in the same way, with its schema, in each statement.';
  const aspects = [...(setsIdentity ? (['identity'] as const) : []), ...(addsKey ? (['key'] as const) : [])];
  markUnknown(
    scope,
    { what, remedy },
    aspects.map((aspect) => ({ aspect, of })),
    span,
  );
}

function constraintsOf(action: TableAction): readonly ConstraintDefinition[] {
  if (action.kind === 'add-constraint') return [action.constraint];
  return action.kind === 'add-column' ? action.constraints : [];
}

function addTasks(scope: Scope, table: Table, only: boolean, action: TableAction, tasks: Task[]): void {
  if (action.kind === 'set-persistence') refuseUnlogging(table, action);
  if (action.kind !== 'add-column')
    return void tasks.push({ pass: passOf(action), run: () => act(scope, table, only, action) });
  let isNew = false;
  tasks.push({ pass: 'add-column', run: () => void (isNew = addColumn(scope, table, action)) });
  if (action.constraints.length === 0) return;
  tasks.push({
    pass: 'column-constraints',
    run: () => addConstraints(scope, table, isNew ? action.constraints : [], only),
  });
}

function passOf(action: TableAction): Pass {
  switch (action.kind) {
    case 'drop-column':
    case 'drop-constraint':
      return 'drop';
    case 'set-not-null':
      return action.notNull ? 'add-constraint' : 'drop';
    case 'set-filler':
      return action.filler === 'nothing' ? 'drop' : 'other';
    case 'set-expression':
      return action.expression ? 'adopt-index' : 'drop';
    case 'set-type':
      return 'set-type';
    case 'add-constraint':
      if (action.constraint.kind === 'foreign') return 'foreign-key';
      return 'usingIndex' in action.constraint && action.constraint.usingIndex ? 'adopt-index' : 'add-constraint';
    default:
      return 'other';
  }
}

function act(scope: Scope, table: Table, only: boolean, action: TableAction): void {
  const { journal } = scope;
  const site = scope.site(action.span);
  switch (action.kind) {
    case 'drop-column':
      return dropColumnByName(scope, table, only, action);
    case 'set-type':
      changeColumn(scope, table, only, action.column, (column, owner) => setType(scope, column, owner, action));
      return rebuildPartitionIndexes(scope, table, action.column.name, site);
    case 'set-not-null':
      return changeColumn(scope, table, only, action.column, (column, owner) =>
        setNotNull(scope, column, owner, action, owner !== table),
      );
    case 'set-filler':
      return changeColumn(scope, table, only, action.column, (column) => {
        journal.set(column, 'filler', action.filler);
        journal.set(column, 'defaultValue', action.defaultValue);
      });
    case 'set-expression':
      changeColumn(scope, table, only, action.column, (column, owner) => setExpression(scope, column, owner, action));
      if (action.expression) rebuildPartitionIndexes(scope, table, action.column.name, site);
      return;
    case 'add-constraint':
      return addConstraint(scope, table, action.constraint, only);
    case 'drop-constraint':
      return dropConstraint(scope, table, action.name, only, site);
    case 'validate-constraint':
      for (const constraint of constraintsNamed(table, action.name)) journal.set(constraint, 'validated', true);
      return;
    case 'set-trigger-firing':
      return setFiring(scope, table, only, action);
    case 'replica-identity':
      return setReplicaIdentity(scope, table, action);
    case 'set-persistence':
      // On a partitioned table this has no effect up to 17, and is an error from 18.
      if (table.isPartitioned || table.persistence === action.persistence) return;
      journal.set(table, 'persistence', action.persistence);
      return journal.set(table, 'placed', site);
    case 'attach-partition':
    case 'detach-partition': {
      const partition = scope.useTable(action.partition);
      if (partition && action.kind === 'attach-partition')
        attachTable(scope, table, partition, scope.site(action.partition.span), action.bound);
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

function refuseUnlogging(table: Table, { persistence, span }: TableAction & { kind: 'set-persistence' }): void {
  const [publicationTable] = table.publicationTables.values();
  if (!publicationTable || persistence !== 'unlogged') return;
  const error = `cannot change table "${table.name}" to unlogged because it is part of a publication`;
  throw new Refused('publication', 'object_not_in_prerequisite_state', span, error, {
    related: [
      {
        span: publicationTable.site.span,
        message: `Publication ${publicationTable.publication.name} lists the table here.`,
      },
    ],
    advice: 'An unlogged table writes no WAL to replicate. Drop it from the publication first.',
  });
}
