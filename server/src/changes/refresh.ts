import type { Site } from '../catalog/model/objects';
import { quoteName } from '../postgres/quote';
import type { Link } from '../replication/topology';
import { type Change, laterIfOrdered } from './change';

/**
 * Refreshes the subscriptions once `after`, and the changes before these, have run. A disabled one cannot be
 * refreshed and is left out. `copyData` is false for tables whose rows the subscriber already has.
 */
export function refreshAll(links: readonly Link[], after: Site, copyData = true): Change[] {
  return links
    .filter(({ subscription }) => subscription.enabled !== false)
    .map(({ subscription, home }) => {
      // The server refuses to copy once two-phase is active.
      const copies = copyData && subscription.options.two_phase?.value !== 'true';
      const options = copies ? '' : ' WITH (copy_data = false)';
      const { named, refreshed } = subscription;
      return {
        node: home.node,
        sql: `ALTER SUBSCRIPTION ${quoteName(subscription.name)} REFRESH PUBLICATION${options};`,
        after: laterIfOrdered(named, after),
        refresh: { latest: refreshed },
      };
    });
}
