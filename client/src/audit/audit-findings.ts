import { type Diagnosis, groupBy } from '../../../server/src/api/diagnosis';
import { describeObject, quoteName, quoteQualified } from '../../../server/src/api/language';
import { AUDIT_PATH, type Finding, type LiveReport } from '../../../server/src/api/live';
import type { FindingRow } from '../panel/messages';

const SHOWN_FINDINGS = 5;
/** The order in which findings are shown, lowest first. */
const RANKS = { own: { error: 0, warning: 1, info: 4 }, other: { error: 2, warning: 3, info: 5 } };

type StreamNames = Pick<Diagnosis, 'table' | 'publication' | 'subscription' | 'slot'>;

/** The few findings that the panel has room for, one a rule: notes last, and otherwise the stream's own first. */
export function findingsBeside(stream: StreamNames | undefined, findings: readonly Finding[]): FindingRow[] {
  const objects = new Set(stream && objectsOf(stream));
  const rank = ({ object, severity }: Finding): number =>
    RANKS[object !== undefined && objects.has(describeObject(object)) ? 'own' : 'other'][severity];
  const ranked = [...findings.entries()].sort(([, a], [, b]) => rank(a) - rank(b));
  return [...groupBy(ranked, ([, { rule }]) => rule).values()]
    .slice(0, SHOWN_FINDINGS)
    .map(([[index, { rule, severity, message }], ...others]) => ({
      index,
      rule,
      severity,
      message,
      alike: others.length,
    }));
}

/** What keeps a report from meaning that all is well. */
export function caveatsOf({ notice, failures, unchecked }: LiveReport): string[] {
  return [...(notice ? [notice.text] : []), ...failures.map(describeFailure), ...unchecked];
}

export function describeFailure({ path, message }: LiveReport['failures'][number]): string {
  return `Could not check ${path === AUDIT_PATH ? 'the catalogs' : path}: ${message}`;
}

function objectsOf({ table, publication, subscription, slot }: StreamNames): string[] {
  const named = Object.entries({ publication, subscription, slot }).flatMap(([kind, name]) =>
    name === null ? [] : `${kind} ${quoteName(name)}`,
  );
  return table ? [...named, `table ${quoteQualified(table.schema, table.name)}`] : named;
}
