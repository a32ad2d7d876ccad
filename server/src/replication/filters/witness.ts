import { groupBy } from '../../base/collections';
import { INTEGER_LIMITS, type Scalar, sortOf } from '../../catalog/expressions/scalars';
import { boundsOf, type Claim } from './bounds';
import { ordinaryValue, periodOf, samplesOf, takenBy, Wishes } from './candidates';
import { type Assignment, evaluate, RAISES } from './evaluate';
import { columnNamesOf, columnsComputedWith, COMPARISONS, type Formula, partsOf, type Value } from './formula';
import { canComputeHash, isHash, keysHashedToMinimum } from './hashes';
import { type Bounds, knownImageOf, rangeOf } from './ranges';
import { countOf, has, hullOf, NOT_FALSE } from './value-set';

/** A table's CHECK constraints, term by term. */
export interface Checks {
  readonly validated: readonly Formula[];
  /** CHECK constraints that are NOT VALID: new rows keep to them, and old ones may not. */
  readonly unvalidated: readonly Formula[];
}

/** A row that meets some claims. */
export interface Witness {
  readonly claims: readonly Claim[];
  /** The values that make it so: of columns, and of opaque formulas such as a hash that Replint cannot compute. */
  readonly values: readonly { readonly formula: Formula; readonly value: Value }[];
  valueOf(formula: Formula): Value | undefined;
}

// The number of operations that one search may evaluate, though it always gets a few tries.
const SEARCH_BUDGET = 40_000;
const MIN_TRIES = 64;

const HASH_TRIES = 600;
const MAX_NEIGHBOURS = 64n;

/**
 * Looks for a row that the table accepts and that meets all the claims. `impossible` is proved and a witness is
 * evaluated, so both are certain; undefined means that a bounded search decided nothing.
 */
export function findRow(claims: readonly Claim[], checks: Checks): Witness | 'impossible' | undefined {
  const proven = [...claims, ...holding(checks.validated)];
  const all = [...proven, ...holding(checks.unvalidated)];
  if (dependsOnCollation(all)) return undefined;
  const bounds = boundsOf(proven);
  if (!bounds) return 'impossible';

  const wishes = new Wishes([...bounds.values(), ...all]);
  // A hash is first taken to be any number, which is quick, and then traced to a key where that can be done.
  const loose = new Search(claims, all, wishes, false).run();
  const hashes = loose?.values.filter(({ formula, value }) => isHash(formula) && value !== null) ?? [];
  if (hashes.length === 0) return loose;
  const exact = hashes.every(({ formula }) => canComputeHash(formula.op))
    ? traceHashes(claims, all, wishes, hashes)
    : undefined;
  const keys = hashes.flatMap(({ formula }) => columnNamesOf(formula));
  const areFree = new Set(keys).size === keys.length && hashes.every((hash) => canHashTo(hash, bounds));
  return exact ?? (areFree ? loose : undefined);
}

/** The quick half of `findRow`. */
export function isImpossible(claims: readonly Claim[], checks: Checks): boolean {
  const proven = [...claims, ...holding(checks.validated)];
  return !boundsOf(proven) && !dependsOnCollation(proven);
}

/** A CHECK lets a row in unless it is false. */
function holding(checks: readonly Formula[]): Claim[] {
  return checks.map((formula) => ({ formula, values: NOT_FALSE }));
}

export function isWitness(outcome: ReturnType<typeof findRow>): outcome is Witness {
  return typeof outcome === 'object';
}

function traceHashes(
  claims: readonly Claim[],
  all: readonly Claim[],
  wishes: Wishes,
  hashes: Witness['values'],
): Witness | undefined {
  for (const { formula, value } of hashes) {
    const keys = value === INTEGER_LIMITS.int4.min ? keysHashedToMinimum(formula.op) : [];
    for (const arg of formula.args) wishes.prefer(arg, keys);
  }
  return new Search(claims, all, wishes, true).run();
}

const FEW_KEYS = ['int2', 'bool', 'char'];

