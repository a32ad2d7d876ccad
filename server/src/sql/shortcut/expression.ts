import type { Expr } from '../expression';
import { NONE } from '../groups';
import { LIMITS } from '../limits';
import { type Cursor, UNFAMILIAR } from './cursor';
import { readType } from './type';

// How tightly each binds, as in PostgreSQL's grammar.
const [OR, AND, NOT, IS, COMPARISON, MEMBERSHIP, OTHER, SUM, PRODUCT] = [1, 2, 3, 4, 5, 6, 7, 8, 9];

const levelOf = (level: number, operators: string): [string, number][] =>
  operators.split(' ').map((operator) => [operator, level]);

const LEVELS = new Map([
  ...levelOf(OR, 'or'),
  ...levelOf(AND, 'and'),
  ...levelOf(IS, 'is'),
  ...levelOf(COMPARISON, '= <> != < <= > >='),
  ...levelOf(MEMBERSHIP, 'in between like not'),
  ...levelOf(OTHER, '& | # << >> || -> ->> ~ @>'),
  ...levelOf(SUM, '+ -'),
  ...levelOf(PRODUCT, '* / %'),
]);

export function readExpression(cursor: Cursor): Expr {
  return limited(cursor, OR);
}

/** After DEFAULT, where NOT starts the next constraint. */
export function readDefault(cursor: Cursor): Expr {
  return limited(cursor, OTHER);
}

export function readParenthesised(cursor: Cursor): Expr {
  cursor.expect('(');
  const expression = readExpression(cursor);
  cursor.expect(')');
  return expression;
}

/** One that is long enough to pass the limit on nesting is left to the reader that counts levels. */
function limited(cursor: Cursor, loosest: number): Expr {
  const { count } = cursor;
  const expression = readFrom(cursor, loosest);
  if (cursor.count - count > LIMITS.nesting) throw UNFAMILIAR;
  return expression;
}

/** An expression whose operators bind at least as tightly as `loosest`. */
function readFrom(cursor: Cursor, loosest: number): Expr {
  const { start } = cursor;
  const isNegated = loosest <= NOT && cursor.accept('not');
  let left: Expr = isNegated
    ? { kind: 'not', operand: readFrom(cursor, NOT), span: cursor.spanFrom(start) }
    : readOperand(cursor);
  for (let previous = Infinity, level; (level = LEVELS.get(cursor.syntax) ?? 0) >= loosest; previous = level) {
    // `a = b = c` is an error, and `a IS NULL + 1` too odd to follow.
    if (level > previous || (level === previous && level >= IS && level <= MEMBERSHIP)) throw UNFAMILIAR;
    left = level === MEMBERSHIP ? readMembership(cursor, left, start) : readInfix(cursor, left, start, level);
  }
  return left;
}

function readInfix(cursor: Cursor, left: Expr, start: number, level: number): Expr {
  const operator = cursor.take();
  if (level === IS) {
    const negated = cursor.accept('not');
    const test = cursor.syntax;
    if (test !== 'null' && test !== 'true' && test !== 'false') throw UNFAMILIAR;
    cursor.next();
    return { kind: 'is', test, negated, operand: left, span: cursor.spanFrom(start) };
  }
  const right = readFrom(cursor, level + 1);
  const span = cursor.spanFrom(start);
  if (operator === 'and' || operator === 'or')
    return { kind: operator, args: left.kind === operator ? [...left.args, right] : [left, right], span };
  return { kind: 'operator', schema: undefined, name: operator === '!=' ? '<>' : operator, left, right, span };
}

function readMembership(cursor: Cursor, operand: Expr, start: number): Expr {
  const negated = cursor.accept('not');
  if (cursor.acceptPhrase('in', '('))
    return { kind: 'in', negated, operand, list: readList(cursor), span: cursor.spanFrom(start) };
  if (cursor.accept('like')) {
    const right = readFrom(cursor, OTHER);
    const name = negated ? '!~~' : '~~';
    return { kind: 'operator', schema: undefined, name, left: operand, right, span: cursor.spanFrom(start) };
  }
  cursor.expect('between');
  const low = readFrom(cursor, OTHER);
  cursor.expect('and');
  const high = readFrom(cursor, OTHER);
  return { kind: 'between', negated, symmetric: false, operand, low, high, span: cursor.spanFrom(start) };
}

/** Up to and including the closing parenthesis. */
function readList(cursor: Cursor): Expr[] {
  const list = cursor.list(() => readFrom(cursor, OR));
  cursor.expect(')');
  return list;
}

function readOperand(cursor: Cursor): Expr {
  const { start } = cursor;
  if (cursor.accept('-')) {
    // The parser folds the sign into a number, unless a cast takes the number first.
    const digits = cursor.number();
    const value = digits === '0' ? digits : `-${digits}`;
    return { kind: 'constant', type: 'number', value, span: cursor.spanFrom(start) };
  }
  let operand = cursor.syntax === '(' ? readParenthesised(cursor) : readAtom(cursor);
  while (cursor.accept('::')) operand = { kind: 'cast', operand, type: readType(cursor), span: cursor.spanFrom(start) };
  return operand;
}

/** A constant, a column or a call. */
export function readAtom(cursor: Cursor): Expr {
  const { kind, start, syntax } = cursor;
  if (kind === 'number' || kind === 'string') {
    const value = kind === 'number' ? cursor.number() : cursor.string();
    return { kind: 'constant', type: kind, value, span: cursor.spanFrom(start) };
  }
  if (syntax === 'true' || syntax === 'false')
    return { kind: 'constant', type: 'boolean', value: cursor.take(), span: cursor.spanFrom(start) };
  if (syntax === 'null' || syntax === 'current_timestamp' || syntax === 'current_date') {
    cursor.next();
    const span = cursor.spanFrom(start);
    return syntax === 'null' ? { kind: 'null', span } : { kind: 'other', what: 'sql-value', args: [], span };
  }
  const { schema, name, span } = cursor.qualifiedName();
  if (!cursor.accept('(')) return { kind: 'column', name, qualifier: schema === undefined ? NONE : [schema], span };
  const args = cursor.accept(')') ? [] : readList(cursor);
  return { kind: 'call', schema, name, args, form: 'plain', span: cursor.spanFrom(start) };
}
