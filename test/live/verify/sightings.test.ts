import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ABSENT, MOST_ROUNDS, type Sighting, type Verdict, verdictOn } from '../../../server/src/live/verify/sightings';

/** The states through which the publisher's row goes. It has a column that changes and one that never does. */
const history = (states: fc.Arbitrary<string | undefined>) =>
  fc
    .array(states, { minLength: 1, maxLength: 60 })
    .map((values) =>
      values.map((value, at): Sighting =>
        value === undefined ? ABSENT : { count: 1, version: `v${at}`, hashes: [value, 'steady'] },
      ),
    );
const steps = fc.infiniteStream(fc.nat(3));

/** Reads in turns as `recheck` does. The subscriber lags at first, and later is never behind the last reading. */
function judge(states: Sighting[], strides: Iterator<number>, received = (state: Sighting) => state): Verdict {
  const seen = { publisher: [] as Sighting[], subscriber: [] as Sighting[] };
  let now = 0;
  const read = () => states[(now = Math.min(states.length - 1, now + strides.next().value))]!;
  for (;;) {
    seen.subscriber.push(received(read()));
    seen.publisher.push(read());
    const verdict = verdictOn(seen);
    if (verdict !== 'undecided') return verdict;
    expect(seen.publisher.length).toBeLessThanOrEqual(MOST_ROUNDS);
  }
}

const anyValue = fc.nat(1_000_000).map(String);

test('lag is no difference, however a row is written, deleted and inserted again', () => {
  const property = fc.property(history(fc.option(anyValue, { nil: undefined })), steps, (states, strides) => {
    expect(judge(states, strides)).toBe('equal');
  });
  fc.assert(property);
});

test('no rate of updates hides a missing row, or a wrong value in a column that they leave alone', () => {
  const property = fc.property(history(anyValue), steps, (states, strides) => {
    expect(judge(states, strides, () => ABSENT)).toMatchObject({ surplus: -1 });
    const damaged = (state: Sighting) => ({ ...state, hashes: [state.hashes[0]!, 'wrong'] });
    expect(judge(states, strides, damaged)).toMatchObject({ surplus: 0, columns: expect.arrayContaining([1]) });
  });
  fc.assert(property);
});
