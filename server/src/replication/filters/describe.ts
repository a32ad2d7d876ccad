import { DECIMAL_DIGITS, DECIMAL_ONE, MICROSECONDS_A_DAY, sortOf } from '../../catalog/expressions/scalars';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import { tokenize } from '../../sql/lexer';
import { type Formula, partsOf, statesZone, type Value } from './formula';
import { floorDivide, magnitude } from './operations';
import type { Witness } from './witness';

/** A value as an SQL literal. */
export function literalOf(value: Value, type: string | undefined): string {
  if (value === null) return 'NULL';
  if (typeof value === 'string') return quoteLiteral(value);
  switch (sortOf(type)) {
    case 'boolean':
      return String(value === 1n);
    case 'decimal': {
      const fraction = String(magnitude(value) % DECIMAL_ONE).padStart(DECIMAL_DIGITS, '0');
      return `${value < 0n ? '-' : ''}${magnitude(value) / DECIMAL_ONE}${`.${fraction}`.replace(/\.?0*$/, '')}`;
    }
    case 'uuid':
      return `'${value
        .toString(16)
        .padStart(32, '0')
        .replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')}'`;
    case 'date':
      return `'${timeText(value * MICROSECONDS_A_DAY).slice(0, -' 00:00:00'.length)}'`;
    case 'time':
      return `'${value === MICROSECONDS_A_DAY ? '24:00:00' : timeText(value).slice('1970-01-01 '.length)}'`;
    case 'timestamp':
      return `'${timeText(value)}'`;
    default:
      return String(value);
  }
}

function timeText(microseconds: bigint): string {
  const seconds = floorDivide(microseconds, 1_000_000n);
  const fraction = `.${String(microseconds - seconds * 1_000_000n).padStart(6, '0')}`.replace(/\.?0*$/, '');
  return new Date(Number(seconds) * 1000)
    .toISOString()
    .replace(/^\+0*/, '')
    .replace('T', ' ')
    .replace('.000Z', fraction);
}

const MAX_SHOWN = 60;

/** A formula as it is written, on one line and without comments. A column goes by its current name. */
export function textOfFormula({ column, expr: { span } }: Formula): string {
  if (column) return quoteName(column.name);
  const { text } = span.file;
  const line = tokenize(text, span.start, span.end)
    .map(
      ({ start, end }, at, tokens) => `${start > (tokens[at - 1]?.end ?? start) ? ' ' : ''}${text.slice(start, end)}`,
    )
    .join('')
    .replace(/\s+/g, ' ')
    // A template of format() doubles its percent signs.
    .replaceAll(' %% ', ' % ');
  return line.length > MAX_SHOWN ? `${line.slice(0, MAX_SHOWN)}...` : line;
}

function describeValue(formula: Formula, value: Value, isZoned = false): string {
  const literal = literalOf(value, formula.type);
  const shown = isZoned && formula.type === 'timestamptz' ? literal.replace(/'$/, "+00'") : literal;
  return `${textOfFormula(formula)} is ${shown}`;
}

/** As in "id is 7 and region is NULL". Undefined if any row would do. */
export function describeWitness({ values, claims }: Witness): string | undefined {
  // A time is shown as the filters write theirs: in the session's zone, unless they name one.
  const isZoned = partsOf(claims.map(({ formula }) => formula)).some(statesZone);
  return values.map(({ formula, value }) => describeValue(formula, value, isZoned)).join(' and ') || undefined;
}

/** Like `describeWitness`, but leads with the bucket if one of the tested values is one: "id % 4 is 3 (as when id is 7)". */
export function describeRow(witness: Witness, subjects: readonly Formula[]): string | undefined {
  const bucket = subjects.find(({ column, type }) => !column && (sortOf(type) === 'integer' || type === 'numeric'));
  const value = bucket && witness.valueOf(bucket);
  if (!bucket || value === undefined || value === null) return describeWitness(witness);
  const columns = witness.values.filter(({ formula }) => formula.column);
  const example = describeWitness({ ...witness, values: columns });
  return `${describeValue(bucket, value)}${example ? ` (as when ${example})` : ''}`;
}
