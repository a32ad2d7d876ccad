// An apply error and a walsender's error look the same in every view: both end the worker and raise the same counter.
import { quoteName } from '../../postgres/quote';
import type { Confidence } from '../diagnosis';
import type { RiskyFilter } from '../facts';
import { formatTable } from '../figures-text';
import { sentColumns, type TablePair, tablePairsOf } from '../remedies/refill-set';
import {
  catalogOf,
  type Gauge,
  growth,
  hasRetried,
  hasRowFilter,
  lagOf,
  mayRead,
  sinceLastRead,
  sum,
} from './readings';
import { isSameTable, type Stream, tablesOf } from './stream';

/** The kinds of conflict that raise an error; the others are only logged. */
const FATAL_CONFLICTS = ['insert_exists', 'update_exists', 'multiple_unique_conflicts'];

export interface Failure {
  readonly side: 'walsender' | 'apply';
  readonly confidence: Confidence;
  readonly reason?: string;
  /** `counted`: the subscriber says so. `likely`: it does not count conflicts, and inserts are rolled back. */
  readonly keyConflict?: 'counted' | 'likely';
}

export function riskyFiltersOf({ now }: Stream): RiskyFilter[] {
  return catalogOf(now)?.riskyFilters.filter(({ publication }) => mayRead(now, publication)) ?? [];
}

/** A subscribed publication that the publisher lacks, which stops the walsender before 18. */
export function missingPublication({ now }: Stream): string | undefined {
  const catalog = catalogOf(now);
  if (!catalog || catalog.version >= 18) return undefined;
  return now.subscription?.publications.find((wanted) => !catalog.publications.some(({ name }) => name === wanted));
}

export function tablePairsIn({ now }: Stream): TablePair[] {
  const [catalog, { subscriber, subscription }] = [catalogOf(now), now];
  return (catalog && subscriber && subscription && tablePairsOf(catalog, subscriber.facts, [subscription])) ?? [];
}

/** A published column that the subscriber cannot take, in words. */
export function missingColumn(stream: Stream): string | undefined {
  for (const pair of tablePairsIn(stream)) {
    const column = sentColumns(pair).find((sent) => !pair.target.columns.includes(sent));
    if (column !== undefined) return `column ${quoteName(column)} of ${formatTable(pair.target)}`;
  }
  return undefined;
}

/** The streams, this one too, whose row filters can fail on the same table. Every filter sees every row. */
export function filterSiblingsOf(stream: Stream): Stream[] {
  const own = riskyFiltersOf(stream);
  const sharesTable = (other: Stream): boolean =>
    riskyFiltersOf(other).some(({ table }) => own.some((filter) => isSameTable(filter.table, table)));
  return stream.all.filter((other) => other === stream || (!!other.now.subscription && sharesTable(other)));
}

function newErrors(readings: Stream['readings']): number {
  return growth(readings, ({ subscription }) => subscription?.applyErrors);
}

/**
 * An apply error rolls a transaction back, and one sent by the publisher between two transactions does not. The count
 * is that of the whole database, so what other streams are seen to roll back is taken off. It may come a moment late.
 */
function rollsNothingBack(stream: Stream): boolean {
  const { readings, now, all } = stream;
  if (typeof now.subscriber?.rollbacks !== 'number') return false;
  const others = all.filter((other) => other !== stream && other.readings.length === readings.length);
  const rollingBack = others.filter((other) => tablesOf(other).length > 0);
  const attempts = [...readings.keys()].slice(0, -2).filter((at) => newErrors(readings.slice(at, at + 2)) > 0);
  const clean = attempts.filter((at) => {
    const during = (each: Stream, gauge: Gauge): number => growth(each.readings.slice(at, at + 3), gauge);
    const explained = [
      ...others.map((other) => during(other, ({ subscription }) => subscription?.syncErrors)),
      ...rollingBack.map((other) => during(other, ({ subscription }) => subscription?.applyErrors)),
    ];
    return during(stream, ({ subscriber }) => subscriber?.rollbacks) <= sum(explained);
  });
  return clean.length * 2 > attempts.length;
}

/** What shows that the error starts on the publisher. A filter that merely could fail shows nothing. */
function signsOfWalsender(stream: Stream): string[] {
  const { readings, now } = stream;
  // A lost connection is one error too. A change that fails leaves a backlog, and fails the next attempt as well.
  const hasFailedAgain = newErrors(readings) > 1 || newErrors(sinceLastRead(readings)) > 0 || hasRetried(readings);
  if (!hasFailedAgain || lagOf(now) === 0) return [];
  const finishesNothing =
    typeof now.slot?.transactions === 'number' && growth(readings, ({ slot }) => slot?.transactions) === 0;
  const failsNowhereElse = tablesOf(stream).length === 0 && rollsNothingBack(stream);
  return [
    ...(finishesNothing ? ['On each attempt the walsender stops before it has decoded one whole transaction.'] : []),
    ...(failsNowhereElse ? ['The subscriber rolls nothing back, so the error reaches it from the publisher.'] : []),
  ];
}

