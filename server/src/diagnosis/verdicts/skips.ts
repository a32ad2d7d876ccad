import { formatDuration } from '../../base/units';
import { formatCount, listOf } from '../../base/wording';
import { quoteName } from '../../postgres/quote';
import { formatTable } from '../figures-text';
import { ownColumns, rowActionsOf } from '../remedies/refill-set';
import { tablePairsIn } from './failing-side';
import { catalogOf, type Gauge, growth, SKIPS, skipsOf } from './readings';
import { bringBackRows } from './remedies';
import { isSameTable, type Judgement, type Stream } from './stream';

const skipped =
  (kind: string): Gauge =>
  ({ subscription }) =>
    subscription?.conflicts?.[kind];

/** For a stream that skips nothing now. The rows may have been mended since, or not. */
export function earlierSkips({ now }: Stream): string | undefined {
  const count = skipsOf(now);
  if (!count) return undefined;
  return `Earlier, ${formatCount(count)} of its updates and deletes found no row. Unless that was mended, rows differ: replint verify compares them.`;
}

/** `otherwise` is what the stream would be called without its skips. */
export function judgeSkips(stream: Stream, otherwise: Judgement): Judgement | undefined {
  const { readings, seconds } = stream;
  const counts = SKIPS.map((kind) => [kind, growth(readings, skipped(kind))] as const).filter(([, count]) => count > 0);
  if (counts.length === 0) return undefined;
  const cause = lastingCause(stream);
  const { advice, cause: shared } = bringBackRows(stream, cause === undefined);
  return {
    verdict: 'apply-skips',
    confidence: 'high',
    summary: 'Updates or deletes find no row on the subscriber and are skipped, so the two sides drift apart.',
    cause: shared,
    keepsUp: otherwise.verdict === 'healthy',
    evidence: [
      `In ${formatDuration(seconds)} the subscriber counted ${listOf(counts.map(([kind, count]) => `${formatCount(count)} ${kind}`))}.`,
      cause,
      'Its log names each table and row: look for "conflict=update_missing" and "conflict=delete_missing".',
      otherwise.verdict !== 'healthy' && otherwise.verdict !== 'unknown' && `Besides: ${otherwise.summary}`,
    ],
    advice: [
      {
        text:
          cause === undefined
            ? 'replint verify shows which rows differ. Stop whatever deletes or changes them on the subscriber, then bring them back.'
            : 'First remove that cause, or the rows go missing again. replint audit gives the steps.',
      },
      ...advice,
    ],
    willNotHelp: ['Waiting or restarting: a skipped change is never sent again.'],
  };
}

/** What would make changes miss their rows even after a new copy. */
function lastingCause(stream: Stream): string | undefined {
  const catalog = catalogOf(stream.now);
  for (const pair of tablePairsIn(stream)) {
    const { source, target, senders } = pair;
    const table = formatTable(target);
    const isFull = catalog?.fullIdentityTables.some((each) => isSameTable(each, source));
    const own = ownColumns(pair);
    if (isFull && own.length > 0 && !target.keys.some(({ isIdentity }) => isIdentity))
      return `${table} has no key on the subscriber, so whole rows are compared, and ${listOf(own.map(quoteName))} is only there.`;
    if (catalog && !senders.some(({ name }) => rowActionsOf(catalog, name).includes('insert')))
      return `No publication sends the inserts of ${table}.`;
  }
  return undefined;
}
