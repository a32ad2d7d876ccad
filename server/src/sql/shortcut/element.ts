import type { ColumnDefinition, ConstraintDefinition } from '../command';
import { bareColumn, fillerOf, indexKey } from '../definitions';
import { NONE } from '../groups';
import { type Cursor, UNFAMILIAR } from './cursor';
import { readDefault, readParenthesised } from './expression';
import { readType } from './type';

const CONSTRAINT_WORDS = new Set(['constraint', 'primary', 'unique', 'check', 'foreign']);

export function startsConstraint(cursor: Cursor): boolean {
  return CONSTRAINT_WORDS.has(cursor.syntax);
}

/** Adds the column's keys and checks to `constraints`. */
export function readColumn(cursor: Cursor, constraints: ConstraintDefinition[]): ColumnDefinition {
  const column = bareColumn(cursor.name(), readType(cursor));
  for (let word; (word = cursor.syntax) !== ',' && word !== ')' && word !== ';' && cursor.kind;) {
    if (cursor.acceptPhrase('not', 'null')) column.notNull = true;
    else if (cursor.accept('default')) column.filler = fillerOf(readDefault(cursor));
    else if (cursor.accept('generated')) {
      if (!cursor.acceptPhrase('by', 'default')) cursor.expect('always');
      cursor.expect('as');
      cursor.expect('identity');
      column.filler = 'identity';
      column.notNull = true;
    } else if (!cursor.accept('null')) {
      const constraint = readConstraint(cursor, column.name);
      if (constraint) constraints.push(constraint);
    }
  }
  return column;
}

/** Of a column, or else of the table. Undefined for a foreign key. */
export function readConstraint(cursor: Cursor, column?: string): ConstraintDefinition | undefined {
  const { start } = cursor;
  const name = cursor.accept('constraint') ? cursor.identifier() : undefined;
  if (cursor.accept('check')) {
    const expression = readParenthesised(cursor);
    return { kind: 'check', name, span: cursor.spanFrom(start), expression, validated: true, noInherit: false };
  }
  const kind = cursor.acceptPhrase('primary', 'key') ? 'primary' : cursor.accept('unique') ? 'unique' : undefined;
  if (!kind) {
    skipForeignKey(cursor, column !== undefined);
    return undefined;
  }
  const keys = column === undefined ? cursor.names().map((key) => indexKey(key.name)) : [indexKey(column)];
  const index = { method: 'btree', keys, include: NONE, predicate: undefined };
  return {
    kind,
    name,
    span: cursor.spanFrom(start),
    index,
    deferrable: false,
    startsDeferred: false,
    usingIndex: undefined,
  };
}

function skipForeignKey(cursor: Cursor, isOnColumn: boolean): void {
  if (!isOnColumn) {
    cursor.expect('foreign');
    cursor.expect('key');
    cursor.names();
  }
  cursor.expect('references');
  cursor.qualifiedName();
  if (cursor.syntax === '(') cursor.names();
  const events = new Set(['delete', 'update']);
  while (cursor.accept('on')) {
    if (!events.delete(cursor.syntax)) throw UNFAMILIAR;
    cursor.next();
    if (!cursor.accept('cascade') && !cursor.acceptPhrase('no', 'action') && !cursor.acceptPhrase('set', 'null'))
      cursor.expect('restrict');
  }
}
