import { noticesOf } from '../diagnosis/notices';
import { MAX_WINDOW_SECONDS, type Recording } from '../diagnosis/recording';
import type { Sample } from '../diagnosis/samples';
import type { Targets } from './connection/target';
import { streamSamples } from './sampling/stream-samples';

interface RecordOptions {
  readonly seconds: number;
  /** Ends the recording early. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (secondsDone: number) => void;
}

/** Samples for a fixed time. Throws at once if a server cannot be reached, or there is no stream to diagnose. */
export async function record(targets: Targets, { seconds, signal, onProgress }: RecordOptions): Promise<Recording> {
  const samples: Sample[] = [];
  for await (const sample of streamSamples(targets, signal ?? new AbortController().signal, true)) {
    if (samples.length === 0) checkFirst(sample);
    onProgress?.(samples.length);
    if (samples.push(sample) > seconds) break;
  }
  return { windowSeconds: Math.max(1, Math.min(samples.length - 1, MAX_WINDOW_SECONDS)), samples, probes: [] };
}

function checkFirst(sample: Sample): void {
  const problem = sample.problems?.publisher ?? sample.problems?.subscriber;
  if (problem !== undefined) throw new Error(problem);
  if (sample.publisher?.slots.length || sample.subscriber?.subscriptions.length) return;
  const reasons = noticesOf(sample).filter(({ id }) => !id.startsWith('cannot-see'));
  const hint = sample.publisher && sample.subscriber ? ' Are the two the wrong way round?' : '';
  throw new Error(reasons.map(({ text }) => text).join(' ') + hint);
}
