import { type Hazard, hazardsOf } from '../../replication/filters/hazards';
import type { ListedFilter } from '../../replication/filters/row-filter';
import { groupBy } from '../../sql/groups';
import type { Topology } from '../../replication/topology';
import { quoteName } from '../../sql/quote';
import type { Related } from '../rule';
import { placeOf } from './rewrite';
import { suspectFilters } from './suspects';

/** A place in the text where a filter can raise. */
export interface Stall {
  readonly hazard: Hazard;
  /** The filters that this text makes: several for inheritance children, or in a loop. */
  readonly here: readonly [ListedFilter, ...ListedFilter[]];
  /** The sentence's end: "the walsender stops with ... and all 4 subscriptions stall". */
  readonly outcome: string;
  readonly related: readonly Related[];
}

const MAX_RELATED = 8;

/** Use through `topology.derive`. */
export function stallsOf(topology: Topology): readonly Stall[] {
  const found: (Omit<Stall, 'here'> & { listed: ListedFilter })[] = [];
  for (const filters of topology.derive(suspectFilters)) {
    const hazards = filters.flatMap((listed) => hazardsOf(listed.filter).map((hazard) => ({ listed, hazard })));
    // Every filter sees every row, so one row stops all that share the operation.
    for (const alike of groupBy(hazards, ({ hazard }) => `${hazard.formula.key} ${hazard.row ?? ''}`).values()) {
      const victims = whoStalls(
        alike.map(({ listed }) => listed),
        topology,
      );
      const places = alike.slice(0, MAX_RELATED + 1).map(({ listed, hazard }) => ({
        span: hazard.formula.expr.span,
        message: `The same row stops publication ${quoteName(listed.listing.publication.name)}.`,
      }));
      for (const { listed, hazard } of alike) {
        const { file, start } = hazard.formula.expr.span;
        const related = places.filter(({ span }) => span.file !== file || span.start !== start);
        found.push({ listed, hazard, related, outcome: `the walsender stops with "${hazard.error}" and ${victims}` });
      }
    }
  }
  return [...groupBy(found, ({ hazard }) => `${hazard.kind} ${placeOf(hazard.formula.expr.span)}`).values()].map(
    ([first, ...others]) => ({ ...first, here: [first.listed, ...others.map(({ listed }) => listed)] }),
  );
}

function whoStalls(filters: readonly ListedFilter[], topology: Topology): string {
  const publications = [...new Set(filters.map(({ listing }) => listing.publication))];
  const links = [...new Set(publications.flatMap((publication) => topology.readersOf(publication)))];
  if (links.length > 1) return `${links.length === 2 ? 'both' : `all ${links.length}`} subscriptions stall`;
  if (links[0]) return `subscription ${quoteName(links[0].subscription.name)} stalls`;
  const read = publications.length > 1 ? `these ${publications.length} publications` : 'this publication';
  return `every subscription to ${read} stalls`;
}

export function whenOf({ row }: Hazard): string {
  return row === undefined ? 'on every row' : `when ${row}`;
}
