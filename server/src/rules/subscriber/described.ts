import type { Table } from '../../catalog/model';
import { type Receiver, subscribedReceivers } from '../../replication/receivers';
import type { Link, Topology } from '../../replication/topology';

export type Described = Receiver & { link: Link };

/** The receivers whose tables the files show. Use through `topology.derive`. */
export function describedReceivers(topology: Topology): Described[] {
  return topology
    .derive(subscribedReceivers)
    .filter((receiver): receiver is Described => !receiver.isAssumed && receiver.link !== undefined);
}

/** Tells whether a column of a subscriber's table comes up for the first time, however many streams reach it. */
export function firstMentions(): (target: Table, column: string) => boolean {
  const seen = new Map<Table, Set<string>>();
  return (target, column) => {
    const columns = seen.get(target) ?? new Set();
    seen.set(target, columns);
    return !columns.has(column) && Boolean(columns.add(column));
  };
}
