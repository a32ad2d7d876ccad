import { noticesOf } from '../diagnosis/notices';
import { MAX_WINDOW_SECONDS, type Recording } from '../diagnosis/recording';
import type { Sample } from '../diagnosis/samples';
import { SIDES } from '../postgres/sides';
import { heldWal } from '../postgres/wal-holders';
import type { Targets } from './connection/target';
import { streamSamples } from './sampling/stream-samples';

interface RecordOptions {
  readonly seconds: number;
  /** Ends the recording early. */
  readonly signal?: AbortSignal;
  readonly onProgress?: (secondsDone: number) => void;
  /** Goes on where a server is down or has no stream, since for a monitoring system that is a result too. */
  readonly acceptsAnyState?: boolean;
}

const SAY_WHY_NOT = ['sides-swapped', 'not-a-pair', 'wal-level', 'no-slots', 'no-subscriptions'];

/** Samples for a fixed time. Throws at once if a server cannot be reached, or there is nothing to diagnose. */
export async function record(targets: Targets, options: RecordOptions): Promise<Recording> {
  const { seconds, signal = new AbortController().signal, onProgress, acceptsAnyState } = options;
  const samples: Sample[] = [];
  for await (const sample of streamSamples(targets, signal)) {
    if (samples.length === 0) checkFirst(sample, acceptsAnyState);
    onProgress?.(samples.length);
    if (samples.push(sample) > seconds) break;
  }
  if (samples.length === 0) throw new Error('Interrupted before the first sample.');
  return { windowSeconds: Math.max(1, Math.min(samples.length - 1, MAX_WINDOW_SECONDS)), samples, probes: [] };
}

function checkFirst(sample: Sample, acceptsAnyState = false): void {
  const { publisher, subscriber, problems, faults } = sample;
  const failed = SIDES.find(
    (side) => problems?.[side] !== undefined && (!acceptsAnyState || faults?.[side] === 'invalid'),
  );
  if (failed) throw new Error(`${failed}: ${problems?.[failed] ?? ''}`);
  const isWalStuck = publisher?.wal && heldWal(publisher.wal).holders.some(({ isStuck }) => isStuck);
  if (acceptsAnyState || publisher?.slots.length || subscriber?.subscriptions.length || isWalStuck) return;
  const reasons = noticesOf(sample).filter(({ id }) => SAY_WHY_NOT.includes(id));
  throw new Error(reasons.map(({ text }) => text).join(' '));
}
