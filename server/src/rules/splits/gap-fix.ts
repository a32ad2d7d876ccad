import type { Edit } from '../../base/edits';
import { textOf } from '../../base/source';
import { insertAfter, isAtomic } from '../../catalog/expressions/rewriting';
import { type Scalar, sortOf } from '../../catalog/expressions/scalars';
import type { Fix } from '../../changes/fix';
import { quoteName } from '../../postgres/quote';
import { innermost } from '../../replication/filters/bounds';
import { literalOf } from '../../replication/filters/describe';
import { conjunctsOf, type Formula, partsOf } from '../../replication/filters/formula';
import type { GapSearch } from '../../replication/filters/gap';
import { hashesIn } from '../../replication/filters/hashes';
import { NON_NEGATIVE, rangeOf } from '../../replication/filters/ranges';
import type { ListedFilter } from '../../replication/filters/row-filter';
import {
  hullOf,
  intersection,
  type Interval,
  membersOf,
  TRUE,
  type ValueSet,
} from '../../replication/filters/value-set';
import { listedFiltersOf, type Split } from '../../replication/splits';
import type { Topology } from '../../replication/topology';
import { operatorEdits, rewriteAll } from '../filters/rewrite';

const MAX_ARMS = 8;

/** Lets one filter take all the rows that none does. */
export function gapFix(topology: Topology, split: Split, plan: GapSearch, losesNull: boolean): Fix[] {
  const { subject, unselected, kind, isWhole } = plan;
  // The text that EXECUTE runs may make several of the filters, and only one is to change.
  const listed = listedFiltersOf(split).filter(
    ({ filter, publicationTable }) =>
      !publicationTable.site.execution.statement.isDynamic && occurrenceIn(filter.formula, subject),
  );
  const isNatural = kind === 'buckets' && hashesIn(subject).length === 0;
  const missing = isNatural ? intersection([unselected, NON_NEGATIVE]) : unselected;
  const fixIn = (target: ListedFilter, edits: Edit[] | undefined): Fix[] => {
    const name = quoteName(target.publicationTable.publication.name);
    const title = `Send the lost rows through ${name} (if deployed, then copy those that were missed)`;
    return rewriteAll(topology, { title, safety: 'unsafe', movesRows: true }, [target], () => edits);
  };

  const members = membersOf(missing);
  const boundary = members?.length === 1 && !losesNull ? findBoundary(listed, subject, members[0]) : undefined;
  if (boundary) return fixIn(boundary.listed, operatorEdits(boundary.test.expr, boundary.inclusive));

  const target = listed.findLast(({ filter }) => isCatchAll(filter.formula)) ?? listed.at(-1);
  const own = target && occurrenceIn(target.filter.formula, subject);
  if (!target || !own || !isWhole || missing.intervals.length > MAX_ARMS) return [];
  const arms = armsFor(own, missing, listed);
  if (losesNull) arms.push(`${operandText(nullSource(own))} IS NULL`);
  const expression = target.publicationTable.filter?.expression;
  if (!expression || !arms.every((arm) => arm !== undefined)) return [];
  return fixIn(target, [insertAfter(expression, arms.map((arm) => ` OR ${arm}`).join(''))]);
}

/** A test for each missing value or range of the subject; undefined for one that cannot be written. */
function armsFor(subject: Formula, missing: ValueSet, filters: readonly ListedFilter[]): (string | undefined)[] {
  const operand = operandText(subject);
  const constants = new Map(
    partsOf(filters.map(({ filter }) => filter.formula)).map(({ value, expr }) => [value, expr]),
  );
  const asInFilters = (value: Scalar): string | undefined => {
    const expr = constants.get(value);
    if (!expr) return undefined;
    const isTimestamp = expr.kind === 'constant' && sortOf(subject.type) === 'timestamp';
    return isTimestamp ? textOf(expr.span) : literalOf(value, subject.type);
  };
  const members = membersOf(missing);
  return members && members.length <= MAX_ARMS
    ? members.map((value) => `${operand} = ${asInFilters(value) ?? literalOf(value, subject.type)}`)
    : missing.intervals.map((interval) => rangeArm(operand, interval, asInFilters));
}

function occurrenceIn(root: Formula, { key }: Formula): Formula | undefined {
  return partsOf([root]).findLast((part) => part.key === key);
}

function operandText({ expr }: Formula): string {
  return isAtomic(expr) ? textOf(expr.span) : `(${textOf(expr.span)})`;
}

function isCatchAll(formula: Formula): boolean {
  return conjunctsOf(formula).every(({ op }) => op === 'not');
}

/** The one column that can make the subject NULL, which reads better than the subject itself. */
function nullSource(subject: Formula): Formula {
  const nullable = subject.args.filter((arg) => rangeOf(arg).hasNull);
  const passesNullOn = subject.isStrict && (!subject.isOpaque || hullOf(rangeOf(subject)) !== undefined);
  return passesNullOn && nullable.length === 1 && nullable[0] ? nullSource(nullable[0]) : subject;
}

/** A strict comparison with the one lost value, the upper range's if there is a choice. */
function findBoundary(
  filters: readonly ListedFilter[],
  subject: Formula,
  value: Scalar | undefined,
): { listed: ListedFilter; test: Formula; inclusive: string } | undefined {
  const found = filters.flatMap((listed) =>
    conjunctsOf(listed.filter.formula).flatMap((test) => {
      const { expr, args } = test;
      const isStrict = expr.kind === 'operator' && (expr.name === '<' || expr.name === '>') && test.op !== 'not';
      const fits =
        isStrict && args[1]?.value === value && innermost({ formula: test, values: TRUE }).formula.key === subject.key;
      return fits ? { listed, test, inclusive: `${expr.name}=` } : [];
    }),
  );
  return found.find(({ test }) => test.op === '>') ?? found[0];
}

/** Each end of a hole is one of the filters' own constants, or the value just above one. */
function rangeArm(
  operand: string,
  { from, to }: Interval,
  spell: (value: Scalar) => string | undefined,
): string | undefined {
  const test = (end: Scalar | undefined, at: string, justAbove: string): string | undefined => {
    if (end === undefined) return undefined;
    const [own, before] = [spell(end), spell(typeof end === 'string' ? end.slice(0, -1) : end - 1n)];
    return own ? `${operand} ${at} ${own}` : before && `${operand} ${justAbove} ${before}`;
  };
  const tests = [test(from, '>=', '>'), test(to, '<', '<=')].filter((each) => each !== undefined);
  return tests.length === 2 ? `(${tests.join(' AND ')})` : tests[0];
}
