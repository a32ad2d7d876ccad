import { Fragment, type Piece } from '../../base/fragment';
import { type Span, textOf } from '../../base/source';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Expr, ExprOf, Query } from '../../sql/expression';
import { ANY_HOLE, hasHole, HOLE } from '../../sql/placeholders';
import { hasPlaceholder } from '../../sql/templates';
import type { Scope } from '../commands/scope';
import type { NameTest } from '../model/name-test';
import { objectsIn } from './catalog-rows';
import { existsInCatalog, regclassExists } from './guards';

/** Numbers are text too. Text may have holes for unknown parts; undefined is a value that is wholly unknown. */
export type BlockValue = Fragment | boolean | readonly BlockValue[] | RowFields | undefined;

/** A record's field, by its name and the place where that is written. */
type RowFields = (name: string, place: Span) => BlockValue;

export type BlockVariables = Map<string, BlockValue>;

/** The text of a value that has no holes. */
export function knownText(value: BlockValue): string | undefined {
  return value instanceof Fragment && !hasHole(value.text) ? value.text : undefined;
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
    /** The query whose columns are in sight. */
    private readonly query?: Query,
    /** The columns of a known row, whatever alias they are written with. */
    private readonly columns?: BlockVariables,
  ) {}

  value(expr: Expr | undefined): BlockValue {
    switch (expr?.kind) {
      case 'constant':
        if (expr.type === 'boolean') return expr.value === 'true';
        return expr.type === 'string' ? Fragment.ofLiteral(expr.span, expr.value) : Fragment.of(expr.span, expr.value);
      case 'column':
        return this.#column(expr);
      case 'coalesce': {
        const value = this.value(expr.args[0]);
        return expr.args.length === 2 && knownText(this.value(expr.args[1])) === '' ? value : undefined;
      }
      case 'other':
        if (expr.what === 'subscript') return this.#element(expr);
        return /^current_schema$/i.test(textOf(expr.span)) ? this.#currentSchema(expr.span) : undefined;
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
        if (expr.isExists) return existsInCatalog(this.scope, expr, (term) => knownText(this.value(term)));
        // The query may give no row, so only text that is not known anyway can stand for its result.
        return this.row(expr).find((value) => value instanceof Fragment && hasHole(value.text));
      default:
        return undefined;
    }
  }

  /** The values of any one row of a query. */
  row(query: Query): BlockValue[] {
    const within = new Evaluator(this.scope, this.variables, query);
    return query.values.map(({ value }) => within.value(value));
  }

  /** Any one row of a query, as a record. */
  record(query: Query): BlockValue {
    const values = this.row(query);
    const within = new Evaluator(this.scope, new Map(this.variables), query);
    const [only] = query.values;
    if (values.length === 1 && only?.value.kind !== 'other') return values[0];
    return (name, place) => {
      const at = query.values.findIndex((each) => (each.name ?? columnNameOf(each.value)) === name);
      return at < 0 ? within.#hole(name, place) : values[at];
    };
  }

  #column({ name, qualifier: [record], span }: ExprOf<'column'>): BlockValue {
    if (this.columns?.has(name) && !this.variables.has(record ?? name)) return this.columns.get(name);
    if (this.query && !this.variables.has(record ?? name)) return this.#hole(name, span);
    // A record that is no function came from a query of one column.
    const value = this.variables.get(record ?? name);
    return typeof value === 'function' ? value(name, span) : value;
  }

  #element({ args: [array, index, ...more], span }: ExprOf<'other'>): BlockValue {
    const at = more.length > 0 || /\[.*:/s.test(textOf(span)) ? undefined : knownInteger(this.value(index));
    return at === undefined ? undefined : this.list(array)?.[at - 1];
  }

  /** The objects whose names a column of a query on the catalogs holds. */
  objectsIn(query: Query, column: string): NameTest {
    const outside = new Evaluator(this.scope, this.variables);
    const textsOf = (expr: Expr): string[] | undefined => {
      const texts = (outside.list(expr) ?? [outside.value(expr)]).map(knownText);
      return texts.every((text) => text !== undefined && !hasPlaceholder(text)) ? (texts as string[]) : undefined;
    };
    return objectsIn(query, column, textsOf);
  }

  /** Stands for a column of the query. */
  #hole(column: string, place: Span): Fragment {
    const objects = this.query && this.objectsIn(this.query, column);
    return Fragment.of(place, this.#newHole(objects !== undefined, objects));
  }

  #newHole(isName: boolean, objects: NameTest): string {
    const { session, execution } = this.scope;
    const hole = `\${?${execution.order}.${session.holes.size}}`;
    session.holes.set(hole, { isName, objects });
    return hole;
  }

  /** As `quote_ident`, which may well leave a name with holes unquoted. */
  readonly #quoteName = (text: string): string => {
    const named = text.replace(ANY_HOLE, (hole) => this.#newHole(true, this.scope.session.holes.get(hole)?.objects));
    return hasHole(text) && /^[a-z\d_]*$/.test(text.replace(ANY_HOLE, '')) ? named : quoteName(named);
  };

  #currentSchema(place: Span): Fragment | undefined {
    const [schema] = this.scope.session.searchPath;
    return schema === undefined ? undefined : Fragment.of(place, schema);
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
        return first instanceof Fragment ? format(first, values.slice(1), this.#quoteName) : undefined;
      case 'concat':
        return join(args.map((arg, at) => fill(values[at], arg.span)));
      case 'quote_ident':
        return join([fill(first, span, this.#quoteName)]);
      case 'quote_literal':
        return join([fill(first, span, quoteLiteral)]);
      // A name that may be NULL. The guard that follows it cannot be decided, which excuses a missing table.
      case 'to_regclass':
        return first;
      case 'lower':
        return join([fill(first, span, (text) => text.toLowerCase())]);
      case 'current_schema':
        return this.#currentSchema(span);
      // One element stands for all.
      case 'string_agg':
      case 'array_agg':
        return first instanceof Fragment && hasHole(first.text) ? first : undefined;
      case 'array_to_string': {
        if (first instanceof Fragment && hasHole(first.text)) return first;
        const separator = knownText(values[1]);
        const elements = isList(first) ? first.map(knownText) : [undefined];
        return separator === undefined || elements.includes(undefined)
          ? undefined
          : Fragment.of(span, elements.join(separator));
      }
      case 'string_to_array': {
        const [text, separator] = [knownText(first), knownText(values[1])];
        if (!(first instanceof Fragment) || !text || !separator || hasPlaceholder(text) || args.length > 2)
          return undefined;
        let end = -separator.length;
        return text.split(separator).map(({ length }) => {
          const start = end + separator.length;
          end = start + length;
          return first.slice(start, end);
        });
      }
      case 'array_length':
      case 'array_upper':
      case 'cardinality': {
        const list = this.list(args[0]);
        return list && !list.some(isList) ? Fragment.of(span, String(list.length)) : undefined;
      }
      case 'array_lower':
        return this.list(args[0]) && Fragment.of(span, '1');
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

/** The name that a SELECT gives a value that has no alias. */
export function columnNameOf(expr: Expr): string | undefined {
  if (expr.kind === 'cast') return columnNameOf(expr.operand);
  return expr.kind === 'column' || expr.kind === 'call' ? expr.name : undefined;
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

function format(
  template: Fragment,
  values: readonly BlockValue[],
  asName: (text: string) => string,
): Fragment | undefined {
  const pieces: Piece[] = [];
  let done = 0;
  let next = 0;
  for (const { index, 0: whole, 1: position, 2: type } of template.text.matchAll(/%(?:(\d+)\$)?([sIL%])/g)) {
    const place = template.span(index, index + whole.length);
    if (position) next = Number(position) - 1;
    const quote = type === 'I' ? asName : type === 'L' ? quoteLiteral : undefined;
    pieces.push(template.piece(done, index), type === '%' ? { text: '%', place } : fill(values[next++], place, quote));
    done = index + whole.length;
  }
  return join([...pieces, template.piece(done, template.text.length)]);
}
