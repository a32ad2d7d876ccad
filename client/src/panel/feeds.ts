import type { Tick } from '../../../server/src/api/diagnosis';
import { HISTORY_SECONDS, Monitor, type Recording, replay, type Targets } from '../../../server/src/api/live';
import type { SavedConnection } from '../connections/saved-connections';
import { type Moment, remember } from './history';
import type { Mode } from './messages';

/** Where the panel's ticks come from. */
export type Feed = LiveFeed | RecordedFeed;

export class LiveFeed {
  mode: Exclude<Mode, 'recording'> = 'live';
  tick: Tick | undefined;
  moments: readonly Moment[] = [];
  readonly #monitor: Monitor;

  constructor(
    public connection: SavedConnection,
    targets: Targets,
    private readonly onChange: () => void,
  ) {
    this.#monitor = new Monitor(targets, (tick) => this.#receive(tick));
  }

  get title(): string {
    return this.connection.name;
  }

  start(): Promise<void> {
    return this.#monitor.start();
  }

  /** Takes up an edit of the connection, and keeps the history. `targets` is left out where only the name changed. */
  follow(connection: SavedConnection, targets?: Targets): void {
    this.connection = connection;
    if (targets) this.#monitor.retarget(targets);
    this.onChange();
  }

  pause(): void {
    this.#monitor.pause();
    this.mode = 'paused';
    this.onChange();
  }

  resume(): void {
    this.#monitor.resume();
    this.mode = 'live';
    this.onChange();
  }

  recording(): Recording {
    return this.#monitor.recording();
  }

  stop(): Promise<void> {
    return this.#monitor.stop();
  }

  #receive(tick: Tick): void {
    this.tick = tick;
    this.moments = remember(this.moments, tick, HISTORY_SECONDS);
    this.onChange();
  }
}

export class RecordedFeed {
  readonly mode = 'recording';
  readonly moments: readonly Tick[];
  index: number;

  constructor(
    readonly title: string,
    recording: Recording,
  ) {
    this.moments = replay(recording);
    this.index = this.moments.length - 1;
  }

  get tick(): Tick | undefined {
    return this.moments[this.index];
  }
}
