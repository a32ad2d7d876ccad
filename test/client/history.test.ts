import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { type Moment, remember, seriesOf } from '../../client/src/panel/history';

const at = (second: number, lagBytes?: number, followsPause = false): Moment => ({
  time: second * 1000,
  followsPause,
  points: lagBytes === undefined ? {} : { orders: { lagBytes, walRate: 1, drainRate: 2 } },
});
const lagOf = (...moments: Moment[]) => seriesOf(moments, 'orders').lagBytes;

describe('the charts', () => {
  test('start with the stream, and have a gap where a tick has no point', () => {
    expect(lagOf(at(0), at(1, 10), at(2), at(3, 0))).toEqual([10, null, 0]);
  });

  test('have a gap at a pause, however short', () => {
    expect(lagOf(at(1, 10), at(2, 20, true))).toEqual([10, null, 20]);
  });

  test('keep no more than the history, however long the panel is open', () => {
    let moments: Moment[] = [];
    for (let second = 1; second <= 5000; second++) moments = remember(moments, at(second, second), 60);
    expect(lagOf(...moments)).toEqual(Array.from({ length: 60 }, (_, index) => 4941 + index));
  });

  test('run forwards whatever the clock does', () => {
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.nat(200), fc.boolean()), { minLength: 1 }), (ticks) => {
        const moments = ticks.reduce<Moment[]>(
          (kept, [second, paused]) => remember(kept, at(second, 1, paused), 60),
          [],
        );
        const { seconds } = seriesOf(moments, 'orders');
        expect(seconds).toEqual([...new Set(seconds)].sort((a, b) => a - b));
        expect(seconds.at(-1)).toBe(ticks.at(-1)![0]);
      }),
    );
  });
});
