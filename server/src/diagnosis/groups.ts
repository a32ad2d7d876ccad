// The webview imports this file, so it must not import Node.
import { groupBy } from '../base/collections';
import type { Diagnosis } from './diagnosis';

export type StreamGroup = readonly [Diagnosis, ...Diagnosis[]];

/** Streams that share a cause, in the order of the first of each. A stream without one is a group of its own. */
export function groupByCause(streams: readonly Diagnosis[]): StreamGroup[] {
  return [...groupBy(streams, (stream) => stream.cause ?? stream).values()];
}
