// Judges a stream whose processes are there: does it keep up, and if not, which stage is the limit?
import { formatBytes, formatShare } from '../../base/units';
import { isSyncSlot } from '../../postgres/slots';
import type { ProcessProfile } from '../diagnosis';
import { formatTable } from '../figures-text';
import { judgeApply } from './apply';
import { judgeConsumer } from './consumer';
import { judgeDecode, workShare } from './decode';
import { repairFilters, riskyFilterEvidence } from './errors';
import { riskyFiltersOf } from './failing-side';
import { LAG_TOLERANCE } from './figures';
import { busyShare, isHidden, waitShare } from './profile';
import { confirmedLsn, type Gauge, keepsUp, lagOf, latestReadings, leaderOf, receivedLsn, sentLsn } from './readings';
import { connectOtherSide, moreAccess, sampleLonger } from './remedies';
import { earlierSkips } from './skips';
import type { Judgement, Stream } from './stream';

/** A process that is busy for this share of the time has no room left. */
const SATURATED = 0.8;
const MEGABYTE = 1024 * 1024;

/** A busy subscriber may not confirm for many seconds, so what it has taken in counts too. */
const position: Gauge = (reading) => Math.max(confirmedLsn(reading) ?? 0, receivedLsn(reading) ?? 0);

export function judgeFlow(stream: Stream): Judgement {
  const { now, walsender, applyWorker } = stream;
  if (!now.slot) return judgeSubscriberAlone(stream);
  if (lagOf(now) === null && now.slot.confirmedLsn !== null) return judgeWithoutLag(stream);
  const seesApply = !!applyWorker && !isHidden(applyWorker);
  if (isHidden(walsender) && !seesApply) return blind(stream);
  if (isReplayBehind(stream)) return replayBehind(stream);
  if (isKeepingUp(stream)) return healthy(stream);

  const [applying, decoding, sending] = [busyShare(applyWorker), workShare(walsender), waitShare(walsender, 'send')];
  if (applying >= 0.9 || (applying >= 0.5 && applying > decoding)) return judgeApply(stream) ?? undecided(stream);
  if (isHidden(walsender)) return blind(stream);
  if (decoding >= 0.5) return judgeDecode(stream);
  if (waitShare(walsender, 'lock', 'other') >= 0.5) return undecided(stream);
  if (!seesApply) return judgeConsumer(stream);
  const inFlight = (sentLsn(now) ?? 0) - (receivedLsn(now) ?? Infinity);
  // Socket buffers take megabytes before the walsender has to wait.
  return sending >= 0.5 || (inFlight > LAG_TOLERANCE && applying < 0.3) ? network(stream, inFlight) : undecided(stream);
}

function isKeepingUp({ readings, walsender, applyWorker }: Stream): boolean {
  const isStrained =
    Math.max(busyShare(walsender), busyShare(applyWorker)) >= SATURATED || waitShare(walsender, 'spill') >= 0.4;
  if (!isStrained) {
    return keepsUp(readings, position, LAG_TOLERANCE);
  }
  // One huge transaction is sent and applied with the slot only a commit record behind, so allow nothing here.
  const isLagSmall = latestReadings(readings).every((reading) => (lagOf(reading) ?? 0) < MEGABYTE);
  return isLagSmall && keepsUp(readings, confirmedLsn, 0);
}

function healthy(stream: Stream): Judgement {
  const { now, walsender, applyWorker } = stream;
  const busiest = Math.max(busyShare(walsender), busyShare(applyWorker));
  // Only the subscriber knows which filters a slot uses, or whose copy a sync slot serves.
  const filters = now.subscription ? riskyFiltersOf(stream) : [];
  const skips = earlierSkips(stream);
  const mayBeCopying =
    !now.subscription &&
    now.slot?.plugin === 'pgoutput' &&
    now.publisher?.slots.some(({ name, database }) => isSyncSlot(name) && database === now.slot?.database);
  return {
    verdict: 'healthy',
    confidence: isHidden(walsender) || isHidden(applyWorker) ? 'medium' : 'high',
    alternatives: mayBeCopying ? ['initial-sync', 'sync-error'] : [],
    summary: `The stream keeps up with the publisher${busiest >= SATURATED ? ', with little room to spare' : ''}.`,
    evidence: ['New WAL is passed on within two seconds.', ...filters.map(riskyFilterEvidence)],
    cause: skips === undefined ? filters.map(({ table }) => formatTable(table)).join() || undefined : undefined,
    advice: [
      filters.length > 0 && repairFilters(stream, 'Do it now: once a row has failed, it is too late.'),
      skips !== undefined && { text: skips },
    ],
  };
}

