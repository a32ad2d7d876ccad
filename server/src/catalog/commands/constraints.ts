import type { ConstraintDefinition } from '../../sql/command';
import { shapeOf } from '../../sql/expression';
import { findColumn } from '../model/catalog';
import type { Check, ForeignKey, Site, Table } from '../model/objects';
import { familyOf } from '../model/tables';
import { keyColumnsOf, primaryKeyOf } from '../model/write-check';
import { restore, store, useColumn } from './column-references';
import { addForeignKey, dropForeignKey } from './foreign-keys';
import { assumeIndex, defineIndex, dropIndex, renameIndex } from './indexes';
import { chooseName } from './naming';
import type { Scope } from './scope';

type KeyDefinition = ConstraintDefinition & { kind: 'primary' | 'unique' | 'exclusion' };

/** As in one CREATE TABLE: the primary key comes first, equal keys make one index, and foreign keys come last. */
export function addConstraints(
  scope: Scope,
  table: Table,
  constraints: readonly ConstraintDefinition[],
  only: boolean,
): void {
  const ordered = constraints.findLastIndex(isKey) > 0 ? mergeKeys(constraints) : constraints;
  for (const constraint of ordered) if (constraint.kind !== 'foreign') addConstraint(scope, table, constraint, only);
  for (const constraint of ordered) if (constraint.kind === 'foreign') addForeignKey(scope, table, constraint);
}

function isKey(constraint: ConstraintDefinition): constraint is KeyDefinition {
  return 'index' in constraint;
}

/** What the server compares to tell that two keys of one statement are the same, as in transformIndexConstraints. */
function identityOf({ index, operators, deferrable, startsDeferred }: KeyDefinition): string {
  return shapeOf([index, operators, deferrable, startsDeferred]);
}

function mergeKeys(constraints: readonly ConstraintDefinition[]): ConstraintDefinition[] {
  const merged = new Map<unknown, ConstraintDefinition>();
  for (const constraint of [...constraints.filter(({ kind }) => kind === 'primary'), ...constraints]) {
    const shape = isKey(constraint) ? identityOf(constraint) : constraint;
    const first = merged.get(shape) ?? constraint;
    merged.set(
      shape,
      first.name === undefined && constraint.name !== undefined ? { ...first, name: constraint.name } : first,
    );
  }
  return [...merged.values()];
}

export function addConstraint(scope: Scope, table: Table, constraint: ConstraintDefinition, only: boolean): void {
  const site = scope.site(constraint.span);
  if (constraint.kind === 'not-null') {
    requireValue(scope, familyOf(table, only), constraint.column, site);
    const column = findColumn(table, constraint.column);
    if (column) scope.journal.set(column, 'hasOwnNotNull', true);
  } else if (constraint.kind === 'check') {
    const { expression, validated, noInherit } = constraint;
    const { columns } = store(scope, table, expression);
    const isTaken = (name: string): boolean => table.checks.some((other) => other.name === name);
    const name =
      constraint.name ?? chooseName(table.name, columns.size === 1 ? [...columns.keys()] : [], 'check', isTaken);
    const check = { name, expression, columns, validated, noInherit, created: site };
    if (!isTaken(name)) scope.journal.append(table, 'checks', check);
    for (const heir of familyOf(table, only || noInherit).slice(1)) copyCheck(scope, check, heir);
  } else if (constraint.kind === 'foreign') {
    addForeignKey(scope, table, constraint);
  } else {
    addKey(scope, table, constraint, only, site);
  }
}

function addKey(
  scope: Scope,
  table: Table,
  { kind, name, index: shape, deferrable, usingIndex }: KeyDefinition,
  only: boolean,
  site: Site,
): void {
  const { journal } = scope;
  const former = kind === 'primary' ? primaryKeyOf(table) : undefined;
  if (former && table.indexesKnown) return;
  // SQL that could not be followed has dropped it, or the server would not take a second one.
  if (former) dropIndex(scope, former, site);
  const traits = { unique: kind !== 'exclusion', constraint: kind, deferrable };
  const index =
    usingIndex === undefined
      ? defineIndex(scope, table, { shape, traits, name, only, site })
      : (table.indexes.find((own) => own.name === usingIndex) ?? assumeIndex(scope, table, usingIndex, site));
  if (!index) return;
  journal.set(index, 'constraint', kind);
  journal.set(index, 'deferrable', deferrable);
  journal.set(index, 'created', site);
  if (name !== undefined && name !== index.name) renameIndex(scope, index, name);
  if (kind === 'primary')
    for (const column of keyColumnsOf(index)) requireValue(scope, familyOf(table, only), column.name, site);
}

export function requireValue(scope: Scope, tables: readonly Table[], name: string, site: Site): void {
  for (const table of tables) {
    const column = useColumn(scope, table, name);
    if (!column || column.notNull) continue;
    scope.journal.set(column, 'notNull', true);
    if (table === tables[0] && table.partitionOf) scope.journal.set(column, 'hasOwnNotNull', true);
    scope.journal.set(column, 'changed', site);
  }
}

export function copyCheck(scope: Scope, check: Check, table: Table): void {
  if (table.checks.some(({ name }) => name === check.name)) return;
  scope.journal.append(table, 'checks', { ...check, columns: restore(scope, table, check).columns });
}

export function dropConstraint(scope: Scope, table: Table, name: string, only: boolean, site: Site): void {
  const key = table.indexes.find((index) => index.name === name && index.constraint);
  if (key) return dropIndex(scope, key, site);
  const foreignKey = table.foreignKeys.find((own) => own.name === name);
  if (foreignKey) return dropForeignKey(scope, foreignKey);
  for (const member of familyOf(table, only)) {
    scope.journal.set(
      member,
      'checks',
      member.checks.filter((check) => check.name !== name),
    );
    // From 18 on, NOT NULL is a constraint with a name.
    const column = member.columns.find((own) => name.endsWith(`_${own.name}_not_null`));
    if (column && scope.catalog.version >= 18) scope.journal.set(column, 'notNull', undefined);
  }
}

/** The checks and foreign keys of this name, on the table and on those that inherit them. */
export function constraintsNamed(table: Table, name: string): (Check | ForeignKey)[] {
  const checks = familyOf(table, false).flatMap((member) => member.checks);
  return [...checks, ...table.foreignKeys].filter((constraint) => constraint.name === name);
}
