import { groupBy } from '../base/collections';
import { listOf } from '../base/wording';
import { quoteName } from '../postgres/quote';
import type { Link } from '../replication/topology';

/** `a, b on reports`, for each node. `show` makes text of a name. */
export function destinations(links: readonly Link[], show: (name: string) => string): string {
  const byNode = groupBy(links, ({ home, publisher }) => (home === publisher ? undefined : home.node));
  const places = [...byNode].map(([node, group]) => {
    const names = listOf(group.map(({ subscription }) => show(quoteName(subscription.name))));
    return node === undefined ? names : `${names} on ${show(node)}`;
  });
  return places.join('; ');
}
