import type {
  ColumnDef,
  Constraint,
  CreateStmt,
  IndexElem,
  IndexStmt,
  Node,
  PartitionBoundSpec,
  PartitionSpec,
  RangeVar,
  TableLikeClause,
} from 'libpg-query';
import type {
  ColumnDefinition,
  ConstraintDefinition,
  CreateIndex,
  CreateTable,
  IndexKeyDefinition,
  IndexShape,
  LikeClause,
  PartitionBound,
  ReferentialAction,
  RelationKind,
} from '../command';
import { bareColumn, bareRelation, fillerOf, indexKey } from '../definitions';
import type { Expr } from '../expression';
import { as, each, readRelation, readType, strings } from './ast';
import { readExpression } from './expression';
import type { Tokens } from './tokens';

/** A relation of which only the name is read. */
export function readBareRelation(
  relation: RangeVar | undefined,
  relationKind: RelationKind,
  ifNotExists: boolean | undefined,
  tokens: Tokens,
): CreateTable {
  const persistence =
    relation?.relpersistence === 't' ? 'temporary' : relation?.relpersistence === 'u' ? 'unlogged' : 'permanent';
  return bareRelation(readRelation(relation, tokens), relationKind, persistence, ifNotExists ?? false);
}

export function readCreateTable(node: CreateStmt | undefined, relationKind: RelationKind, tokens: Tokens): CreateTable {
  const table = readBareRelation(node?.relation, relationKind, node?.if_not_exists, tokens);
  const parents = each(node?.inhRelations, 'RangeVar').map((parent) => readRelation(parent, tokens));
  if (node?.partbound) table.partitionOf = parents[0];
  else table.inherits = parents;
  table.listsAllColumns = !node?.ofTypename;
  table.bound = node?.partbound && readBound(node.partbound, tokens);
  table.isPartitioned = node?.partspec !== undefined;
  table.partitionKey = node?.partspec && readPartitionKey(node.partspec);
  const elements: (ColumnDefinition | LikeClause)[] = (table.elements = []);
  const constraints: ConstraintDefinition[] = (table.constraints = []);
  for (const element of node?.tableElts ?? []) {
    if ('ColumnDef' in element) elements.push(readColumn(element.ColumnDef, constraints, tokens));
    if ('TableLikeClause' in element) elements.push(readLike(element.TableLikeClause, tokens));
    const constraint = 'Constraint' in element && readConstraint(element.Constraint, undefined, tokens);
    if (constraint) constraints.push(constraint);
  }
  return table;
}

function readPartitionKey({ strategy, partParams }: PartitionSpec): CreateTable['partitionKey'] {
  return {
    strategy:
      strategy === 'PARTITION_STRATEGY_LIST' ? 'list' : strategy === 'PARTITION_STRATEGY_HASH' ? 'hash' : 'range',
    columns: each(partParams, 'PartitionElem').map(({ name }) => name),
  };
}

export function readBound(bound: PartitionBoundSpec, tokens: Tokens): PartitionBound {
  if (bound.is_default) return { kind: 'default', sql: 'DEFAULT' };
  // The location is that of IN, FROM or WITH.
  const word = tokens.atByte(bound.location);
  const firstList = tokens.closing(word + 1);
  const sql = tokens.slice(word - 2, bound.strategy === 'r' ? tokens.closing(firstList + 2) : firstList).text;
  const read = (nodes: Node[] = []): Expr[] => nodes.map((node) => readExpression(node, tokens));
  if (bound.strategy === 'l') return { kind: 'list', sql, values: read(bound.listdatums) };
  if (bound.strategy === 'r') return { kind: 'range', sql, from: read(bound.lowerdatums), to: read(bound.upperdatums) };
  return { kind: 'hash', sql, modulus: bound.modulus ?? 0, remainder: bound.remainder ?? 0 };
}

/** CREATE TABLE AS and SELECT INTO copy no key. Only a plain `SELECT *` or `TABLE` shows the columns. */
export function readTableFromQuery(table: CreateTable, query: Node | undefined, tokens: Tokens): CreateTable {
  const select = as(query, 'SelectStmt');
  const [target, ...otherTargets] = each(select?.targetList, 'ResTarget');
  const source =
    select?.fromClause?.length === 1 && !select.withClause ? as(select.fromClause[0], 'RangeVar') : undefined;
  const isStar = otherTargets.length === 0 && as(as(target?.val, 'ColumnRef')?.fields?.at(-1), 'A_Star');
  return { ...table, copiesColumnsOf: source && isStar ? readRelation(source, tokens) : undefined };
}

function readLike({ relation, options = 0 }: TableLikeClause, tokens: Tokens): LikeClause {
  // The bits of TableLikeOption.
  const has = (bit: number): boolean => (options & (1 << bit)) !== 0;
  const including = { constraints: has(2), defaults: has(3), generated: has(4), identity: has(5), indexes: has(6) };
  return { kind: 'like', source: readRelation(relation, tokens), including };
}

