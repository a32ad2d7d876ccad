import { type Tick, VERDICTS } from '../../../server/src/api/diagnosis';

export interface Status {
  /** The item's text. It is in the status bar's markup, so it holds no name from a server. */
  readonly text: string;
  readonly alarm?: 'warning' | 'error';
}

export interface Watch {
  readonly title: string;
  readonly mode: 'live' | 'paused';
  readonly tick: Pick<Tick, 'servers' | 'streams' | 'notices' | 'wal'> | undefined;
}

const MISPAIRINGS: Partial<Record<string, string>> = { 'not-a-pair': 'not a pair', 'sides-swapped': 'sides swapped' };

export function statusOf(watch: Watch | undefined): Status {
  if (!watch) return { text: '$(pulse) Replint' };
  if (watch.mode === 'paused') return { text: '$(debug-pause) Replint: paused' };
  if (!watch.tick) return { text: '$(pulse) Replint: connecting' };
  const { servers, streams, notices, wal } = watch.tick;
  const silent = servers.find(({ problem }) => problem !== null);
  if (silent) return { text: `$(debug-disconnect) Replint: no ${silent.side}`, alarm: 'warning' };
  const [mispairing] = notices.flatMap(({ id }) => MISPAIRINGS[id] ?? []);
  if (mispairing) return { text: `$(warning) Replint: ${mispairing}`, alarm: 'warning' };
  const [worst] = streams;
  const text = `$(pulse) Replint: ${worst ? VERDICTS[worst.verdict].title : 'no streams'}`;
  if (worst?.severity === 'error' || worst?.severity === 'warning') return { text, alarm: worst.severity };
  return wal?.severity === 'warning' ? { text: '$(warning) Replint: WAL held', alarm: 'warning' } : { text };
}
