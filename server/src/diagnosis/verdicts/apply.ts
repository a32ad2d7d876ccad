import { formatShare } from '../../base/units';
import { formatCount, plural } from '../../base/wording';
import { alterSubscriptions } from '../../changes/remedies/subscriptions';
import { runStep } from '../../changes/step';
import type { Advice } from '../diagnosis';
import { formatTable } from '../figures-text';
import { indexAdvice } from '../remedies/add-index';
import { recommend } from '../remedies/advice';
import type { TableActivity } from '../samples';
import { busyShare, coreShare, shareOfEvent, waitShare } from './profile';
import { catalogOf } from './readings';
import { connectOtherSide, moreAccess, NO_BANDWIDTH } from './remedies';
import { isSameTable, type Judgement, type Stream, tablesOf } from './stream';

/** Rows read for each changed row, from which scanning costs more than the change itself. */
const COSTLY_SCAN_ROWS = 500;
// The share of the core that the worker asks for and gets.
const STARVED_BELOW = 0.4;
const UNHINDERED_FROM = 0.8;

/** Says why a busy apply worker is busy, unless it is in some unusual wait. */
export function judgeApply(stream: Stream): Judgement | undefined {
  const { applyWorker } = stream;
  const [running, disk] = [waitShare(applyWorker, 'running'), waitShare(applyWorker, 'disk')];
  if (running + disk < busyShare(applyWorker) / 2) return undefined;
  const tables = tablesOf(stream);
  const [counted] = tables.filter(isScannedForEachChange).sort((a, b) => b.rowsScanned - a.rowsScanned);
  if (counted) return seqScan(stream, counted, true);
  // Counters move only when a transaction ends, so within a long one the catalogs must speak.
  const suspect = tables.find(mustBeScanned);
  if (suspect && hasFullIdentity(stream, suspect)) return seqScan(stream, suspect, false);
  const [busiest] = tables.sort((a, b) => changesOf(b) - changesOf(a));
  return disk > running ? diskBound(stream, busiest) : cpuBound(stream, busiest, !!suspect && !stream.now.slot);
}

function changesOf({ inserts, updatesAndDeletes }: TableActivity): number {
  return inserts + updatesAndDeletes;
}

/** Other sessions' scans are counted too, but they do not keep step with the changes. */
function isScannedForEachChange({
  seqScans,
  rowsScanned,
  updatesAndDeletes,
  inserts,
  isIndexed,
}: TableActivity): boolean {
  const scansPerChange = seqScans / updatesAndDeletes;
  const isInStep = scansPerChange >= 0.5 && (!isIndexed || scansPerChange <= 4);
  return updatesAndDeletes > 0 && isInStep && rowsScanned >= COSTLY_SCAN_ROWS * (updatesAndDeletes + inserts / 10);
}

function mustBeScanned(activity: TableActivity): boolean {
  const { lock, isIndexed, rows } = activity;
  return lock === 'held' && !isIndexed && changesOf(activity) === 0 && rows >= COSTLY_SCAN_ROWS;
}

/** The publisher's identity is what counts; without it, the subscriber's own is a fair guess. */
function hasFullIdentity(stream: Stream, activity: TableActivity): boolean {
  const table = activity.partitionOf ?? activity.table;
  return catalogOf(stream.now)?.fullIdentityTables.some((full) => isSameTable(full, table)) ?? activity.hasFullIdentity;
}

function seqScan(stream: Stream, activity: TableActivity, isCounted: boolean): Judgement {
  const table = formatTable(activity.table);
  const { seqScans, rowsScanned, updatesAndDeletes } = activity;
  return {
    verdict: 'apply-seq-scan',
    confidence: 'high',
    alternatives: isCounted && !activity.isIndexed ? [] : ['apply-cpu'],
    summary: `The apply worker scans ${table} for every row that it updates or deletes.`,
    table: activity.table,
    evidence: [
      isCounted
        ? `${plural(updatesAndDeletes, 'changed row')} came with ${plural(seqScans, 'sequential scan')}, which read ${formatCount(rowsScanned / updatesAndDeletes)} rows for each.`
        : `It is inside one long transaction on this table of about ${formatCount(activity.rows)} rows, which has REPLICA IDENTITY FULL. Scans are counted only when that ends.`,
      !activity.isIndexed && 'The table has no index on the subscriber that the apply worker can use.',
    ],
    advice: [indexAdvice(stream.now, activity), connectOtherSide(stream, 'get the steps')],
    willNotHelp: [NO_BANDWIDTH, 'Splitting over subscriptions, or more CPU: every change would still scan the table.'],
  };
}