/** A hash reaches any one bucket given a fair number of keys, but its very minimum only given billions. */
function canHashTo({ formula, value }: Witness['values'][number], bounds: Bounds): boolean {
  const [key] = formula.args;
  const limits = hullOf(rangeOf(formula));
  if (!key || !limits || columnNamesOf(key).length === 0) return false;
  const isExtreme = value === limits.min || value === limits.max;
  const count = countOf(rangeOf(key, bounds));
  if (!isExtreme) return count === undefined || count > 1000n;
  const isShort = partsOf([key]).some(
    ({ op, type, modifiers: [length = Infinity] = [] }) =>
      ['left', 'right', 'substr'].includes(op) || (sortOf(type) === 'text' && length < 6),
  );

  const isSparse = count !== undefined && count < 2n ** 31n - 1n;
  return !isShort && !isSparse && !FEW_KEYS.includes(key.type ?? '');
}

/** Collations agree on the order of digits and of letters in one case, and on little else. */
function dependsOnCollation(claims: readonly Claim[]): boolean {
  const parts = partsOf(claims.map(({ formula }) => formula));
  const ordered = parts.filter(({ op, args }) => op !== '=' && COMPARISONS.has(op) && sortOf(args[0]?.type) === 'text');
  if (ordered.length === 0) return false;
  const subjects = new Set(ordered.map(({ args }) => args[0]?.key));
  const bounds = parts.flatMap(({ args: [subject, other] }) =>
    subjects.has(subject?.key) ? (other?.value ?? []) : [],
  );
  return new Set(bounds).size > 1 && !/^(?:[a-z\d]*|[A-Z\d]*)$/.test(bounds.join(''));
}

/** Tries values for the columns, then for the opaque formulas, backing up as soon as a claim fails. */
class Search {
  readonly #row = new Map<string, Value>();
  readonly #variables: { formula: Formula; candidates: readonly Value[] }[];
  readonly #opaque: Formula[];
  readonly #computedWith: ReadonlySet<string | undefined>;
  #tries: number;

  /** `all` is the claims and then the table's checks. */
  constructor(
    private readonly claims: readonly Claim[],
    private readonly all: readonly Claim[],
    private readonly wishes: Wishes,
    private readonly computesHashes: boolean,
  ) {
    const formulas = all.map(({ formula }) => formula);
    const distinct = (parts: Formula[]): Formula[] =>
      [...groupBy(parts, ({ key }) => key).values()].map(([first]) => first);
    const reached = partsOf(formulas, (part) => this.#computes(part));
    this.#opaque = distinct(reached.filter((part) => !this.#computes(part) && columnNamesOf(part).length > 0));
    this.#computedWith = new Set(columnsComputedWith(formulas).map(({ column }) => column?.name));
    const hashed = new Set(reached.filter((part) => computesHashes && isHash(part)).flatMap(columnNamesOf));
    const period = periodOf(formulas);
    const columns = distinct(partsOf(formulas).filter(({ column }) => column));
    this.#variables = [
      ...columns.map((formula) => ({ formula, candidates: this.#forColumn(formula, hashed, period) })),
      ...this.#opaque.map((formula) => ({ formula, candidates: this.#forOpaque(formula, period) })),
    ].filter(({ candidates }) => candidates.length > 0);
    this.#tries = Math.max(MIN_TRIES, SEARCH_BUDGET / formulas.reduce((sum, { size }) => sum + size, 1));
    // Siblings may each have guessed another type for a column.
    if (new Set(columns.map(({ column }) => column?.name)).size < columns.length) this.#tries = 0;
  }

  run(): Witness | undefined {
    if (!this.#assignFrom(0)) return undefined;
    const row: Assignment = this.#row;
    const valueOf = (formula: Formula): Value | undefined => {
      const result = evaluate(formula, row, this.computesHashes);
      return result === RAISES ? undefined : result;
    };
    const formulas = this.claims.map(({ formula }) => formula);
    const deciding = new Set(partsOf(formulas, (part) => this.#computes(part)).map(({ key }) => key));
    const read = new Set(formulas.flatMap(columnNamesOf));
    const values = this.#variables.flatMap(({ formula }) => {
      const value = row.get(formula.key) ?? null;
      const { column, key } = formula;
      if (!column) return deciding.has(key) && valueOf(formula) === value ? { formula, value } : [];
      const isShown = value === null ? read.has(column.name) : deciding.has(key) && !this.#isStandIn(formula);
      return isShown ? { formula, value } : [];
    });
    return { claims: this.claims, values, valueOf };
  }

  #computes(formula: Formula): boolean {
    return !formula.isOpaque || (this.computesHashes && canComputeHash(formula.op));
  }

  /** The column's value only says that it is not NULL; an opaque formula says the rest. */
  #isStandIn({ type, column }: Formula): boolean {
    return !sortOf(type) || this.#opaque.some((formula) => columnNamesOf(formula).includes(column?.name ?? ''));
  }

  #forColumn(formula: Formula, hashed: ReadonlySet<string>, period: bigint): Value[] {
    const { type, column } = formula;
    const isHashed = hashed.has(column?.name ?? '');
    const run = Array.from({ length: isHashed ? HASH_TRIES : 1 }, (_, n) => ordinaryValue(type, n + 1));
    const values = isHashed || this.#computedWith.has(column?.name) ? this.#spread(formula, run, period) : run;
    const taken = takenBy(formula, values);
    return column?.notNull === false ? [...taken, null] : taken;
  }

  #forOpaque(formula: Formula, period: bigint): Value[] {
    const image = knownImageOf(formula);
    const values = image ? this.#spread(formula, samplesOf(image, formula.type), period) : [];
    return image ? [...values, null].filter((value) => has(image, value)) : [];
  }

