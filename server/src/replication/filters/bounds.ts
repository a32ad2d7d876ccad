import { groupBy } from '../../base/collections';
import { DECIMAL_ONE, sortOf } from '../../catalog/expressions/scalars';
import { COMPARISONS, type Formula } from './formula';
import { ceilDivide } from './operations';
import { type Bounds, confine, NO_BOUNDS, rangeOf } from './ranges';
import {
  above,
  below,
  between,
  complement,
  FALSE,
  has,
  intersection,
  isEmpty,
  mapEnds,
  NOT_NULL,
  NOTHING,
  only,
  ONLY_NULL,
  TRUE,
  union,
  type ValueSet,
  withNull,
} from './value-set';

/** That a formula has one of some values. For a condition these are true, false and NULL. */
export interface Claim {
  readonly formula: Formula;
  readonly values: ValueSet;
}

/** A claim about a connective, as claims about its terms. */
interface Connective {
  readonly needs: 'every' | 'some';
  readonly claims: readonly Claim[];
}

/** Restates a claim about NOT, a test or a comparison with a constant as one about the value within. */
export function innermost(claim: Claim): Claim {
  const { formula, values } = claim;
  const [operand, other] = formula.args;
  if (!operand || formula.isOpaque) return claim;
  const byOutcome = (ifTrue: ValueSet, ifFalse: ValueSet, ifNull: ValueSet): Claim => {
    const outcomes = [has(values, 1n) && ifTrue, has(values, 0n) && ifFalse, values.hasNull && ifNull];
    return innermost({ formula: operand, values: union(outcomes.filter((outcome) => outcome !== false)) });
  };
  switch (formula.op) {
    case 'not':
      return byOutcome(FALSE, TRUE, ONLY_NULL);
    case 'is-null':
      return byOutcome(ONLY_NULL, NOT_NULL, NOTHING);
    case 'is-true':
      return byOutcome(TRUE, withNull(FALSE, true), NOTHING);
    case 'is-false':
      return byOutcome(FALSE, withNull(TRUE, true), NOTHING);
    case 'cast':
      if (formula.key === operand.key) return innermost({ formula: operand, values });
      if (sortOf(operand.type) !== 'integer' || formula.type !== 'numeric' || formula.modifiers) return claim;
      return innermost({ formula: operand, values: mapEnds(values, (end) => ceilDivide(end, DECIMAL_ONE)) });
  }
  const bound = COMPARISONS.has(formula.op) ? other?.value : undefined;
  if (bound === undefined || bound === null) return claim;
  const sides = {
    '<': below(bound),
    '>': above(bound),
    '<=': between(undefined, bound),
    '>=': between(bound, undefined),
  };
  const passing = formula.op === '=' ? only(bound) : sides[formula.op as keyof typeof sides];
  return byOutcome(passing, withNull(complement(passing), false), ONLY_NULL);
}

/** Undefined for a claim that is not about AND or OR, or that sets NULL against both true and false. */
function connectionOf({ formula: { op, args }, values }: Claim): Connective | undefined {
  if ((op !== 'and' && op !== 'or') || has(values, 1n) === has(values, 0n)) return undefined;
  const needs = has(values, 1n) === (op === 'and') ? 'every' : 'some';
  return { needs, claims: args.map((formula) => ({ formula, values })) };
}

/** What holds for every row that meets all the claims. Undefined if it is certain that no row does. */
export function boundsOf(claims: readonly Claim[]): Bounds | undefined {
  const parts: Bounds[] = [];
  for (const claim of claims) {
    const part = boundsOfOne(innermost(claim));
    if (!part) return undefined;
    parts.push(part);
  }
  if (parts.length === 1) return parts[0];
  const bounds = merged(parts, 1, intersection);
  if (leavesNoValue(bounds)) return undefined;
  // An OR over different values bounds none of them, but the other claims may still rule out each of its terms.
  const isRuledOut = (claim: Claim, at: number): boolean => {
    const connection = parts[at]?.size === 0 && bounds.size <= FEW ? connectionOf(innermost(claim)) : undefined;
    if (connection?.needs !== 'some') return false;
    return connection.claims.every((term) => {
      const own = boundsOfOne(innermost(term));
      return !own || leavesNoValue(merged([bounds, own], 1, intersection));
    });
  };
  return claims.length <= FEW && claims.some(isRuledOut) ? undefined : bounds;
}

const FEW = 16;

function leavesNoValue(bounds: Bounds): boolean {
  return [...bounds.values()].some(({ formula }) => isEmpty(rangeOf(formula, bounds)));
}

function boundsOfOne(claim: Claim): Bounds | undefined {
  const connection = connectionOf(claim);
  if (connection?.needs === 'every') return boundsOf(connection.claims);
  if (connection) {
    const possible = connection.claims.flatMap((each) => boundsOf([each]) ?? []);
    return possible.length > 0 ? merged(possible, possible.length, union) : undefined;
  }
  const { formula } = claim;
  const values = confine(formula, rangeOf(formula), claim.values);
  if (isEmpty(values)) return undefined;
  // Two placeholders, or two subqueries, may differ though they read the same.
  return formula.op === 'constant' || formula.op === 'opaque'
    ? NO_BOUNDS
    : new Map([[formula.key, { formula, values }]]);
}

/** Combines the values of each formula that at least `quorum` of the parts bound. */
function merged(parts: readonly Bounds[], quorum: number, combine: (sets: ValueSet[]) => ValueSet): Bounds {
  const groups = groupBy(
    parts.flatMap((part) => [...part.values()]),
    ({ formula }) => formula.key,
  );
  const bounds = new Map<string, Claim>();
  for (const [key, group] of groups) {
    if (group.length >= quorum)
      bounds.set(key, { formula: group[0].formula, values: combine(group.map(({ values }) => values)) });
  }
  return bounds;
}

/** The values that a condition tests, each with those of its values that count towards the claim, taken at their word. */
export function selectionsOf(claim: Claim): Bounds {
  const inner = innermost(claim);
  const connection = connectionOf(inner);
  if (!connection) return inner.formula.op === 'constant' ? NO_BOUNDS : new Map([[inner.formula.key, inner]]);
  return merged(connection.claims.map(selectionsOf), 1, connection.needs === 'every' ? intersection : union);
}

/** The values that these conditions test. */
export function subjectsOf(conditions: readonly Formula[]): Formula[] {
  return conditions.flatMap((formula) =>
    [...selectionsOf({ formula, values: TRUE }).values()].map((claim) => claim.formula),
  );
}
