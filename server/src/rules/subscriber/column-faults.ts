import type { PublishedTable } from '../../catalog/model/membership';
import type { Table } from '../../catalog/model/objects';
import { type Receiver, subscribedReceivers } from '../../replication/receivers';
import type { Link, Topology } from '../../replication/topology';

/** A receiver whose table the files show. */
export type KnownReceiver = Receiver & { link: Link };

/** The faults of each described receiver that has any. A column counts once, however many streams reach its table. */
export function* columnFaults<Fault>(
  topology: Topology,
  faultsOf: (receiver: KnownReceiver) => Fault[],
  columnOf: (fault: Fault) => string,
): Iterable<{ receiver: KnownReceiver; source: PublishedTable; faults: Fault[] }> {
  const reported = new Map<Table, string[]>();
  for (const receiver of topology.derive(subscribedReceivers).filter(isDescribed)) {
    const earlier = reported.get(receiver.target) ?? [];
    const faults = faultsOf(receiver).filter((fault) => !earlier.includes(columnOf(fault)));
    const [source] = receiver.sources;
    if (!source || faults.length === 0) continue;
    reported.set(receiver.target, [...earlier, ...faults.map(columnOf)]);
    yield { receiver, source, faults };
  }
}

function isDescribed(receiver: Receiver): receiver is KnownReceiver {
  return !receiver.isAssumed && receiver.link !== undefined;
}
