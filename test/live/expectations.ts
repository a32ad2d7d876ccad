// What every role, and each side alone, must make of a scene. Live runs and stored recordings face the same checks.
import { expect } from 'vitest';
import type { Diagnosis, Verdict } from '../../server/src/diagnosis/diagnosis';
import type { Recording } from '../../server/src/diagnosis/recording';
import { remediesIn, stepsOf } from '../../server/src/diagnosis/steps';
import { conclude } from '../../server/src/diagnosis/tracker';
import type { Side } from '../../server/src/postgres/sides';
import type { Takes } from './scenes';
import { nameOf, type State } from './states';

export function onlySide(side: Side, recording: Recording): Recording {
  return { ...recording, samples: recording.samples.map((sample) => ({ time: sample.time, [side]: sample[side] })) };
}

export function streamOf(recording: Recording, name: string): Diagnosis {
  const stream = conclude(recording).streams.find(({ key }) => key === `slot ${name}_sub`);
  if (!stream) throw new Error(`There is no stream ${name}`);
  return stream;
}

const NOT_POSTGRES: State[] = ['consumer-slow', 'not-confirming'];
/** These rest on catalogs and counters, which any role can read. */
const NEED_NO_WAITS: State[] = [
  'slot-lost',
  'slot-inactive',
  'apply-error',
  'walsender-error',
  'cannot-connect',
  'initial-sync',
  'sync-error',
];
const FROM_PUBLISHER_ALONE: State[] = [
  'healthy',
  'slot-lost',
  'slot-inactive',
  'decode-cpu',
  'decode-spill',
  'publisher-starved',
  ...NOT_POSTGRES,
];
const FROM_SUBSCRIBER_ALONE: State[] = [
  'apply-cpu',
  'apply-seq-scan',
  'apply-io',
  'apply-blocked',
  'apply-error',
  'slot-inactive',
  'cannot-connect',
  'initial-sync',
  'sync-error',
];

const possible = ({ verdict, alternatives }: Diagnosis) => [verdict, ...alternatives];

/** Other work on the test machine can truly starve a decoding walsender, and the verdict must then say so. */
function truthOf(state: State, { walsender }: Diagnosis): Verdict {
  const isStarved = state === 'decode-cpu' && walsender!.cpu !== null && walsender!.cpu < 0.35;
  return isStarved ? 'publisher-starved' : state;
}

export function expectState(state: State, takes: Takes): void {
  const from = (recording: Recording) => streamOf(recording, nameOf(state));
  const is = (stream: Diagnosis, verdict: Verdict, view: string) =>
    expect(stream.verdict, `${view}: ${stream.summary} ${stream.evidence.join(' ')}`).toBe(verdict);

  // 14 counts no errors, and before 17 a walsender that fails at once leaves a trace only if a look happens to catch it.
  if (state === 'walsender-error' && takes.postgres.samples[0]!.subscriber!.facts.version === 14) {
    for (const take of Object.values(takes)) expect(possible(from(take))).toContain(state);
    return;
  }

  for (const role of ['postgres', 'helped'] as const) {
    const stream = from(takes[role]);
    is(stream, truthOf(state, stream), role);
    if (stream.subscription && stream.slot) expect(stream.alternatives.length).toBeLessThanOrEqual(2);
    if (state !== 'healthy') expect(stream.advice.length * stream.willNotHelp.length).toBeGreaterThan(0);
  }

  const monitored = from(takes.monitor);
  is(monitored, state === 'publisher-starved' ? 'decode-cpu' : state, 'pg_monitor');
  if (monitored.verdict === 'decode-cpu') {
    expect(monitored).toMatchObject({
      alternatives: ['publisher-starved'],
      confidence: expect.not.stringMatching('high'),
    });
    expect(JSON.stringify(remediesIn(monitored.advice))).toContain('SECURITY DEFINER');
  }

  const blind = from(takes.plain);
  is(blind, NEED_NO_WAITS.includes(state) ? state : 'unknown', 'no grants');
  if (blind.verdict === 'unknown')
    expect(remediesIn(blind.advice)[0]!.steps[0]!.sql).toBe('GRANT pg_monitor TO plain;');

  if (state !== 'cannot-connect') {
    const alone = from(onlySide('publisher', takes.postgres));
    expect(alone.subscription).toBeNull();
    if (FROM_PUBLISHER_ALONE.includes(state)) is(alone, truthOf(state, alone), 'publisher alone');
    else expect(possible(alone), 'publisher alone').toContain(state);
  }
  if (!NOT_POSTGRES.includes(state)) {
    const alone = from(onlySide('subscriber', takes.postgres));
    expect(alone).toMatchObject({
      slot: null,
      verdict: expect.not.stringMatching('healthy'),
      figures: { lagBytes: null },
    });
    if (FROM_SUBSCRIBER_ALONE.includes(state)) is(alone, state, 'subscriber alone');
    else expect(possible(alone), 'subscriber alone').toContain(state);
  }
  DETAILS[state]?.(from(takes.postgres));
}

