import { leavesOf } from '../catalog/model/membership';
import type { Column, Table } from '../catalog/model/objects';
import { effectiveIdentity } from '../catalog/model/write-check';
import { fillsItself, lacksEquality } from './column-types';
import { sendsOldRows } from './published';
import { assumedReceivers, type Receiver, sentTest, subscribedReceivers } from './receivers';
import { findRowLookup, identityOrPrimaryKey, type RowLookup } from './row-lookup';
import type { Topology } from './topology';

/** What goes wrong when a subscriber looks for the row of an UPDATE or DELETE. */
export type LookupFault =
  | Extract<RowLookup, { kind: 'mismatch' | 'scan' }>
  /** Whole rows are compared, and these columns cannot be, or never match. */
  | { kind: 'no-equality' | 'skips-changes'; columns: readonly Column[] };

const WORST_FIRST: readonly LookupFault['kind'][] = ['mismatch', 'no-equality', 'skips-changes', 'scan'];

export interface RowProblem {
  readonly receiver: Receiver;
  /** The lookup fault of the first of `leaves`. */
  readonly fault: LookupFault;
  /** The subscriber's table, or those of its partitions that have this kind of fault. */
  readonly leaves: readonly [Table, ...Table[]];
}

export function findLookupFault(receiver: Receiver, leaf: Table): LookupFault | undefined {
  const lookup = findRowLookup(receiver, leaf);
  if (lookup.kind === 'mismatch') return lookup;
  if (receiver.table.identity.form !== 'full' || identityOrPrimaryKey(leaf) !== undefined) return undefined;

  const isSent = sentTest(receiver);
  const compared = leaf.columns.filter((column) => !column.generated);
  const incomparable = compared.filter((column) => isSent(column.name) && lacksEquality(column.type));
  if (incomparable.length > 0) return { kind: 'no-equality', columns: incomparable };
  const filled = compared.filter((column) => isSent(column.name) === false && fillsItself(column));
  if (filled.length > 0 && !receiver.isAssumed) return { kind: 'skips-changes', columns: filled };
  return lookup.kind === 'scan' ? lookup : undefined;
}

/** The worst fault among the partitions of the receiver's table. */
export function findRowProblem(receiver: Receiver): RowProblem | undefined {
  const faults = leavesOf(receiver.target).flatMap((leaf) => {
    const fault = findLookupFault(receiver, leaf);
    return fault ? [{ leaf, fault }] : [];
  });
  for (const kind of WORST_FIRST) {
    const [first, ...others] = faults.filter(({ fault }) => fault.kind === kind);
    if (first) return { receiver, fault: first.fault, leaves: [first.leaf, ...others.map(({ leaf }) => leaf)] };
  }
  return undefined;
}

/** At most one for each table on a subscriber. Use through `topology.derive`. */
export function rowProblems(topology: Topology): RowProblem[] {
  const problems = new Map<Table, RowProblem>();
  const assumed = assumedReceivers(topology, ({ identity }) => identity.form === 'full');
  for (const receiver of [...topology.derive(subscribedReceivers), ...assumed]) {
    if (problems.has(receiver.target) || !looksRowsUp(receiver)) continue;
    const problem = findRowProblem(receiver);
    if (problem) problems.set(receiver.target, problem);
  }
  return [...problems.values()];
}

function looksRowsUp({ leaves, table, isAssumed }: Receiver): boolean {
  if (isAssumed && table.identity.form !== 'full') return false;
  // Without an identity the publisher refuses the write, so nothing is sent.
  const isBlocked = leaves.some((leaf) => !leaf.table.isPartitioned && effectiveIdentity(leaf.table).kind === 'none');
  return !isBlocked && leaves.some(sendsOldRows);
}
