import { SharedResults } from '../../base/memo';
import { textOf } from '../../base/source';
import { boundsOf, type Claim } from './bounds';
import { describeWitness } from './describe';
import { bearingOn, columnNamesOf, columnsComputedWith, type Formula, partsOf } from './formula';
import { type PossibleError, possibleErrorsOf } from './possible-errors';
import { rangeOf } from './ranges';
import { perFilter, type RowFilter } from './row-filter';
import { meets, NOT_FALSE, NOT_TRUE, ONLY_NULL, TRUE } from './value-set';
import { findRow, isWitness } from './witness';

/** An operation in a filter that raises on a row that the table accepts. */
export interface ProvenError extends Pick<PossibleError, 'kind' | 'error'> {
  readonly formula: Formula;
  /** A row that raises, in words. Undefined if every row that gets this far does. */
  readonly row: string | undefined;
}

/** What must hold for evaluation to reach a place, innermost first. */
interface Guards {
  readonly claim: Claim;
  readonly outer: Guards | undefined;
}

// Each search reads all the guards before it, so their number is bounded to keep the growth linear.
const MAX_SEARCHES = 48;

/** A search's outcome holds no place in the text, so filters that are written alike share it. */
const searched = new SharedResults<Pick<ProvenError, 'row'> | false>(() => true);

const NO_CHECKS = { validated: [], unvalidated: [] };

/** One for each distinct operation, and none for an operation whose argument has already raised. */
export const provenErrorsOf = perFilter((filter): readonly ProvenError[] => {
  const provenErrors = new Map<string, ProvenError>();
  const visited = new Map<Formula, boolean>();
  let searches = 0;

  /** Whether the formula overflows, which makes the arithmetic around it beside the point. */
  function visit(formula: Formula, guards: Guards | undefined): boolean {
    const known = visited.get(formula);
    if (known !== undefined) return known;
    const overflowsWithin = guardedArgs(formula, guards).filter(([arg, own]) => visit(arg, own)).length > 0;
    for (const possibleError of possibleErrorsOf(formula)) {
      if (provenErrors.has(formula.key) || (overflowsWithin && possibleError.kind === 'overflow')) break;
      if (possibleError.claim && !meets(rangeOf(possibleError.claim.formula), possibleError.claim.values)) continue;
      const search = (): Pick<ProvenError, 'row'> | false =>
        findFailingRow(possibleError, claimsOf(guards), filter) ?? false;
      const found = ++searches <= MAX_SEARCHES && searched.get(`${searches} ${filter.fingerprint}`, search);
      if (found)
        provenErrors.set(formula.key, {
          kind: possibleError.kind,
          error: possibleError.error,
          formula,
          row: found.row,
        });
    }
    const overflows = overflowsWithin || provenErrors.get(formula.key)?.kind === 'overflow';
    visited.set(formula, overflows);
    return overflows;
  }

  visit(filter.formula, undefined);
  return [...provenErrors.values()];
});

/** AND, OR, CASE and COALESCE go from left to right and stop once they have their answer. */
function guardedArgs({ op, args }: Formula, outer: Guards | undefined): [Formula, Guards | undefined][] {
  const goesOnIf = { and: NOT_FALSE, or: NOT_TRUE, case: NOT_TRUE, coalesce: ONLY_NULL }[op];
  let guards = outer;
  return args.map((arg, at) => {
    const previous = args[at - (op === 'case' && at % 2 === 0 ? 2 : 1)];
    if (!previous || !goesOnIf) return [arg, guards];
    if (op === 'case' && at % 2 === 1) return [arg, { claim: { formula: previous, values: TRUE }, outer: guards }];
    guards = { claim: { formula: previous, values: goesOnIf }, outer: guards };
    return [arg, guards];
  });
}

function claimsOf(guards: Guards | undefined): Claim[] {
  const claims: Claim[] = [];
  for (let each = guards; each; each = each.outer) claims.push(each.claim);
  return claims.reverse();
}

function findFailingRow(
  possibleError: PossibleError,
  guards: readonly Claim[],
  { checks }: RowFilter,
): Pick<ProvenError, 'row'> | undefined {
  const { claim, input } = possibleError;
  if (!boundsOf(guards)) return undefined;
  const subject = claim?.formula ?? input;
  if (!subject) return { row: possibleError.row };
  const names = columnNamesOf(subject);
  // The server works out what is constant before it looks at a row, and so before any guard.
  if (claim && names.length === 0) return isWitness(findRow([claim], NO_CHECKS)) ? { row: undefined } : undefined;
  // What else limits such a column is not in the files, or is in its expression.
  const read = input ? partsOf([input]) : columnsComputedWith([subject]);
  if (read.some(({ column }) => column && (column.isGuessed || column.isGenerated))) return undefined;

  const bearing = bearingOn(names, guards, ({ formula }) => columnNamesOf(formula));
  if (!claim) {
    const conditions = [...bearing.map(({ formula }) => formula), ...checks.validated, ...checks.unvalidated];
    return names.length === 0 || looksInto(conditions, subject) ? undefined : { row: possibleError.row };
  }
  const whole = findRow([claim, ...guards], checks);
  if (whole) return isWitness(whole) ? { row: possibleError.row ?? describeWitness(whole) } : undefined;

  // Guards and checks on other columns were written to let some rows through, whether or not Replint finds one.
  const reached = [...names, ...bearing.flatMap(({ formula }) => columnNamesOf(formula))];
  const outcome = findRow([claim, ...bearing], {
    validated: bearingOn(reached, checks.validated, columnNamesOf),
    unvalidated: bearingOn(reached, checks.unvalidated, columnNamesOf),
  });
  const row = isWitness(outcome) ? (possibleError.row ?? describeWitness(outcome)) : undefined;
  return row === undefined
    ? undefined
    : { row: bearing.length < guards.length ? `${row} and the earlier terms hold` : row };
}

const JSON_STEPS = new Set(['->', '->>', '#>', '#>>']);
const TESTS_PRESENCE = new Set(['is-null', '?', '?|', '?&']);

/** Whether a condition tests the content of an input, and so may well rule out the kind that raises. */
function looksInto(conditions: readonly Formula[], input: Formula): boolean {
  const jsonPathOf = ({ op, args, key }: Formula): string =>
    JSON_STEPS.has(op) ? args.map(jsonPathOf).join('/') : key;
  const places = partsOf([input], ({ op }) => !JSON_STEPS.has(op))
    .filter(({ op, column }) => column ?? JSON_STEPS.has(op))
    .map(jsonPathOf);
  const field = JSON.stringify(String(input.args[1]?.value));
  return partsOf(conditions).some(({ op, args }) => {
    if (JSON_STEPS.has(op) || TESTS_PRESENCE.has(op)) return false;
    if (args.some((arg) => places.includes(jsonPathOf(arg)))) return true;
    // A test of the document around the input says something about it, unless it is plainly about something else.
    const isElsewhere =
      op === 'jsonb_typeof' || (op === '@>' && !args.some(({ expr }) => textOf(expr.span).includes(field)));
    return !isElsewhere && args.some((arg) => places.some((place) => place.startsWith(`${jsonPathOf(arg)}/`)));
  });
}