/** Adds the column's keys, checks and foreign keys to `constraints`. */
export function readColumn(node: ColumnDef, constraints: ConstraintDefinition[], tokens: Tokens): ColumnDefinition {
  const name = { name: node.colname ?? '', span: tokens.span(tokens.atByte(node.location)) };
  const column = bareColumn(name, node.typeName && readType(node.typeName, tokens));
  column.collation = strings(node.collClause?.collname).at(-1);
  let previous: ConstraintDefinition | undefined;
  for (const constraint of each(node.constraints, 'Constraint')) {
    switch (constraint.contype) {
      case 'CONSTR_NOTNULL':
        column.notNull = true;
        break;
      case 'CONSTR_DEFAULT':
        column.defaultValue = readExpression(constraint.raw_expr, tokens);
        column.filler = fillerOf(column.defaultValue);
        break;
      case 'CONSTR_IDENTITY':
        [column.filler, column.notNull] = ['identity', true];
        break;
      case 'CONSTR_GENERATED':
        column.generated = {
          storage: constraint.generated_kind === 'v' ? 'virtual' : 'stored',
          expression: readExpression(constraint.raw_expr, tokens),
        };
        break;
      // After a column, these words are nodes of their own that qualify the constraint before them.
      case 'CONSTR_ATTR_DEFERRABLE':
      case 'CONSTR_ATTR_DEFERRED':
        if (!previous || !('deferrable' in previous)) break;
        previous.deferrable = true;
        previous.startsDeferred ||= constraint.contype === 'CONSTR_ATTR_DEFERRED';
        break;
      case 'CONSTR_ATTR_NOT_ENFORCED':
        if (previous?.kind === 'check') previous.validated = false;
        break;
      default:
        previous = readConstraint(constraint, column.name, tokens);
        if (previous) constraints.push(previous);
    }
  }
  return column;
}

const REFERENTIAL_ACTIONS: Partial<Record<string, ReferentialAction>> = {
  r: 'restrict',
  c: 'cascade',
  n: 'set null',
  d: 'set default',
};

export function readConstraint(
  node: Constraint,
  column: string | undefined,
  tokens: Tokens,
): ConstraintDefinition | undefined {
  const { conname: name, contype } = node;
  const first = tokens.atByte(node.location);
  const keyword = name === undefined ? first : first + 2;
  const words = tokens.isWord(keyword, 'primary', 'foreign', 'not') ? keyword + 1 : keyword;
  const span = tokens.span(first, tokens.isSymbol(words + 1, '(') ? tokens.closing(words + 1) : words);
  const keys = column === undefined ? strings(node.keys) : [column];
  const validated = !node.skip_validation;
  if (contype === 'CONSTR_NOTNULL') return { kind: 'not-null', name, span, column: keys[0] ?? '', validated };
  if (contype === 'CONSTR_FOREIGN') {
    return {
      kind: 'foreign',
      name,
      span,
      columns: column === undefined ? strings(node.fk_attrs) : [column],
      references: readRelation(node.pktable, tokens),
      referencedColumns: strings(node.pk_attrs),
      onDelete: REFERENTIAL_ACTIONS[node.fk_del_action ?? ''] ?? 'no action',
      onUpdate: REFERENTIAL_ACTIONS[node.fk_upd_action ?? ''] ?? 'no action',
      validated,
    };
  }
  if (contype === 'CONSTR_CHECK') {
    return {
      kind: 'check',
      name,
      span,
      expression: readExpression(node.raw_expr, tokens),
      validated,
      noInherit: node.is_no_inherit ?? false,
    };
  }
  const kind =
    contype === 'CONSTR_PRIMARY'
      ? 'primary'
      : contype === 'CONSTR_UNIQUE'
        ? 'unique'
        : contype === 'CONSTR_EXCLUSION'
          ? 'exclusion'
          : undefined;
  if (!kind) return undefined;
  const excluded = each(node.exclusions, 'List').flatMap(({ items }) => each(items, 'IndexElem'));
  const index: IndexShape = {
    method: node.without_overlaps ? 'gist' : (node.access_method ?? 'btree'),
    keys: (kind === 'exclusion' ? excluded : keys.map((key) => ({ name: key }))).map((key) =>
      readIndexKey(key, tokens),
    ),
    include: strings(node.including),
    predicate: node.where_clause && readExpression(node.where_clause, tokens),
  };
  return {
    kind,
    name,
    span,
    index,
    operators: each(node.exclusions, 'List').flatMap(({ items }) => strings(as(items?.[1], 'List')?.items)),
    deferrable: node.deferrable ?? false,
    startsDeferred: node.initdeferred ?? false,
    usingIndex: node.indexname,
  };
}

function readIndexKey({ name, expr, opclass }: IndexElem, tokens: Tokens): IndexKeyDefinition {
  return indexKey(name ?? readExpression(expr, tokens), strings(opclass).at(-1));
}

export function readCreateIndex(node: IndexStmt, tokens: Tokens): CreateIndex {
  const tableAt = tokens.atByte(node.relation?.location);
  const only = !node.relation?.inh;
  return {
    kind: 'create-index',
    name: node.idxname === undefined ? undefined : { name: node.idxname, span: tokens.span(tableAt - (only ? 3 : 2)) },
    table: readRelation(node.relation, tokens),
    only,
    unique: node.unique ?? false,
    ifNotExists: node.if_not_exists ?? false,
    index: {
      method: node.accessMethod ?? 'btree',
      keys: each(node.indexParams, 'IndexElem').map((key) => readIndexKey(key, tokens)),
      include: each(node.indexIncludingParams, 'IndexElem').map(({ name }) => name ?? ''),
      predicate: node.whereClause && readExpression(node.whereClause, tokens),
    },
  };
}
