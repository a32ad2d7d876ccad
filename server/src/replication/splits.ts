import type { Catalog } from '../catalog/catalog';
import { Memo } from '../catalog/memo';
import { type Coverage, lineageOf } from '../catalog/membership';
import type { Table } from '../catalog/model';
import { groupBy } from '../sql/groups';
import { filtersOf } from './filters/compare';
import { type Gap, findGap } from './filters/gap';
import { findOverlap, type Overlap } from './filters/overlap';
import type { ListedFilter, RowFilter } from './filters/row-filter';
import type { Link, Stream, Topology } from './topology';

/** Two or more subscriptions of one database that receive the same rows' table from one publisher. */
export interface Siblings {
  readonly table: Table;
  readonly streams: readonly Stream[];
}

/** Siblings that all have a filter. */
export interface Split {
  readonly table: Table;
  readonly publisher: Catalog;
  readonly siblings: readonly { readonly stream: Stream; readonly filters: readonly RowFilter[] }[];
}

/** Use through `topology.derive`. */
export function siblingsOf(topology: Topology): readonly Siblings[] {
  const found: Siblings[] = [];
  for (const links of linksByRoute(topology)) {
    if (links.length < 2) continue;
    const streams = links.flatMap((link) => link.streams);
    const byTable = groupBy(streams, ({ table }) => table);
    for (const [table, group] of byTable) {
      const throughAncestors = lineageOf(table)
        .slice(1)
        .flatMap((ancestor) => byTable.get(ancestor) ?? [])
        .filter((stream) => routesInto(stream, group[0]));
      const all = [...group, ...throughAncestors.filter(({ link }) => !group.some((own) => own.link === link))];
      if (all.length > 1) found.push({ table, streams: all });
    }
  }
  return found;
}

/** Use through `topology.derive`. */
export function splitsOf(topology: Topology): readonly Split[] {
  return topology.derive(siblingsOf).flatMap(({ table, streams }) => {
    const siblings = streams.flatMap((stream) => {
      const filters = stream.table === table ? filtersOf(stream.sources, stream.publisher) : undefined;
      return filters ? { stream, filters } : [];
    });
    const publisher = streams[0]?.publisher;
    return publisher && siblings.length === streams.length ? { table, publisher, siblings } : [];
  });
}

const DEFAULT_PORT = '5432';

/** The links from one publisher to one subscriber. Shards share their files, and only connections tell them apart. */
function linksByRoute({ links, deployment: { plan } }: Topology): Link[][] {
  const byServer = groupBy(links, ({ subscription: { connection }, home, subscriber, publisher }) => {
    const hosts = connection?.hosts.map((host) => plan.options.nodeOfHost(host) ?? host.toLowerCase());
    const isNamed = hosts?.includes(publisher?.node ?? '');
    const server = isNamed ? undefined : [hosts, connection?.port ?? DEFAULT_PORT];
    return JSON.stringify([home.node, subscriber === home, publisher?.node, server]);
  });
  return [...byServer.values()].flatMap((group) => {
    const byDatabase = groupBy(group, ({ subscription }) => subscription.connection?.database);
    return byDatabase.size - Number(byDatabase.has(undefined)) > 1 ? [...byDatabase.values()] : [group];
  });
}

/** Whether the subscriber routes the rows that it gets under an ancestor's name into the partition's own table. */
function routesInto(ancestor: Stream, { link, publisher, target }: Stream): boolean {
  if (target && ancestor.target) return lineageOf(target).includes(ancestor.target);
  return link.home === publisher;
}

export function streamsOf({ siblings }: Split): Stream[] {
  return siblings.map(({ stream }) => stream);
}

/** The split's filters with the listings that hold them. */
export function listedFiltersOf({ siblings, publisher: catalog }: Split): ListedFilter[] {
  return siblings.flatMap(({ stream, filters }) =>
    filters.flatMap((filter, at) => {
      const listing = stream.sources[at]?.listing;
      return listing ? { listing, catalog, filter } : [];
    }),
  );
}

export function insertSources({ sources }: Stream): readonly Coverage[] {
  return sources.filter(({ publication }) => publication.publish.value.has('insert'));
}

type Groups = readonly (readonly RowFilter[] | undefined)[];

function perGroups<Given extends Groups, Result>(analyse: (groups: Given) => Result): (groups: Given) => Result {
  const results = new Memo<Result>();
  return (groups) => {
    const owner = groups.findLast((group) => group !== undefined)?.[0];
    const dependencies = groups.flatMap((group) => [...(group ?? []), undefined]);
    return owner ? results.get(owner, dependencies, () => analyse(groups)) : analyse(groups);
  };
}

const cachedGap = perGroups(findGap);
const cachedOverlap = perGroups(findOverlap);

export function gapOf({ siblings }: Split): Gap {
  return cachedGap(siblings.map(({ filters }) => filters));
}

/** Among the streams that publish INSERT. */
export function overlapOf(streams: readonly Stream[]): Overlap<Stream> {
  const inserting = streams.filter((stream) => insertSources(stream).length > 0);
  const overlap = cachedOverlap(inserting.map((stream) => filtersOf(insertSources(stream), stream.publisher)));
  if (typeof overlap !== 'object') return overlap;
  const [first, second] = overlap.pair.map((at) => inserting[at]);
  return first && second && { ...overlap, pair: [first, second] };
}

/** Whether every row passes a filter, and none passes two. `lost` and `twice` describe a row for which that fails. */
export function coverageOf(split: Split): {
  isComplete: boolean | undefined;
  lost: string | undefined;
  isDisjoint: boolean | undefined;
  twice: string | undefined;
} {
  const gap = gapOf(split);
  const overlap = overlapOf(streamsOf(split));
  return {
    isComplete: gap === undefined ? undefined : gap === 'none',
    lost: typeof gap === 'object' ? gap.row : undefined,
    isDisjoint: overlap === undefined ? undefined : overlap === 'none',
    twice: typeof overlap === 'object' ? overlap.row : undefined,
  };
}

/**
 * The decoding work of a split against one subscription. Each walsender decodes all the WAL, and in Peter Smith's
 * measurements on pgsql-hackers one that dropped every row still did half the work.
 */
export function decodingCost(ways: number): number {
  return (ways + 1) / 2;
}
