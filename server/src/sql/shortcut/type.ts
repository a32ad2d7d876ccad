import type { TypeName } from '../expression';
import { NONE } from '../groups';
import { type Cursor, UNFAMILIAR } from './cursor';

/** The keywords with which a type starts, and its name in `pg_catalog` unless more follows. */
const KEYWORD_TYPES = new Map([
  ['smallint', 'int2'],
  ['int', 'int4'],
  ['integer', 'int4'],
  ['bigint', 'int8'],
  ['real', 'float4'],
  ['boolean', 'bool'],
  ['interval', 'interval'],
  ['double', 'float8'],
  ['numeric', 'numeric'],
  ['decimal', 'numeric'],
  ['varchar', 'varchar'],
  ['character', 'bpchar'],
  ['char', 'bpchar'],
  ['timestamp', 'timestamp'],
  ['time', 'time'],
]);

export function readType(cursor: Cursor): TypeName {
  const { start } = cursor;
  let schema: string | undefined = 'pg_catalog';
  let name = KEYWORD_TYPES.get(cursor.syntax);
  let modifiers: readonly number[] = NONE;
  if (name === undefined) {
    ({ schema, name } = cursor.qualifiedName());
    modifiers = readModifiers(cursor, 2);
  } else {
    cursor.next();
    if (name === 'float8') cursor.expect('precision');
    else if (name === 'numeric') modifiers = readModifiers(cursor, 2);
    else if (name === 'varchar' || name === 'bpchar') {
      if (name === 'bpchar' && cursor.accept('varying')) name = 'varchar';
      modifiers = readModifiers(cursor, 1);
      if (name === 'bpchar' && modifiers.length === 0) throw UNFAMILIAR;
    } else if (name === 'timestamp' || name === 'time') {
      modifiers = readModifiers(cursor, 1);
      if (cursor.acceptPhrase('with', 'time', 'zone')) name = `${name}tz`;
      else cursor.acceptPhrase('without', 'time', 'zone');
    }
  }
  const isArray = cursor.acceptPhrase('[', ']');
  return { schema, name, modifiers, isArray, span: cursor.spanFrom(start) };
}

function readModifiers(cursor: Cursor, most: number): readonly number[] {
  const modifiers = cursor.syntax === '(' ? cursor.enclosedList(() => cursor.integer()) : NONE;
  if (modifiers.length > most) throw UNFAMILIAR;
  return modifiers;
}
