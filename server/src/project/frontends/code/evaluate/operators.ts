import type { Span } from '../../../../base/source';
import { hasPlaceholder, HOLE } from '../../../../sql/placeholders';
import type { Language } from '../syntax';
import { percentFormat, substring } from './strings';
import { Fields, Foreign, textIn, isSetting, isUnknown, nameIn, piecesOf, Text, truthOf, type Value } from './values';

const MAX_RANGE = 1000;
// Drivers and frameworks each have their own word for the database.
const POSTGRES = /^(?:pg|postgres|postgresql|client_pg)$/i;

const OTHER_DIALECT = /^(?:mysql2?|mariadb|(?:better-)?sqlite3?|mssql|sqlserver|oracle(?:db)?|cockroachdb|redshift)$/i;

/** A value that is compared with the name of a database system is the dialect, wherever it came from. */
function isOurDialect(name: string): boolean | undefined {
  return POSTGRES.test(name) || (OTHER_DIALECT.test(name) ? false : undefined);
}

/** Truth as the language's `if` sees it. */
export function conditionOf(value: Value, language: Language): boolean | undefined {
  // Such as `isPostgres`, `is_sqlite(bind)` or `Database.mysql?`.
  if (value instanceof Foreign)
    return isOurDialect(/^(?:is_?(\w+)|(\w+)\?)$/.exec(value.name)?.slice(1).join('') ?? '');
  if (language === 'ruby' || language === 'elixir') return truthOf(value);
  if (value instanceof Text)
    return value.text.replace(/\$\{[^}]*\}/g, '') !== '' || (value.text === '' ? false : undefined);
  if (language === 'python' && Array.isArray(value)) return value.length > 0;
  if (language === 'python' && value instanceof Fields && value.bases.length === 0)
    return value.entries.size > 0 || (value.isOpen ? undefined : false);
  return value === 0 ? false : truthOf(value);
}

export function equals(left: Value, right: Value): boolean | undefined {
  if (isUnknown(left) || isUnknown(right)) return isOurDialect(textIn(left) ?? textIn(right) ?? '');
  if (left instanceof Text && right instanceof Text) {
    if (hasPlaceholder(left.text + right.text)) return undefined;
    return left.text === right.text || (POSTGRES.test(left.text) && POSTGRES.test(right.text));
  }
  if (left === right) return true;
  const isCompound = (value: Value): boolean => Array.isArray(value) || value instanceof Fields;
  return isCompound(left) && isCompound(right) ? undefined : false;
}

export function contains(whole: Value, part: Value): boolean | undefined {
  if (whole instanceof Text && part instanceof Text)
    return hasPlaceholder(whole.text + part.text) ? undefined : whole.text.includes(part.text);
  if (whole instanceof Fields && part instanceof Text)
    return whole.has(part.text) || (whole.isOpen || hasPlaceholder(part.text) ? undefined : false);
  if (!Array.isArray(whole)) return undefined;
  const answers = whole.map((item) => equals(item, part));
  return answers.includes(true) || (answers.includes(undefined) ? undefined : false);
}

export function range(from: Value, upTo: Value): Value {
  if (typeof from !== 'number' || typeof upTo !== 'number' || upTo - from > MAX_RANGE) return undefined;
  return Array.from({ length: Math.max(0, upTo - from) }, (_, index) => from + index);
}

/** What a loop goes over; undefined where that is unknown. */
export function itemsOf(value: Value, span: Span): Value[] | undefined {
  if (Array.isArray(value)) return value;
  if (!(value instanceof Fields) || value.isOpen || value.bases.length > 0) return undefined;
  return value.pairs().map(([key, item]) => [Text.of(key, span), item]);
}

export function keysOf(value: Value, span: Span): Value {
  if (Array.isArray(value)) return range(0, value.length);
  return itemsOf(value, span)?.map((pair) => (Array.isArray(pair) ? pair[0] : undefined));
}

