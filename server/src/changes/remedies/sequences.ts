import { type QualifiedName, sqlNameOf } from '../../postgres/database-object';
import { quoteLiteral } from '../../postgres/quote';
import { runStep, type Step } from '../step';
import { transfer } from './transfer';

export interface SequenceState extends QualifiedName {
  readonly increment: bigint;
  readonly lastValue: bigint;
  /** If not, `lastValue` is still to be issued. */
  readonly isCalled: boolean;
}

export function nextValueOf({ lastValue, isCalled, increment }: SequenceState): bigint {
  return isCalled ? lastValue + increment : lastValue;
}

/** Never moves a sequence back, so it is safe to run late. */
function setvalSql(sequence: SequenceState, value: string, isCalled: string, from = ''): string {
  const isBehind = `own.last_value ${sequence.increment > 0n ? '<=' : '>='} ${value}`;
  const wouldIssueIt = `(own.last_value <> ${value} OR NOT own.is_called)`;
  return `SELECT setval(${quoteLiteral(sqlNameOf(sequence))}, ${value}, ${isCalled}) FROM ${sqlNameOf(sequence)} AS own${from}\nWHERE ${isBehind} AND ${wouldIssueIt};`;
}

/** Moves the subscriber's sequence to a value that has been read. */
export function setSequence(
  sequence: SequenceState,
  { lastValue, isCalled }: Pick<SequenceState, 'lastValue' | 'isCalled'>,
): Step {
  return runStep(
    'subscriber',
    setvalSql(sequence, String(lastValue), String(isCalled)),
    'Moves it past every value that has been issued.',
  );
}

/** Moves the subscriber's sequences to where the publisher's stand when the steps run. */
export function followSequences(
  pairs: readonly { readonly target: SequenceState; readonly source: QualifiedName }[],
): Step[] {
  if (pairs.length === 0) return [];
  const rows = pairs.map(({ source }, at) => {
    const read = (column: string): string => `(SELECT ${column} FROM ${sqlNameOf(source)})`;
    return `(${at}, ${read('last_value')}, ${read('is_called')})`;
  });
  return transfer({
    name: 'sequences',
    what: 'the values of the sequences',
    query: `VALUES ${rows.join(', ')}`,
    columns: 'source int PRIMARY KEY, last_value bigint, is_called boolean',
    statements: pairs.map(({ target }, at) =>
      setvalSql(target, 'moved.last_value', 'moved.is_called', ` JOIN replint_moved AS moved ON source = ${at}`),
    ),
    why: "Moves each sequence past every value that the publisher's has issued.",
  });
}
