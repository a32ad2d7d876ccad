import { SharedResults } from '../../base/memo';
import { textOf } from '../../base/source';
import type { Expr } from '../../sql/expression';

/** What a result depends on beside its own expression. */
export type Dependency = string | number | boolean | undefined | Expr;

// No name or string can hold it.
const SEPARATOR = '\0';

const spellingIds = new SharedResults<number>(() => true);
const spellings = new WeakMap<Expr, number>();
let lastSpelling = 0;

/** Equal only for expressions that are written alike and depend on the same, wherever they stand. */
export function fingerprintOf(expr: Expr, dependencies: readonly Dependency[]): string {
  const parts = dependencies.map((each) => (typeof each === 'object' ? spellingOf(each) : each));
  parts.push(spellingOf(expr));
  return parts.join(SEPARATOR);
}

function spellingOf(expr: Expr): number {
  let id = spellings.get(expr);
  if (id !== undefined) return id;
  // Text alone will not do: EXECUTE makes different expressions from one.
  id = spellingIds.get(leavesOf(expr, [textOf(expr.span)]).join(SEPARATOR), () => ++lastSpelling);
  spellings.set(expr, id);
  return id;
}

/** A tree's values without its spans. */
function leavesOf(node: object, into: unknown[]): unknown[] {
  into.push('(');
  for (const key in node) {
    const value = (node as Record<string, unknown>)[key];
    if (typeof value !== 'object' || value === null) into.push(value);
    else if (key !== 'span') leavesOf(value, into);
  }
  into.push(')');
  return into;
}
