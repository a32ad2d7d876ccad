import { setTimeout as sleep } from 'node:timers/promises';
import type { Waits } from '../../diagnosis/samples';
import { ConnectionError } from '../connection/error';
import type { Session } from '../connection/session';

const LOOK_MS = 100;
const SAMPLES_BETWEEN_FACTS = 30;

/** Wait events counted over the looks of one sample. */
export class Tally {
  readonly #waits = new Map<string, Waits>();
  looks = 0;

  add(rows: readonly { key: string; wait: string }[]): void {
    this.looks++;
    for (const { key, wait } of rows) {
      const waits = this.of(key);
      waits[wait] = (waits[wait] ?? 0) + 1;
      this.#waits.set(key, waits);
    }
  }

  /** Whether some process was running in at least half of the looks. */
  get isAnyBusy(): boolean {
    return [...this.#waits.values()].some(({ Running = 0 }) => Running * 2 >= this.looks);
  }

  of(key: string): Waits {
    return this.#waits.get(key) ?? {};
  }
}

/**
 * Reads one side: about ten quick looks at wait events a second, then the counters once. Each query covers every
 * stream and runs outside a transaction, inside which the server would repeat its first answer.
 */
export abstract class Sampler<Facts, Sample> {
  #facts: Facts | undefined;
  #samples = 0;

  constructor(readonly session: Session) {}

  /** What changes rarely: settings, privileges, catalogs. */
  abstract readFacts(): Promise<Facts>;
  /** Rows of `key` and `wait`. */
  protected abstract lookSql(): string;
  protected abstract readCounters(facts: Facts, tally: Tally): Promise<Sample>;

  /** Looks at least once, and goes on until `performance.now()` reaches `until`. */
  async sample(until: number, signal?: AbortSignal): Promise<Sample> {
    if (this.#samples++ % SAMPLES_BETWEEN_FACTS === 0) this.#facts = undefined;
    const facts = (this.#facts ??= await this.readFacts());
    const tally = new Tally();
    do {
      tally.add(await this.session.query(this.lookSql(), [], { name: 'look' }));
      // Uneven steps keep the looks from falling in time with a periodic workload.
      const pause = Math.min(LOOK_MS * (0.5 + Math.random()), until - performance.now());
      if (pause > 0) await sleep(pause, undefined, { signal });
    } while (performance.now() < until - 5);
    return this.readCounters(facts, tally).catch((error: unknown) => {
      // Reading /proc fails if the process ends between open and read.
      if (error instanceof ConnectionError) throw error;
      return this.readCounters(facts, tally);
    });
  }
}
