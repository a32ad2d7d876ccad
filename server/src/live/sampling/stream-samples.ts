import { setTimeout as sleep } from 'node:timers/promises';
import type { Sample } from '../../diagnosis/samples';
import type { Targets } from '../connection/target';
import { SamplingConnection } from './connection';
import { PublisherSampler } from './publisher';
import { SubscriberSampler } from './subscriber';

const SAMPLE_MS = 1000;
const OVERDUE_MS = 2000;

/** Gives a sample at once and then one a second, until the signal aborts or the caller leaves. A failure is a gap. */
export async function* streamSamples(targets: Targets, signal: AbortSignal): AsyncGenerator<Sample> {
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
    await Promise.all(links.map((link) => link.connect()));
    for (let until = 0; !ended.aborted; until = nextDeadline(until)) {
      const [fromPublisher, fromSubscriber] = await Promise.all([
        publisher?.sample(until),
        subscriber?.sample(until),
        sleep(Math.max(0, until - performance.now()), undefined, { signal }).catch(() => undefined),
      ]);
      // An interruption must not hide that a side had gone silent.
      if (signal.aborted && (until === 0 || performance.now() < until + OVERDUE_MS)) return;
      const [ofPublisher, ofSubscriber] = [publisher?.failure, subscriber?.failure];
      yield {
        time: Date.now(),
        publisher: fromPublisher,
        subscriber: fromSubscriber,
        ...((ofPublisher ?? ofSubscriber) && {
          problems: { publisher: ofPublisher?.message, subscriber: ofSubscriber?.message },
          faults: { publisher: ofPublisher?.kind, subscriber: ofSubscriber?.kind },
          addresses: { publisher: publisher?.address, subscriber: subscriber?.address },
        }),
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
