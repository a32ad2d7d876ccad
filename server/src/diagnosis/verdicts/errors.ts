import { formatDuration } from '../../base/units';
import { plural } from '../../base/wording';
import { alterSubscriptions } from '../../changes/remedies/subscriptions';
import { lossyStep } from '../../changes/step';
import { quoteName } from '../../postgres/quote';
import type { Advice } from '../diagnosis';
import type { RiskyFilter } from '../facts';
import { formatTable } from '../figures-text';
import { offer } from '../remedies/advice';
import { recoveryAdvice, repairAdvice, withSiblings } from '../remedies/filters';
import { refillSetOf } from '../remedies/refill-set';
import {
  type Failure,
  filterSiblingsOf,
  findFailure,
  missingColumn,
  missingPublication,
  riskyFiltersOf,
} from './failing-side';
import { keyConflict, NO_SKIP, setAsideAdvice } from './key-conflict';
import { catalogOf, growth, leaderOf } from './readings';
import { causeOf, connectOtherSide, NO_RESOURCES } from './remedies';
import { type Judgement, type Stream, tablesOf, type UnratedJudgement } from './stream';

export function riskyFilterEvidence({ publication, table, rule, message }: RiskyFilter): string {
  return `The row filter of publication ${quoteName(publication)} on ${formatTable(table)} can raise an error (${rule}): ${message}`;
}

export function probeEvidence({ probe }: Stream): string | undefined {
  if (!probe) return undefined;
  if (probe.outcome === 'clean') return "The probe decoded the slot's whole backlog without an error.";
  return `The probe ${probe.outcome === 'failed' ? "got the walsender's own error" : 'settled nothing'}: ${probe.message ?? ''}.`;
}

/** Advice to repair the stream's risky filters with their siblings, if it has any. */
export function repairFilters(stream: Stream, why: string, isNeeded = false): Advice | undefined {
  const [catalog, own] = [catalogOf(stream.now), riskyFiltersOf(stream)];
  return catalog && own.length > 0 ? repairAdvice(catalog, withSiblings(catalog, own), why, isNeeded) : undefined;
}

/** Judges a stream that is known to fail and retry. */
export function judgeError(stream: Stream): Judgement {
  const { readings, now, seconds, probe } = stream;
  const failure = findFailure(stream);
  const { side, confidence, reason } = failure;
  const errors = growth(readings, ({ subscription }) => subscription?.applyErrors);
  const isOpen = confidence !== 'high';
  const found = side === 'walsender' ? walsenderError(stream, failure) : applyError(stream, failure);
  return {
    ...found,
    confidence,
    alternatives: isOpen ? [side === 'walsender' ? 'apply-error' : 'walsender-error'] : [],
    evidence: [
      ...(side === 'apply' ? [reason] : [probeEvidence(stream), reason]),
      ...(found.evidence ?? []),
      errors > 0 && `The subscription counted ${plural(errors, 'new error')} in ${formatDuration(seconds)}.`,
      !now.subscription && 'No consumer stays connected, and the slot does not move.',
      ...(side === 'apply' ? [probeEvidence(stream)] : riskyFiltersOf(stream).map(riskyFilterEvidence)),
    ],
    advice: [
      isOpen && {
        text:
          'To be sure which side fails, read the subscriber\'s log: a walsender\'s error follows "could not receive data from WAL stream".' +
          (probe ? '' : ' replint diagnose --probe settles it as well.'),
      },
      ...(found.advice ?? []),
      isOpen && connectOtherSide(stream, now.subscription ? 'get the steps' : 'see its error counters'),
    ],
  };
}

