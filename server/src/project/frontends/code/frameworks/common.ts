// What several frameworks do alike.
import { createHash } from 'node:crypto';
import { quoteLiteral, quoteName } from '../../../../postgres/quote';
import { HOLE } from '../../../../sql/placeholders';
import { UNKNOWN_VALUE } from '../ddl';
import { memberOf } from '../evaluate/members';
import { byEachName } from '../evaluate/methods';
import {
  type Call,
  Closure,
  Fields,
  Foreign,
  Handle,
  type HandleTraits,
  type Native,
  piecesOf,
  Text,
  textIn,
  UNKNOWN_SQL,
  type Value,
} from '../evaluate/values';

export const ignored: Native = () => undefined;

/** An object with a table of calls, in which a key may list several names. */
export function handleOf(members: Record<string, Value>, traits: HandleTraits = {}): Handle {
  return new Handle({ ...traits, members: byEachName(members) });
}

/** An object that tells nothing and changes no schema, such as a query builder. */
export function inert(members: Record<string, Value> = {}): Handle {
  return handleOf(members, { other: (name) => new Foreign(`query.${name}`) });
}

/** A builder whose calls each give the builder back. Any other call is passed over. */
export function chainOf(calls: Record<string, (call: Call) => void>, traits: HandleTraits = {}): Handle {
  const members = Object.entries(calls).map(([names, step]): [string, Native] => [names, (call) => (step(call), self)]);
  const self: Handle = handleOf(Object.fromEntries(members), { other: () => () => self, ...traits });
  return self;
}

/** A value that stands for SQL, such as `knex.raw('now()')`. */
export function sqlValue(sql: Value, traits: HandleTraits = {}): Handle {
  return new Handle({ ...traits, sql: sql ?? new Foreign(UNKNOWN_SQL) });
}

/** The SQL that a string or such a value holds. */
export function sqlIn(value: Value, call: Call): string {
  return new Text(piecesOf(value, call.span)).text;
}

/** A value as a SQL constant. */
export function literalOf(value: Value, call: Call): string {
  if (value instanceof Handle && value.traits.sql !== undefined) return sqlIn(value, call);
  if (value instanceof Text) return value.text.includes(HOLE) ? UNKNOWN_VALUE : quoteLiteral(value.text);
  if (Array.isArray(value) && value.length === 0) return "'{}'";
  if (value instanceof Fields && value.entries.size === 0 && !value.isOpen) return "'{}'";
  return value === null
    ? 'NULL'
    : typeof value === 'number' || typeof value === 'boolean'
      ? String(value)
      : UNKNOWN_VALUE;
}

export function defaultIn(options: Fields, key: string, call: Call): string | null | undefined {
  const value = options.get(key);
  return !options.has(key) ? undefined : value === null ? null : literalOf(value, call);
}

/** A type with those of its modifiers that are given, as in `numeric(8, 2)`. */
export function sized(type: string, ...modifiers: Value[]): string {
  const given = modifiers.map(textIn).filter((modifier) => modifier !== undefined && /^\d+$/.test(modifier));
  return given.length > 0 ? `${type}(${given.join(', ')})` : type;
}

/** An index's key, which is a column's name unless it looks like SQL. */
export function keySql(key: string): string {
  return /[\s(]/.test(key) ? key : quoteName(key);
}

export function digest(algorithm: 'md5' | 'sha1' | 'sha256', text: string): string {
  return createHash(algorithm).update(text).digest('hex');
}

/** The class in a file, or in its modules, that has one of these methods. */
export function classWith(module: Fields, ...methods: string[]): Fields | undefined {
  const classes = [...module.entries.values()].filter(
    (value): value is Fields => value instanceof Fields && value.className !== undefined,
  );
  return (
    classes.findLast((type) => methods.some((name) => type.get(name) instanceof Closure)) ??
    classes.map((type) => classWith(type, ...methods)).find(Boolean)
  );
}

/** The `up` that a JavaScript file exports, by itself or in an object or a class. */
export function exportedUp(module: Fields): Value {
  const holder =
    [module, module.get('default')].find((value) => value instanceof Fields && value.has('up')) ??
    classWith(module, 'up');
  if (holder) return memberOf(holder, 'up', 'typescript');
  // A file that exports nothing of the kind is a helper, or has been commented out.
  return module.isOpen || module.has('default') ? undefined : null;
}
