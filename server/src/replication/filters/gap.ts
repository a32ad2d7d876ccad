import { DECIMAL_ONE, sortOf } from '../../catalog/expressions/scalars';
import { type Claim, selectionsOf, subjectsOf } from './bounds';
import { anyOf } from './compare';
import { describeRow } from './describe';
import { columnNamesOf, conjunctsOf, type Formula } from './formula';
import { hashesIn } from './hashes';
import { connect } from './lowering';
import { ceilDivide } from './operations';
import { confine, NON_NEGATIVE, rangeOf } from './ranges';
import { checksOf, type RowFilter } from './row-filter';
import {
  complement,
  countOf,
  intersection,
  mapEnds,
  NOT_NULL,
  NOT_TRUE,
  NOTHING,
  ONLY_NULL,
  TRUE,
  union,
  type ValueSet,
  withNull,
} from './value-set';
import { findRow, isWitness, type Witness } from './witness';

/** A row that passes no sibling, `none` if it is proved that there is no such row, and undefined if it cannot be told. */
export type Gap = LostRows | 'none' | undefined;

export interface LostRows {
  readonly row: string | undefined;
  readonly witness: Witness;
  /** Whether rows on which the plan's subject is NULL are lost, whatever the witness is. */
  readonly losesNull: boolean;
  /** Undefined unless the filters show that they are meant to cover the table. */
  readonly plan: GapSearch | undefined;
}

/** How a split divides the table by one value. */
export interface GapSearch {
  readonly kind: 'buckets' | 'ranges' | 'catch-all';
  readonly subject: Formula;
  /** The values that each sibling asks for. */
  readonly selections: readonly ValueSet[];
  /** The values that no sibling asks for, and that the subject may have. */
  readonly unselected: ValueSet;
  /** Whether the filters test nothing else. */
  readonly isWhole: boolean;
}

/** Looks for rows that no sibling passes. Each group is the filters of one sibling. */
export function findGap(groups: readonly (readonly RowFilter[])[]): Gap {
  const formulas = groups.flatMap((group) => anyOf(group) ?? []);
  const checks = checksOf(groups.flat());
  const { common, rests } = factorOut(formulas);
  const plan = rests && planOf(rests, common.length === 0);
  // A term that all siblings share leaves rows out on purpose.
  const claims: Claim[] = plan
    ? [
        ...common.map((formula) => ({ formula, values: TRUE })),
        ...rests.map((formula) => ({ formula, values: NOT_TRUE })),
      ]
    : formulas.map((formula) => ({ formula, values: NOT_TRUE }));

  const isSigned = plan?.kind === 'buckets' && hashesIn(plan.subject).length > 0;
  const natural = plan?.kind === 'buckets' ? [{ formula: plan.subject, values: withNull(NON_NEGATIVE, true) }] : [];
  let outcome = findRow([...claims, ...natural], checks);
  // A plain column is taken not to be negative, but half of all hashes are.
  if (isSigned && !isWitness(outcome)) outcome = findRow(claims, checks);
  if (!isWitness(outcome)) return outcome === 'impossible' && (!plan || plan.isWhole) ? 'none' : undefined;
  const losesNull = plan && isWitness(findRow([...claims, { formula: plan.subject, values: ONLY_NULL }], checks));
  return {
    row: describeRow(outcome, subjectsOf(rests ?? formulas)),
    witness: outcome,
    plan,
    losesNull: losesNull ?? false,
  };
}

/** The columns that decide which sibling gets a row. An AND term that all of them have does not. */
export function dividingColumns(groups: readonly (readonly RowFilter[])[]): string[] {
  const formulas = groups.flatMap((group) => anyOf(group) ?? []);
  return [...new Set((factorOut(formulas).rests ?? formulas).flatMap(columnNamesOf))];
}

/** The AND terms that all the filters have, and what is left of each. */
function factorOut(formulas: readonly Formula[]): { common: Formula[]; rests: Formula[] | undefined } {
  const keys = formulas.map((formula) => new Set(conjunctsOf(formula).map(({ key }) => key)));
  const common = formulas
    .slice(0, 1)
    .flatMap(conjunctsOf)
    .filter(({ key }) => keys.every((each) => each.has(key)));
  const commonKeys = new Set(common.map(({ key }) => key));
  const rests = formulas.map((formula) => conjunctsOf(formula).filter(({ key }) => !commonKeys.has(key)));
  const joined = rests.flatMap((terms) => (terms[0] ? connect('and', terms, terms[0].expr) : []));
  return { common, rests: joined.length === formulas.length ? joined : undefined };
}

function planOf(formulas: readonly Formula[], isWhole: boolean): GapSearch | undefined {
  const tests = formulas.map((formula) => selectionsOf({ formula, values: TRUE }));
  const all = tests.flatMap((each) => [...each.values()]);
  const isNullTest = ({ formula, values }: Claim): boolean =>
    formula.column !== undefined && [values, complement(values)].some(({ intervals }) => intervals.length === 0);
  const subject = (all.find((claim) => !isNullTest(claim)) ?? all[0])?.formula;
  if (!subject) return undefined;
  const read = columnNamesOf(subject);
  const isArm = (claim: Claim): boolean => isNullTest(claim) && read.includes(claim.formula.column?.name ?? '');
  if (!all.every((claim) => claim.formula.key === subject.key || isArm(claim))) return undefined;

  const selections = tests.map((each) => each.get(subject.key)?.values ?? NOTHING);
  const kind = kindOf(subject, selections);
  const unselected = confine(subject, rangeOf(subject), complement(union(selections)));
  return kind && { kind, subject, selections, unselected, isWhole };
}

const MAX_BUCKETS = 4096n;

function kindOf(subject: Formula, selections: readonly ValueSet[]): GapSearch['kind'] | undefined {
  const selected = union(selections);
  const buckets = subject.column && subject.type !== 'bool' ? undefined : countBuckets(subject, NOT_NULL);
  if (buckets !== undefined && buckets <= MAX_BUCKETS) {
    return 2n * (countBuckets(subject, selected) ?? 0n) > buckets ? 'buckets' : undefined;
  }
  const isOpen = ({ intervals }: ValueSet): boolean =>
    intervals.length > 0 && intervals[0]?.from === undefined && intervals.at(-1)?.to === undefined;
  if (selections.some(isOpen)) return 'catch-all';
  return isOpen(selected) ? 'ranges' : undefined;
}

/** How many of the subject's whole values from 0 up are among these. */
function countBuckets(subject: Formula, among: ValueSet): bigint | undefined {
  const sort = sortOf(subject.type);
  if (sort !== 'integer' && sort !== 'boolean' && sort !== 'decimal') return undefined;
  const values = confine(subject, rangeOf(subject), intersection([among, NON_NEGATIVE]));
  return countOf(sort === 'decimal' ? mapEnds(values, (end) => ceilDivide(end, DECIMAL_ONE)) : values);
}
