import type { A_Const, A_Expr, FuncCall, Node, SelectStmt, SubLink } from 'libpg-query';
import { LIMITS, tooDeep } from '../../base/limits';
import type { Span } from '../../base/source';
import type { CallForm, Expr, OtherSyntax, Query } from '../expression';
import { hasPlaceholder, isTemplatedValue } from '../templates';
import { as, dotted, each, endOfType, findAll, INTERVAL_WORDS, readType, strings } from './ast';
import type { Tokens } from './tokens';

type Shape = Expr extends infer Each ? (Each extends unknown ? Omit<Each, 'span'> : never) : never;

/**
 * `templates` says whether a string with a placeholder in it is an unknown value, as in a filter,
 * or text whose placeholder lives on, as in an EXECUTE.
 */
export function readExpression(
  node: Node | undefined,
  tokens: Tokens,
  templates: 'unknown' | 'text' = 'unknown',
): Expr {
  return new ExpressionReader(tokens, templates).read(node);
}

/** The parts of a plain SELECT. Those of a UNION are not read. */
export function readQuery(node: Node | undefined, read: (node: Node | undefined) => Expr): Query {
  const select = as(node, 'SelectStmt');
  return {
    values: each(select?.targetList, 'ResTarget').map(({ name, val }) => ({ name, value: read(val) })),
    from: findAll(select?.fromClause ?? [], 'RangeVar').map(({ relname }) => relname ?? ''),
    hasFrom: (select?.fromClause ?? select?.valuesLists) !== undefined,
    source: select && readSource(select, read),
    where: select?.whereClause && read(select.whereClause),
    takesEachRow: select !== undefined && takesEachRow(select),
  };
}

function takesEachRow(select: SelectStmt): boolean {
  const { larg, withClause, distinctClause, groupClause, havingClause, limitCount, limitOffset } = select;
  return !(larg ?? withClause ?? distinctClause ?? groupClause ?? havingClause ?? limitCount ?? limitOffset);
}

function readSource(select: SelectStmt, read: (node: Node | undefined) => Expr): Query['source'] {
  const [item, ...joined] = select.fromClause ?? [];
  if (joined.length > 0) return undefined;
  const call = as(item, 'RangeFunction');
  if (call) {
    const [only, ...others] = each(call.functions, 'List');
    const columns = [strings(call.alias?.colnames)[0] ?? call.alias?.aliasname];
    return others.length > 0 || call.ordinality ? undefined : { columns, rows: [[read(only?.items?.[0])]] };
  }
  const subselect = as(item, 'RangeSubselect');
  const list = item ? as(subselect?.subquery, 'SelectStmt') : select;
  if (!list?.valuesLists || !takesEachRow(list)) return undefined;
  const rows = each(list.valuesLists, 'List').map(({ items = [] }) => items.map(read));
  const names = strings(subselect?.alias?.colnames);
  return { columns: (rows[0] ?? []).map((_, at) => names[at] ?? `column${at + 1}`), rows };
}

// Past any token, and still a small integer to V8.
const NOWHERE = 2 ** 29;

/** The parser gives a node one location. Its range is the hull of that token, its closing tokens and its children. */
class ExpressionReader {
  #first = NOWHERE;
  #last = -1;
  #depth = 0;

  constructor(
    private readonly tokens: Tokens,
    private readonly templates: 'unknown' | 'text',
  ) {}

  read(node: Node | undefined): Expr {
    if (++this.#depth > LIMITS.nesting) throw tooDeep();
    const { tokens } = this;
    const outerFirst = this.#first;
    const outerLast = this.#last;
    this.#first = NOWHERE;
    this.#last = -1;
    const expr = (node ? this.#shape(node) : { kind: 'null' }) as Shape & { span: Span };
    expr.span = this.#last < 0 ? tokens.span(Math.max(0, outerLast)) : tokens.span(this.#first, this.#last);
    // Parentheses around it belong to its parent.
    while (tokens.isSymbol(this.#first - 1, '(') && tokens.closing(this.#first - 1) === this.#last + 1) {
      this.#first--;
      this.#last++;
    }
    this.#first = Math.min(outerFirst, this.#first);
    this.#last = Math.max(outerLast, this.#last);
    this.#depth--;
    return expr;
  }

  #all(nodes: Node[] | undefined): Expr[] {
    return (nodes ?? []).map((node) => this.read(node));
  }

  #cover(index: number): number {
    this.#first = Math.min(this.#first, index);
    this.#last = Math.max(this.#last, index);
    return index;
  }

  /** Extends the current expression's range to the token at a location, and gives that token's index. */
  #start(location: number | undefined): number {
    return location === -1 ? -1 : this.#cover(this.tokens.atByte(location));
  }

