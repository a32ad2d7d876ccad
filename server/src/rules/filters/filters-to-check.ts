import { neverPasses } from '../../replication/filters/compare';
import { provenErrorsOf } from '../../replication/filters/proven-errors';
import { remaindersIn } from '../../replication/filters/remainders';
import { filtersInEffect, type ListedFilter, perFilter } from '../../replication/filters/row-filter';
import type { Topology } from '../../replication/topology';

const isSuspect = perFilter(
  (filter) => provenErrorsOf(filter).length > 0 || remaindersIn(filter).length > 0 || neverPasses(filter),
);

/** The filters of each table on which some filter may be at fault, which is seldom. Use through `topology.derive`. */
export function filtersToCheck(topology: Topology): readonly (readonly ListedFilter[])[] {
  return [...topology.derive(filtersInEffect).values()].filter((filters) =>
    filters.some(({ filter }) => isSuspect(filter)),
  );
}
