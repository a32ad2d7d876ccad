import type { Point, Tick } from '../../../server/src/api/diagnosis';
import type { Series } from './messages';

/** What the charts keep of a tick. */
export type Moment = Pick<Tick, 'time' | 'followsPause' | 'points'>;

/** Adds a tick and forgets what is older than `seconds`, or later than it after the clock was set back. */
export function remember(
  moments: readonly Moment[],
  { time, followsPause, points }: Moment,
  seconds: number,
): Moment[] {
  const kept = moments.filter((moment) => moment.time < time && moment.time > time - seconds * 1000);
  return [...kept, { time, followsPause, points }];
}

export function seriesOf(moments: readonly Moment[], key: string): Series {
  const series: Series = { seconds: [], lagBytes: [], walRate: [], drainRate: [] };
  const add = (time: number, point?: Point): void => {
    series.seconds.push(time / 1000);
    series.lagBytes.push(point?.lagBytes ?? null);
    series.walRate.push(point?.walRate ?? null);
    series.drainRate.push(point?.drainRate ?? null);
  };
  let previous: number | undefined;
  for (const { time, followsPause, points } of moments) {
    // A stream's chart starts when the stream does.
    if (previous === undefined && !points[key]) continue;
    if (previous !== undefined && followsPause) add((previous + time) / 2);
    add(time, points[key]);
    previous = time;
  }
  return series;
}