function diskBound(stream: Stream, busiest: TableActivity | undefined): Judgement {
  const { now, applyWorker } = stream;
  const isOnWal = shareOfEvent(applyWorker, /:wal(sync|write)$/i) > waitShare(applyWorker, 'disk') / 2;
  const synchronous = isOnWal && now.subscription?.synchronousCommit !== 'off' ? now.subscription : undefined;
  return {
    verdict: 'apply-io',
    confidence: 'high',
    alternatives: Math.max(waitShare(applyWorker, 'running'), applyWorker?.runQueue ?? 0) > 0.35 ? ['apply-cpu'] : [],
    summary: `The apply worker mostly waits for the subscriber's disk${isOnWal ? ', to write WAL' : ''}.`,
    table: busiest?.table,
    evidence: [
      synchronous &&
        `The subscription has synchronous_commit = ${synchronous.synchronousCommit}, so each transaction waits for a flush.`,
    ],
    advice: [
      synchronous &&
        recommend(
          'commit-without-waiting',
          'Let it commit without waiting, unless the publisher waits for it as a synchronous standby.',
          [
            runStep(
              'subscriber',
              alterSubscriptions([synchronous.name], 'SET (synchronous_commit = off)'),
              'Nothing is lost: after a crash the publisher sends the changes again.',
            ),
          ],
        ),
      isOnWal
        ? { text: "Put the subscriber's WAL on faster storage." }
        : { text: 'Give the subscriber more memory or faster storage, and drop indexes that it does not need.' },
    ],
    willNotHelp: [NO_BANDWIDTH, 'More CPU: the worker is waiting, not computing.'],
  };
}

function cpuBound(stream: Stream, busiest: TableActivity | undefined, mayScan: boolean): Judgement {
  const { now, applyWorker } = stream;
  const share = coreShare(applyWorker);
  const isStarved = share !== null && share < STARVED_BELOW;
  const isAtFullCore = !isStarved && Math.max(waitShare(applyWorker, 'running'), applyWorker?.cpu ?? 0) >= 0.75;
  const changes = busiest ? changesOf(busiest) : 0;
  return {
    verdict: 'apply-cpu',
    splitHelps: isAtFullCore,
    confidence: share === null || !now.slot || busyShare(applyWorker) < 0.75 ? 'medium' : 'high',
    alternatives: mayScan ? ['apply-seq-scan'] : waitShare(applyWorker, 'disk') > 0.35 ? ['apply-io'] : [],
    summary: isStarved
      ? 'The apply worker is the limit, and it is starved of CPU: the subscriber has no core to spare for it.'
      : 'The apply worker is the limit: it is one process, and it is busy applying changes.',
    table: busiest?.table,
    evidence: [
      share !== null &&
        share < UNHINDERED_FROM &&
        `It is ${isStarved ? 'starved' : 'partly starved'}: it gets a core for only ${formatShare(share)} of the time in which it could run.`,
      busiest &&
        changes > 0 &&
        `The busiest table is ${formatTable(busiest.table)}, with ${plural(changes / Math.max(1, stream.seconds), 'row')} a second.`,
      share === null && 'Without CPU times, a worker at a full core looks the same as one starved of CPU.',
    ],
    advice: [
      isStarved && {
        text: 'Give the subscriber more CPU, or move other work off it: the starved worker needs a whole core.',
      },
      {
        text: 'Make each row cheaper on the subscriber: drop indexes that it does not need, and look at expression indexes and replica triggers.',
      },
      isAtFullCore && splitAdvice(busiest, share !== null && share >= UNHINDERED_FROM),
      share === null && moreAccess(stream, 'subscriber'),
      connectOtherSide(stream, 'see how far behind it is'),
    ],
    willNotHelp: [
      NO_BANDWIDTH,
      isStarved && 'More subscriptions: their workers would wait for the same cores.',
      'Partitioning under one subscription, or streaming = parallel for ordinary transactions: one worker still applies them.',
    ],
  };
}

function splitAdvice(busiest: TableActivity | undefined, hasOwnCore: boolean): Advice {
  const command = busiest ? `replint split ${formatTable(busiest.table)} --ways 4` : 'see replint split';
  return {
    text:
      `${hasOwnCore ? 'Split' : 'If the subscriber has idle cores, split'} the work over several subscriptions, by table or, for one hot table, by row filters (${command}). ` +
      'Each then decodes all WAL and commits its share of a transaction separately, and the backlog that exists now drains no faster.',
  };
}
