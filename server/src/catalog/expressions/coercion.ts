import type { Expr } from '../../sql/expression';
import { type Refusal, Refused } from '../model/notes';
import { readLiteral } from './literals';
import { integerLimits } from './scalars';
import type { Objection, Term } from './term';
import { categoryOf, commonType, type Conversion, displayType, elementOf, findConversion, UNTYPED } from './types';

/** An error of parse analysis. `condition` is the name of its SQLSTATE. */
export function illTyped(
  expr: Expr,
  condition: string,
  error: string,
  more?: Pick<Refusal, 'advice' | 'fixes'>,
): Refused {
  return new Refused('filter', condition, expr.span, error, more);
}

/** Gives a term a type. `written` is the cast that asks for it; without one, the cast is implicit. */
export function coerce(term: Term, type: string | undefined, version: number, written?: Expr): Term {
  const expr = written ?? term.expr;
  // The server drops a cast to the same type. One between integers stays, as it would narrow a value that a fix widens.
  if (type === undefined || (term.type === type && !(written && integerLimits(type)))) return term;
  if (term.type === undefined || term.type === type) return written ? { kind: 'cast', type, args: [term], expr } : term;
  if (term.type === UNTYPED) return typeLiteral(term, type, expr);
  const conversion = findConversion(term.type, type, true, version);
  if (conversion) return { kind: 'cast', type, args: [term], expr, objection: objectionTo(conversion) };
  throw illTyped(expr, 'cannot_coerce', `cannot cast type ${displayType(term.type)} to ${displayType(type)}`);
}

function typeLiteral(term: Term, type: string, expr: Expr): Term {
  if (term.kind !== 'literal') return { ...term, type, args: term.args.map((arg) => typeLiteral(arg, type, arg.expr)) };
  const error = typeof term.text === 'string' ? readLiteral(term.text, type).error : undefined;
  if (error) throw illTyped(term.expr, 'invalid_text_representation', error);
  return { ...term, type, expr };
}

function objectionTo({ method, isImmutable }: Conversion): Objection | undefined {
  if (method === 'text') return 'text-cast';
  if (method === 'array') return 'array-cast';
  return isImmutable ? undefined : 'mutable';
}

/** `construct` names the syntax that wants a Boolean, for the error. */
export function coerceToBoolean(term: Term, construct: string, version: number): Term {
  const { type, expr } = term;
  if (type === undefined || type === 'bool' || type === UNTYPED) return coerce(term, 'bool', version);
  const error = `argument of ${construct} must be type boolean, not type ${displayType(type)}`;
  throw illTyped(expr, 'datatype_mismatch', error, { advice: 'Compare the value with something.' });
}

/** The type that all these terms can take. Undefined if one of theirs is not known. */
export function commonTypeOf(terms: readonly Term[], version: number): ReturnType<typeof commonType> | undefined {
  const types = terms.flatMap(({ type }) => type ?? []);
  return types.length < terms.length ? undefined : commonType(types, version);
}

/** Brings the branches of CASE, COALESCE and their kin to one type. */
export function unify(
  terms: readonly Term[],
  construct: string,
  expr: Expr,
  version: number,
): { type: string | undefined; args: Term[] } {
  const type = commonTypeOf(terms, version);
  if (typeof type === 'object') {
    const [first, second] = [displayType(type.clash[0]), displayType(type.clash[1])];
    const error =
      categoryOf(type.clash[0]) === categoryOf(type.clash[1])
        ? `${construct === 'CASE' ? 'CASE/WHEN' : construct} could not convert type ${second} to ${first}`
        : `${construct} types ${first} and ${second} cannot be matched`;
    throw illTyped(expr, 'datatype_mismatch', error);
  }
  return { type, args: terms.map((term) => coerce(term, type, version)) };
}

/** The type that ANY and ALL compare with. */
export function elementTypeOf({ type, expr }: Term): string | undefined {
  if (type === undefined || type === UNTYPED) return type;
  const element = elementOf(type);
  if (element) return element;
  throw illTyped(expr, 'wrong_object_type', 'op ANY/ALL (array) requires array on right side');
}
