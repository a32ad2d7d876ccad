import type {
  ColumnDefinition,
  ColumnFiller,
  CreateTable,
  IndexKeyDefinition,
  Name,
  Persistence,
  QualifiedName,
  RelationKind,
} from './command';
import type { Expr, TypeName } from './expression';

// What the parts of a table's definition mean.

const SERIALS = new Map([
  ['smallserial', 'int2'],
  ['serial2', 'int2'],
  ['serial', 'int4'],
  ['serial4', 'int4'],
  ['bigserial', 'int8'],
  ['serial8', 'int8'],
]);

/** A relation of which only the name is known so far. */
export function bareRelation(
  table: QualifiedName,
  relationKind: RelationKind,
  persistence: Persistence,
  ifNotExists: boolean,
): CreateTable {
  return {
    kind: 'create-table',
    table,
    relationKind,
    persistence,
    ifNotExists,
    elements: [],
    constraints: [],
    listsAllColumns: false,
    copiesColumnsOf: undefined,
    inherits: [],
    partitionOf: undefined,
    bound: undefined,
    isPartitioned: false,
    partitionKey: undefined,
  };
}

/** A column before its constraints. */
export function bareColumn({ name, span }: Name, type: TypeName | undefined): ColumnDefinition {
  const serial = type && (type.schema ?? 'pg_catalog') === 'pg_catalog' ? SERIALS.get(type.name) : undefined;
  return {
    kind: 'column',
    name,
    span,
    type: type && serial ? { ...type, name: serial } : type,
    notNull: serial !== undefined,
    collation: undefined,
    filler: serial ? 'sequence' : 'nothing',
    defaultValue: undefined,
    generated: undefined,
  };
}

export function fillerOf(defaultValue: Expr | undefined): ColumnFiller {
  const bare = defaultValue?.kind === 'cast' ? defaultValue.operand : defaultValue;
  if (!bare || bare.kind === 'null') return 'nothing';
  return bare.kind === 'call' && bare.name === 'nextval' ? 'sequence' : 'default';
}

/** `key` is a column's name or an expression. */
export function indexKey(key: string | Expr, operatorClass?: string): IndexKeyDefinition {
  if (typeof key === 'string') return { column: key, expression: undefined, operatorClass };
  // `((col))` and `(col COLLATE "C")` are plain columns to the server.
  const bare = key.kind === 'collate' ? key.operand : key;
  return bare.kind === 'column'
    ? indexKey(bare.name, operatorClass)
    : { column: undefined, expression: key, operatorClass };
}
