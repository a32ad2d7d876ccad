import type { Tick } from '../diagnosis/diagnosis';
import type { Recording } from '../diagnosis/recording';
import type { Sample } from '../diagnosis/samples';
import { Tracker } from '../diagnosis/tracker';
import type { Targets } from './connection/target';
import { streamSamples } from './sampling/stream-samples';

export const HISTORY_SECONDS = 600;
const WINDOW_SECONDS = 10;

/** Watches servers until it is stopped, and keeps the last HISTORY_SECONDS of samples. */
export class Monitor {
  readonly #tracker = new Tracker(WINDOW_SECONDS, []);
  readonly #history: Sample[] = [];
  #running: AbortController | undefined;
  #finished: Promise<void> = Promise.resolve();

  constructor(
    private targets: Targets,
    private readonly onTick: (tick: Tick) => void,
  ) {}

  /** Resolves with the first tick. A side that cannot be reached, then or later, is a gap and is tried again. */
  start(): Promise<void> {
    return new Promise((resolve, reject) => void this.#run(resolve).then(resolve, reject));
  }

  /** Closes the connections and keeps the history. */
  pause(): void {
    this.#running?.abort();
    this.#running = undefined;
  }

  resume(): void {
    void this.#run();
  }

  /** Goes on with other connections, after a gap in the same history. A paused monitor stays paused. */
  retarget(targets: Targets): void {
    this.targets = targets;
    if (!this.#running) return;
    this.pause();
    this.resume();
  }

  /** Resolves once the connections are closed. */
  stop(): Promise<void> {
    this.pause();
    return this.#finished;
  }

  recording(): Recording {
    return { windowSeconds: WINDOW_SECONDS, samples: [...this.#history], probes: [] };
  }

  #run(onSample?: () => void): Promise<void> {
    if (this.#running) return Promise.resolve();
    const running = (this.#running = new AbortController());
    const run = this.#finished.then(async () => {
      let followsPause = this.#history.length > 0;
      try {
        for await (const sample of streamSamples(this.targets, running.signal)) {
          this.#add(followsPause ? { ...sample, followsPause } : sample);
          followsPause = false;
          onSample?.();
        }
      } finally {
        if (this.#running === running) this.#running = undefined;
      }
    });
    this.#finished = run.catch(() => undefined);
    return run;
  }

  #add(sample: Sample): void {
    if (this.#history.push(sample) > HISTORY_SECONDS) this.#history.shift();
    this.onTick(this.#tracker.add(sample));
  }
}