export function recordOf(pairs: Value): Value {
  if (!Array.isArray(pairs)) return pairs instanceof Fields ? pairs.merged() : undefined;
  const fields = Fields.of(pairs.flatMap((pair) => (Array.isArray(pair) ? [[nameIn(pair[0]), pair[1]] as const] : [])));
  fields.isOpen = !pairs.every(Array.isArray);
  return fields;
}

export function wordsOf(value: Value): Value {
  if (!(value instanceof Text)) return Array.isArray(value) ? value : isSetting(value) ? [value] : undefined;
  return [...value.text.matchAll(/\S+/g)].map(({ index, 0: word }) => substring(value, index, index + word.length));
}

/** What is known of a variable that has one of two values. Two statements may still start alike. */
export function eitherOf(first: Value, second: Value): Value {
  if (!(first instanceof Text && second instanceof Text)) return first === second ? first : undefined;
  if (first.text === second.text) return first;
  let shared = 0;
  while (shared < first.text.length && first.text[shared] === second.text[shared]) shared++;
  const start = substring(first, 0, first.text.slice(0, shared).search(/\S*$/));
  const place = first.pieces.at(-1)?.place;
  return place && new Text([...start.pieces, { text: HOLE, place }]);
}

export function operate(operator: string, operands: readonly Value[], span: Span, language: Language): Value {
  const [left, right] = operands;
  const negate = (answer: boolean | undefined): Value => (answer === undefined ? undefined : !answer);
  if (typeof left === 'number' && typeof right === 'number') return calculate(operator, left, right);
  switch (operator) {
    case 'not':
      return negate(conditionOf(left, language));
    case '==':
      return equals(left, right);
    case '!=':
      return negate(equals(left, right));
    case 'in':
      return contains(right, left);
    case '-':
      if (operands.length === 1) return typeof left === 'number' ? -left : undefined;
      return Array.isArray(left) && Array.isArray(right) ? left.filter((item) => !contains(right, item)) : undefined;
    case '<<':
      if (Array.isArray(left)) left.push(right);
      return Array.isArray(left) ? left : undefined;
    case '+':
      if (Array.isArray(left)) return left.concat(Array.isArray(right) ? right : [undefined]);
      if (!(left instanceof Text || right instanceof Text)) return undefined;
      return new Text([...piecesOf(left, span), ...piecesOf(right, span)]);
    case '%':
      return left instanceof Text ? percentFormat(left, right, span) : undefined;
    case '=~':
      return matches(left, right) ?? matches(right, left);
    case 'pattern':
      return left instanceof Text ? Fields.of([['pattern', left]]) : undefined;
    case 'keys':
      return keysOf(left, span);
    case 'iterate':
      return left instanceof Fields ? keysOf(left, span) : left;
    case 'flatten':
      return Array.isArray(left) ? left.flat() : undefined;
    case 'record':
      return recordOf(left);
    case 'words':
      return wordsOf(left);
    // A command's success is unknown, and a test's is its value.
    case 'status':
      return typeof left === 'boolean' ? left : undefined;
    default:
      return undefined;
  }
}

/** Decides only a pattern of plain words, such as `/postgres|postgis/i`. */
export function matches(text: Value, pattern: Value): boolean | undefined {
  const [, words, flags] =
    /^([\w|]+)\/(i?)$/.exec(pattern instanceof Fields ? (pattern.text('pattern') ?? '') : '') ?? [];
  if (words === undefined || !(text instanceof Text) || hasPlaceholder(text.text)) return undefined;
  return new RegExp(words, flags).test(text.text);
}

function calculate(operator: string, left: number, right: number): Value {
  const results: Record<string, Value> = {
    '+': left + right,
    '-': left - right,
    '*': left * right,
    '**': left ** right,
    '%': left >= 0 && right > 0 ? left % right : undefined,
    '==': left === right,
    '!=': left !== right,
    '<': left < right,
    '<=': left <= right,
    '>': left > right,
    '>=': left >= right,
  };
  return operator === '..' ? range(left, right + 1) : operator === '...' ? range(left, right) : results[operator];
}
