import { DECIMAL_ONE, integerLimits, type Limits, sortOf } from '../../catalog/expressions/scalars';
import { displayType } from '../../catalog/expressions/types';
import type { Claim } from './bounds';
import { textOfFormula } from './describe';
import { columnNamesOf, columnsComputedWith, type Formula, numberOf, partsOf } from './formula';
import { hashesIn } from './hashes';
import { derived, withoutLimits } from './lowering';
import { decimalShape } from './operations';
import { regexFault } from './patterns';
import { NEGATIVE, rangeOf } from './ranges';
import { between, countOf, only, outside, type ValueSet } from './value-set';

/** One way in which an operation raises. With neither a claim nor an input, no guard helps. */
export interface PossibleError {
  /** `sign` is abs() or negation of an integer's minimum. */
  readonly kind: 'sign' | 'overflow' | 'division' | 'narrowing' | 'json' | 'pattern' | 'argument';
  /** The server's own words. */
  readonly error: string;
  /** The operation raises on any row that meets this claim. */
  readonly claim?: Claim;
  /** Or else on some content of this value, which Replint does not model. */
  readonly input?: Formula;
  /** A row that raises, in words, where a witness would not say it well. */
  readonly row?: string;
}

export function possibleErrorsOf(formula: Formula): PossibleError[] {
  const [first, second] = formula.args;
  if (!first) return [];
  switch (formula.op) {
    case 'abs':
    case 'negate': {
      const limits = integerLimits(formula.type);
      return limits ? [when('sign', first, only(limits.min), outOfRange(formula))] : [];
    }
    case '/':
    case '%':
    case 'div':
      if (!second || !isNumber(second)) return [];
      return formula.op === '/' && second.value === -1n
        ? overflowPossibleErrors(formula)
        : [when('division', second, only(0n), 'division by zero')];
    case '+':
    case '-':
    case '*':
      return overflowPossibleErrors(formula);
    case 'cast':
      return castPossibleErrors(formula, first);
    case 'get_byte':
      return second ? bytePossibleErrors(first, second) : [];
    default:
      return [
        ...patternPossibleErrors(formula),
        ...contentPossibleErrors(formula, first),
        ...argumentPossibleErrors(formula),
      ];
  }
}

function when(kind: PossibleError['kind'], formula: Formula, values: ValueSet, error: string): PossibleError {
  return { kind, error, claim: { formula, values } };
}

function isNumber({ type }: Formula): boolean {
  return sortOf(type) === 'integer' || sortOf(type) === 'decimal';
}

function outOfRange({ type = '' }: Formula): string {
  return `${displayType(type)} out of range`;
}

const MANY_VALUES = 2n ** 20n;

/** Ordinary columns seldom come near their limits, but a hash and a constant say just how far they go. */
function overflowPossibleErrors(formula: Formula): PossibleError[] {
  const limits = integerLimits(formula.type);
  if (!limits) return [];
  const isWideHash = (arg: Formula): boolean =>
    hashesIn(arg).length > 0 && columnsComputedWith([arg]).length === 0 && (countOf(rangeOf(arg)) ?? 0n) > MANY_VALUES;
  const isDecided = (arg: Formula): boolean =>
    columnsComputedWith([arg]).length === 0 && (hashesIn(arg).length > 0 || columnNamesOf(arg).length === 0);
  const isWideEnough =
    formula.type === 'int4' || formula.args.some((arg) => hashesIn(arg).some(({ type }) => type === 'int8'));
  const matters = formula.args.every(isDecided) || (isWideEnough && formula.args.some(isWideHash));
  return matters ? [when('overflow', withoutLimits(formula), outside(limits), outOfRange(formula))] : [];
}

function castPossibleErrors(cast: Formula, operand: Formula): PossibleError[] {
  const { type = '', key } = cast;
  if (operand.type === 'jsonb' && (isNumber(cast) || type === 'bool')) {
    const error = `cannot cast jsonb string to type ${displayType(type)}`;
    return [{ kind: 'json', error, input: operand, row: `${textOfFormula(operand)} is a JSON string` }];
  }
  if (!isNumber(operand) || key === operand.key) return [];
  const [limits, shape] = [integerLimits(type), decimalShape(cast)];
  if (limits) return [when('narrowing', withoutLimits(cast), outside(limits), outOfRange(cast))];
  return shape ? [when('narrowing', operand, outside(shape), 'numeric field overflow')] : [];
}

const BYTE_LENGTHS = new Map(
  Object.entries({
    uuid_send: 16,
    int2send: 2,
    int4send: 4,
    int8send: 8,
    sha224: 28,
    sha256: 32,
    sha384: 48,
    sha512: 64,
  }),
);

function bytePossibleErrors(bytes: Formula, index: Formula): PossibleError[] {
  const isDigest = bytes.op === 'decode' && bytes.args[0]?.op === 'md5' && bytes.args[1]?.value === 'hex';
  const length = isDigest ? 16 : BYTE_LENGTHS.get(bytes.op);
  const error = 'index out of valid range';
  if (length) return [when('argument', index, outside({ min: 0n, max: BigInt(length - 1) }), error)];
  const place = numberOf(index);
  if (place === undefined || place < 0n) return [when('argument', index, NEGATIVE, error)];
  const source = bytes.op === 'textsend' || bytes.op === 'convert_to' ? bytes.args[0] : bytes;
  if (!source?.column || source.column.isGuessed) return [];
  const possibleError = when('argument', derived('length', [source], 'int4', source.expr), between(0n, place), error);
  return [
    { ...possibleError, row: `${textOfFormula(source)} ${place === 0n ? 'is empty' : `has ${place} bytes or fewer`}` },
  ];
}

