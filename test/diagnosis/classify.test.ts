// Real recordings, altered to hold what is hard to provoke on demand.
import { describe, expect, test } from 'vitest';
import type { Recording } from '../../server/src/diagnosis/recording';
import type { Sample } from '../../server/src/diagnosis/samples';
import { conclude, replay } from '../../server/src/diagnosis/tracker';
import { onlySide, streamOf } from '../live/expectations';
import { nameOf, type State } from '../live/states';
import { takesOf } from '../live/stored';

const MB = 1024 * 1024;

/** A state's recording with that one stream, changed by `alter` sample by sample. */
function altered(state: State, alter?: (parts, index: number) => void, version = 18): Recording {
  const recording = takesOf(state, version).postgres;
  const name = `${nameOf(state)}_sub`;
  for (const [index, { publisher, subscriber }] of recording.samples.entries()) {
    publisher.slots = publisher.slots.filter((slot) => slot.name === name);
    subscriber.subscriptions = subscriber.subscriptions.filter((subscription) => subscription.name === name);
    const [[slot], [subscription]] = [publisher.slots, subscriber.subscriptions];
    alter?.({ publisher, subscriber, slot, subscription, worker: subscription?.workers[0] }, index);
  }
  return recording;
}

const only = (recording: Recording) => conclude(recording).streams[0]!;

/** Lets a process run all the time, with these shares of a core and of its run queue. */
function schedule(process, clock: number, cpu: number, runQueue: number) {
  process.schedstat = [(clock % 1e7) * 1e6 * cpu, (clock % 1e7) * 1e6 * runQueue];
}

/** A long run of one state's last sample, a second apart. */
function repeated(state: State, seconds: number, alter: (sample: Sample, second: number) => void): Recording {
  const last = altered(state).samples.at(-1)!;
  const samples = Array.from({ length: seconds }, (_, second) => {
    const sample = structuredClone(last);
    sample.time = sample.publisher.clock = sample.subscriber.clock = second * 1000;
    alter(sample, second);
    return sample;
  });
  return { windowSeconds: 10, probes: [], samples };
}

describe('CPU', () => {
  test.each([
    [0.95, 0.04, 'decode-cpu', 'high', []],
    [0.5, 0.5, 'decode-cpu', 'medium', ['publisher-starved']],
    [0.29, 0.7, 'publisher-starved', 'medium', ['decode-cpu']],
    [0.05, 0, 'publisher-starved', 'high', []],
  ])(
    'a running walsender with %d of a core and %d in the queue is %s',
    (cpu, queue, verdict, confidence, alternatives) => {
      const recording = altered('decode-cpu', ({ slot, publisher }) =>
        schedule(slot.sender, publisher.clock, cpu, queue),
      );
      expect(only(recording)).toMatchObject({ verdict, confidence, alternatives });
    },
  );

  test('a split is advised at a full core, and not for a starved worker', () => {
    const at = (cpu: number) =>
      only(altered('apply-cpu', ({ worker, subscriber }) => schedule(worker, subscriber.clock, cpu, 1 - cpu)));
    expect(at(0.97).advice.map(({ text }) => text)).toContainEqual(expect.stringMatching(/^Split/));
    expect(at(0.1)).toMatchObject({
      verdict: 'apply-cpu',
      evidence: expect.arrayContaining([expect.stringContaining('starved')]),
    });
    expect(JSON.stringify(at(0.1).advice)).toMatch(/^(?!.*split).*more CPU/i);
  });

  test('a reused pid makes no spike', () => {
    const recording = altered('healthy', ({ slot, publisher }, index) => {
      schedule(slot.sender, publisher.clock, 0.02, 0);
      if (index < 3) return;
      slot.sender.startedAt += 60_000;
      slot.sender.schedstat[0] += 1e12;
    });
    expect(only(recording).walsender!.cpu).toBeCloseTo(0.02);
  });
});

describe('errors', () => {
  test('old errors, and counters that are reset, leave a stream healthy', () => {
    const recording = altered('healthy', ({ subscription }, index) => (subscription.applyErrors = index < 3 ? 70 : 0));
    expect(only(recording).verdict).toBe('healthy');
  });

  test('an error that the worker has got past does not stand', () => {
    const recording = altered('healthy', ({ subscription }, index) => (subscription.applyErrors = index < 1 ? 0 : 1));
    expect(only(recording)).toMatchObject({ verdict: 'healthy', figures: { applyErrors: 1 } });
  });

  test('a stream that fails is not said to catch up, though its slot moved on the way to the error', () => {
    const recording = altered('apply-error', ({ slot }, index) => (slot.confirmedLsn -= index < 1 ? 9 * MB : 0));
    expect(only(recording)).toMatchObject({ verdict: 'apply-error', figures: { drainRate: 0, catchUpSeconds: null } });
  });

  test('a stream keeps its names when a side goes silent before the first verdict', () => {
    const { samples, ...recording } = altered('healthy');
    const silent = { ...samples[2], subscriber: undefined, problems: { subscriber: 'It did not answer.' } };
    expect(only({ ...recording, samples: [...samples.slice(0, 2), silent] })).toMatchObject({
      subscription: 'healthy_sub',
      verdict: 'unknown',
      evidence: ['It did not answer.'],
    });
  });

  test('a window too short for a retry admits it', () => {
    const recording = altered('apply-error', ({ subscription, slot }) => {
      Object.assign(subscription, { applyErrors: 4, conflicts: null, tables: [] });
      Object.assign(slot, { transactions: 0, inactiveSince: null, waits: {} });
    });
    expect(only({ ...recording, windowSeconds: 3, samples: recording.samples.slice(-4) })).toMatchObject({
      verdict: 'apply-error',
      confidence: 'low',
      alternatives: ['walsender-error', 'cannot-connect'],
    });
  });

  test('a publication that does not exist fails the walsender up to 17', () => {
    const recording = altered('walsender-error', ({ subscription }) => (subscription.publications = ['typo']), 17);
    expect(only(recording)).toMatchObject({ verdict: 'walsender-error', publication: 'typo' });
  });

  test("another subscription's risky filter is not blamed", () => {
    expect(streamOf(takesOf('apply-error', 16).monitor, 'apply_error')).toMatchObject({
      verdict: 'apply-error',
      publication: null,
    });
  });
});

