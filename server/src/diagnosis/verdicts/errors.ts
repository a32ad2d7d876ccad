// An apply error and a walsender's error look the same in every view: both end the worker and raise the same counter.
import { formatDuration } from '../../base/units';
import { plural } from '../../base/wording';
import { quoteName } from '../../postgres/quote';
import type { Advice, Confidence } from '../diagnosis';
import { formatTable } from '../figures-text';
import type { RiskyFilter } from '../samples';
import { catalogOf, growth, hasRowFilter, mayRead } from './readings';
import { alterSubscription, connectOtherSide, COPY_AGAIN, NO_RESOURCES } from './remedies';
import { type Judgement, type Stream, tablesOf } from './stream';

/** The kinds of conflict that raise an error; the others are only logged. */
const FATAL_CONFLICTS = ['insert_exists', 'update_exists', 'multiple_unique_conflicts'];

interface FailingSide {
  readonly side: 'walsender' | 'apply';
  readonly confidence: Confidence;
  readonly reason?: string;
}

export function riskyFiltersOf({ now }: Stream): RiskyFilter[] {
  return catalogOf(now)?.riskyFilters.filter(({ publication }) => mayRead(now, publication)) ?? [];
}

export function riskyFilterEvidence({ publication, table, rule, message }: RiskyFilter): string {
  return `The row filter of publication ${quoteName(publication)} on ${formatTable(table)} can raise an error (${rule}): ${message}`;
}

export function probeEvidence({ probe }: Stream): string | undefined {
  if (!probe) return undefined;
  if (probe.outcome === 'clean') return "The probe decoded the slot's whole backlog without an error.";
  return `The probe ${probe.outcome === 'failed' ? "got the walsender's own error" : 'settled nothing'}: ${probe.message ?? ''}.`;
}

export function repairFilter({ publication, table, repair }: RiskyFilter, why: string): Advice {
  const text = `Replace the filter of ${quoteName(publication)} on ${formatTable(table)} by one that cannot fail. ${why}`;
  return repair ? { text, sql: repair, side: 'publisher' } : { text };
}

/** A subscribed publication that the publisher lacks, which stops the walsender before 18. */
function missingPublication({ now }: Stream): string | undefined {
  const catalog = catalogOf(now);
  if (!catalog || catalog.version >= 18) return undefined;
  return now.subscription?.publications.find((wanted) => !catalog.publications.some(({ name }) => name === wanted));
}

function findFailingSide(stream: Stream): FailingSide {
  const { readings, now, probe } = stream;
  const conflict = FATAL_CONFLICTS.find((kind) => growth(readings, (r) => r.subscription?.conflicts?.[kind]) > 0);
  if (conflict) {
    return {
      side: 'apply',
      confidence: 'high',
      reason: `The subscriber counts new ${conflict} conflicts: a duplicate key.`,
    };
  }
  if (probe && probe.outcome !== 'inconclusive') {
    // Without the subscriber, the probe had to guess the publications.
    return {
      side: probe.outcome === 'failed' ? 'walsender' : 'apply',
      confidence: now.subscription ? 'high' : 'medium',
    };
  }
  const missing = missingPublication(stream);
  if (missing !== undefined) {
    return { side: 'walsender', confidence: 'high', reason: `Publication ${quoteName(missing)} does not exist.` };
  }
  const catalog = catalogOf(now);
  const hasFilter = hasRowFilter(now);
  const decodes = growth(readings, ({ slot }) => slot?.transactions) > 0;
  const failing = tablesOf(stream).find(({ failedInserts }) => failedInserts > 0);
  const isRisky = riskyFiltersOf(stream).length > 0;
  // A walsender's error also rolls back the rows of the same transaction that had already arrived.
  if (failing && !isRisky && (decodes || !hasFilter)) {
    const reason = `Inserts into ${formatTable(failing.table)} are tried and rolled back.`;
    return { side: 'apply', confidence: hasFilter === false ? 'high' : 'medium', reason };
  }
  if (isRisky) return { side: 'walsender', confidence: now.subscription ? 'medium' : 'low' };
  if (decodes) {
    const reason = `The walsender decodes whole transactions on each attempt${catalog ? ', and no row filter can fail' : ''}.`;
    return { side: 'apply', confidence: hasFilter === false && now.subscription ? 'high' : 'medium', reason };
  }
  if (hasFilter) {
    const reason =
      'The walsender finishes no transaction. Its filters are safe now, but it uses those of the time of each change.';
    return { side: 'walsender', confidence: 'low', reason };
  }
  return { side: 'apply', confidence: catalog && now.subscription ? 'medium' : 'low' };
}

