import type { NodeCheck } from '../changes/psql-script';
import { quoteLiteral, quoteName } from '../postgres/quote';
import { type Side, SIDES } from '../postgres/sides';
import { type Diagnosis, type Point, type ServerState, SEVERITIES, type Tick, VERDICTS } from './diagnosis';
import type { SessionFacts } from './facts';
import { isUnhealthy } from './health';
import { noticesOf } from './notices';
import type { Recording } from './recording';
import type { Probe, Sample } from './samples';
import { type Classified, classify } from './verdicts/classify';
import { NO_FIGURES } from './verdicts/figures';
import { rate } from './verdicts/readings';
import { walReportOf } from './wal';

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
  /** Each stream as it last was while every side answered. */
  #lastSeen = new Map<string, Diagnosis>();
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
    if (down.length === 0) this.#remember(classified, shown);
    else this.#doubt(shown, down);
    this.#shown = shown;
    const streams = [...shown.values()].map(({ diagnosis }) => diagnosis).sort(worstFirst);
    const window = this.#run.slice(-this.windowSeconds - 1).map((each) => ({ ...each, syncSlots: [] }));
    return {
      time: sample.time,
      seconds: Math.min(this.#run.length - 1, this.windowSeconds),
      followsPause,
      servers: this.#servers,
      notices: noticesOf(sample, streams),
      wal: walReportOf(sample.publisher, streams, rate(window, ({ publisher }) => publisher?.walLsn) ?? 0),
      streams,
      points: Object.fromEntries(classified.map(({ diagnosis, point }): [string, Point] => [diagnosis.key, point])),
    };
  }

  #serversIn(sample: Sample): ServerState[] {
    return SIDES.filter((side) => sample[side] ?? sample.problems?.[side]).map((side) => {
      const facts = sample[side]?.facts;
      if (facts) {
        const { label, version } = facts;
        return { side, label, address: withoutUser(label), version, problem: null, check: checkOf(side, facts) };
      }
      const given = sample.addresses?.[side];
      const known = this.#servers.find((server) => server.side === side);
      const last = known ?? { side, label: null, address: given && withoutUser(given), version: null };
      return { ...last, problem: sample.problems?.[side] ?? null, fault: sample.faults?.[side] };
    });
  }

  #remember(classified: readonly Classified[], shown: ReadonlyMap<string, Shown>): void {
    this.#lastSeen = new Map(
      classified.flatMap(({ diagnosis: { key }, isWarmingUp }) => {
        const seen = (isWarmingUp ? this.#lastSeen.get(key) : undefined) ?? shown.get(key)?.diagnosis;
        return seen ? [[key, seen] as const] : [];
      }),
    );
  }

  /** No stream is healthy while a side is silent, and one that only that side knows of stays listed. */
  #doubt(shown: Map<string, Shown>, down: readonly ServerState[]): void {
    for (const [key, { diagnosis }] of new Map([...this.#shown, ...shown])) {
      const live = shown.get(key)?.diagnosis;
      if (live && live.verdict !== 'healthy' && live.verdict !== 'unknown') continue;
      const doubted = outOfSight(diagnosis, down, live, this.#lastSeen.get(key));
      shown.set(key, { diagnosis: doubted, contradictions: PATIENCE });
    }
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

/** `live` is what the other side still shows, and `before` what both showed last. */
function outOfSight(known: Diagnosis, down: readonly ServerState[], live?: Diagnosis, before?: Diagnosis): Diagnosis {
  const sides = down.map(({ side }) => side).join(' and the ');
  const wasUnwell = before && isUnhealthy(before);
  return {
    ...known,
    slot: known.slot ?? before?.slot ?? null,
    subscription: known.subscription ?? before?.subscription ?? null,
    verdict: 'unknown',
    severity: 'warning',
    summary: `There is no verdict while the ${sides} cannot be reached.`,
    stage: null,
    confidence: 'low',
    alternatives: wasUnwell && before.verdict !== 'unknown' ? [before.verdict] : [],
    evidence: [
      ...down.flatMap(({ problem }) => problem ?? []),
      ...(wasUnwell ? [`Until then: ${before.summary}`, ...before.evidence] : []),
    ],
    advice: [
      { text: `If the ${sides} stopped, start ${down.length > 1 ? 'them' : 'it'}. Otherwise mend the connection.` },
    ],
    cause: wasUnwell ? before.cause : 'out of sight',
    willNotHelp: [],
    splitHelps: false,
    figures: live?.figures ?? NO_FIGURES,
    walsender: live?.walsender ?? null,
    applyWorker: live?.applyWorker ?? null,
    table: null,
    publication: null,
  };
}

function withoutUser(label: string): string {
  return label.replace(/^[^/]*@/, '');
}

/** A server shares its system identifier with its standbys. */
function checkOf(node: Side, { database, systemId, isStandby }: SessionFacts): NodeCheck {
  const conditions = [
    `current_database() = ${quoteLiteral(database)}`,
    systemId && `(SELECT system_identifier::text FROM pg_control_system()) = ${quoteLiteral(systemId)}`,
    isStandby !== undefined && `${isStandby ? '' : 'NOT '}pg_is_in_recovery()`,
  ];
  const otherwise = `Replint sampled database ${quoteName(database)} of one server, and this is another`;
  return { node, condition: conditions.filter(Boolean).join(' AND '), otherwise };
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
