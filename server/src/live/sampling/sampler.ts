import { setTimeout as sleep } from 'node:timers/promises';
import type { Unread, Waits } from '../../diagnosis/samples';
import type { Session } from '../connection/session';
import { Evidence } from '../evidence';
import { CLOCK } from './sql';

const LOOK_MS = 100;
const SAMPLES_BETWEEN_FACTS = 30;

interface Look {
  readonly key: string;
  readonly wait: string;
}

/** Wait events counted over the looks of one sample. */
export class Tally {
  readonly #waits = new Map<string, Waits>();
  #isBlind = false;
  looks = 0;

  /** Takes undefined for a look that the server refused. */
  add(rows: readonly Look[] | undefined): void {
    this.looks++;
    this.#isBlind ||= !rows;
    for (const { key, wait } of rows ?? []) {
      const waits = this.#waits.get(key) ?? {};
      waits[wait] = (waits[wait] ?? 0) + 1;
      this.#waits.set(key, waits);
    }
  }

  /** Whether some process was running in at least half of the looks. */
  get isAnyBusy(): boolean {
    return [...this.#waits.values()].some(({ Running = 0 }) => Running * 2 >= this.looks);
  }

  /** Refused looks must not make a process that may exist seem absent. */
  of(key: string, mayExist: boolean): Waits {
    if (this.#isBlind) return mayExist ? { Hidden: this.looks } : {};
    return this.#waits.get(key) ?? {};
  }
}

/** What every sample has beside its side's own counters. */
interface Common<Facts> {
  readonly facts: Facts;
  readonly clock: number;
  readonly looks: number;
  readonly unread?: Unread[];
}

export type Counters<Sample> = Omit<Sample, keyof Common<unknown>>;

/**
 * Reads one side: about ten quick looks at wait events a second, then the counters once. Each query covers every
 * stream and is a transaction of its own, since within one the server would repeat its first answer.
 */
export abstract class Sampler<Facts, Own> {
  #facts: Facts | undefined;
  #samples = 0;
  protected readonly evidence: Evidence;

  constructor(readonly session: Session) {
    this.evidence = new Evidence(session);
  }

  /** What changes rarely: settings, privileges, catalogs. */
  protected abstract readFacts(): Promise<Facts>;
  /** Rows of `key` and `wait`. */
  protected abstract lookSql(): string;
  protected abstract readCounters(facts: Facts, tally: Tally): Promise<Own>;

  /** Looks at least once, and goes on until `performance.now()` reaches `until`. */
  async sample(until: number, signal?: AbortSignal): Promise<Own & Common<Facts>> {
    if (this.#samples++ % SAMPLES_BETWEEN_FACTS === 0) this.#facts = undefined;
    const facts = (this.#facts ??= await this.readFacts());
    const tally = new Tally();
    do {
      tally.add(await this.evidence.rows<Look>('wait events', this.lookSql()));
      // Uneven steps keep the looks from falling in time with a periodic workload.
      const pause = Math.min(LOOK_MS * (0.5 + Math.random()), until - performance.now());
      if (pause > 0) await sleep(pause, undefined, { signal });
    } while (performance.now() < until - 5);
    const { clock } = await this.session.queryRow<{ clock: number }>(CLOCK, [], { name: 'clock' });
    const counters = await this.readCounters(facts, tally);
    const { unread } = this.evidence;
    return { facts, clock, looks: tally.looks, ...counters, ...(unread.length > 0 && { unread }) };
  }
}
