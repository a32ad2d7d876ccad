import { builtinNameOf } from '../../catalog/expressions/types';
import type { StoredExpression } from '../../catalog/model/objects';
import { childrenOf, type Expr, nodesOf } from '../../sql/expression';
import { COMPARISONS } from './formula';
import { hashedType } from './hashes';

const INTEGER_OPERATIONS = new Set(['%', 'mod', '&', '|', '#', '<<', '>>']);

/**
 * Types, by current name, for the columns of a table that is defined elsewhere. Each is the one that assumes least:
 * a column that is compared with a number may hold fractions, and one compared with a date may hold times of day.
 */
export function guessTypes({ expression, columns }: StoredExpression): Map<string, string> {
  const guesses = new Map<string, string>();
  if ([...columns.values()].every(({ type }) => type)) return guesses;
  const guess = (expr: Expr | undefined, type: string | undefined): void => {
    const name = expr?.kind === 'column' ? columns.get(expr.name)?.name : undefined;
    if (name !== undefined && type !== undefined && !guesses.has(name)) guesses.set(name, type);
  };
  const nodes = nodesOf(expression);
  for (const node of nodes) {
    if (node.kind !== 'call' && node.kind !== 'operator') continue;
    const [first, second] = childrenOf(node);
    const hashed = hashedType(node.name);
    if (hashed && !hashed.startsWith('any')) guess(first, hashed);
    else if (INTEGER_OPERATIONS.has(node.name) && second?.kind === 'constant' && /^\d+$/.test(second.value))
      guess(first, 'int8');
  }
  guess(expression, 'bool');
  for (const node of nodes) {
    const parts = childrenOf(node);
    const type = typeOfOperands(node, parts);
    for (const part of parts) guess(part, type);
  }
  return guesses;
}

function typeOfOperands(node: Expr, parts: readonly Expr[]): string | undefined {
  if (['and', 'or', 'not'].includes(node.kind) || (node.kind === 'is' && node.test !== 'null')) return 'bool';
  const isComparison = node.kind === 'operator' && (node.name === '<>' || COMPARISONS.has(node.name));
  if (!isComparison && !['in', 'between', 'distinct'].includes(node.kind)) return undefined;
  return parts.map(typeOfConstant).find((type) => type !== undefined);
}

function typeOfConstant(expr: Expr): string | undefined {
  if (expr.kind === 'cast') return builtinNameOf(expr.type) === 'date' ? 'timestamp' : undefined;
  if (expr.kind !== 'constant') return undefined;
  if (expr.type !== 'string') return { number: 'numeric', boolean: 'bool', bits: undefined }[expr.type];
  if (/^\d{4}-\d\d-\d\d(?:$|[ T])/.test(expr.value)) return 'timestamp';
  // A quoted number may be text or a number, and the two are not in the same order.
  return /^[\s+-]*[\d.]/.test(expr.value) ? undefined : 'text';
}
