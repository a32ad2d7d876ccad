import { textOf } from '../../base/source';
import { arrayElements, readLiteral } from '../../catalog/expressions/literals';
import { integerLimits, MICROSECONDS_A_DAY, sortOf, UNBOUNDED_INTEGER } from '../../catalog/expressions/scalars';
import type { Term } from '../../catalog/expressions/term';
import { elementOf } from '../../catalog/expressions/types';
import type { Column } from '../../catalog/model/objects';
import type { Expr } from '../../sql/expression';
import { CONTROL_OPERATIONS, evaluate, RAISES } from './evaluate';
import { COMPARISONS, type Formula, numberOf, type Value } from './formula';
import { operationOf, wholePower } from './operations';

const SYNONYMS = new Map(
  Object.entries({
    mod: '%',
    '@': 'abs',
    '|/': 'sqrt',
    log10: 'log',
    ceiling: 'ceil',
    power: '^',
    pow: '^',
    char_length: 'length',
    character_length: 'length',
    substring: 'substr',
  }),
);

// The functions behind the integer operators, such as int4abs and int48mul.
const OPERATOR_FUNCTIONS = new Map(
  Object.entries({ abs: 'abs', um: 'negate', mod: '%', div: '/', mul: '*', pl: '+', mi: '-', and: '&' }),
);

const NEGATIONS = new Map(Object.entries({ '<>': '=', '!~~': '~~', '!~~*': '~~*', '!~': '~', '!~*': '~*' }));
const MIRRORS = new Map(Object.entries({ '<': '>', '<=': '>=', '>': '<', '>=': '<=' }));

// Whether these overflow depends on the type, so it is part of their key.
const WIDTH_MATTERS = new Set(['+', '-', '*', '<<', 'abs', 'negate', 'cast']);

/** `columns` is by current name. */
export function lower(term: Term, columns: ReadonlyMap<string, Column>): Formula {
  const { kind, type, expr, name = '' } = term;
  if (kind === 'column') return columnFormula(term, columns.get(name));
  if (kind === 'literal') return literal(term.text ?? null, type, expr);
  const args = term.args.map((arg) => lower(arg, columns));
  const [first, second] = args;
  switch (kind) {
    case 'call':
      return call(name, args, term);
    case 'cast':
      return first ? cast(first, term) : build(kind, args, term);
    case 'collate':
      return first ?? build(kind, args, term);
    case 'and':
    case 'or':
      return connect(kind, args, expr);
    case 'not':
      return first ? negation(first, expr) : build(kind, args, term);
    case 'distinct':
      return first && second ? distinction(first, second, term) : build(kind, args, term);
    case 'any':
    case 'all': {
      const tests =
        first &&
        elementsOf(term.args[1], columns)?.map((item) => call(name, [first, item], { ...term, isStrict: true }));
      return tests ? connect(kind === 'any' ? 'or' : 'and', tests, expr) : build(`${name} ${kind}`, args, term);
    }
    case 'opaque':
      return { ...build(kind, args, term), key: `opaque ${textOf(expr.span)}` };
    default:
      return build(kind, args, { type, expr });
  }
}

export function connect(op: 'and' | 'or', formulas: readonly Formula[], expr: Expr): Formula {
  const args = formulas.flatMap((formula) => (formula.op === op ? formula.args : [formula]));
  // The server drops the other terms unevaluated, even those before it.
  const decisive = args.find(({ value }) => value === (op === 'and' ? 0n : 1n));
  if (decisive) return decisive;
  return (args.length === 1 ? args[0] : undefined) ?? build(op, args, { type: 'bool', expr });
}

/** The same integer operation with room for any result. */
export function withoutLimits(formula: Formula): Formula {
  return { ...formula, type: UNBOUNDED_INTEGER, key: `unbounded ${formula.key}` };
}

/** Another operation on the same text, for asking about a value that the filter does not compute itself. */
export function derived(op: string, args: readonly Formula[], type: string, expr: Expr): Formula {
  return build(op, args, { type, expr, isStrict: true });
}

type Origin = Pick<Term, 'type' | 'expr' | 'isStrict' | 'modifiers'>;

function build(op: string, args: readonly Formula[], { type, expr, modifiers, isStrict = false }: Origin): Formula {
  const isControl = CONTROL_OPERATIONS.has(op);
  const comparesValues = ['nullif', 'distinct', 'greatest', 'least'].includes(op);
  const sorts = new Set(args.map((arg) => sortOf(arg.type)));
  const isOpaque = isControl
    ? comparesValues && (sorts.size > 1 || sorts.has(undefined))
    : !operationOf({ op, args, type });
  const head = WIDTH_MATTERS.has(op) ? `${op} ${type ?? ''} ${modifiers?.join() ?? ''}` : op;
  const formula: Formula = {
    op,
    args,
    type,
    key: `${head}(${args.map(({ key }) => key).join()})`,
    size: args.reduce((sum, { size }) => sum + size, 1),
    expr,
    isStrict: isStrict && !comparesValues,
    isOpaque,
    modifiers,
  };
  if (formula.isStrict && args.some(({ value }) => value === null)) return constant(null, type, expr);
  if (isOpaque || args.some((arg) => arg.op !== 'constant')) return formula;
  const value = evaluate(formula, new Map());
  return value === undefined || value === RAISES ? formula : constant(value, type, expr);
}

function leaf(op: string, key: string, type: string | undefined, expr: Expr): Formula {
  return { op, args: [], type, key, size: 1, expr, isStrict: false, isOpaque: false };
}

