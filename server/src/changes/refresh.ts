import type { Site } from '../catalog/model/objects';
import { quoteName } from '../postgres/quote';
import type { Link, Topology } from '../replication/topology';
import { type Change, type ChangeOrStep, laterIfOrdered } from './change';
import { copyTablesAgain, isTwoPhase } from './copy-tables';

/**
 * Refreshes the subscriptions once `after`, and the changes before these, have run. A disabled one cannot be refreshed
 * and is left out. One that decodes in two phases refuses to copy a table, so all of its tables are copied again.
 */
export function refreshAll(topology: Topology, links: readonly Link[], after: Site): ChangeOrStep[] {
  const enabled = links.filter(({ subscription }) => subscription.enabled !== false);
  const refreshes = enabled.map(({ subscription, home }): Change => {
    const { name, named, refreshed } = subscription;
    return {
      node: home.node,
      sql: `ALTER SUBSCRIPTION ${quoteName(name)} REFRESH PUBLICATION${isTwoPhase(subscription) ? ' WITH (copy_data = false)' : ''};`,
      why: isTwoPhase(subscription)
        ? 'Picks up each new table, without its rows: under two_phase the server refuses to copy them.'
        : 'Picks up each new table and copies its rows, so the table has to be empty here.',
      after: laterIfOrdered(named, after),
      refresh: { latest: refreshed },
    };
  });
  const uncopied = enabled.filter(({ subscription }) => isTwoPhase(subscription)).flatMap(({ flows }) => flows);
  return [...refreshes, ...copyTablesAgain(topology, uncopied)];
}