  /** The wished values, then ordinary and extreme ones, then a period's worth around the first few. */
  #spread(formula: Formula, ordinary: readonly Scalar[], period: bigint): Scalar[] {
    const wished = this.wishes.of(formula);
    const values = [...wished, ...ordinary, ...samplesOf(rangeOf(formula), formula.type)];
    const centres = sortOf(formula.type) === 'integer' ? [...new Set([...wished, 0n])].slice(0, 8) : [];
    for (let distance = 1n; distance < period && distance <= MAX_NEIGHBOURS; distance++) {
      for (const centre of centres) values.push(BigInt(centre) + distance, BigInt(centre) - distance);
    }
    return [...new Set(values)];
  }

  #assignFrom(at: number): boolean {
    const variable = this.#variables[at];
    const verdict = this.#tries-- > 0 ? this.#verdict() : false;
    if (verdict === false) return false;
    if (!variable) return verdict === true && this.#isConsistent();
    for (const value of variable.candidates) {
      if (this.#tries <= 0) break;
      this.#row.set(variable.formula.key, value);
      if (this.#assignFrom(at + 1)) return true;
    }
    this.#row.delete(variable.formula.key);
    return false;
  }

  /** Whether the values so far meet every claim; undefined while some claim is undecided. */
  #verdict(): boolean | undefined {
    let verdict: true | undefined = true;
    for (const [at, { formula, values }] of this.all.entries()) {
      const result = evaluate(formula, this.#row, this.computesHashes);
      if (result === RAISES || (result !== undefined && !has(values, result))) return false;
      if (result === undefined && (at < this.claims.length || this.#bearsOnWitness(formula))) verdict = undefined;
    }
    return verdict;
  }

  /** A check that Replint cannot evaluate matters only if the witness is to name a value that it reads. */
  #bearsOnWitness(check: Formula): boolean {
    return this.computesHashes || columnNamesOf(check).some((name) => this.#computedWith.has(name));
  }

  /** An opaque formula can take any of its values only if nothing else depends on the value of its columns. */
  #isConsistent(): boolean {
    const free = this.#opaque.filter(
      (formula) =>
        !isHash(formula) &&
        this.#row.has(formula.key) &&
        formula.args.every((arg) => evaluate(arg, this.#row) !== null),
    );
    const readers = groupBy(
      free.flatMap((formula) => columnNamesOf(formula).map((name) => ({ name, op: formula.op }))),
      ({ name }) => name,
    );
    return [...readers].every(([name, group]) => {
      const readsOwnPart = group.every(({ op }) => op === '->>' || op === 'get_byte');
      const isHashed = this.computesHashes && !readsOwnPart;
      return !this.#computedWith.has(name) && !isHashed && (group.length === 1 || readsOwnPart);
    });
  }
}
