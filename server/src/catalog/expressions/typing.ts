import { builtinType, isBuiltinCollation } from '../../postgres/builtins';
import { NEWEST_VERSION } from '../../postgres/versions';
import { childrenOf, type Expr, type ExprOf, nodesOf, type OtherSyntax } from '../../sql/expression';
import type { Catalog } from '../model/catalog';
import type { Column, ColumnType, StoredExpression } from '../model/objects';
import { SYSTEM_COLUMNS } from '../model/tables';
import { typeCall, typeOperator, typeQuantified } from './calls';
import { coerce, coerceToBoolean, commonTypeOf, illTyped, unify } from './coercion';
import type { Dependency } from './fingerprint';
import { readNumber } from './literals';
import type { Objection, Term, TermKind } from './term';
import { arrayOf, builtinNameOf, displayType, elementOf, UNTYPED } from './types';

/**
 * Types a condition as the server's parse analysis does, and throws `Refused` where that fails.
 * `guesses` gives types, by current name, to columns whose type the files do not show.
 */
export function typeCondition(stored: StoredExpression, catalog: Catalog, guesses?: ReadonlyMap<string, string>): Term {
  const term = new Typer(stored, catalog, guesses).type(stored.expression);
  return coerceToBoolean(term, 'PUBLICATION WHERE', catalog.version);
}

/** Adds all that the terms of an expression depend on, besides its text and the server's version. */
export function addTypingDependencies({ columns }: StoredExpression, into: Dependency[]): void {
  for (const [written, { name, type, collation, generated }] of columns) {
    into.push(
      written,
      name,
      collation,
      type?.name,
      type?.schema,
      type?.isArray,
      type?.definition?.form,
      generated?.expression.expression,
    );
    if (generated?.storage === 'virtual') addTypingDependencies(generated.expression, into);
  }
}

const ALLOWED_SYNTAX: readonly OtherSyntax[] = ['xml', 'unknown'];
const TESTS = { null: 'is-null', unknown: 'is-null', true: 'is-true', false: 'is-false' } as const;

// BETWEEN and its kin repeat their operand, so nesting them doubles the work at each level.
const MAX_TERMS_A_NODE = 16;

class Typer {
  readonly #version: number;
  #budget: number;

  constructor(
    private readonly stored: StoredExpression,
    private readonly catalog: Catalog,
    private readonly guesses: ReadonlyMap<string, string> | undefined,
  ) {
    this.#version = catalog.version;
    this.#budget = MAX_TERMS_A_NODE * nodesOf(stored.expression).length;
  }

