import { capitalized } from '../../base/wording';
import { displayName } from '../../catalog/model/catalog';
import type { Column, DroppedIndex, Site, Table } from '../../catalog/model/objects';
import { primaryKeyOf } from '../../catalog/model/write-check';
import { buildFixes, type ChangeOrStep, type Remedy } from '../../changes/change';
import { copyTablesAgain } from '../../changes/copy-tables';
import { identityRemedies } from '../../changes/identity';
import { lookupMends } from '../../changes/lookup';
import { isLossy } from '../../changes/step';
import { whereOf } from '../../changes/subscriber';
import { uniqueKeysOf } from '../../changes/table-change';
import { quoteName } from '../../postgres/quote';
import { renamedApart } from '../../replication/history-queries';
import { sendsOldRows } from '../../replication/published';
import type { Receiver } from '../../replication/receivers';
import {
  findLookupFault,
  findRowProblem,
  type LookupFault,
  type RowProblem,
  rowProblems,
} from '../../replication/row-problems';
import type { Topology } from '../../replication/topology';
import {
  actionsCause,
  blame,
  type Cause,
  createdCause,
  identityCause,
  ON_SUBSCRIBER,
  publishedCause,
  subscribedCause,
} from '../blame';
import type { Report } from '../rule';
import { subscriptionOf, tableObject, tableOrPartitions } from '../wording';
import { identityCauses } from './blocked';

type ProblemOf<Kind> = RowProblem & { fault: { kind: Kind } };

export function problemsOf<Kind extends LookupFault['kind']>(topology: Topology, kind: Kind): ProblemOf<Kind>[] {
  return topology
    .derive(rowProblems)
    .filter((problem): problem is ProblemOf<Kind> => problem.fault.kind === kind && !isFromRename(topology, problem));
}

/** A column that was renamed on one side only is one mistake, which subscriber-missing-column reports. */
function isFromRename(topology: Topology, { receiver, fault }: RowProblem): boolean {
  if (receiver.isAssumed) return false;
  const names = new Set([...renamedApart(topology, receiver).values()].map(({ name }) => name));
  return columnsAtFault(fault).some(({ name }) => names.has(name));
}

function columnsAtFault(fault: LookupFault): readonly Column[] {
  if (fault.kind === 'scan') return fault.passedOver.flatMap(({ index }) => index.keys[0]?.column ?? []);
  return fault.kind === 'mismatch' ? fault.unsent : fault.columns;
}

/** `Subscription s`, or `A subscriber`, to start a message. */
export function whoOf({ link }: Receiver): string {
  return link ? capitalized(subscriptionOf(link)) : 'A subscriber';
}

export function tablesOf({ receiver, leaves }: RowProblem): string {
  return tableOrPartitions(receiver.target, leaves);
}

export function columnCause(column: Column | undefined, what: string): Cause {
  return { site: column?.changed, message: `Column ${quoteName(column?.name ?? '')} ${what} here` };
}

/** Adds to a rule's words the blame, the fixes and, for an assumed subscriber, the assumption. */
export function rowReport(
  topology: Topology,
  problem: RowProblem,
  words: { message: string; help: string },
  ...causes: Cause[]
): Report[] {
  const { receiver, leaves } = problem;
  const { table, target, link, isAssumed, subscriber } = receiver;
  const publishedTable = receiver.leaves.find(sendsOldRows);
  if (!publishedTable) return [];
  const leaf = leaves.at(-1) ?? leaves[0];
  const lost = lostIndexOf(receiver, leaf);
  // Under FULL the clause itself is what to look at, and the statements that publish and subscribe only set the scene.
  const isFull = problem.fault.kind !== 'mismatch';
  const { site, related } = blame(
    { ...publishedCause(publishedTable), isContext: isFull },
    { site: lost?.site, message: `Index ${quoteName(lost?.index.name ?? '')} is dropped here`, isRoot: true },
    ...causes,
    { ...identityCause(table), isRoot: isFull },
    ...identityCauses(table),
    { ...actionsCause(publishedTable), isContext: isFull },
    { ...createdCause(leaf, isAssumed ? '' : ON_SUBSCRIBER), isContext: isFull, isRoot: !isFull },
    subscribedCause(link, publishedTable),
  );
  const assumption = ` This assumes a subscriber with the same schema on PostgreSQL ${subscriber.version}.`;
  // Where the files describe other subscribers and none for this publication, its reader is probably of another kind.
  const isDoubtful = !link && topology.links.some(({ publisher }) => publisher === receiver.publisher);
  const otherwise = link
    ? ''
    : ' If the consumer is not PostgreSQL, list the publication under externalConsumers in replint.json.';
  return [
    {
      at: site.span,
      message: words.message + (isAssumed ? assumption : ''),
      help: words.help + otherwise,
      atMost: isAssumed ? (isDoubtful ? 'info' : 'warning') : undefined,
      related,
      object: tableObject(target),
      fixes: () => buildFixes(topology, rowRemedies(topology, receiver, site)),
    },
  ];
}

