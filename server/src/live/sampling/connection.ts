import type { Side } from '../../postgres/sides';
import { SideError } from '../connection/error';
import { openSession, type Session } from '../connection/session';
import { labelOf, type Target } from '../connection/target';

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 15_000;

interface SideSampler<Sample> {
  readonly session: Session;
  sample(until: number, signal: AbortSignal): Promise<Sample>;
}

/** The one connection to a side, from a start to the next stop. It reconnects without holding up the other side. */
export class SamplingConnection<Sample> {
  #sampler: SideSampler<Sample> | undefined;
  #connecting: Promise<void> | undefined;
  #failures = 0;
  #retryAt = 0;
  /** Why the last `sample` gave nothing. */
  failure: SideError | undefined;

  constructor(
    private readonly side: Side,
    private readonly target: Target,
    private readonly SamplerClass: new (session: Session) => SideSampler<Sample>,
    private readonly signal: AbortSignal,
  ) {}

  /** Undefined if the connection string is invalid. */
  get address(): string | undefined {
    return this.failure?.kind === 'invalid' ? undefined : labelOf(this.target.text);
  }

  /** Never throws: `failure` says what went wrong. */
  async connect(): Promise<void> {
    try {
      this.#sampler = new this.SamplerClass(await openSession(this.target, { signal: this.signal }));
    } catch (error) {
      this.#fail(error);
    }
  }

  async sample(until: number): Promise<Sample | undefined> {
    const sampler = this.#sampler;
    if (!sampler) {
      if (performance.now() >= this.#retryAt) this.#reconnect();
      return undefined;
    }
    try {
      const sample = await sampler.sample(until, this.signal);
      this.#failures = 0;
      this.failure = undefined;
      return sample;
    } catch (error) {
      this.#fail(error);
      this.#sampler = undefined;
      await sampler.session.close();
      return undefined;
    }
  }

  /** Call it after aborting the signal. */
  async close(): Promise<void> {
    await this.#connecting;
    await this.#sampler?.session.close();
  }

  #reconnect(): void {
    this.#connecting ??= this.connect().finally(() => (this.#connecting = undefined));
  }

  #fail(cause: unknown): void {
    this.failure = new SideError(this.side, cause);
    this.#retryAt = performance.now() + Math.min(FIRST_RETRY_MS * 2 ** this.#failures++, LONGEST_RETRY_MS);
  }
}