function applyError(stream: Stream, failure: Failure): UnratedJudgement {
  if (failure.keyConflict) return keyConflict(stream, failure.keyConflict === 'counted');
  const { subscription } = stream.now;
  const column = missingColumn(stream);
  const common = {
    verdict: 'apply-error',
    willNotHelp: [NO_SKIP, NO_RESOURCES, 'Restarting the subscription or either server: the same change comes again.'],
  } as const;
  if (column !== undefined) {
    return {
      ...common,
      summary: `The apply worker fails on a change, most likely because the subscriber lacks ${column}.`,
      cause: column,
      advice: [
        {
          text: 'Add it with the steps that replint audit gives. The next attempt then goes through with nothing lost.',
        },
      ],
    };
  }
  const where = subscription
    ? `In the subscriber's log, find the ERROR above "processing remote data", which names the table. replint audit finds a missing table, a stricter column or a missing privilege.`
    : "Read the error in the consumer's log.";
  return {
    ...common,
    summary: `The ${subscription ? 'apply worker' : 'consumer'} fails on a change, and meets it again on every attempt.`,
    table: tablesOf(stream).find(({ failedInserts }) => failedInserts > 0)?.table,
    advice: [
      { text: `${where} Once the cause is gone, the next attempt goes through with nothing lost.` },
      // A subscriber that counts conflicts has ruled them out.
      !subscription?.conflicts && setAsideAdvice(stream, [], { isCopy: false, isLikely: false }),
    ],
  };
}

function walsenderError(stream: Stream, { confidence }: Failure): UnratedJudgement {
  const missing = missingPublication(stream);
  if (missing !== undefined) return publicationIsMissing(stream, missing);
  const [filter] = riskyFiltersOf(stream);
  const stalled = filterSiblingsOf(stream).filter((other) => other === stream || isStalledToo(other));
  const set = refillSetOf(stream, stalled);
  const culprit = filter ? `, most likely in the row filter on ${formatTable(filter.table)}` : '';
  return {
    verdict: 'walsender-error',
    summary: `The walsender fails on a change${culprit}, and meets it again on every attempt.`,
    table: filter?.table,
    publication: filter?.publication,
    cause: typeof set === 'string' ? filter && formatTable(filter.table) : causeOf(set),
    advice:
      typeof set === 'string'
        ? [
            repairFilters(stream, 'That protects later changes, but does not free the slot.', true),
            { text: `To free it, the rows must be brought over another way. ${set}` },
          ]
        : recoveryAdvice(set, confidence !== 'low'),
    willNotHelp: [
      'Only changing the filter, or deleting the row: WAL is decoded with the catalog of its own time.',
      'ALTER SUBSCRIPTION ... SKIP: the transaction never reaches the subscriber.',
      'Switching to a new publication: up to 17 it stays stalled, and 18 silently drops the backlog.',
      'pg_replication_slot_advance() alone: the stream runs again, but the backlog is lost.',
    ],
  };
}

/** A failing worker lives for a moment, so it is seldom there in two samples in a row. */
function isStalledToo({ readings }: Stream): boolean {
  const [before, after] = readings.slice(-2).map(leaderOf);
  return !before || before.pid !== after?.pid;
}

function publicationIsMissing(stream: Stream, missing: string): UnratedJudgement {
  const { subscription } = stream.now;
  const name = quoteName(missing);
  const forget = lossyStep(
    'skips',
    'subscriber',
    alterSubscriptions([subscription?.name ?? ''], `DROP PUBLICATION ${name} WITH (refresh = false)`),
    `whatever ${name} was meant to send never arrives. The other publications lose nothing.`,
  );
  return {
    verdict: 'walsender-error',
    summary: `The walsender fails on every attempt, because publication ${name} does not exist.`,
    publication: missing,
    advice: [
      { text: `If ${name} is needed, create it and diagnose again, for the steps that bring back its rows.` },
      (subscription?.publications.length ?? 0) > 1 &&
        offer('forget-publication', 'If it is not, take it out of the subscription.', [forget]),
    ],
    willNotHelp: ['Only creating the publication: WAL is decoded with the catalog of its own time, which lacks it.'],
  };
}
