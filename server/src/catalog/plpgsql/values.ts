import { Fragment, type Piece } from '../../base/fragment';
import type { Span } from '../../base/source';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Expr, ExprOf } from '../../sql/expression';
import { hasPlaceholder, HOLE } from '../../sql/placeholders';
import type { Scope } from '../commands/scope';
import { existsInCatalog, regclassExists } from './guards';

/** Numbers are text too. Text may have holes for unknown parts; undefined is a value that is wholly unknown. */
export type BlockValue = Fragment | boolean | readonly BlockValue[] | undefined;

export type BlockVariables = Map<string, BlockValue>;

/** The text of a value that has no holes. */
export function knownText(value: BlockValue): string | undefined {
  return value instanceof Fragment && !value.text.includes(HOLE) ? value.text : undefined;
}

export function knownInteger(value: BlockValue): number | undefined {
  const text = knownText(value);
  return text !== undefined && /^-?\d{1,9}$/.test(text) ? Number(text) : undefined;
}

const isList = (value: BlockValue): value is readonly BlockValue[] => Array.isArray(value);

// Text that doubles in a loop would soon fill memory.
const MAX_TEXT = 100_000;

/** Works out the PL/pgSQL expressions with which people build and guard statements. */
export class Evaluator {
  constructor(
    private readonly scope: Scope,
    private readonly variables: BlockVariables,
  ) {}

  value(expr: Expr | undefined): BlockValue {
    switch (expr?.kind) {
      case 'constant':
        if (expr.type === 'boolean') return expr.value === 'true';
        return expr.type === 'string' ? Fragment.ofLiteral(expr.span, expr.value) : Fragment.of(expr.span, expr.value);
      case 'column':
        // A record that has a value came from a query of one column.
        return this.variables.get(expr.qualifier[0] ?? expr.name);
      case 'array':
        return expr.args.map((element) => this.value(element));
      case 'cast':
        return expr.type.isArray ? this.list(expr.operand) : this.value(expr.operand);
      case 'operator':
        return this.#operator(expr);
      case 'call':
        return this.#call(expr);
      case 'and':
      case 'or': {
        const values = expr.args.map((term) => this.value(term));
        const decisive = expr.kind === 'or';
        if (values.includes(decisive)) return decisive;
        return values.every((value) => value === !decisive) ? !decisive : undefined;
      }
      case 'not':
        return negate(this.value(expr.operand));
      case 'is': {
        const { operand, test, negated } = expr;
        const name =
          test === 'null' && operand.kind === 'call' && operand.name === 'to_regclass'
            ? knownText(this.value(operand.args[0]))
            : undefined;
        const exists = name === undefined ? undefined : regclassExists(this.scope, name);
        return negated ? exists : negate(exists);
      }
      case 'subquery':
        return expr.isExists ? existsInCatalog(this.scope, expr, (term) => knownText(this.value(term))) : undefined;
      default:
        return undefined;
    }
  }

  /** An array, which may be written as `'{a,b}'`. */
  list(expr: Expr | undefined): readonly BlockValue[] | undefined {
    const value = this.value(expr);
    if (!(value instanceof Fragment)) return isList(value) ? value : undefined;
    if (!/^\{[\w\s.,]*\}$/.test(value.text)) return undefined;
    return [...value.text.matchAll(/[\w.]+/g)].map(({ index, 0: element }) =>
      value.slice(index, index + element.length),
    );
  }

  #operator({ name, left, right, span }: ExprOf<'operator'>): BlockValue {
    const [first, second] = [this.value(left), this.value(right)];
    if (name === '||' && left) {
      return isList(first) || isList(second) ? undefined : join([fill(first, left.span), fill(second, right.span)]);
    }
    const [a, b] = [knownInteger(first), knownInteger(second)];
    if (a !== undefined && b !== undefined) {
      const result = new Map<string, number | boolean>([
        ['+', a + b],
        ['-', a - b],
        ['*', a * b],
        ['<', a < b],
        ['<=', a <= b],
        ['>', a > b],
        ['>=', a >= b],
      ]).get(name);
      if (result !== undefined) return typeof result === 'boolean' ? result : Fragment.of(span, String(result));
    }
    const [x, y] = [knownText(first), knownText(second)];
    if (x === undefined || y === undefined || hasPlaceholder(x + y)) return undefined;
    return name === '=' ? x === y : name === '<>' ? x !== y : undefined;
  }

  #call({ name, args, span }: ExprOf<'call'>): BlockValue {
    const values = args.map((arg) => this.value(arg));
    const [first] = values;
    switch (name) {
      case 'format':
        return first instanceof Fragment ? format(first, values.slice(1)) : undefined;
      case 'concat':
        return join(args.map((arg, at) => fill(values[at], arg.span)));
      case 'quote_ident':
        return join([fill(first, span, quoteName)]);
      case 'quote_literal':
        return join([fill(first, span, quoteLiteral)]);
      // A name that may be NULL. The guard that follows it cannot be decided, which excuses a missing table.
      case 'to_regclass':
        return first;
      case 'lower':
        return join([fill(first, span, (text) => text.toLowerCase())]);
      case 'array_to_string': {
        const separator = knownText(values[1]);
        const elements = isList(first) ? first.map(knownText) : [undefined];
        return separator === undefined || elements.includes(undefined)
          ? undefined
          : Fragment.of(span, elements.join(separator));
      }
      case 'current_setting':
        // No guard looks at the minor version.
        return knownText(first) === 'server_version_num'
          ? Fragment.of(span, `${this.scope.catalog.version}0001`)
          : undefined;
      default:
        return undefined;
    }
  }
}

const negate = (value: BlockValue): boolean | undefined => (typeof value === 'boolean' ? !value : undefined);

/** A value as part of a longer text, where it takes the place of `place`. */
function fill(value: BlockValue, place: Span, quote = (text: string): string => text): Piece {
  if (!(value instanceof Fragment)) return { text: quote(HOLE), place };
  const text = quote(value.text);
  return { text, place, source: text === value.text ? value : Fragment.of(value.whole, text) };
}

function join([first, ...rest]: Piece[]): Fragment | undefined {
  const joined = first && new Fragment([first, ...rest]);
  return joined && joined.text.length <= MAX_TEXT ? joined : undefined;
}

function format(template: Fragment, values: readonly BlockValue[]): Fragment | undefined {
  const pieces: Piece[] = [];
  let done = 0;
  let next = 0;
  for (const { index, 0: whole, 1: position, 2: type } of template.text.matchAll(/%(?:(\d+)\$)?([sIL%])/g)) {
    const place = template.span(index, index + whole.length);
    if (position) next = Number(position) - 1;
    const quote = type === 'I' ? quoteName : type === 'L' ? quoteLiteral : undefined;
    pieces.push(template.piece(done, index), type === '%' ? { text: '%', place } : fill(values[next++], place, quote));
    done = index + whole.length;
  }
  return join([...pieces, template.piece(done, template.text.length)]);
}
