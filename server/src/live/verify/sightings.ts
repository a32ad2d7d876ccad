// Tells a difference from lag, by what each side showed of a row as the two were read in turns.
import type { Side } from '../../postgres/sides';

export interface Sighting {
  /** How many rows there are of this key, or without a key of this content. */
  readonly count: number;
  /** This changes with every write to them. */
  readonly version: string;
  /** One for each column; none where the count is 0. */
  readonly hashes: readonly string[];
}

export const ABSENT: Sighting = { count: 0, version: '', hashes: [] };

/**
 * Read in turns, from the subscriber first to the publisher last. Before each reading of the subscriber but the first, it
 * had applied all that the publisher had written.
 */
export type Sightings = Readonly<Record<Side, readonly Sighting[]>>;

/** `surplus` is how many more such rows the subscriber has. Where that is 0, the `columns` at these places differ. */
export type Verdict = 'equal' | 'undecided' | { readonly surplus: number; readonly columns: readonly number[] };

/** A row that comes and goes at random looks missing this many times in a row less than once in a million. */
export const MOST_ROUNDS = 8;

export function verdictOn({ publisher, subscriber }: Sightings): Verdict {
  const [sent = ABSENT, received = ABSENT] = [publisher.at(-1), subscriber.at(-1)];
  const facets = Math.max(...[...publisher, ...subscriber].map(({ hashes }) => hashes.length));
  // A busy row may never be seen in one state on both sides. The stream overwrites each column that changes.
  const isInStep = (facet: (sighting: Sighting) => number | string | undefined): boolean => {
    const [left, right] = [new Set(publisher.map(facet)), new Set(subscriber.map(facet))];
    return [...left].some((value) => right.has(value)) || (left.size > 1 && right.size > 1);
  };
  const places = Array.from({ length: facets }, (_, at) => at);
  const columns = places.filter((at) => !isInStep(({ hashes }) => hashes[at]));
  if (columns.length === 0 && isInStep(({ count }) => count)) return 'equal';

  const isAtRest = publisher.at(-2)?.version === sent.version && subscriber.at(-2)?.version === received.version;
  if (!isAtRest && publisher.length <= MOST_ROUNDS) return 'undecided';
  return { surplus: received.count - sent.count, columns };
}
