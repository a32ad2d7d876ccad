import { formatRate, formatShare } from '../../base/units';
import { setParameters } from '../../changes/remedies/parameters';
import { alterSubscriptions } from '../../changes/remedies/subscriptions';
import { runStep } from '../../changes/step';
import type { ProcessProfile } from '../diagnosis';
import { recommend } from '../remedies/advice';
import { coreShare, waitShare } from './profile';
import { hasRowFilter, rate, sum } from './readings';
import { moreAccess, NO_BANDWIDTH, NO_MORE_SUBSCRIPTIONS } from './remedies';
import type { Judgement, Stream } from './stream';

// The share of the core that the walsender asks for and gets. Between the two, more CPU and less work both help.
const STARVED_BELOW = 0.35;
const UNHINDERED_FROM = 0.65;

const NO_FASTER_SUBSCRIBER = 'A faster subscriber: it is waiting for data.';

/** Reading WAL and spill files from the page cache is work on the CPU too. */
export function workShare(walsender: ProcessProfile | null): number {
  return waitShare(walsender, 'running', 'spill', 'disk');
}

/** Says why a busy walsender is busy. Spilling comes first, since a spilling walsender may wait for a core as well. */
export function judgeDecode(stream: Stream): Judgement {
  const { readings, walsender } = stream;
  const spillRate = rate(readings, ({ slot }) => slot?.spillBytes) ?? 0;
  const spillShare = waitShare(walsender, 'spill') / workShare(walsender);
  if (spillShare >= 0.3 || (spillShare >= 0.1 && spillRate > 0)) return spilling(stream, spillRate, spillShare);
  const share = coreShare(walsender);
  if (waitShare(walsender, 'disk') >= 0.5 && (walsender?.cpu ?? 0) + (walsender?.runQueue ?? 0) < 0.5)
    return readingWal();
  return share !== null && share < STARVED_BELOW ? starved(share) : cpuBound(stream, share, spillRate);
}

function spilling({ now }: Stream, spillRate: number, spillShare: number): Judgement {
  return {
    verdict: 'decode-spill',
    confidence: 'high',
    alternatives: spillShare < 0.3 ? ['decode-cpu'] : [],
    summary: 'The walsender is the limit: large transactions do not fit in its memory, so it spills them to disk.',
    evidence: [
      `Spill files take ${formatShare(spillShare)} of its working time${spillRate > 0 ? `, at ${formatRate(spillRate)}` : ''}.`,
      `logical_decoding_work_mem is ${now.publisher?.facts.decodingMemory ?? 'unknown'}.`,
    ],
    advice: [
      recommend(
        'raise-decoding-memory',
        'Raise logical_decoding_work_mem towards the size of those transactions.',
        setParameters(
          'publisher',
          { logical_decoding_work_mem: largerMemory(now.publisher?.facts.decodingMemory) },
          'Every walsender may then use that much memory.',
        ),
      ),
      now.subscription?.isStreaming === false &&
        recommend('stream-transactions', 'Stream large transactions while they are still open.', [
          runStep(
            'subscriber',
            alterSubscriptions([now.subscription.name], 'SET (streaming = on)'),
            'The worker restarts, and then keeps such a transaction in files of its own until the commit.',
          ),
        ]),
      { text: 'Commit bulk loads in smaller batches, or load into unlogged tables or another database.' },
    ],
    willNotHelp: [
      'Row filters, or leaving the table out of the publication: its changes are queued and spilled before they are dropped.',
      NO_MORE_SUBSCRIPTIONS,
      NO_BANDWIDTH,
    ],
  };
}

function largerMemory(setting = ''): string {
  const [, amount = '0', unit = 'kB'] = /^(\d+)(\w+)$/.exec(setting) ?? [];
  const megabytes = Number(amount) * 1024 ** (['kB', 'MB', 'GB', 'TB'].indexOf(unit) - 1);
  return `${Math.max(256, Math.ceil(megabytes * 4))}MB`;
}

function readingWal(): Judgement {
  return {
    verdict: 'unknown',
    confidence: 'low',
    severity: 'warning',
    stage: 'wal',
    alternatives: ['decode-cpu'],
    summary: "The walsender mostly waits to read from the publisher's disk, which fits no verdict.",
    advice: [
      { text: "Check the latency and throughput of the publisher's WAL volume: old WAL is no longer in its cache." },
    ],
    willNotHelp: [NO_MORE_SUBSCRIPTIONS, NO_BANDWIDTH],
  };
}

function starved(share: number): Judgement {
  return {
    verdict: 'publisher-starved',
    confidence: 'high',
    alternatives: share < 0.2 ? [] : ['decode-cpu'],
    cause: 'the publisher',
    summary: 'The publisher is short of CPU: the walsender is ready to run, but mostly waits for a core.',
    evidence: [`It gets a core for only ${formatShare(share)} of the time in which it could run.`],
    advice: [
      {
        text: "Give the publisher more CPU, or move other work off it. Check a container's CPU limit and the walsender's priority too.",
      },
      { text: 'From 16, a standby can do the decoding instead.' },
    ],
    willNotHelp: [NO_MORE_SUBSCRIPTIONS, NO_BANDWIDTH, NO_FASTER_SUBSCRIBER],
  };
}

function cpuBound(stream: Stream, share: number | null, spillRate: number): Judgement {
  const { readings, now } = stream;
  const clients =
    sum(readings.map((r) => r.publisher?.runningClients ?? 0)) / sum(readings.map((r) => r.publisher?.looks ?? 0));
  const streamRate = rate(readings, ({ slot }) => slot?.streamBytes) ?? 0;
  const mayBeStarved = share === null || share < UNHINDERED_FROM;
  return {
    verdict: 'decode-cpu',
    confidence: share === null && clients >= 2 ? 'low' : 'high',
    alternatives: mayBeStarved ? ['publisher-starved'] : [],
    summary: 'The walsender is the limit: it is one process, and it is busy decoding WAL.',
    evidence: [
      share === null
        ? `Without CPU times, a walsender at a full core looks the same as one starved of CPU. On average ${clients.toFixed(1)} client backends were running beside it.`
        : mayBeStarved && `It gets a core for only ${formatShare(share)} of the time in which it could run.`,
      spillRate > 0 && `It also spills ${formatRate(spillRate)}, which takes little of its time.`,
      streamRate > 0 && `It streams ${formatRate(streamRate)} of large, still open transactions.`,
    ],
    advice: [
      hasRowFilter(now) && { text: 'Make the row filters cheap: they run in the walsender, for every changed row.' },
      {
        text: 'Write less WAL in this database: unpublished tables are decoded too, so move scratch data to unlogged tables or another database.',
      },
      mayBeStarved && { text: "If the publisher's cores are all busy, give it more CPU first." },
      share === null && moreAccess(stream, 'publisher'),
    ],
    willNotHelp: [NO_MORE_SUBSCRIPTIONS, NO_BANDWIDTH, NO_FASTER_SUBSCRIBER],
  };
}
