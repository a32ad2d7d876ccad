import { builtinFunctions, builtinOperators, isBuiltinType } from '../../postgres/builtins';
import { NEWEST_VERSION } from '../../postgres/versions';
import type { Expr, ExprOf } from '../../sql/expression';
import type { Catalog } from '../model/catalog';
import type { Refused } from '../model/notes';
import { coerce, elementTypeOf, illTyped } from './coercion';
import { type Overload, resolve } from './overloads';
import { mismatchAdvice } from './refusal-advice';
import type { Objection, Term } from './term';
import { arrayOf, displayType, elementOf, findConversion, UNTYPED } from './types';

export function typeCall(expr: ExprOf<'call'>, args: readonly Term[], catalog: Catalog): Term {
  const { name, schema, form } = expr;
  const { version } = catalog;
  const unresolved = (objection?: Objection): Term => ({ kind: 'call', name, type: undefined, args, expr, objection });
  if (form === 'aggregate' || form === 'window') throw misplaced(form, expr);
  if (isUserSchema(schema)) return unresolved('user-function');
  if (form === 'named') return unresolved(hasNamedArgument(expr) ? 'syntax' : undefined);

  const { overloads, isExact } = resolve('function', name, typesOf(args), version);
  const [operand] = args;
  if (operand && args.length === 1 && !isExact && readsAsCast(operand, name, version)) {
    return coerce(operand, name, version, expr);
  }
  if (overloads.length === 0) {
    if (catalog.routines.get(name)) return unresolved('user-function');
    if (version > NEWEST_VERSION) return unresolved();
    // What the files do not show may supply it, and then it is refused all the same.
    const mayExist =
      catalog.extensions.values().length > 0 || catalog.unfollowedTexts.length > 0 || !args.every(({ type }) => type);
    if (mayExist && builtinFunctions(name).length === 0) return unresolved('user-function');
  }
  const kind = agreed(overloads, ({ signature }) => signature.kind);
  if (kind && kind !== 'plain') throw misplaced(kind, expr);
  if (overloads.length !== 1 && args.every(({ type }) => type)) {
    const call = `function ${schema ? `${schema}.` : ''}${name}(${args.map(shownType).join(', ')})`;
    if (overloads.length > 1) throw ambiguous(expr, `${call} is not unique`);
    throw illTyped(expr, 'undefined_function', `${call} does not exist`, mismatchAdvice(expr, args, version));
  }
  return applied(name, overloads, args, expr, version);
}

export function typeOperator(name: string, args: readonly Term[], expr: Expr, version: number): Term {
  const isForeign = builtinOperators(name).length === 0 && version <= NEWEST_VERSION;
  if (isForeign || (expr.kind === 'operator' && isUserSchema(expr.schema)) || args.some(bringsOwnOperators)) {
    return { kind: 'call', name, type: undefined, args, expr, objection: 'user-operator' };
  }
  return applied(name, resolveOperator(name, args, expr, version), args, expr, version);
}

/** `left op ANY (array)` or ALL. */
export function typeQuantified(
  kind: 'any' | 'all',
  name: string,
  [left, array]: readonly [Term, Term],
  expr: Expr,
  version: number,
): Term {
  const overloads = resolveOperator(name, [left, { ...array, type: elementTypeOf(array) }], expr, version);
  const [first, element] = overloads.length === 1 ? (overloads[0]?.parameters ?? []) : [];
  if (element && elementOf(element) && array.type === UNTYPED) {
    throw illTyped(expr, 'undefined_object', `could not find array type for data type ${displayType(element)}`, {
      advice: 'Put the single value on the left and the array on the right, or compare two arrays with && or @>.',
    });
  }
  const args = [coerce(left, first, version), coerce(array, element && arrayOf(element), version)];
  const objection = bringsOwnOperators(left) ? 'user-operator' : objectionTo(overloads);
  return { kind, name, type: 'bool', args, expr, objection };
}

function resolveOperator(name: string, args: readonly Term[], expr: Expr, version: number): readonly Overload[] {
  const { overloads } = resolve('operator', name, typesOf(args), version);
  if (overloads.length === 1 || !args.every(({ type }) => type) || version > NEWEST_VERSION) return overloads;
  const operation = args.map(shownType).toSpliced(-1, 0, name).join(' ');
  if (overloads.length > 1) throw ambiguous(expr, `operator is not unique: ${operation}`);
  const error = `operator does not exist: ${operation}`;
  throw illTyped(expr, 'undefined_function', error, mismatchAdvice(expr, args, version));
}

/** The term for a resolved call. With an argument of unknown type several overloads remain, and it has what they agree on. */
function applied(
  name: string,
  overloads: readonly Overload[],
  args: readonly Term[],
  expr: Expr,
  version: number,
): Term {
  const parameters = overloads.length === 1 ? overloads[0]?.parameters : undefined;
  return {
    kind: 'call',
    name,
    type: agreed(overloads, ({ result }) => result),
    args: args.map((arg, at) => coerce(arg, parameters?.[at], version)),
    expr,
    isStrict: agreed(overloads, ({ signature }) => signature.isStrict),
    objection: objectionTo(overloads),
  };
}

function agreed<Trait>(overloads: readonly Overload[], traitOf: (overload: Overload) => Trait): Trait | undefined {
  const trait = overloads[0] && traitOf(overloads[0]);
  return overloads.every((overload) => traitOf(overload) === trait) ? trait : undefined;
}

function objectionTo(overloads: readonly Overload[]): Objection | undefined {
  return agreed(overloads, ({ signature }) => signature.isImmutable) === false ? 'mutable' : undefined;
}

/** A call of a type's name, such as `text(id)`, is a cast if no function would do the converting. */
function readsAsCast({ type }: Term, name: string, version: number): boolean {
  if (type === undefined || !isBuiltinType(name)) return false;
  const method = findConversion(type, name, true, version)?.method;
  return type === UNTYPED || type === name || method === 'binary' || method === 'text';
}

/** A type from an extension, such as `citext`. */
function bringsOwnOperators({ kind, name, objection }: Term): boolean {
  return kind === 'opaque' && objection === 'user-type' && ['citext', 'hstore', 'ltree'].includes(name ?? '');
}

function isUserSchema(schema: string | undefined): boolean {
  return schema !== undefined && schema !== 'pg_catalog' && schema !== 'information_schema';
}

function hasNamedArgument({ span, args }: ExprOf<'call'>): boolean {
  const textBefore = (arg: Expr, at: number): string =>
    span.file.text.slice(args[at - 1]?.span.end ?? span.start, arg.span.start);
  return args.some((arg, at) => /=>|:=/.test(textBefore(arg, at)));
}

function typesOf(args: readonly Term[]): (string | undefined)[] {
  return args.map(({ type }) => type);
}

function shownType({ type }: Term): string {
  return displayType(type ?? UNTYPED);
}

function ambiguous(expr: Expr, error: string): Refused {
  return illTyped(expr, 'ambiguous_function', error, { advice: 'Cast the arguments to the types that you mean.' });
}

const MISPLACED = {
  aggregate: ['grouping_error', 'aggregate functions are not allowed in WHERE'],
  window: ['windowing_error', 'window functions are not allowed in WHERE'],
  'set-returning': ['feature_not_supported', 'set-returning functions are not allowed in WHERE'],
} as const;

function misplaced(kind: keyof typeof MISPLACED, expr: Expr): Refused {
  const [condition, error] = MISPLACED[kind];
  return illTyped(expr, condition, error, {
    advice: 'A row filter sees one row at a time, and gives one answer for it.',
  });
}
