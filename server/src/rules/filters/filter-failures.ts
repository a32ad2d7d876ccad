import { groupBy } from '../../base/collections';
import { buildFix } from '../../changes/change';
import { copyTablesAgain } from '../../changes/copy-tables';
import type { Fix } from '../../changes/fix';
import { quoteName } from '../../postgres/quote';
import { type ProvenError, provenErrorsOf } from '../../replication/filters/proven-errors';
import type { ListedFilter } from '../../replication/filters/row-filter';
import type { Topology } from '../../replication/topology';
import type { Related } from '../rule';
import { filtersToCheck } from './filters-to-check';
import { flowsThrough, spanKey } from './rewrite';

/** A place in the text where a filter can raise. */
export interface FilterFailure {
  readonly provenError: ProvenError;
  /** The filters that this text makes: several for inheritance children, or in a loop. */
  readonly here: readonly [ListedFilter, ...ListedFilter[]];
  /** All filters that the same row stops, those of `here` among them. */
  readonly siblings: readonly ListedFilter[];
  /** The sentence's end: "the walsender stops with ... and all 4 subscriptions stall". */
  readonly outcome: string;
  readonly related: readonly Related[];
}

const MAX_RELATED = 8;

/** Use through `topology.derive`. */
export function filterFailuresOf(topology: Topology): readonly FilterFailure[] {
  const found: (Omit<FilterFailure, 'here'> & { listed: ListedFilter })[] = [];
  for (const filters of topology.derive(filtersToCheck)) {
    const provenErrors = filters.flatMap((listed) =>
      provenErrorsOf(listed.filter).map((provenError) => ({ listed, provenError })),
    );
    // Every filter sees every row, so one row stops all that share the operation.
    for (const alike of groupBy(
      provenErrors,
      ({ provenError }) => `${provenError.formula.key} ${provenError.row ?? ''}`,
    ).values()) {
      const siblings = [...new Set(alike.map(({ listed }) => listed))];
      const victims = whoStalls(siblings, topology);
      const places = alike.slice(0, MAX_RELATED + 1).map(({ listed, provenError }) => ({
        span: provenError.formula.expr.span,
        message: `The same row stops publication ${quoteName(listed.publicationTable.publication.name)}.`,
      }));
      for (const { listed, provenError } of alike) {
        const { file, start } = provenError.formula.expr.span;
        const related = places.filter(({ span }) => span.file !== file || span.start !== start);
        found.push({
          listed,
          provenError,
          siblings,
          related,
          outcome: `the walsender stops with "${provenError.error}" and ${victims}`,
        });
      }
    }
  }
  return [
    ...groupBy(found, ({ provenError }) => `${provenError.kind} ${spanKey(provenError.formula.expr.span)}`).values(),
  ].map(([first, ...others]) => ({ ...first, here: [first.listed, ...others.map(({ listed }) => listed)] }));
}

function whoStalls(filters: readonly ListedFilter[], topology: Topology): string {
  const publications = [...new Set(filters.map(({ publicationTable }) => publicationTable.publication))];
  const links = [...new Set(publications.flatMap((publication) => topology.readersOf(publication)))];
  if (links.length > 1) return `${links.length === 2 ? 'both' : `all ${links.length}`} subscriptions stall`;
  if (links[0]) return `subscription ${quoteName(links[0].subscription.name)} stalls`;
  const read = publications.length > 1 ? `these ${publications.length} publications` : 'this publication';
  return `every subscription to ${read} stalls`;
}

export function whenOf({ row }: ProvenError): string {
  return row === undefined ? 'on every row' : `when ${row}`;
}

/** The reason of a step that mends failing filters. */
export const MENDS_LATER_ROWS =
  'Mends the filters for changes made from here on. If such a row has already stopped a slot, replint diagnose gives the steps that free it.';

/** Adds a second form of the first fix, for slots that such a row has already stopped. */
export function withRecovery(topology: Topology, siblings: readonly ListedFilter[], fixes: readonly Fix[]): Fix[] {
  const [best] = fixes;
  const copy = best?.migration
    ? copyTablesAgain(topology, flowsThrough(topology, siblings), { isSlotStuck: true })
    : [];
  if (!best?.migration || copy.length === 0) return [...fixes];
  const title = `${best.title}, and copy the subscriptions' tables again (if such a row has already stopped them)`;
  const mend = best.migration.map((step) => ({ ...step, why: 'Mends the filters, which the new copy then uses.' }));
  return [...fixes, buildFix(topology, title, 'unsafe', [...mend, ...copy])];
}