  type(expr: Expr): Term {
    if (--this.#budget < 0) return opaque(expr);
    switch (expr.kind) {
      case 'column':
        return this.#column(expr);
      case 'constant':
        return constant(expr);
      case 'null':
        return nullAt(expr);
      case 'operator':
        return expr.left
          ? this.#compare(expr.name, expr.left, expr.right, expr)
          : typeOperator(expr.name, [this.type(expr.right)], expr, this.#version);
      case 'call':
        return typeCall(expr, this.#all(expr.args), this.catalog);
      case 'cast':
        return this.#cast(expr);
      case 'and':
      case 'or':
      case 'not':
        return logical(
          expr.kind,
          childrenOf(expr).map((arg) => this.#condition(arg, expr.kind)),
          expr,
        );
      case 'is':
        return this.#test(expr);
      case 'distinct':
        return negated(expr.negated, this.#distinct(expr.left, expr.right, expr));
      case 'in':
        return this.#in(expr);
      case 'between':
        return this.#between(expr);
      case 'quantified':
        return typeQuantified(
          expr.quantifier,
          expr.operator,
          [this.type(expr.left), this.type(expr.right)],
          expr,
          this.#version,
        );
      case 'case':
        return this.#case(expr);
      case 'nullif': {
        const comparison = typeOperator('=', this.#all(expr.args), expr, this.#version);
        return { ...comparison, kind: 'nullif', type: comparison.args[0]?.type };
      }
      case 'coalesce':
      case 'greatest':
      case 'least':
        return { kind: expr.kind, expr, ...unify(this.#all(expr.args), expr.kind.toUpperCase(), expr, this.#version) };
      case 'array':
        return this.#array(this.#all(expr.args), expr);
      case 'row':
        return { kind: 'row', type: 'record', args: this.#all(expr.args), expr };
      case 'collate':
        return this.#collate(expr);
      case 'subquery':
        return opaque(expr, 'syntax');
      case 'other':
        if (expr.what === 'whole-row') return opaque(expr, 'user-type');
        return {
          ...opaque(expr, ALLOWED_SYNTAX.includes(expr.what) ? undefined : 'syntax'),
          args: this.#all(expr.args),
        };
      case 'placeholder':
        return opaque(expr);
    }
  }

  #all(exprs: readonly Expr[]): Term[] {
    return exprs.map((expr) => this.type(expr));
  }

  #condition(expr: Expr, construct: string): Term {
    return coerceToBoolean(this.type(expr), construct.toUpperCase(), this.#version);
  }

  #column(expr: ExprOf<'column'>): Term {
    if (SYSTEM_COLUMNS.has(expr.name)) return opaque(expr, 'system-column');
    const column = this.stored.columns.get(expr.name);
    // Short of a missing column, a name that the table lacks is its whole row.
    if (!column) return opaque(expr, 'user-type');
    const { name, type } = column;
    if (!type) return { kind: 'column', name, type: this.guesses?.get(name), args: [], expr };
    const builtin = type.definition ? undefined : builtinNameOf(type);
    if (builtin === undefined) return this.#ofUserType(type, expr);
    const objection = this.#objectionToCollation(column.collation);
    return this.#virtual(column, builtin, expr) ?? { kind: 'column', name, type: builtin, args: [], expr, objection };
  }

  /** The server puts a virtual column's expression in its place. */
  #virtual({ generated }: Column, type: string, expr: Expr): Term | undefined {
    if (generated?.storage !== 'virtual') return undefined;
    const { expression } = generated;
    const moved = (term: Term): Term => ({ ...term, expr, args: term.args.map(moved) });
    const typed = new Typer(expression, this.catalog, this.guesses).type(expression.expression);
    return moved(coerce(typed, type, this.#version));
  }

  #ofUserType({ name, schema, definition }: Omit<ColumnType, 'modifiers' | 'isArray'>, expr: Expr): Term {
    const isSystem = schema === 'information_schema' || name.startsWith('pg_') || this.#version > NEWEST_VERSION;
    return { ...opaque(expr, definition || !isSystem ? 'user-type' : undefined), name };
  }

  #cast(expr: ExprOf<'cast'>): Term {
    const { operand, type: written } = expr;
    const type = builtinNameOf(written);
    if (type === undefined) {
      const definition = this.catalog.schemas.get(written.schema ?? 'public')?.types.get(written.name);
      const term = { ...this.#ofUserType({ ...written, definition }, expr), args: [this.type(operand)] };
      return definition?.form === 'domain' ? { ...term, objection: 'syntax' } : term;
    }
    const element = elementOf(type);
    if (element && operand.kind === 'array') {
      // The elements of ARRAY[...] are cast one by one, which needs no array coercion.
      const castOne = (arg: Expr): Term =>
        arg.kind === 'array'
          ? this.#cast({ ...expr, operand: arg })
          : coerce(this.type(arg), element, this.#version, arg);
      return { kind: 'array', type, args: operand.args.map(castOne), expr };
    }
    const term = this.type(operand);
    if (builtinType(type)?.category === 'S' && this.#isEnum(operand)) {
      return { kind: 'cast', type, args: [term], expr, objection: 'text-cast' };
    }
    const cast = coerce(term, type, this.#version, expr);
    const { modifiers } = written;
    return modifiers.length > 0 ? { kind: 'cast', type, modifiers, args: [cast], expr } : cast;
  }

  #isEnum(expr: Expr): boolean {
    return expr.kind === 'column' && this.stored.columns.get(expr.name)?.type?.definition?.form === 'enum';
  }

  #test(expr: ExprOf<'is'>): Term {
    const { test, operand } = expr;
    const construct = `is ${expr.negated ? 'not ' : ''}${test}`;
    const arg = test === 'null' ? this.type(operand) : this.#condition(operand, construct);
    // IS NOT NULL of a row is not the opposite of IS NULL.
    if (arg.kind === 'row') return { ...opaque(expr), type: 'bool', args: [arg] };
    return negated(expr.negated, logical(TESTS[test], [arg], expr));
  }

  #compare(name: string, left: Expr, right: Expr, expr: Expr): Term {
    const pairs = fieldPairs(left, right, expr);
    if (!pairs) return typeOperator(name, [this.type(left), this.type(right)], expr, this.#version);
    const fields = pairs.map((pair) => typeOperator(name, this.#all(pair), expr, this.#version));
    if (name === '=' || name === '<>') return logical(name === '=' ? 'and' : 'or', fields, expr);
    return { kind: 'call', name: `row ${name}`, type: 'bool', args: fields, expr };
  }

  #distinct(left: Expr, right: Expr, expr: Expr): Term {
    if (left.kind === 'null' || right.kind === 'null') {
      return negated(true, logical('is-null', [this.type(left.kind === 'null' ? right : left)], expr));
    }
    const differs = (pair: Expr[]): Term => ({
      ...typeOperator('=', this.#all(pair), expr, this.#version),
      kind: 'distinct',
      type: 'bool',
    });
    return logical('or', (fieldPairs(left, right, expr) ?? [[left, right]]).map(differs), expr);
  }

  /** As in transformAExprIn: two or more items without columns become an array, if they have a common type. */
  #in(expr: ExprOf<'in'>): Term {
    const { operand, list, negated: isNot } = expr;
    const name = isNot ? '<>' : '=';
    const readsColumn = (item: Expr): boolean => nodesOf(item).some(({ kind }) => kind === 'column');
    const left = this.type(operand);
    const fixed = this.#all(list.filter((item) => !readsColumn(item)));
    const type = fixed.length > 1 ? commonTypeOf([left, ...fixed], this.#version) : undefined;
    const isArray = typeof type === 'string' && type !== 'record' && !elementOf(type);
    const tests = (isArray ? list.filter(readsColumn) : list).map((item) => this.#compare(name, operand, item, expr));
    if (isArray) {
      const args = fixed.map((item) => coerce(item, type, this.#version));
      const array: Term = { kind: 'array', type: arrayOf(type), args, expr };
      tests.unshift(typeQuantified(isNot ? 'all' : 'any', name, [left, array], expr, this.#version));
    }
    return logical(isNot ? 'and' : 'or', tests, expr);
  }

  #between(expr: ExprOf<'between'>): Term {
    const { operand, low, high, symmetric, negated: isNot } = expr;
    const test = (from: Expr, to: Expr): Term => {
      const lower = this.#compare(isNot ? '<' : '>=', operand, from, expr);
      return logical(isNot ? 'or' : 'and', [lower, this.#compare(isNot ? '>' : '<=', operand, to, expr)], expr);
    };
    return symmetric ? logical(isNot ? 'and' : 'or', [test(low, high), test(high, low)], expr) : test(low, high);
  }

  #case(expr: ExprOf<'case'>): Term {
    const { arms, otherwise } = expr;
    const operand = expr.operand && asTextIfUntyped(expr.operand);
    const conditions = arms.map(({ when }) =>
      operand ? this.#compare('=', operand, when, expr) : this.#condition(when, 'case/when'),
    );
    // The ELSE has the first say in the result's type.
    const results = [otherwise ? this.type(otherwise) : nullAt(expr), ...arms.map(({ then }) => this.type(then))];
    const { type, args } = unify(results, 'CASE', expr, this.#version);
    const pairs = conditions.flatMap((condition, at) => [condition, ...args.slice(at + 1, at + 2)]);
    return { kind: 'case', type, args: [...pairs, ...args.slice(0, 1)], expr };
  }

  #array(elements: readonly Term[], expr: Expr): Term {
    if (elements.length === 0) throw illTyped(expr, 'indeterminate_datatype', 'cannot determine type of empty array');
    const { type, args } = unify(elements, 'ARRAY', expr, this.#version);
    return { kind: 'array', type: type && arrayOf(type), args, expr };
  }

  #collate(expr: ExprOf<'collate'>): Term {
    const { schema, collation: name } = expr;
    const arg = this.type(expr.operand);
    const { type } = arg;
    if (type !== undefined && type !== UNTYPED && !builtinType(elementOf(type) ?? type)?.isCollatable) {
      throw illTyped(expr, 'datatype_mismatch', `collations are not supported by type ${displayType(type)}`);
    }
    if (isBuiltinCollation(name) && !isBuiltinCollation(name, this.#version)) {
      throw illTyped(expr, 'undefined_object', `collation "${name}" for encoding "UTF8" does not exist`);
    }
    const objection =
      schema === undefined || schema === 'pg_catalog' ? this.#objectionToCollation(name) : 'user-collation';
    return { kind: 'collate', name, type, args: [arg], expr, objection };
  }

  /** One that the files do not create may have come with the operating system, and then counts as built in. */
  #objectionToCollation(name: string | undefined): Objection | undefined {
    return name !== undefined && this.catalog.collations.get(name) && !isBuiltinCollation(name)
      ? 'user-collation'
      : undefined;
  }
}

function constant(expr: ExprOf<'constant'>): Term {
  const types = { string: UNTYPED, boolean: 'bool', bits: 'bit' };
  const literal = expr.type === 'number' ? readNumber(expr.value) : { type: types[expr.type], text: expr.value };
  return { kind: 'literal', ...literal, args: [], expr };
}

function asTextIfUntyped(operand: Expr): Expr {
  const { span } = operand;
  const isUntyped = operand.kind === 'null' || (operand.kind === 'constant' && operand.type === 'string');
  const type = { schema: undefined, name: 'text', modifiers: [], isArray: false, span };
  return isUntyped ? { kind: 'cast', operand, type, span } : operand;
}

function nullAt(expr: Expr): Term {
  return { kind: 'literal', type: UNTYPED, text: null, args: [], expr };
}

function opaque(expr: Expr, objection?: Objection): Term {
  return { kind: 'opaque', type: undefined, args: [], expr, objection };
}

function logical(kind: TermKind, args: readonly Term[], expr: Expr): Term {
  const only = (kind === 'and' || kind === 'or') && args.length === 1 ? args[0] : undefined;
  return only ?? { kind, type: 'bool', args, expr };
}

function negated(isNegated: boolean, term: Term): Term {
  return isNegated ? logical('not', [term], term.expr) : term;
}

/** Two row constructors are compared field by field. */
function fieldPairs(left: Expr, right: Expr, expr: Expr): Expr[][] | undefined {
  if (left.kind !== 'row' || right.kind !== 'row') return undefined;
  if (left.args.length !== right.args.length) {
    throw illTyped(expr, 'syntax_error', 'unequal number of entries in row expressions');
  }
  return left.args.map((field, at) => [field, ...right.args.slice(at, at + 1)]);
}
