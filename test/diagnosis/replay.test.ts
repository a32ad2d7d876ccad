import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { readRecording } from '../../server/src/diagnosis/recording';
import { replay } from '../../server/src/diagnosis/tracker';
import { expectState } from '../live/expectations';
import { SCENES } from '../live/scenes';
import { FILTER_STATES } from '../live/states';
import { stored, VERSIONS } from '../live/stored';

// The first release made these, so they also show that its recordings still open.
describe.each(VERSIONS)('recordings of PostgreSQL %i', (version) => {
  const scenes = stored(version);
  const states = SCENES.flatMap(({ states }) => states).filter(
    (state) => version >= 15 || !FILTER_STATES.includes(state),
  );
  test.each(states)('%s', (state) => {
    const { takes } = scenes.find((scene) => scene.states.includes(state));
    expect(takes.postgres.samples[0].publisher.facts.version).toBe(version);
    expectState(state, takes);
  });
});

test('the example recording shows several states, and none flickers once the window is full', () => {
  const ticks = replay(readRecording(readFileSync('examples/recordings/example.replint-recording', 'utf8')));
  const settled = new Set(ticks.slice(10).map(({ streams }) => streams.map(({ verdict }) => verdict).join(' ')));
  expect([...settled]).toEqual(['walsender-error apply-blocked apply-seq-scan network healthy']);
});