test('a slow link is found while socket buffers still spare the walsender any wait', () => {
  const recording = altered('network', ({ publisher, slot }) => {
    slot.waits = { 'Client:WalSenderWaitForWal': publisher.looks };
    slot.sender.sentLsn = publisher.walLsn;
  });
  expect(only(recording)).toMatchObject({ verdict: 'network', confidence: 'medium' });
});

describe('figures', () => {
  const lagging = (written: number, drained: number) =>
    only(
      repeated('network', 11, ({ publisher, subscriber }, second) => {
        const [slot] = publisher.slots;
        publisher.walLsn = (500 + written * second) * MB;
        slot.confirmedLsn = slot.restartLsn = 100 * MB;
        slot.sender.sentLsn = subscriber.subscriptions[0].workers[0].receivedLsn = (100 + drained * second) * MB;
        slot.safeWalBytes = 600 * MB;
      }),
    ).figures;

  test('the drain rate does not wait for a confirmation', () => {
    expect(lagging(1, 3)).toMatchObject({
      lagBytes: 410 * MB,
      walRate: MB,
      drainRate: 3 * MB,
      trend: 'catching up',
      catchUpSeconds: 205,
      slotLostSeconds: null,
    });
  });

  test('a slot that falls behind is told when it will be lost', () => {
    expect(lagging(5, 2)).toMatchObject({ trend: 'falling behind', catchUpSeconds: null, slotLostSeconds: 200 });
  });
});

test('a consumer that confirms every half minute is healthy, until it stops', () => {
  const recording = repeated('not-confirming', 160, ({ publisher }, second) => {
    const [slot] = publisher.slots;
    publisher.walLsn = slot.sender.sentLsn = (100 + second) * MB;
    slot.confirmedLsn = (100 + Math.min(90, second - (second % 30))) * MB;
  });
  const verdicts = replay(onlySide('publisher', recording)).map(({ streams }) => streams[0]!);
  expect(new Set(verdicts.slice(33, 150).map(({ verdict }) => verdict))).toEqual(new Set(['healthy']));
  expect(verdicts.at(-1)).toMatchObject({
    verdict: 'not-confirming',
    alternatives: expect.not.arrayContaining(['healthy']),
  });
});

describe('over time', () => {
  const verdictsOf = (recording: Recording) => replay(recording).map(({ streams }) => streams[0]!.verdict);
  const disabledWhen = (isDisabled: (second: number) => boolean) =>
    repeated('healthy', 30, ({ publisher, subscriber }, second) => {
      publisher.walLsn = publisher.slots[0].confirmedLsn = subscriber.subscriptions[0].workers[0].receivedLsn;
      subscriber.subscriptions[0].isEnabled = !isDisabled(second);
    });

  test('a verdict outlasts two contrary ticks, and yields to a third', () => {
    expect(verdictsOf(disabledWhen((second) => second > 12 && second % 3 > 0)).slice(3)).toEqual(
      Array(27).fill('healthy'),
    );
    expect(verdictsOf(disabledWhen((second) => second >= 20)).indexOf('slot-inactive')).toBe(22);
  });

  test('a slot stays listed through a gap, and no rate is taken across it', () => {
    const recording = repeated('not-confirming', 12, (sample, second) => {
      sample.publisher.walLsn += second > 6 ? 1000 * MB : 0;
      sample.subscriber = undefined;
      if (second === 6) Object.assign(sample, { publisher: undefined, problems: { publisher: 'Gone.' } });
    });
    const ticks = replay(recording);
    expect(ticks[6]).toMatchObject({ points: {}, streams: [{ verdict: 'unknown', alternatives: ['not-confirming'] }] });
    expect(ticks[6].streams[0].evidence.slice(0, 2)).toEqual(['Gone.', expect.stringMatching(/^Until then: /)]);
    expect(ticks.flatMap(({ points }) => Object.values(points)).filter(({ walRate }) => walRate)).toEqual([]);
  });
});