function network(stream: Stream, inFlight: number): Judgement {
  const { walsender, applyWorker } = stream;
  const sending = waitShare(walsender, 'send');
  return {
    verdict: 'network',
    confidence: sending >= 0.5 ? 'high' : 'medium',
    alternatives: busyShare(applyWorker) < 0.4 ? [] : ['apply-cpu'],
    summary: 'The network is the limit: the walsender is ahead of the link, and the apply worker waits for data.',
    evidence: [
      sending > 0 && `The walsender waits to write ${formatShare(sending)} of the time.`,
      inFlight > LAG_TOLERANCE && `The changes in ${formatBytes(inFlight)} of WAL are sent and have not arrived.`,
    ],
    advice: [
      { text: 'Give the link more bandwidth, and look for a proxy, tunnel or small TCP window that limits it.' },
      {
        text: 'Send less: column lists, row filters, and a key in place of REPLICA IDENTITY FULL, which sends every old row whole.',
      },
    ],
    willNotHelp: [
      'Splitting over more subscriptions: they share the link.',
      'More CPU on either server: both are waiting.',
    ],
  };
}

function judgeSubscriberAlone(stream: Stream): Judgement {
  const { now, applyWorker } = stream;
  if (isHidden(applyWorker)) return blind(stream);
  if (busyShare(applyWorker) >= SATURATED) return judgeApply(stream) ?? undecided(stream);
  const transit = leaderOf(now)?.transitSeconds ?? 0;
  return {
    verdict: 'unknown',
    confidence: 'low',
    alternatives: ['healthy', 'network', 'decode-cpu', 'decode-spill', 'publisher-starved'],
    summary: 'The apply worker is not the limit. Only its publisher can show whether the stream keeps up.',
    evidence: [
      !!now.publisher && 'It does not read a slot of the connected publisher.',
      transit >= 2 &&
        `Messages arrive ${transit.toFixed(1)} s after they are sent: a slow link, or clocks that differ.`,
    ],
    advice: [connectOtherSide(stream, 'see the lag and the walsender')],
  };
}

/** The publisher has refused to show the end of its WAL. */
function judgeWithoutLag(stream: Stream): Judgement {
  const { walsender, applyWorker } = stream;
  const ofApply = busyShare(applyWorker) >= SATURATED ? judgeApply(stream) : undefined;
  if (ofApply) return ofApply;
  if (workShare(walsender) >= SATURATED) return judgeDecode(stream);
  return {
    verdict: 'unknown',
    confidence: 'low',
    alternatives: ['healthy', 'network'],
    summary:
      'Neither process is the limit, but without the end of WAL there is no telling whether the stream keeps up.',
  };
}

function blind(stream: Stream): Judgement {
  const { now, readings, walsender, applyWorker } = stream;
  const lags = !!now.slot && !keepsUp(readings, position, LAG_TOLERANCE);
  return {
    verdict: 'unknown',
    confidence: 'low',
    severity: lags ? 'warning' : 'info',
    alternatives: now.slot && !lags ? ['healthy'] : [],
    summary: `${lags ? 'The stream lags, but this' : 'This'} role cannot see wait events, so there is no verdict.`,
    advice: [
      isHidden(walsender) && moreAccess(stream, 'publisher'),
      isHidden(applyWorker) && moreAccess(stream, 'subscriber'),
    ],
  };
}

/** A standby decodes only what it has replayed, so its slots show no lag while replay is paused or slow. */
function isReplayBehind({ readings, walsender }: Stream): boolean {
  const isBehind = latestReadings(readings).every(({ publisher }) => (publisher?.unreplayedBytes ?? 0) > MEGABYTE);
  return isBehind && waitShare(walsender, 'idle') >= 0.5;
}

function replayBehind({ now }: Stream): Judgement {
  return {
    verdict: 'unknown',
    confidence: 'medium',
    severity: 'warning',
    stage: 'wal',
    summary: `The publisher is a standby that has not replayed ${formatBytes(now.publisher?.unreplayedBytes ?? 0)} of its WAL, and cannot decode it until it has.`,
    advice: [
      {
        text: 'See whether replay is paused (pg_get_wal_replay_pause_state() says), delayed by recovery_min_apply_delay, or held up by queries on the standby.',
      },
    ],
    willNotHelp: ['Anything on the subscriber or the link: the walsender has nothing to send.'],
  };
}

function undecided(stream: Stream): Judgement {
  const { walsender, applyWorker } = stream;
  const oddWait = (profile: ProcessProfile | null): string | undefined =>
    profile?.waits.find(({ kind, share }) => ['other', 'lock'].includes(kind) && share >= 0.4)?.event;
  const [ofApply, ofSender] = [oddWait(applyWorker), oddWait(walsender)];
  const wait = ofApply ?? ofSender;
  const waitsForStandbys = /:(waitforstandbyconfirmation|syncrep)$/i.test(wait ?? '');
  return {
    verdict: 'unknown',
    confidence: 'low',
    severity: 'warning',
    stage: ofApply ? 'apply' : ofSender ? 'decode' : undefined,
    summary: wait
      ? `The ${ofApply ? 'apply worker' : 'walsender'} mostly waits in ${wait}, which fits no verdict.`
      : 'The stream lags, but no one stage was the limit for most of the window.',
    advice: [
      waitsForStandbys && {
        text: `It waits for a physical standby. Check those in ${ofApply ? 'synchronous_standby_names on the subscriber' : 'synchronized_standby_slots on the publisher'}.`,
      },
      {
        text: wait
          ? `Look up ${wait} under "Wait Events" in PostgreSQL's manual.`
          : sampleLonger(60, 'while the lag stands'),
      },
      connectOtherSide(stream, 'see both processes'),
    ],
  };
}
