import { formatShare } from '../../base/units';
import { raiseWalLimit } from '../../changes/remedies/wal';
import {
  type Advice,
  type Diagnosis,
  type Figures,
  type Point,
  type ProcessProfile,
  type Verdict,
  VERDICTS,
} from '../diagnosis';
import { recommend } from '../remedies/advice';
import type { Probe, Sample } from '../samples';
import { BUY_TIME } from '../wal';
import { judgeBlocked } from './blocked';
import { judgeCopy } from './copy';
import { figuresOf, pointOf } from './figures';
import { judgeFlow } from './flow';
import { judgeLost } from './lost';
import { pairsIn, readingsOf } from './pairing';
import { applyProfile, senderProfile, waitShare } from './profile';
import { secondsOf } from './readings';
import { judgeSkips } from './skips';
import { judgeStopped } from './stopped';
import type { Judgement, Stream } from './stream';

/** Shares of wait events mean little before this many seconds. */
const WARM_UP_SECONDS = 3;
/** The time after which a failing worker has usually tried again. */
const GUESS_SECONDS = 6;
/** A slot that is lost sooner than this may not last until the next working day. */
const PRESSING_SECONDS = 24 * 3600;

const STOPPED: readonly Verdict[] = ['apply-error', 'walsender-error', 'cannot-connect', 'apply-blocked'];

export interface Classified {
  readonly diagnosis: Diagnosis;
  readonly point: Point;
  readonly isWarmingUp: boolean;
}

/** A pure function from an unbroken run of samples to a verdict on each stream, made from the last `windowSeconds`. */
export function classify(samples: readonly Sample[], windowSeconds: number, probes: readonly Probe[]): Classified[] {
  const window = samples.slice(-windowSeconds - 1);
  const all: (Stream & { readonly key: string })[] = [];
  for (const pair of pairsIn(window)) {
    const readings = readingsOf(window, pair);
    const now = readings.at(-1);
    if (!now) continue;
    all.push({
      key: pair.key,
      readings,
      now,
      history: () => readingsOf(samples, pair),
      seconds: secondsOf(readings),
      walsender: senderProfile(readings),
      applyWorker: applyProfile(readings),
      probe: probes.find(({ slot }) => slot === pair.slot),
      all,
    });
  }
  return all.map((stream) => {
    const judgement = judgeIfReady(stream, windowSeconds) ?? WARMING_UP;
    return {
      diagnosis: diagnose(stream.key, stream, judgement),
      point: pointOf(stream.readings.slice(-2), stream.now),
      isWarmingUp: judgement === WARMING_UP,
    };
  });
}

const WARMING_UP: Judgement = { verdict: 'unknown', confidence: 'low', summary: 'Collecting the first samples.' };

function judgeIfReady(stream: Stream, windowSeconds: number): Judgement | undefined {
  const lost = judgeLost(stream);
  if (lost) return lost;
  const isYoungerThan = (seconds: number): boolean => stream.readings.length - 1 < Math.min(seconds, windowSeconds);
  if (isYoungerThan(WARM_UP_SECONDS)) return undefined;
  const judgement = judge(stream);
  // A guess can wait for the next few samples, which may well settle it.
  return judgement.confidence === 'low' && isYoungerThan(GUESS_SECONDS) ? undefined : judgement;
}

/** What stops a stream comes before what slows it. LSN gaps never name the slow stage; wait events and CPU do. */
function judge(stream: Stream): Judgement {
  const stop = judgeBlocked(stream) ?? judgeStopped(stream);
  if (stop) return stop;
  const running = judgeCopy(stream) ?? judgeFlow(stream);
  return (running.verdict === 'sync-error' ? undefined : judgeSkips(stream, running)) ?? running;
}

/** For a slot that does not keep up with a limit ahead of it. */
function buyTime(
  { now: { publisher, slot } }: Stream,
  { slotLostSeconds, headroomBytes }: Figures,
): Advice | undefined {
  const facts = publisher?.wal;
  if (!facts?.limitBytes || headroomBytes === null || slotLostSeconds === null || slot?.invalidation) return undefined;
  const isPressing = headroomBytes < facts.limitBytes / 2 || slotLostSeconds < PRESSING_SECONDS;
  return isPressing ? recommend('buy-time', BUY_TIME, raiseWalLimit('publisher', facts)) : undefined;
}

function diagnose(key: string, stream: Stream, judgement: Judgement): Diagnosis {
  const { now, readings, walsender, applyWorker } = stream;
  const { verdict, summary, confidence } = judgement;
  const alternatives = (judgement.alternatives ?? []).slice(0, now.slot && now.subscription ? 2 : undefined);
  const keepsUp = judgement.keepsUp ?? verdict === 'healthy';
  const figures = figuresOf(readings, now, keepsUp ? 'keeps up' : STOPPED.includes(verdict) ? 'stopped' : 'lags');
  const database = now.slot?.database ?? null;
  const present = <T>(items: readonly (T | false | undefined)[] = []): T[] => items.filter((item): item is T => !!item);
  return {
    key,
    slot: now.slot?.name ?? null,
    subscription: now.subscription?.name ?? null,
    database,
    isInOtherDatabase: database !== null && database !== now.publisher?.facts.database,
    verdict,
    severity: judgement.severity ?? VERDICTS[verdict].severity,
    summary,
    stage: judgement.stage ?? VERDICTS[verdict].stage,
    confidence:
      confidence === 'high' && (alternatives.length > 0 || readings.length <= WARM_UP_SECONDS) ? 'medium' : confidence,
    alternatives,
    evidence: present([
      ...(judgement.evidence ?? []),
      describeProcess('Walsender', walsender),
      describeProcess('Apply worker', applyWorker),
    ]),
    advice: present([verdict !== 'unknown' && buyTime(stream, figures), ...(judgement.advice ?? [])]),
    cause: judgement.cause === undefined ? null : `${verdict} ${judgement.cause}`,
    willNotHelp: present(judgement.willNotHelp),
    splitHelps: judgement.splitHelps ?? false,
    figures,
    walsender,
    applyWorker,
    table: judgement.table ?? null,
    publication: judgement.publication ?? null,
  };
}

function describeProcess(name: string, profile: ProcessProfile | null): string | undefined {
  if (!profile) return undefined;
  if (waitShare(profile, 'absent') > 0.9) return `No ${name.toLowerCase()} stays running.`;
  const words: Readonly<Partial<Record<string, string>>> = {
    running: 'running',
    absent: 'stopped',
    hidden: 'hidden from this role',
  };
  const waits = profile.waits
    .filter(({ share }, index) => index === 0 || (index < 4 && share >= 0.03))
    .map(
      ({ event, kind, share }) =>
        `${words[kind] ?? `in ${event}`}${kind === 'idle' ? ' (idle)' : ''} ${formatShare(share)}`,
    );
  const cpu =
    profile.cpu === null
      ? ''
      : `; CPU ${formatShare(profile.cpu)} of a core, waiting for a core ${formatShare(profile.runQueue ?? 0)}`;
  return `${name}: ${waits.join(', ')}${cpu}.`;
}