function constant(value: Value, type: string | undefined, expr: Expr): Formula {
  const key = value === null ? 'null' : `${sortOf(type) ?? ''} ${JSON.stringify(String(value))}`;
  return { ...leaf('constant', key, type, expr), value };
}

function literal(text: string | null, type: string | undefined, expr: Expr): Formula {
  if (text === null) return constant(null, type, expr);
  const { value, error } = readLiteral(text, type ?? '');
  if (value !== undefined) return constant(value, type, expr);
  const content: unknown =
    type === 'jsonb' && error === undefined ? JSON.parse(text) : (readableElements(text, type) ?? text);
  const spelling = JSON.stringify(content, withSortedKeys);
  return { ...leaf('literal', `literal ${spelling}`, type, expr), isOpaque: true };
}

function readableElements(text: string, type = ''): (string | null)[] | undefined {
  const element = elementOf(type);
  if (element === undefined || (sortOf(element) !== 'text' && sortOf(element) !== 'integer')) return undefined;
  return arrayElements(text)?.map((each) => each && String(readLiteral(each, element).value));
}

/** jsonb keeps neither the order of keys nor the space between them. */
function withSortedKeys(_key: string, value: unknown): unknown {
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value);
  return isObject ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
}

function columnFormula({ name = '', type, expr }: Term, column: Column | undefined): Formula {
  return {
    ...leaf('column', `${sortOf(type) ?? ''} column ${JSON.stringify(name)}`, type, expr),
    modifiers: column?.type?.modifiers,
    column: {
      name,
      notNull: column?.notNull,
      isSequenced: column?.filler === 'sequence' || column?.filler === 'identity',
      isGuessed: !column?.type,
      isGenerated: column?.generated !== undefined,
    },
  };
}

function call(name: string, args: readonly Formula[], origin: Origin): Formula {
  const [first, second] = args;
  const positive = NEGATIONS.get(name);
  if (positive) return negation(call(positive, args, origin), origin.expr);
  if (first && !second) {
    if (name === '+') return first;
    if (name === '-') return build('negate', args, origin);
    if (name === origin.type) return cast(first, origin);
    if (name === 'octet_length' && first.type === 'bytea') return build('length', args, origin);
  }
  if (first && second && COMPARISONS.has(name)) return comparison(name, first, second, origin);
  const op = SYNONYMS.get(name) ?? OPERATOR_FUNCTIONS.get(/^int[248]+(\w+)$/.exec(name)?.[1] ?? '') ?? name;
  const [base, exponent] = args.map(numberOf);
  const power = op === '^' && base !== undefined && exponent !== undefined ? wholePower(base, exponent) : undefined;
  return power === undefined ? build(op, args, origin) : constant(power, origin.type, origin.expr);
}

function comparison(op: string, left: Formula, right: Formula, origin: Origin): Formula {
  const isFixed = (side: Formula): boolean => side.op === 'constant' || side.op === 'literal';
  if (isFixed(left) && !isFixed(right)) return comparison(MIRRORS.get(op) ?? op, right, left, origin);
  const day = left.type === 'timestamp' && right.type === 'date' ? numberOf(right) : undefined;
  const bound = day === undefined ? right : constant(day * MICROSECONDS_A_DAY, left.type, right.expr);
  return build(op, [left, bound], { ...origin, type: 'bool', isStrict: true });
}

function negation(formula: Formula, expr: Expr): Formula {
  return (
    (formula.op === 'not' ? formula.args[0] : undefined) ??
    build('not', [formula], { type: 'bool', expr, isStrict: true })
  );
}

/** Against a constant, IS DISTINCT FROM is `(x = constant) IS NOT TRUE`. */
function distinction(left: Formula, right: Formula, origin: Origin): Formula {
  const hasConstant = [left, right].some(({ op, value }) => op === 'literal' || (op === 'constant' && value !== null));
  if (!hasConstant) return build('distinct', [left, right], origin);
  const { type, expr } = origin;
  return negation(build('is-true', [comparison('=', left, right, origin)], { type, expr }), expr);
}

function cast(operand: Formula, origin: Origin): Formula {
  const { type, modifiers = [] } = origin;
  const [length] = modifiers;
  if (length !== undefined && operand.type === type && operand.modifiers?.join() === modifiers.join()) return operand;
  if (sortOf(type) === 'text' && sortOf(operand.type) === 'text') {
    const isUncut = length === undefined || (typeof operand.value === 'string' && operand.value.length <= length);
    if (isUncut) return operand;
  }
  const formula = build('cast', [operand], { ...origin, isStrict: true });
  const [from, to] = [integerLimits(operand.type), integerLimits(type)];
  const keepsValue = from && to ? from.max <= to.max : operand.type === 'float4' && type === 'float8';
  return keepsValue ? { ...formula, key: operand.key } : formula;
}

/** The elements of an array that is written out. */
function elementsOf(array: Term | undefined, columns: ReadonlyMap<string, Column>): Formula[] | undefined {
  const element = elementOf(array?.type ?? '');
  if (!array || !element) return undefined;
  if (array.kind === 'literal')
    return arrayElements(array.text ?? '')?.map((text) => literal(text, element, array.expr));
  const origin = { type: element, expr: array.expr };
  if (array.kind === 'cast') return elementsOf(array.args[0], columns)?.map((item) => cast(item, origin));
  const isFlat = array.kind === 'array' && array.args.every(({ type }) => type === element);
  return isFlat ? array.args.map((item) => lower(item, columns)) : undefined;
}
