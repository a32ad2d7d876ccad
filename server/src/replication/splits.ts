import { groupBy } from '../base/collections';
import { Memo } from '../base/memo';
import type { Catalog } from '../catalog/model/catalog';
import { lineageOf, type PublishedTable } from '../catalog/model/membership';
import type { Table } from '../catalog/model/objects';
import { filtersOf } from './filters/compare';
import { findGap, type Gap } from './filters/gap';
import { findOverlap, type Overlap } from './filters/overlap';
import type { ListedFilter, RowFilter } from './filters/row-filter';
import type { Link, TableFlow, Topology } from './topology';

/** Two or more subscriptions of one database that receive the same rows' table from one publisher. */
export interface Siblings {
  readonly table: Table;
  readonly flows: readonly TableFlow[];
}

/** Siblings that all have a filter. */
export interface Split {
  readonly table: Table;
  readonly publisher: Catalog;
  readonly siblings: readonly { readonly flow: TableFlow; readonly filters: readonly RowFilter[] }[];
}

/** Use through `topology.derive`. */
export function siblingsOf(topology: Topology): readonly Siblings[] {
  const found: Siblings[] = [];
  for (const links of linksByRoute(topology)) {
    if (links.length < 2) continue;
    const flows = links.flatMap((link) => link.flows);
    const byTable = groupBy(flows, ({ table }) => table);
    for (const [table, group] of byTable) {
      const throughAncestors = lineageOf(table)
        .slice(1)
        .flatMap((ancestor) => byTable.get(ancestor) ?? [])
        .filter((flow) => routesInto(flow, group[0]));
      const all = [...group, ...throughAncestors.filter(({ link }) => !group.some((own) => own.link === link))];
      if (all.length > 1) found.push({ table, flows: all });
    }
  }
  return found;
}

/** Use through `topology.derive`. */
export function splitsOf(topology: Topology): readonly Split[] {
  return topology.derive(siblingsOf).flatMap(({ table, flows }) => {
    const siblings = flows.flatMap((flow) => {
      const filters = flow.table === table ? filtersOf(flow.sources, flow.publisher) : undefined;
      return filters ? { flow, filters } : [];
    });
    const publisher = flows[0]?.publisher;
    return publisher && siblings.length === flows.length ? { table, publisher, siblings } : [];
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
function routesInto(ancestor: TableFlow, { link, publisher, target }: TableFlow): boolean {
  if (target && ancestor.target) return lineageOf(target).includes(ancestor.target);
  return link.home === publisher;
}

export function flowsOf({ siblings }: Split): TableFlow[] {
  return siblings.map(({ flow }) => flow);
}

/** The split's filters, each with the publication entry that holds it. */
export function listedFiltersOf({ siblings, publisher: catalog }: Split): ListedFilter[] {
  return siblings.flatMap(({ flow, filters }) =>
    filters.flatMap((filter, at) => {
      const publicationTable = flow.sources[at]?.publicationTable;
      return publicationTable ? { publicationTable, catalog, filter } : [];
    }),
  );
}

export function insertSources({ sources }: TableFlow): readonly PublishedTable[] {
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
export function overlapOf(flows: readonly TableFlow[]): Overlap<TableFlow> {
  const inserting = flows.filter((flow) => insertSources(flow).length > 0);
  const overlap = cachedOverlap(inserting.map((flow) => filtersOf(insertSources(flow), flow.publisher)));
  if (typeof overlap !== 'object') return overlap;
  const [first, second] = overlap.pair.map((at) => inserting[at]);
  return first && second && { ...overlap, pair: [first, second] };
}

/** Whether every row passes a filter, and none passes two. `lost` and `twice` describe a row for which that fails. */
export function splitCoverageOf(split: Split): {
  isComplete: boolean | undefined;
  lost: string | undefined;
  isDisjoint: boolean | undefined;
  twice: string | undefined;
} {
  const gap = gapOf(split);
  const overlap = overlapOf(flowsOf(split));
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
