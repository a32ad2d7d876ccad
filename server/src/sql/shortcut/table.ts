import {
  type ColumnDefinition,
  type Command,
  type ConstraintDefinition,
  type CreateIndex,
  type CreateTable,
  type IndexKeyDefinition,
  OTHER_WRITE,
  type Persistence,
  type TableAction,
} from '../command';
import { bareRelation, fillerOf, indexKey } from '../definitions';
import { NONE, trimmed } from '../groups';
import { type Cursor, UNFAMILIAR } from './cursor';
import { readColumn, readConstraint, startsConstraint } from './element';
import { readAtom, readExpression } from './expression';

// Each of these starts after the words that name its statement.

export function readCreateTable(cursor: Cursor, persistence: Persistence): CreateTable {
  const ifNotExists = cursor.acceptPhrase('if', 'not', 'exists');
  const table = bareRelation(cursor.qualifiedName(), 'table', persistence, ifNotExists);
  table.listsAllColumns = true;
  const constraints: ConstraintDefinition[] = [];
  const columns: ColumnDefinition[] = [];
  cursor.expect('(');
  do {
    if (!startsConstraint(cursor)) columns.push(readColumn(cursor, constraints));
    else {
      const constraint = readConstraint(cursor);
      if (constraint) constraints.push(constraint);
    }
  } while (cursor.accept(','));
  cursor.expect(')');
  table.elements = trimmed(columns);
  table.constraints = trimmed(constraints);
  return table;
}

export function readCreateIndex(cursor: Cursor, unique: boolean): CreateIndex {
  cursor.accept('concurrently');
  const ifNotExists = cursor.acceptPhrase('if', 'not', 'exists');
  const name = ifNotExists || cursor.syntax !== 'on' ? cursor.name() : undefined;
  cursor.expect('on');
  const only = cursor.accept('only');
  const table = cursor.qualifiedName();
  const method = cursor.accept('using') ? cursor.identifier() : 'btree';
  const keys = cursor.enclosedList(readIndexKey);
  const include = cursor.accept('include') ? cursor.names().map((column) => column.name) : NONE;
  const predicate = cursor.accept('where') ? readExpression(cursor) : undefined;
  const index = { method, keys, include, predicate };
  return { kind: 'create-index', name, table, only, unique, ifNotExists, index };
}

function readIndexKey(cursor: Cursor): IndexKeyDefinition {
  const key = readAtom(cursor);
  if (key.kind !== 'call' && (key.kind !== 'column' || key.qualifier.length > 0)) throw UNFAMILIAR;
  if (!cursor.accept('asc')) cursor.accept('desc');
  return indexKey(key);
}

export function readAlterTable(cursor: Cursor): Command {
  const ifExists = cursor.acceptPhrase('if', 'exists');
  const only = cursor.accept('only');
  const table = cursor.qualifiedName();
  const actions = trimmed(cursor.list(readAction).filter((action) => action !== undefined));
  return actions.length === 0 ? OTHER_WRITE : { kind: 'alter-table', table, only, ifExists, actions };
}

/** Undefined for one that replication does not look at. */
function readAction(cursor: Cursor): TableAction | undefined {
  const { start } = cursor;
  if (cursor.accept('add')) return readAddition(cursor, start);
  if (cursor.acceptPhrase('replica', 'identity')) return readIdentity(cursor, start);
  if (cursor.acceptPhrase('alter', 'column')) return readColumnChange(cursor, start);
  if (cursor.acceptPhrase('enable', 'row', 'level')) cursor.expect('security');
  else throw UNFAMILIAR;
  return undefined;
}

function readAddition(cursor: Cursor, start: number): TableAction | undefined {
  if (startsConstraint(cursor)) {
    const constraint = readConstraint(cursor);
    return constraint && { kind: 'add-constraint', span: cursor.spanFrom(start), constraint };
  }
  cursor.accept('column');
  const ifNotExists = cursor.acceptPhrase('if', 'not', 'exists');
  const constraints: ConstraintDefinition[] = [];
  const column = readColumn(cursor, constraints);
  return { kind: 'add-column', span: cursor.spanFrom(start), column, constraints, ifNotExists };
}

function readIdentity(cursor: Cursor, start: number): TableAction {
  if (cursor.acceptPhrase('using', 'index')) {
    const index = cursor.name();
    return { kind: 'replica-identity', span: cursor.spanFrom(start), form: 'index', index };
  }
  const form = cursor.syntax;
  if (form !== 'full' && form !== 'default' && form !== 'nothing') throw UNFAMILIAR;
  cursor.next();
  return { kind: 'replica-identity', span: cursor.spanFrom(start), form, index: undefined };
}

function readColumnChange(cursor: Cursor, start: number): TableAction {
  const column = cursor.name();
  const sets = cursor.accept('set');
  if (!sets) cursor.expect('drop');
  if (cursor.acceptPhrase('not', 'null'))
    return { kind: 'set-not-null', span: cursor.spanFrom(start), column, notNull: sets };
  cursor.expect('default');
  const filler = fillerOf(sets ? readExpression(cursor) : undefined);
  return { kind: 'set-filler', span: cursor.spanFrom(start), column, filler };
}