/** The latest drop of an index with which the subscriber would find its rows. */
export function lostIndexOf(receiver: Receiver, leaf: Table): DroppedIndex | undefined {
  return leaf.droppedIndexes.findLast((lost) => {
    const index = { ...lost.index, isDropped: false };
    const identity = leaf.identity.index === lost.index ? { ...leaf.identity, index } : leaf.identity;
    return !findLookupFault(receiver, { ...leaf, identity, indexes: [...leaf.indexes, index] });
  });
}

/** First on the subscriber, then by another identity on the publisher. */
export function rowRemedies(topology: Topology, receiver: Receiver, site: Site): Remedy[] {
  const { publisher, subscriber, table, target, leaves, link, isAssumed } = receiver;
  const problem = findRowProblem(receiver);
  const routes = link && !isAssumed ? [{ link, table }] : [];
  // A table that has missed changes may hold rows that the new key refuses.
  const hasMissedChanges = problem !== undefined && skipsSilently(problem);
  const local = (lookupMends(receiver, site) ?? []).map(({ action, changes }): Remedy => ({
    title: `${capitalized(action)} for ${displayName(target)}${whereOf(receiver)}`,
    safety: 'unsafe',
    changes: hasMissedChanges ? copyTablesAgain(topology, routes, { whileEmpty: changes }) : changes,
  }));
  // A root's identity is what subscribers are told, and a partition's is what is written, so they must agree.
  const keyed = leaves.map((leaf) => leaf.table).filter(({ identity }) => identity.form !== 'full');
  const tables = [...new Set([table, ...keyed])];
  // Another identity is worth offering only if it spares the subscriber, gives the table its first key, or nothing else helps.
  const isOnSubscriber = ({ node }: ChangeOrStep): boolean => !isAssumed && node === subscriber.node;
  const isKeyless = uniqueKeysOf(table).length === 0;
  const others = identityRemedies(topology, publisher, tables, site).filter(
    ({ changes }) =>
      local.length === 0 || (!isAssumed && (!changes.some(isOnSubscriber) || (isKeyless && !changes.some(isLossy)))),
  );
  const withCopy = (changes: readonly ChangeOrStep[]): readonly ChangeOrStep[] => {
    // A change that is on its way has the old row as the former identity logged it, and can never be applied.
    const isStuck = problem?.fault.kind === 'mismatch';
    if (!(isStuck || hasMissedChanges) || changes.some(isLossy)) return changes;
    const first = changes.findIndex(isOnSubscriber);
    const [before, after] = first < 0 ? [changes, []] : [changes.slice(0, first), changes.slice(first)];
    const copy = copyTablesAgain(topology, routes, { whileEmpty: after.filter(isOnSubscriber) });
    return [...before, ...after.filter((each) => !isOnSubscriber(each)), ...copy];
  };
  return [
    ...local,
    ...others.map(({ title, changes }): Remedy => ({ title, safety: 'unsafe', changes: withCopy(changes) })),
  ];
}

/** Whether the subscriber drops the changes whose row it cannot find, where otherwise it would stall on them. */
export function skipsSilently({ fault, receiver, leaves }: RowProblem): boolean {
  const isDeferred = fault.kind === 'mismatch' && !fault.key && primaryKeyOf(leaves[0]) !== undefined;
  return fault.kind === 'skips-changes' || (isDeferred && receiver.subscriber.version >= 18);
}
