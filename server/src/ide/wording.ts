import { groupBy } from '../base/collections';
import { listOf } from '../base/wording';
import { quoteName } from '../postgres/quote';
import type { Connector } from '../project/consumers/connector';
import type { Link } from '../replication/topology';

/** `a, b on reports` for each node, and then the connectors; empty where there is no reader. `show` makes text of a name. */
export function destinations(
  links: readonly Link[],
  connectors: readonly Connector[],
  show: (name: string) => string,
): string {
  const byNode = groupBy(links, ({ home, publisher }) => (home === publisher ? undefined : home.node));
  const places = [...byNode].map(([node, group]) => {
    const names = listOf(group.map(({ subscription }) => show(quoteName(subscription.name))));
    return node === undefined ? names : `${names} on ${show(node)}`;
  });
  return [...places, ...describeConnectors(connectors.map(({ label }) => show(label)))].join('; ');
}

/** One phrase, or none. */
export function describeConnectors(labels: readonly string[]): string[] {
  const names = [...new Set(labels)];
  return names.length > 0 ? [`${names.length > 1 ? 'connectors' : 'connector'} ${listOf(names)}`] : [];
}