const words = (items: readonly object[]) => JSON.stringify(items);

const DETAILS: Partial<Record<State, (stream: Diagnosis) => void>> = {
  healthy: ({ figures, advice }) => {
    expect(figures).toMatchObject({ trend: 'caught up', slotLostSeconds: null });
    expect(figures.walRate).toBeGreaterThan(0);
    expect(advice).toEqual([]);
  },
  'apply-cpu': ({ advice, summary, table, splitHelps }) => {
    expect(splitHelps).toBe(!summary.includes('starved'));
    expect(table).toEqual({ schema: 'public', name: 'apply_cpu' });
    expect(words(advice).includes('replint split public.apply_cpu')).toBe(splitHelps);
  },
  'apply-seq-scan': ({ table, advice }) => {
    expect(table).toEqual({ schema: 'public', name: 'apply_seq_scan' });
    expect(words(advice)).not.toMatch(/split|bandwidth/i);
  },
  'apply-io': ({ advice }) =>
    expect(stepsOf(advice)[0]!.sql).toBe('ALTER SUBSCRIPTION apply_io_sub SET (synchronous_commit = off);'),
  'apply-blocked': ({ figures, advice, table }) => {
    expect(table).toEqual({ schema: 'public', name: 'apply_blocked' });
    expect(figures.blockers).toMatchObject([{ application: 'nightly report', state: 'idle in transaction' }]);
    expect(remediesIn(advice).map(({ id }) => id)).toEqual(['await-transaction', 'end-transaction']);
    expect(stepsOf(advice)[0]!.sql).toContain(`pid = ${figures.blockers[0]!.pid} `);
  },
  'walsender-error': ({ publication, table, advice, willNotHelp }) => {
    expect([publication, table!.name]).toEqual(['walsender_error_pub', 'walsender_error']);
    expect(words(advice)).toContain('::bigint');
    expect(willNotHelp.join()).toContain('SKIP');
  },
  'decode-spill': ({ advice }) => expect(words(advice)).toMatch(/logical_decoding_work_mem = '256MB'.*streaming = on/),
  network: ({ advice, figures }) => {
    expect(words(advice)).toContain('bandwidth');
    expect(words(advice)).not.toMatch(/split/i);
    expect(figures.lagBytes).toBeGreaterThan(1e6);
  },
  'slot-inactive': ({ figures }) => {
    expect(figures).toMatchObject({ trend: 'falling behind', drainRate: 0 });
    expect(figures.retainedBytes).toBeGreaterThanOrEqual(figures.lagBytes!);
  },
  'initial-sync': ({ figures }) =>
    expect(figures.copies).toMatchObject([
      { table: { name: 'initial_sync' }, state: 'copying', rows: expect.any(Number), totalRows: 8000 },
    ]),
  'not-confirming': ({ figures }) => expect(figures).toMatchObject({ trend: 'falling behind', drainRate: 0 }),
  'cannot-connect': ({ summary }) => expect(summary).toContain('cannot_connect_sub, is missing'),
};
