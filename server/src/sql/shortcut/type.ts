import type { TypeName } from '../expression';
import { type Cursor, UNFAMILIAR } from './cursor';

/** SQL's keywords for types that take no modifier, and their names in `pg_catalog`. */
const KEYWORD_TYPES = new Map([
  ['smallint', 'int2'],
  ['int', 'int4'],
  ['integer', 'int4'],
  ['bigint', 'int8'],
  ['real', 'float4'],
  ['boolean', 'bool'],
  ['interval', 'interval'],
]);

const NO_MODIFIERS: readonly number[] = [];

export function readType(cursor: Cursor): TypeName {
  const { start } = cursor.token;
  const word = cursor.syntax;
  let schema: string | undefined = 'pg_catalog';
  let name = KEYWORD_TYPES.get(word);
  let modifiers = NO_MODIFIERS;
  if (name !== undefined) cursor.next();
  else if (cursor.acceptPhrase('double', 'precision')) name = 'float8';
  else if (cursor.accept('numeric') || cursor.accept('decimal')) {
    name = 'numeric';
    modifiers = readModifiers(cursor, 2);
  } else if (cursor.accept('varchar') || cursor.accept('character') || cursor.accept('char')) {
    name = word === 'varchar' || cursor.accept('varying') ? 'varchar' : 'bpchar';
    modifiers = readModifiers(cursor, 1);
    if (name === 'bpchar' && modifiers.length === 0) throw UNFAMILIAR;
  } else if (cursor.accept('timestamp') || cursor.accept('time')) {
    modifiers = readModifiers(cursor, 1);
    name = cursor.acceptPhrase('with', 'time', 'zone') ? `${word}tz` : word;
    if (name === word) cursor.acceptPhrase('without', 'time', 'zone');
  } else {
    ({ schema, name } = cursor.qualifiedName());
    modifiers = readModifiers(cursor, 2);
  }
  const isArray = cursor.acceptPhrase('[', ']');
  return { schema, name, modifiers, isArray, span: cursor.spanFrom(start) };
}

function readModifiers(cursor: Cursor, most: number): readonly number[] {
  const modifiers = cursor.syntax === '(' ? cursor.enclosedList(() => cursor.integer()) : NO_MODIFIERS;
  if (modifiers.length > most) throw UNFAMILIAR;
  return modifiers;
}
