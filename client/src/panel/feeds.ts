import type { ServerState, Tick } from '../../../server/src/api/diagnosis';
import {
  HISTORY_SECONDS,
  Monitor,
  type Recording,
  replay,
  SideError,
  type Targets,
} from '../../../server/src/api/live';
import type { SavedConnection } from '../connections/saved-connections';
import { type Moment, remember } from './history';
import type { Mode } from './messages';

/** Where the panel's ticks come from. */
export type Feed = LiveFeed | RecordedFeed;

export class LiveFeed {
  mode: Exclude<Mode, 'recording'> = 'live';
  tick: Tick | undefined;
  moments: readonly Moment[] = [];
  servers: readonly ServerState[] = [];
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

  async start(): Promise<void> {
    try {
      await this.#monitor.start();
    } catch (error) {
      if (!(error instanceof SideError)) throw error;
      this.mode = 'failed';
      this.servers = [{ side: error.side, label: null, version: null, problem: error.message }];
      this.onChange();
    }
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
    this.servers = tick.servers;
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

  get servers(): readonly ServerState[] {
    return this.tick?.servers ?? [];
  }
}