  /** Extends the current expression's range over `name(...)`, `name[...]` or a bare bracket. */
  #bracketed(location: number | undefined): void {
    const start = this.#start(location);
    if (start < 0) return;
    const opening = this.tokens.closing(start) > start ? start : this.#cover(this.tokens.endOfName(start)) + 1;
    if (this.tokens.closing(opening) > opening) this.#cover(this.tokens.closing(opening));
  }

  #shape(node: Node): Shape {
    const { tokens } = this;
    if ('A_Const' in node) return this.#constant(node.A_Const);
    if ('A_Expr' in node) return this.#operator(node.A_Expr);
    if ('FuncCall' in node) return this.#call(node.FuncCall);
    if ('SubLink' in node) return this.#subquery(node.SubLink);
    if ('ColumnRef' in node) {
      const { fields, location } = node.ColumnRef;
      this.#cover(tokens.endOfName(this.#start(location)));
      if (as(fields?.at(-1), 'A_Star')) return { kind: 'other', what: 'whole-row', args: [] };
      const qualifier = strings(fields);
      const name = qualifier.pop() ?? '';
      return hasPlaceholder(name) ? { kind: 'placeholder' } : { kind: 'column', name, qualifier };
    }
    if ('TypeCast' in node) {
      const { arg, typeName, location } = node.TypeCast;
      if (tokens.isWord(this.#start(location), 'cast')) this.#bracketed(location);
      const typeStart = this.#start(typeName?.location);
      if (typeStart >= 0) this.#cover(endOfType(typeStart, tokens));
      const operand = this.read(arg);
      while (tokens.isWord(typeStart, 'interval') && tokens.isWord(this.#last + 1, ...INTERVAL_WORDS)) this.#last++;
      const type = readType(typeName, tokens);
      return hasPlaceholder(type.name) ? { kind: 'placeholder' } : { kind: 'cast', operand, type };
    }
    if ('BoolExpr' in node) {
      const { boolop, args, location } = node.BoolExpr;
      this.#start(location);
      if (boolop === 'NOT_EXPR') return { kind: 'not', operand: this.read(args?.[0]) };
      const terms = this.#all(args);
      // The parser flattens `(a AND b) AND c`, which leaves that first parenthesis to no node.
      for (let at = this.#first; at <= this.#last; at = tokens.closing(at) + 1)
        if (tokens.isSymbol(at, ')')) this.#first--;
      return { kind: boolop === 'AND_EXPR' ? 'and' : 'or', args: terms };
    }
    if ('NullTest' in node) return this.#test(node.NullTest.arg, node.NullTest.nulltesttype, node.NullTest.location);
    if ('BooleanTest' in node)
      return this.#test(node.BooleanTest.arg, node.BooleanTest.booltesttype, node.BooleanTest.location);
    if ('CaseExpr' in node) {
      const { arg, args, defresult, location } = node.CaseExpr;
      this.#start(location);
      const operand = arg && this.read(arg);
      const arms = each(args, 'CaseWhen').map(({ expr, result }) => ({
        when: this.read(expr),
        then: this.read(result),
      }));
      const otherwise = defresult && this.read(defresult);
      this.#cover(tokens.findWord(this.#last + 1, 'end'));
      return { kind: 'case', operand, arms, otherwise };
    }
    if ('CollateClause' in node) {
      const { arg, collname, location } = node.CollateClause;
      this.#cover(tokens.endOfName(this.#start(location) + 1));
      const { schema, name } = dotted(collname);
      return { kind: 'collate', operand: this.read(arg), schema, collation: name };
    }
    if ('A_Indirection' in node) {
      const { arg, indirection } = node.A_Indirection;
      const indices = each(indirection, 'A_Indices');
      const args = [this.read(arg)];
      while (tokens.isSymbol(this.#last + 1, '[') || tokens.isSymbol(this.#last + 1, '.')) {
        this.#last = tokens.isSymbol(this.#last + 1, '.') ? this.#last + 2 : tokens.closing(this.#last + 1);
      }
      args.push(...this.#all(indices.flatMap(({ lidx, uidx }) => [lidx, uidx].filter((bound) => bound !== undefined))));
      return { kind: 'other', what: indices.length > 0 ? 'subscript' : 'field', args };
    }
    return this.#list(node);
  }

  /** The nodes that are written as a word and a list in brackets. */
  #list(node: Node): Shape {
    const [type = '', body] =
      Object.entries(node as Record<string, { location?: number; args?: Node[]; elements?: Node[]; op?: string }>)[0] ??
      [];
    this.#bracketed(body?.location);
    if (type === 'CoalesceExpr') return { kind: 'coalesce', args: this.#all(body?.args) };
    if (type === 'MinMaxExpr')
      return { kind: body?.op === 'IS_GREATEST' ? 'greatest' : 'least', args: this.#all(body?.args) };
    if (type === 'A_ArrayExpr') return { kind: 'array', args: this.#all(body?.elements) };
    if (type === 'RowExpr') return { kind: 'row', args: this.#all(body?.args) };
    const what: OtherSyntax = OTHER_SYNTAX.find(([prefix]) => type.startsWith(prefix))?.[1] ?? 'unknown';
    return { kind: 'other', what, args: findAll(node, 'ColumnRef').map((ColumnRef) => this.read({ ColumnRef })) };
  }

  #constant({ ival, fval, sval, bsval, boolval, location }: A_Const): Shape {
    let at = this.#start(location);
    // The parser folds `-(5)` into one constant, located at the sign.
    while (at >= 0 && (ival ?? fval) && this.tokens.list[at] && this.tokens.list[at]?.kind !== 'number')
      this.#cover(this.tokens.closing(++at));
    if (ival ?? fval) return { kind: 'constant', type: 'number', value: fval?.fval ?? String(ival?.ival ?? 0) };
    if (boolval) return { kind: 'constant', type: 'boolean', value: String(boolval.boolval ?? false) };
    if (bsval) return { kind: 'constant', type: 'bits', value: bsval.bsval ?? '' };
    if (!sval) return { kind: 'null' };
    const value = sval.sval ?? '';
    return this.templates === 'unknown' && isTemplatedValue(value)
      ? { kind: 'placeholder' }
      : { kind: 'constant', type: 'string', value };
  }

  #operator({ kind, name: path, lexpr, rexpr, location, rexpr_list_end }: A_Expr): Shape {
    const { schema, name } = dotted(path);
    if (kind === 'AEXPR_NULLIF') {
      this.#bracketed(location);
      return { kind: 'nullif', args: [this.read(lexpr), this.read(rexpr)] };
    }
    this.#start(location);
    if (!lexpr) return { kind: 'operator', schema, name, left: undefined, right: this.read(rexpr) };
    const left = this.read(lexpr);
    const list = as(rexpr, 'List')?.items;
    if (kind === 'AEXPR_IN') {
      this.#start(rexpr_list_end);
      return { kind: 'in', negated: name === '<>', operand: left, list: this.#all(list) };
    }
    if (kind?.includes('BETWEEN')) {
      const [low, high] = [this.read(list?.[0]), this.read(list?.[1])];
      return {
        kind: 'between',
        negated: kind.includes('NOT'),
        symmetric: kind.endsWith('SYM'),
        operand: left,
        low,
        high,
      };
    }
    const right = this.read(rexpr);
    if (kind?.endsWith('DISTINCT')) return { kind: 'distinct', negated: kind.includes('NOT'), left, right };
    if (kind === 'AEXPR_OP_ANY') return { kind: 'quantified', quantifier: 'any', operator: name, left, right };
    if (kind === 'AEXPR_OP_ALL') return { kind: 'quantified', quantifier: 'all', operator: name, left, right };
    return { kind: 'operator', schema, name, left, right };
  }

  #call(call: FuncCall): Shape {
    this.#bracketed(call.location);
    const isNamed = call.func_variadic === true || each(call.args, 'NamedArgExpr').length > 0;
    const isAggregate = call.agg_star ?? call.agg_distinct ?? call.agg_order ?? call.agg_filter;
    const form: CallForm = call.over ? 'window' : isAggregate ? 'aggregate' : isNamed ? 'named' : 'plain';
    const args = this.#all(call.args?.map((arg) => as(arg, 'NamedArgExpr')?.arg ?? arg));
    return { kind: 'call', ...dotted(call.funcname), args, form };
  }

  #test(arg: Node | undefined, type = '', location: number | undefined): Shape {
    this.#cover(this.tokens.findWord(this.#start(location), 'null', 'true', 'false', 'unknown', 'isnull', 'notnull'));
    const test = (['true', 'false', 'unknown'] as const).find((word) => type.endsWith(word.toUpperCase())) ?? 'null';
    return { kind: 'is', test, negated: type.includes('NOT'), operand: this.read(arg) };
  }

  #subquery({ subLinkType, testexpr, subselect, location }: SubLink): Shape {
    if (testexpr) this.read(testexpr);
    const start = this.#start(location);
    this.#cover(this.tokens.closing(this.tokens.find(start, (token) => token.value === '(')));
    const query = readQuery(subselect, (node) => this.read(node));
    return { kind: 'subquery', isExists: subLinkType === 'EXISTS_SUBLINK', ...query };
  }
}

const OTHER_SYNTAX = [
  ['SQLValueFunction', 'sql-value'],
  ['ParamRef', 'parameter'],
  ['Json', 'json'],
  ['Xml', 'xml'],
] as const;
