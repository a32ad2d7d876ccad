import { groupBy } from '../../base/collections';
import { listOf } from '../../base/wording';
import { columnList, displayName } from '../../catalog/model/catalog';
import { leavesOf } from '../../catalog/model/membership';
import type { Table } from '../../catalog/model/objects';
import { effectiveIdentity, keyColumnsOf } from '../../catalog/model/write-check';
import type { Receiver } from '../../replication/receivers';
import { findRowLookup, type RowLookup } from '../../replication/row-lookup';
import { allNamed, bullets, code, named } from './markdown';

const MAX_LINES = 4;

/** What stands for the old row in an UPDATE or DELETE. */
export function describeOldRow(table: Table): string {
  const identity = effectiveIdentity(table);
  if (identity.kind === 'key') return `${code(columnList(identity.columns))}, from ${named(identity.index)}`;
  if (identity.kind === 'full') return 'every column (REPLICA IDENTITY FULL)';
  return identity.kind === 'none'
    ? '**nothing**, since the table has no replica identity'
    : 'a replica identity that the files do not show';
}

/** How each subscriber finds the row to update or delete, as a list. */
export function describeLookups(receivers: readonly Receiver[]): string {
  const lines = receivers.flatMap((receiver) => {
    const { target } = receiver;
    const leaves = leavesOf(target);
    const lookups = groupBy(leaves.length > 0 ? leaves : [target], (leaf) => findRowLookup(receiver, leaf).kind);
    return [...lookups.values()].map(([leaf, ...others]) => {
      const where =
        leaf === target
          ? ''
          : ` in ${code(displayName(leaf))}${others.length > 0 ? `, and likewise in ${others.length} more,` : ''}`;
      return `${who(receiver)}${where} ${how(findRowLookup(receiver, leaf))}.`;
    });
  });
  const distinct = [...new Set(lines)];
  return bullets([
    ...distinct.slice(0, MAX_LINES),
    distinct.length > MAX_LINES && `And ${distinct.length - MAX_LINES} more.`,
  ]);
}

function who({ isAssumed, subscriber, link }: Receiver): string {
  const version = `on PostgreSQL ${subscriber.version}`;
  if (isAssumed) return `A subscriber with this same schema, ${version},`;
  return `${link?.home === subscriber ? code(subscriber.node) : 'The subscriber'}, ${version},`;
}

function how(lookup: RowLookup): string {
  switch (lookup.kind) {
    case 'key':
      return `finds the row by its key ${named(lookup.index)} (${code(columnList(keyColumnsOf(lookup.index)))})`;
    case 'index':
      return `finds the row through ${named(lookup.index)}, and compares each hit column by column`;
    case 'scan': {
      // A reason may name the index's method, which is the user's text.
      const reasons = lookup.passedOver.map(
        ({ index, reason }) => `${named(index)} (${reason.replace(/[^\w ,]/g, ' ')})`,
      );
      return `**scans the whole table** for each changed row${reasons.length > 0 ? `. It cannot use ${listOf(reasons)}` : ': it has no index'}`;
    }
    case 'mismatch':
      return lookup.key
        ? `**stalls**: its key ${named(lookup.key)} needs ${allNamed(lookup.unsent)}, which the old row lacks`
        : '**stalls**: it has no key, and the old row is not whole';
    case 'unknown':
      return 'finds the row by a key or index that the files do not show';
  }
}