const TAKES_REGEX = /^(?:~\*?(?: any| all)?|substr|regexp_(?:like|match|replace|count|instr|substr|split_to_array))$/;

// What passes a column's text on without making it safe.
const PASSES_TEXT = new Set('column constant || lower upper btrim coalesce -> ->> #>> similar_to_escape'.split(' '));

function isRawText(formula: Formula): boolean {
  return partsOf([formula]).every(({ op }) => PASSES_TEXT.has(op));
}

function patternPossibleErrors({ op, args: [subject, pattern, ...rest] }: Formula): PossibleError[] {
  if (
    !pattern ||
    sortOf(pattern.type?.replace('[]', '')) !== 'text' ||
    (subject?.type && sortOf(subject.type) !== 'text')
  )
    return [];
  const value = pattern.value ?? similarAsRegex(pattern);
  if (op.startsWith('~~') && typeof value === 'string' && /(?<!\\)(?:\\\\)*\\$/.test(value)) {
    const error = 'LIKE pattern must not end with escape character';
    return [{ kind: 'pattern', error, row: 'a value matches the pattern up to its last backslash' }];
  }
  if (!TAKES_REGEX.test(op) || (op === 'substr' && rest.length > 0)) return [];
  const error = 'invalid regular expression';
  if (typeof value !== 'string') {
    const row = `${textOfFormula(pattern)} is not a valid pattern`;
    return isRawText(pattern) ? [{ kind: 'pattern', error, input: pattern, row }] : [];
  }
  // Flags can choose another syntax.
  const hasFlags = rest.slice(op === 'regexp_replace' ? 1 : 0).some((arg) => /[beqx]/.test(String(arg.value)));
  const fault = hasFlags ? undefined : regexFault(value);
  return fault ? [{ kind: 'pattern', error: `${error}: ${fault}` }] : [];
}

/** The regular expression that a constant SIMILAR TO pattern without escapes stands for. */
function similarAsRegex({ op, args: [pattern, escape] }: Formula): string | undefined {
  const text = op === 'similar_to_escape' && !escape ? pattern?.value : undefined;
  return typeof text === 'string' && !text.includes('\\') ? `(?:${text.replace(/[%_^$]/g, 'a')})` : undefined;
}

const DECODING_ERRORS = new Map<unknown, string>([
  ['hex', 'invalid hexadecimal digit'],
  ['base64', 'invalid symbol found while decoding base64 sequence'],
  ['escape', 'invalid input syntax for type bytea'],
]);

function contentPossibleErrors({ op, args }: Formula, input: Formula): PossibleError[] {
  if (!isRawText(input)) return [];
  if (op === 'jsonb_array_length' || op === 'json_array_length') {
    const error = 'cannot get array length of a non-array';
    return [{ kind: 'json', error, input, row: `${textOfFormula(input)} is a JSON object` }];
  }
  const error = op === 'decode' ? DECODING_ERRORS.get(args[1]?.value) : undefined;
  return error ? [{ kind: 'argument', error, input, row: `${textOfFormula(input)} is not validly encoded` }] : [];
}

type Restriction = readonly [place: number, failing: ValueSet, error: string];

const LOGARITHM: Restriction[] = [0, 1].flatMap((place): Restriction[] => [
  [place, only(0n), 'cannot take logarithm of zero'],
  [place, NEGATIVE, 'cannot take logarithm of a negative number'],
]);
const UNIT_RANGE: Limits = { min: -DECIMAL_ONE, max: DECIMAL_ONE };
const BAD_DATE = 'date field value out of range';

const RESTRICTIONS = new Map<string, readonly Restriction[]>([
  ['ln', LOGARITHM],
  ['log', LOGARITHM],
  ['sqrt', [[0, NEGATIVE, 'cannot take square root of a negative number']]],
  ['asin', [[0, outside(UNIT_RANGE), 'input is out of range']]],
  ['acos', [[0, outside(UNIT_RANGE), 'input is out of range']]],
  ['substr', [[2, NEGATIVE, 'negative substring length not allowed']]],
  ['split_part', [[2, only(0n), 'field position must not be zero']]],
  [
    'chr',
    [
      [0, only(0n), 'null character not permitted'],
      [0, NEGATIVE, 'character number must be positive'],
      [0, between(0x110000n, undefined), 'requested character too large for encoding'],
    ],
  ],
  [
    'make_date',
    [
      [1, outside({ min: 1n, max: 12n }), BAD_DATE],
      [2, outside({ min: 1n, max: 31n }), BAD_DATE],
      [0, only(0n), BAD_DATE],
    ],
  ],
]);

function argumentPossibleErrors({ op, args }: Formula): PossibleError[] {
  return (RESTRICTIONS.get(op) ?? []).flatMap(([place, failing, error]) => {
    const arg = args[place];
    return arg && isNumber(arg) ? when('argument', arg, failing, error) : [];
  });
}
