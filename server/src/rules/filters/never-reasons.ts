import { groupBy } from '../../base/collections';
import type { Edit } from '../../base/edits';
import { textOf } from '../../base/source';
import type { StoredExpression } from '../../catalog/model/objects';
import { boundsOf, innermost, subjectsOf } from '../../replication/filters/bounds';
import { literalOf, textOfFormula } from '../../replication/filters/describe';
import { conjunctsOf, type Formula, numberOf } from '../../replication/filters/formula';
import { rangeOf } from '../../replication/filters/ranges';
import type { ListedFilter } from '../../replication/filters/row-filter';
import { hullOf, TRUE } from '../../replication/filters/value-set';
import { type Expr, type ExprOf, nodesOf } from '../../sql/expression';
import { tokenize } from '../../sql/lexer';
import { rewrapping } from './rewrite';

/** Why no row passes a filter. */
interface Explanation {
  readonly at: Expr;
  readonly reason: string;
  readonly help?: string;
  readonly repair?: { readonly title: string; readonly edits: readonly Edit[] };
}

/** Says why no row passes a filter that is known never to. */
export function explainNever({ filter: { formula }, publicationTable }: ListedFilter): Explanation {
  const terms = conjunctsOf(formula);
  const [culprit, ...others] = terms.filter((term) => !canHold([term]));
  if (culprit) {
    const explanation = nullComparison(culprit, publicationTable.filter) ?? impossibleValue(culprit);
    return others.length === 0 && canHold(terms.filter((term) => term !== culprit))
      ? explanation
      : { ...explanation, repair: undefined };
  }
  if (canHold(terms)) return { at: formula.expr, reason: 'a CHECK constraint rules out the rows that it asks for' };
  const bySubject = groupBy(terms, (term) =>
    subjectsOf([term])
      .map(({ key }) => key)
      .join(),
  );
  const clashing = [...bySubject.values()].find((group) => !canHold(group));
  if (!clashing) return { at: formula.expr, reason: 'its terms exclude each other' };
  const isAlone = canHold(terms.filter((term) => !clashing.includes(term)));
  const explanation = contradiction(clashing, formula);
  return isAlone ? explanation : { ...explanation, repair: undefined };
}

function canHold(terms: readonly Formula[]): boolean {
  return boundsOf(terms.map((formula) => ({ formula, values: TRUE }))) !== undefined;
}

function isNull(expr: Expr): boolean {
  return expr.kind === 'null' || (expr.kind === 'cast' && isNull(expr.operand));
}

function nullComparison({ expr, value }: Formula, stored: StoredExpression | undefined): Explanation | undefined {
  if (value !== null || !stored) return undefined;
  for (const node of nodesOf(expr)) {
    if (node.kind === 'in' && node.negated && node.list.some(isNull)) {
      const reason = 'NOT IN with a NULL in its list is never true';
      return { at: node, reason, help: 'Take NULL out of the list.', repair: withoutNullItem(node) };
    }
    if (node.kind !== 'operator' || !node.left || (node.name !== '=' && node.name !== '<>')) continue;
    const operand = isNull(node.right) ? node.left : isNull(node.left) ? node.right : undefined;
    if (!operand) continue;
    const test = node.name === '=' ? 'IS NULL' : 'IS NOT NULL';
    const isOnlyOne = nodesOf(stored.expression).filter(({ kind }) => kind === 'null').length === 1;
    const isNeverNull = nodesOf(operand).every(
      (part) => part.kind !== 'column' || stored.columns.get(part.name)?.notNull,
    );
    const repair =
      isOnlyOne && (node.name === '<>' || !isNeverNull)
        ? { title: `Use ${test}`, edits: rewrapping(node, operand, '', ` ${test}`) }
        : undefined;
    return { at: node, reason: `${node.name} NULL is never true`, help: `Write ${test}.`, repair };
  }
  return { at: expr, reason: 'a comparison with NULL is never true', help: 'Test for NULL with IS NULL.' };
}

function withoutNullItem({ list, span }: ExprOf<'in'>): Explanation['repair'] {
  const at = list.findIndex(isNull);
  const [before, item, after] = [list[at - 1], list[at], list[at + 1]];
  const [start, end] = before ? [before.span.end, item?.span.end] : [item?.span.start, after?.span.start];
  if (start === undefined || end === undefined || list.findLastIndex(isNull) !== at) return undefined;
  const isPlain = /^[\s,]*null[\s,]*$/i.test(span.file.text.slice(start, end));
  return isPlain
    ? { title: 'Take NULL out of the list', edits: [{ span: { ...span, start, end }, text: '' }] }
    : undefined;
}

function impossibleValue(term: Formula): Explanation {
  const at = term.expr;
  const { formula: subject, values } = innermost({
    formula: term.op === 'or' ? (term.args[0] ?? term) : term,
    values: TRUE,
  });
  if (subject.type === 'bool' && !subject.column) return { at, reason: 'it is never true' };
  const text = textOfFormula(subject);
  if (values.intervals.length === 0) {
    return { at, reason: values.hasNull ? `${text} is never NULL` : `${text} never has such a value` };
  }
  const mask = subject.op === '&' ? numberOf(subject.args[1]) : undefined;
  if (mask !== undefined) return { at, reason: `${text} has no bits outside the mask ${mask}` };
  const hull = hullOf(rangeOf(subject));
  if (!hull || subject.type === 'numeric') return { at, reason: `${text} never has such a value` };
  const reason = `${text} is always between ${literalOf(hull.min, subject.type)} and ${literalOf(hull.max, subject.type)}`;
  return {
    at,
    reason,
    help: subject.op === '%' ? 'Remainders count from 0, up to one less than the modulus.' : undefined,
  };
}

function contradiction(terms: readonly [Formula, ...Formula[]], root: Formula): Explanation {
  const { expr } = terms[0];
  if (expr.kind === 'between' && terms.every((term) => term.expr === expr)) {
    const { low, high } = expr;
    const edits = [
      { span: low.span, text: textOf(high.span) },
      { span: high.span, text: textOf(low.span) },
    ];
    return { at: expr, reason: 'BETWEEN needs its lower bound first', repair: { title: 'Swap the bounds', edits } };
  }
  const subject = subjectsOf([terms[0]]).map(textOfFormula).join(' and ');
  const explanation = {
    at: root.expr,
    reason: `no value of ${subject} meets all its AND terms`,
    help: 'Was OR meant?',
  };
  if (root.expr.kind !== 'and' || root.expr.args.length !== terms.length || root.args.length !== terms.length)
    return explanation;
  const { file } = root.expr.span;
  const edits = root.expr.args.flatMap(({ span }, at, args) => {
    const word = tokenize(file.text, span.end, args[at + 1]?.span.start ?? span.end).find(
      ({ value }) => value === 'and',
    );
    const text = word && file.text[word.start] === 'a' ? 'or' : 'OR';
    return word ? { span: { file, start: word.start, end: word.end }, text } : [];
  });
  return { ...explanation, repair: { title: 'Change AND to OR', edits } };
}
