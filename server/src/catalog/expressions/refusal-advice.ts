import type { TextFix } from '../../base/edits';
import { textOf } from '../../base/source';
import { didYouMean, nearest } from '../../base/spelling';
import { builtinFunctionNames, builtinFunctions } from '../../postgres/builtins';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import { NEWEST_VERSION } from '../../postgres/versions';
import { childrenOf, type Expr } from '../../sql/expression';
import type { Refusal } from '../model/notes';
import { readLiteral } from './literals';
import { castEdits, insertAfter, renameEdits, uncastEdits } from './rewriting';
import { sortOf } from './scalars';
import type { Term } from './term';
import { displayType, elementOf } from './types';

export type RefusalAdvice = Pick<Refusal, 'advice' | 'fixes'>;

const HASH_OF_TYPE = new Map(
  Object.entries({
    int2: 'hashint2',
    int4: 'hashint4',
    int8: 'hashint8',
    text: 'hashtext',
    varchar: 'hashtext',
    bpchar: 'hashbpchar',
    uuid: 'uuid_hash',
    numeric: 'hash_numeric',
    float4: 'hashfloat4',
    float8: 'hashfloat8',
    timestamp: 'timestamp_hash',
    interval: 'interval_hash',
    jsonb: 'jsonb_hash',
    timestamptz: 'timestamptz_hash',
    date: 'hashdate',
    bytea: 'hashbytea',
  }),
);

function hashFor({ type }: Term, version: number): string | undefined {
  const hash = HASH_OF_TYPE.get(type ?? '');
  return hash && builtinFunctions(hash, version).length > 0 ? hash : undefined;
}

/** Advice on a function or an operator that takes no such arguments. */
export function mismatchAdvice(expr: Expr, args: readonly Term[], version: number): RefusalAdvice {
  if (expr.kind === 'call') {
    const { name } = expr;
    if (builtinFunctions(name).length === 0) {
      const guess = didYouMean(name, builtinFunctionNames());
      return { advice: `A filter can call only built-in functions, so creating ${name}() would not help.${guess}` };
    }
    if (builtinFunctions(name, version).length === 0) {
      let since = NEWEST_VERSION;
      while (builtinFunctions(name, since - 1).length > 0) since--;
      return { advice: `${name}() first comes with PostgreSQL ${since}.` };
    }
    const [key] = args;
    const hash = key && args.length === 1 && name.includes('hash') ? hashFor(key, version) : undefined;
    if (!hash) return { advice: `Cast the arguments to types that ${name}() takes.` };
    const fix: TextFix = { title: `Use ${hash}()`, safety: 'unsafe', edits: renameEdits(expr, hash) };
    return { advice: `Each type has its own hash function; this one needs ${hash}().`, fixes: [fix] };
  }
  const number = args.find(({ expr: arg }) => arg.kind === 'constant' && arg.type === 'number');
  if (!number || !isEquality(expr) || !args.some(({ type }) => sortOf(type) === 'text')) {
    return { advice: 'Give both sides the same type.' };
  }
  return { advice: 'Compare text with a quoted value.', fixes: [quoting(expr, 'Quote the number')] };
}

/** What to do about a cast that goes through text. `parent` and `grandparent` are the terms around it. */
export function textCastAdvice(
  cast: Term,
  [grandparent, parent]: readonly (Term | undefined)[],
  version: number,
): RefusalAdvice {
  const [operand] = cast.args;
  const from = operand?.type === undefined ? 'this type' : displayType(operand.type);
  const cause = `The cast from ${from} to ${displayType(cast.type ?? '')} goes through the value's text form.`;
  const around = parent?.expr;
  if (!operand || !around || cast.expr.kind !== 'cast') return { advice: `${cause} Use the value in its own type.` };

  const hash = hashFor(operand, version);
  if (around.kind === 'call' && around.name === 'hashtext' && hash) {
    // Without a wider type, abs() of the new hash would be the next finding.
    const widening = grandparent?.name === 'abs' ? [insertAfter(around, '::bigint')] : [];
    const edits = [...renameEdits(around, hash), ...uncastEdits(cast.expr), ...widening];
    const fix: TextFix = { title: 'Hash the value in its own type', safety: 'unsafe', edits };
    return { advice: `${cause} Hash it directly, with ${hash}().`, fixes: [fix] };
  }
  const others = constantsComparedIn(around);
  const { type } = operand;
  if (type === undefined || !others?.every((text) => readLiteral(text, type).error === undefined)) {
    const isJsonField = operand.name === '->>' || operand.name === '#>>';
    const way = isJsonField ? 'Compare the text, or compare jsonb with -> or @>.' : 'Use the value in its own type.';
    return { advice: `${cause} ${way}` };
  }
  const { title, edits } = quoting(around, 'Compare without the cast');
  const fix: TextFix = { title, safety: 'unsafe', edits: [...uncastEdits(cast.expr), ...edits] };
  return { advice: `${cause} Compare the value as it is.`, fixes: [fix] };
}

/** What to do about an array that must change its element type, as in an IN list on varchar. */
export function arrayCastAdvice(cast: Term, parent: Term | undefined): RefusalAdvice {
  const element = displayType(elementOf(cast.type ?? '') ?? '');
  const around = parent?.expr;
  if (around?.kind !== 'in')
    return { advice: `The array must be converted to ${element}[]. Give it that type from the start.` };
  const recast = around.list.flatMap((item) => (item.kind === 'cast' ? castEdits(item, element) : []));
  const edits = [...castEdits(around.operand, element), ...recast];
  return {
    advice: `This IN list becomes an array that must be converted to ${element}[]. Cast the value to ${element} instead.`,
    fixes: [{ title: `Cast to ${element} before IN`, safety: 'safe', edits }],
  };
}

export function missingColumnAdvice(expr: Expr, name: string, columns: readonly string[]): RefusalAdvice {
  const guess = columns.find((column) => column.toLowerCase() === name.toLowerCase()) ?? nearest(name, columns);
  if (guess !== undefined) {
    const edits = [{ span: expr.span, text: quoteName(guess) }];
    return {
      advice: `Did you mean ${quoteName(guess)}?`,
      fixes: [{ title: `Change to ${quoteName(guess)}`, safety: 'unsafe', edits }],
    };
  }
  if (!textOf(expr.span).startsWith('"'))
    return { advice: 'A row filter can use only the columns that its own table has by now.' };
  const edits = [{ span: expr.span, text: quoteLiteral(name) }];
  return {
    advice: 'Double quotes name a column; a string takes single quotes.',
    fixes: [{ title: 'Use single quotes', safety: 'unsafe', edits }],
  };
}

function isEquality(expr: Expr): boolean {
  return expr.kind === 'in' || (expr.kind === 'operator' && (expr.name === '=' || expr.name === '<>'));
}

/** The constants of `x = 1` or `x IN (1, 2)`. Undefined for any other expression. */
function constantsComparedIn(expr: Expr): string[] | undefined {
  const parts = isEquality(expr) ? childrenOf(expr) : [];
  const constants = parts.flatMap((part) => (part.kind === 'constant' ? part.value : []));
  return constants.length === parts.length - 1 ? constants : undefined;
}

function quoting(comparison: Expr, title: string): TextFix {
  const edits = childrenOf(comparison).flatMap((part) =>
    part.kind === 'constant' && part.type !== 'string' ? { span: part.span, text: quoteLiteral(part.value) } : [],
  );
  return { title, safety: 'unsafe', edits };
}
