import { VERDICTS } from '../../../server/src/api/diagnosis';
import type { Watching } from './messages';

interface Status {
  /** The item's text. It is in the status bar's markup, so it holds no name from a server. */
  readonly text: string;
  readonly alarm?: 'warning' | 'error';
}

export function statusOf(state: Pick<Watching, 'mode' | 'servers' | 'streams'> | undefined): Status {
  if (!state || state.mode === 'recording') return { text: '$(pulse) Replint' };
  if (state.mode === 'paused') return { text: '$(debug-pause) Replint: paused' };
  const silent = state.servers.find(({ problem }) => problem !== null);
  if (silent) return { text: `$(debug-disconnect) Replint: no ${silent.side}`, alarm: 'warning' };
  const [worst] = state.streams;
  if (!worst) return { text: `$(pulse) Replint: ${state.servers.length > 0 ? 'no streams' : 'connecting'}` };
  const text = `$(pulse) Replint: ${VERDICTS[worst.verdict].title}`;
  return worst.severity === 'error' || worst.severity === 'warning' ? { text, alarm: worst.severity } : { text };
}
