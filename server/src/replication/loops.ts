import { groupBy } from '../base/collections';
import { sqlName } from '../catalog/model/catalog';
import type { Action } from '../postgres/options';
import { shareARow } from './filters/compare';
import type { TableFlow, Topology } from './topology';

/** Streams of one table, each of which starts on the node where the one before it ends, and so round. */
export type Loop = readonly [TableFlow, ...TableFlow[]];

/** The shortest loop, if any, that a change sent by each stream goes round. */
export function findLoops(topology: Topology): Loop[] {
  const links = topology.links.filter(
    ({ subscription, home, publisher }) => subscription.created && subscription.enabled !== false && publisher !== home,
  );
  const homes = new Set(links.map(({ home }) => home));
  const relayed = links.filter(({ publisher }) => publisher && homes.has(publisher)).flatMap(({ flows }) => flows);
  return [...groupBy(relayed, ({ table }) => sqlName(table)).values()].flatMap((flows) =>
    flows.flatMap((first) => {
      const loop = loopFrom(first, flows);
      return loop ? [loop] : [];
    }),
  );
}

export function forwardsReplicated({ link }: TableFlow): boolean {
  return (link.subscription.options.origin?.value ?? 'any') === 'any';
}

/** The first stream carries a local change, so its own origin option does not matter. */
function loopFrom(first: TableFlow, flows: readonly TableFlow[]): Loop | undefined {
  const paths: Loop[] = [[first]];
  const reached = new Set([first.link.home]);
  for (const path of paths) {
    const end = (path.at(-1) ?? first).link.home;
    if (end === first.publisher) return path;
    for (const next of flows) {
      const longer: Loop = [...path, next];
      if (next.publisher !== end || reached.has(next.link.home) || !forwardsReplicated(next)) continue;
      if (echoedAction(longer) === undefined) continue;
      reached.add(next.link.home);
      paths.push(longer);
    }
  }
  return undefined;
}

/** An action that every stream passes on. A DELETE that comes home finds no row, and ends there. */
export function echoedAction(flows: readonly TableFlow[]): Action | undefined {
  const allSend = (action: Action): boolean =>
    flows.every(({ sources }) => sources.some(({ publication }) => publication.publish.value.has(action)));
  const change = (['insert', 'update'] as const).find(allSend);
  if (change && shareARow(flows)) return change;
  return allSend('truncate') ? 'truncate' : undefined;
}
