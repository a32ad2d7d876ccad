import { setTimeout as sleep } from 'node:timers/promises';
import type { Sample } from '../../diagnosis/samples';
import type { Targets } from '../connection/target';
import { SamplingConnection } from './connection';
import { PublisherSampler } from './publisher';
import { SubscriberSampler } from './subscriber';

const SAMPLE_MS = 1000;

/**
 * Gives a sample at once and then one a second, until the signal aborts or the caller leaves its loop. With
 * `mustConnect` it throws a SideError if a first connection fails; any other failure is a gap.
 */
export async function* streamSamples(
  targets: Targets,
  signal: AbortSignal,
  mustConnect: boolean,
): AsyncGenerator<Sample> {
  const ending = new AbortController();
  const ended = AbortSignal.any([signal, ending.signal]);
  const publisher =
    targets.publisher && new SamplingConnection('publisher', targets.publisher, PublisherSampler, ended);
  const subscriber =
    targets.subscriber && new SamplingConnection('subscriber', targets.subscriber, SubscriberSampler, ended);
  const links = [publisher, subscriber].filter((link) => link !== undefined);
  const close = (): Promise<unknown> => Promise.all(links.map((link) => link.close()));
  // Closing also ends a query that a silent server leaves unanswered.
  signal.addEventListener('abort', () => void close(), { once: true });
  try {
    const connected = await Promise.allSettled(links.map((link) => link.connect()));
    const failure = connected.find((result) => result.status === 'rejected');
    if (failure && mustConnect && !signal.aborted) throw failure.reason;
    for (let until = 0; ; until = nextDeadline(until)) {
      const [fromPublisher, fromSubscriber] = await Promise.all([
        publisher?.sample(until),
        subscriber?.sample(until),
        sleep(Math.max(0, until - performance.now()), undefined, { signal }).catch(() => undefined),
      ]);
      if (signal.aborted) return;
      const problems = { publisher: publisher?.problem, subscriber: subscriber?.problem };
      yield {
        time: Date.now(),
        publisher: fromPublisher,
        subscriber: fromSubscriber,
        ...((problems.publisher ?? problems.subscriber) && { problems }),
      };
    }
  } finally {
    ending.abort();
    await close();
  }
}

/** Keeps the beat, but never crowds samples together to make up for a slow one. */
function nextDeadline(previous: number): number {
  const now = performance.now();
  return previous + SAMPLE_MS > now + SAMPLE_MS / 2 ? previous + SAMPLE_MS : now + SAMPLE_MS;
}