/** Judges a stream that is known to fail and retry. */
export function judgeError(stream: Stream): Judgement {
  const { readings, now, seconds, probe } = stream;
  const { side, confidence, reason } = findFailingSide(stream);
  const errors = growth(readings, ({ subscription }) => subscription?.applyErrors);
  const isOpen = confidence !== 'high';
  const found = side === 'walsender' ? walsenderError(stream) : applyError(stream);
  return {
    ...found,
    confidence,
    alternatives: isOpen ? [side === 'walsender' ? 'apply-error' : 'walsender-error'] : [],
    evidence: [
      errors > 0 && `The subscription counted ${plural(errors, 'new error')} in ${formatDuration(seconds)}.`,
      !now.subscription && 'No consumer stays connected, and the slot does not move.',
      reason,
      probeEvidence(stream),
      ...riskyFiltersOf(stream).map(riskyFilterEvidence),
    ],
    advice: [
      isOpen && {
        text:
          "To be sure which side fails, read the publisher's log: a walsender's error is there too, an apply error is not." +
          (probe ? '' : ' replint diagnose --probe settles it as well.'),
      },
      ...(found.advice ?? []),
      isOpen && connectOtherSide(stream, now.subscription ? 'check its row filters' : 'see its error counters'),
    ],
  };
}

type UnratedJudgement = Omit<Judgement, 'confidence'>;

function applyError(stream: Stream): UnratedJudgement {
  const { subscription, subscriber } = stream.now;
  const canSkip = subscription && (subscriber?.facts.version ?? 0) >= 15;
  return {
    verdict: 'apply-error',
    summary: `The ${subscription ? 'apply worker' : 'consumer'} fails on a change, and meets it again on every attempt.`,
    table: tablesOf(stream).find(({ failedInserts }) => failedInserts > 0)?.table,
    advice: [
      {
        text: `Read the error in the ${subscription ? "subscriber's" : "consumer's"} log; no view has its text. Usual causes are a duplicate key, a missing table or column, a stricter constraint and a missing privilege. Fix that, and the next attempt goes through with nothing lost.`,
      },
      canSkip && {
        text: 'As a last resort, skip the transaction whose finish LSN the log gives. All of its changes are lost.',
        ...alterSubscription(subscription, "SKIP (lsn = 'LSN from the log')"),
      },
    ],
    willNotHelp: [NO_RESOURCES, 'Restarting the subscription or either server: the same change comes again.'],
  };
}

function walsenderError(stream: Stream): UnratedJudgement {
  const filters = riskyFiltersOf(stream);
  const missing = missingPublication(stream);
  const [filter] = missing === undefined ? filters : [];
  const culprit = filter
    ? `, most likely in the row filter of ${quoteName(filter.publication)} on ${formatTable(filter.table)}`
    : '';
  const common = {
    verdict: 'walsender-error',
    summary: `The walsender fails on a change${culprit}, and meets it again on every attempt.`,
    table: filter?.table,
    publication: missing ?? filter?.publication,
  } as const;
  if (missing !== undefined) {
    return {
      ...common,
      advice: [
        {
          text: 'If the name is wrong, use ALTER SUBSCRIPTION ... SET PUBLICATION with one that is older than the backlog.',
        },
        { text: `Otherwise create the publication, then ${COPY_AGAIN}.` },
      ],
      willNotHelp: ['Only creating the publication: WAL is decoded with the catalog of its own time, which lacks it.'],
    };
  }
  return {
    ...common,
    advice: [
      ...filters.map((risky) => repairFilter(risky, 'That protects later changes, but does not free the slot.')),
      { text: `The simplest recovery that loses no rows: ${COPY_AGAIN}.` },
      {
        text: 'Without copying: if an unfiltered publication of these tables is older than the bad row, keep one subscription of the split, advance its slot to the greatest remote_lsn of their origins, and switch it to that publication. "Recover from a failing filter" in docs/diagnose.md has the steps, and a way to copy only the changed rows.',
      },
    ],
    willNotHelp: [
      'Only changing the filter, or deleting the row: WAL is decoded with the catalog of its own time.',
      'ALTER SUBSCRIPTION ... SKIP: the transaction never reaches the subscriber.',
      'Switching to a new publication: up to 17 it stays stalled, and 18 silently drops the backlog.',
      'pg_replication_slot_advance() alone: the stream runs again, but the backlog is lost.',
    ],
  };
}
