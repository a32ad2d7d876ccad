import { latest } from '../catalog/model/objects';
import type { Link, TableFlow } from './topology';

const evidence = new WeakMap<Link, boolean>();

/** Whether the subscriber's files create the tables that they subscribe to, and not this one. */
export function isForgotten({ link, table }: TableFlow): boolean {
  const { subscriber } = link;
  if (!evidence.has(link)) evidence.set(link, createsItsTables(link));
  // A search path that is set outside the files may have put the namesake in the right schema.
  const hasNamesake = subscriber.table('public', table.name) !== undefined;
  const mayBeManaged = table.partitionOf !== undefined && subscriber.extensions.get('pg_partman') !== undefined;
  return evidence.get(link) === true && !hasNamesake && !mayBeManaged && !subscriber.mayHaveUnseenTable(table.name);
}

/**
 * A folder that creates one table of twenty has the rest restored from a dump. One that creates at least half of
 * those that were published when it last kept up, and alters none that it did not create, is where they come from.
 */
function createsItsTables({ flows, subscriber }: Link): boolean {
  const ownOf = ({ table, target }: TableFlow): TableFlow['target'] => {
    const parent = table.partitionOf?.parent;
    return target ?? (parent && subscriber.table(parent.schema.name, parent.name));
  };
  if (flows.some((flow) => ownOf(flow) && !ownOf(flow)?.created)) return false;
  // One script for both sides often leaves out the tables that it is not about.
  const created = flows.filter((flow) => {
    const site = ownOf(flow)?.created;
    return site && (site.execution.history.folder !== undefined || site.span.file !== flow.table.created?.span.file);
  });
  const order = (flow: TableFlow): number => latest(...flow.sources.map(({ since }) => since))?.execution.order ?? 0;
  const keptUpTo = created.reduce((last, flow) => Math.max(last, order(flow)), -Infinity);
  return created.length > 0 && 2 * created.length >= flows.filter((flow) => order(flow) <= keptUpTo).length;
}