/** The walsender uses each publication as it was at the time of a change. */
function hasChangedPublication({ now }: Stream): boolean {
  const publications = catalogOf(now)?.publications.filter(({ name }) => mayRead(now, name)) ?? [];
  return publications.some(({ predates }) => !predates?.includes(now.slot?.name ?? ''));
}

function blameWalsender(stream: Stream): Failure | undefined {
  const { now } = stream;
  const signs = signsOfWalsender(stream);
  const isRollingBack = tablesOf(stream).some(({ failedInserts }) => failedInserts > 0);
  if (riskyFiltersOf(stream).length === 0) {
    const isSuspect = hasChangedPublication(stream) && !isRollingBack && signs.length > (hasRowFilter(now) ? 0 : 1);
    const reason = `${signs.join(' ')} Its publications are sound now, but it uses them as they were at the time of each change.`;
    return isSuspect ? { side: 'walsender', confidence: signs.length > 1 ? 'medium' : 'low', reason } : undefined;
  }
  if (signs.length > 0) {
    const confidence = now.subscription ? 'medium' : 'low';
    return { side: 'walsender', confidence, reason: signs.join(' ') };
  }
  const sibling = filterSiblingsOf(stream).find((other) => signsOfWalsender(other).length > 0);
  const reason = `The walsender of ${quoteName(sibling?.now.subscription?.name ?? '')} fails, and its filter reads the same rows.`;
  if (sibling) return { side: 'walsender', confidence: 'medium', reason };
  // Without a count of rollbacks or of errors, all that is left to see is that no row arrives.
  const mayRollBack =
    growth(stream.readings, ({ subscriber }) => subscriber?.rollbacks) > 0 &&
    !stream.all.some((other) => tablesOf(other).some(({ failedInserts }) => failedInserts > 0));
  const isBlind =
    typeof now.subscriber?.rollbacks !== 'number' || (now.subscription?.applyErrors === null && !mayRollBack);
  const getsNothing = !!now.subscription && hasRetried(stream.readings) && tablesOf(stream).length === 0;
  return isBlind && getsNothing && missingColumn(stream) === undefined
    ? {
        side: 'walsender',
        confidence: 'low',
        reason: 'The walsender starts again and again, and no row reaches a table.',
      }
    : undefined;
}

export function findFailure(stream: Stream): Failure {
  const { readings, now, probe } = stream;
  const { subscription } = now;
  const conflict = FATAL_CONFLICTS.find((kind) => growth(readings, (r) => r.subscription?.conflicts?.[kind]) > 0);
  if (conflict) {
    const reason = `The subscriber counts new ${conflict} conflicts: a duplicate key.`;
    return { side: 'apply', confidence: 'high', reason, keyConflict: 'counted' };
  }
  // Without the subscriber, the probe had to guess the publications.
  const probed = subscription ? 'high' : 'medium';
  if (probe?.outcome === 'failed') return { side: 'walsender', confidence: probed };
  if (probe?.outcome === 'clean') return { ...blameApply(stream), confidence: probed };
  const missing = missingPublication(stream);
  if (missing !== undefined) {
    return { side: 'walsender', confidence: 'high', reason: `Publication ${quoteName(missing)} does not exist.` };
  }
  return blameWalsender(stream) ?? blameApply(stream);
}

function blameApply(stream: Stream): Failure {
  const { readings, now } = stream;
  const { subscription } = now;
  const side = 'apply';
  const isSure = hasRowFilter(now) === false && !!subscription;
  const hasSeenAttempt = newErrors(readings) > 0;
  if (missingColumn(stream) !== undefined) return { side, confidence: isSure ? 'high' : 'medium' };
  if (!hasSeenAttempt && FATAL_CONFLICTS.some((kind) => subscription?.conflicts?.[kind])) {
    const reason = 'The subscriber has counted key conflicts, and makes no new attempt that would show more.';
    return { side, confidence: 'medium', reason, keyConflict: 'likely' };
  }
  const failing = tablesOf(stream).find(({ failedInserts }) => failedInserts > 0);
  if (failing) {
    const reason = `Inserts into ${formatTable(failing.table)} are tried and rolled back.`;
    return {
      side,
      confidence: isSure ? 'high' : 'medium',
      reason,
      keyConflict: subscription?.conflicts ? undefined : 'likely',
    };
  }
  if (growth(readings, ({ slot }) => slot?.transactions) > 0) {
    const reason = 'The walsender decodes whole transactions on each attempt.';
    return { side, confidence: isSure ? 'high' : 'medium', reason };
  }
  return { side, confidence: isSure ? 'medium' : 'low' };
}
