import type { Diagnosis } from '../../../server/src/live/diagnosis';
import type { Finding } from '../../../server/src/review/finding';
import { quoteName, quoteQualified } from '../../../server/src/sql/quote';
import type { FindingRow } from './messages';

const SHOWN_FINDINGS = 5;
/** Lowest first. */
const RANKS = { own: { error: 0, warning: 1, info: 4 }, other: { error: 2, warning: 3, info: 5 } };

type Stream = Pick<Diagnosis, 'table' | 'publication' | 'subscription' | 'slot'>;

/** The few findings that the panel has room for: notes last, and otherwise the stream's own first. */
export function findingsBeside(stream: Stream | undefined, findings: readonly Finding[]): FindingRow[] {
  const objects = new Set(stream && objectsOf(stream));
  const rank = ({ object, severity }: Finding): number =>
    RANKS[object !== undefined && objects.has(object) ? 'own' : 'other'][severity];
  return [...findings.entries()]
    .sort(([, a], [, b]) => rank(a) - rank(b))
    .slice(0, SHOWN_FINDINGS)
    .map(([index, { rule, severity, message }]) => ({ index, rule, severity, message }));
}

function objectsOf({ table, publication, subscription, slot }: Stream): string[] {
  const named = Object.entries({ publication, subscription, slot }).flatMap(([kind, name]) =>
    name === null ? [] : `${kind} ${quoteName(name)}`,
  );
  return table ? [...named, `table ${quoteQualified(table.schema, table.name)}`] : named;
}
