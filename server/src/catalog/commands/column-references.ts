import { type Expr, nodesOf } from '../../sql/expression';
import { findColumn } from '../model/catalog';
import type { Column, StoredExpression, Table } from '../model/objects';
import { SYSTEM_COLUMNS } from '../model/tables';
import type { Scope } from './scope';

/** The column, which is taken to exist on a table whose columns are not all known. */
export function useColumn(scope: Scope, table: Table, name: string): Column | undefined {
  const found = findColumn(table, name);
  if (found || table.columnsKnown || SYSTEM_COLUMNS.has(name)) return found;
  const column: Column = {
    name,
    type: undefined,
    notNull: undefined,
    filler: 'unknown',
    generated: undefined,
    created: undefined,
    changed: undefined,
  };
  scope.journal.append(table, 'columns', column);
  return column;
}

export function store(scope: Scope, table: Table, expression: Expr): StoredExpression {
  const columns = new Map<string, Column>();
  for (const node of nodesOf(expression)) {
    const column = node.kind === 'column' ? useColumn(scope, table, node.name) : undefined;
    if (!column) continue;
    columns.set(column.name, column);
    scope.refer({ name: column.name, span: node.span }, { kind: 'column', object: column, table });
  }
  return { expression, columns };
}

/** The same expression on another table, whose columns match by their present names. */
export function restore(
  scope: Scope,
  table: Table,
  { expression, columns: original }: StoredExpression,
): StoredExpression {
  const columns = new Map<string, Column>();
  for (const [written, { name }] of original) {
    const column = useColumn(scope, table, name);
    if (column) columns.set(written, column);
  }
  return { expression, columns };
}
