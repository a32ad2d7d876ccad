import { SIDES } from '../postgres/sides';
import { type Diagnosis, type Point, type ServerState, SEVERITIES, type Tick, VERDICTS } from './diagnosis';
import { noticesOf } from './notices';
import type { Recording } from './recording';
import type { Probe, Sample } from './samples';
import { type Classified, classify } from './verdicts/classify';
import { NO_FIGURES } from './verdicts/figures';

/** The most that the classifier looks back: further than any window, and than a connector's silence. */
const RUN_SECONDS = 90;
/** A longer step between samples, as when a laptop sleeps, breaks the run. */
const LONGEST_STEP_MS = 30_000;
/** How many ticks in a row must contradict the verdict on show before it changes. */
const PATIENCE = 3;

const VERDICT_ORDER = Object.keys(VERDICTS);
const NAME_ORDER = new Intl.Collator('en', { numeric: true });

interface Shown {
  readonly diagnosis: Diagnosis;
  /** Contrary ticks in a row. A stand-in for a verdict starts at PATIENCE, so that it yields at once. */
  readonly contradictions: number;
}

/** Turns samples, one by one, into ticks. It does no I/O, so a recording gives the ticks that were seen live. */
export class Tracker {
  #run: Sample[] = [];
  #shown = new Map<string, Shown>();
  #servers: readonly ServerState[] = [];

  constructor(
    private readonly windowSeconds: number,
    private readonly probes: readonly Probe[],
  ) {}

  add(sample: Sample): Tick {
    const previous = this.#run.at(-1);
    const followsPause =
      !!previous && (!!sample.followsPause || Math.abs(sample.time - previous.time) > LONGEST_STEP_MS);
    // No difference is ever taken across a gap: the server may have restarted, or be another one.
    const isBreak = followsPause || SIDES.some((side) => !previous?.[side] !== !sample[side]);
    this.#run = isBreak ? [sample] : [...this.#run.slice(-RUN_SECONDS), sample];
    this.#servers = this.#serversIn(sample);

    const classified = classify(this.#run, this.windowSeconds, this.probes);
    const shown = new Map(classified.map((stream) => [stream.diagnosis.key, this.#steady(stream)]));
    const down = this.#servers.filter(({ problem }) => problem !== null);
    // A stream that only a silent server knows of stays listed.
    for (const [key, { diagnosis }] of this.#shown) {
      if (down.length === 0 || shown.has(key)) continue;
      shown.set(key, { diagnosis: outOfSight(diagnosis, down), contradictions: PATIENCE });
    }
    this.#shown = shown;
    return {
      time: sample.time,
      seconds: Math.min(this.#run.length - 1, this.windowSeconds),
      followsPause,
      servers: this.#servers,
      notices: noticesOf(sample),
      wal: null,
      streams: [...shown.values()].map(({ diagnosis }) => diagnosis).sort(worstFirst),
      points: Object.fromEntries(classified.map(({ diagnosis, point }): [string, Point] => [diagnosis.key, point])),
    };
  }

  #serversIn(sample: Sample): ServerState[] {
    return SIDES.filter((side) => sample[side] ?? sample.problems?.[side]).map((side) => {
      const { label = null, version = null } =
        sample[side]?.facts ?? this.#servers.find((known) => known.side === side) ?? {};
      return { side, label, version, problem: sample[side] ? null : (sample.problems?.[side] ?? null) };
    });
  }

  /** Holds a verdict through a few contrary ticks, while its figures stay live. */
  #steady({ diagnosis, isWarmingUp }: Classified): Shown {
    const held = this.#shown.get(diagnosis.key);
    // The first full window overrules what part of one suggested.
    const isFresh = isWarmingUp || this.#run.length === this.windowSeconds + 1;
    if (!held || isFresh || held.diagnosis.verdict === diagnosis.verdict || held.contradictions + 1 >= PATIENCE) {
      return { diagnosis, contradictions: isWarmingUp ? PATIENCE : 0 };
    }
    const { figures, walsender, applyWorker } = diagnosis;
    return {
      diagnosis: { ...held.diagnosis, figures, walsender, applyWorker },
      contradictions: held.contradictions + 1,
    };
  }
}

function outOfSight({ key, slot, subscription }: Diagnosis, down: readonly ServerState[]): Diagnosis {
  return {
    key,
    slot,
    subscription,
    verdict: 'unknown',
    severity: 'warning',
    summary: `There are no samples while the ${down.map(({ side }) => side).join(' and the ')} cannot be reached.`,
    stage: null,
    confidence: 'low',
    alternatives: [],
    evidence: down.flatMap(({ problem }) => problem ?? []),
    advice: [],
    cause: null,
    willNotHelp: [],
    splitHelps: false,
    figures: NO_FIGURES,
    walsender: null,
    applyWorker: null,
    table: null,
    publication: null,
  };
}

/** Lag is no tie-breaker, or streams in the same state would swap places from tick to tick. */
function worstFirst(a: Diagnosis, b: Diagnosis): number {
  return (
    SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) ||
    VERDICT_ORDER.indexOf(a.verdict) - VERDICT_ORDER.indexOf(b.verdict) ||
    NAME_ORDER.compare(a.key, b.key)
  );
}

export function replay({ windowSeconds, probes, samples }: Recording): Tick[] {
  const tracker = new Tracker(windowSeconds, probes);
  return samples.map((sample) => tracker.add(sample));
}

/** The last tick of `replay`, without holding all the others. */
export function conclude({ windowSeconds, probes, samples }: Recording): Tick {
  const tracker = new Tracker(windowSeconds, probes);
  let tick: Tick | undefined;
  for (const sample of samples) tick = tracker.add(sample);
  if (!tick) throw new Error('The recording has no samples.');
  return tick;
}
