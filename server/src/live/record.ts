import { openSession } from './connection/session';
import type { Target } from './connection/target';
import { noticesOf } from './notices';
import { MAX_WINDOW_SECONDS, type Recording } from './recording';
import type { Probe, Sample } from './samples';
import { PROBE_SECONDS, probeSlot } from './sampling/probe';
import { streamSamples, type Targets } from './sampling/stream-samples';
import { conclude } from './tracker';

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
  throw new Error(reasons.map(({ text }) => text).join(' '));
}

/** Probes each slot whose walsender may be failing, and adds the results to the recording. */
export async function addProbes(recording: Recording, target: Target): Promise<Recording> {
  const { publisher, subscriber } = recording.samples.at(-1) ?? {};
  const suspects = conclude(recording).streams.filter(({ verdict, alternatives }) =>
    [verdict, ...alternatives].some((one) => ['walsender-error', 'apply-error', 'slot-inactive'].includes(one)),
  );
  const slots = publisher?.slots.filter(
    ({ name, plugin }) => plugin === 'pgoutput' && suspects.some(({ slot }) => slot === name),
  );
  if (!publisher || !slots?.length) return recording;

  const { facts } = publisher;
  const filtered = facts.publications.filter(({ hasFilter }) => hasFilter).map(({ name }) => name);
  const probes: Probe[] = [];
  const session = await openSession(target, { timeoutSeconds: PROBE_SECONDS });
  try {
    for (const { name: slot, database } of slots) {
      const subscription = suspects.find((stream) => stream.slot === slot)?.subscription;
      const known = subscriber?.subscriptions.find(({ name }) => name === subscription)?.publications;
      const skipped =
        database !== facts.database
          ? `the slot belongs to database ${database}, so connect to that`
          : !known && filtered.length === 0 && 'only the subscriber knows its publications, and none has a row filter';
      probes.push(
        skipped
          ? { slot, outcome: 'inconclusive', message: skipped }
          : await probeSlot(session, slot, known ?? filtered, !known),
      );
    }
  } finally {
    await session.close();
  }
  return { ...recording, probes };
}
