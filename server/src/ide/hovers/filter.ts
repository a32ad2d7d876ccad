import { touches } from '../../base/source';
import { findColumn } from '../../catalog/model/catalog';
import type { StoredExpression, Table } from '../../catalog/model/objects';
import { hashRange } from '../../replication/filters/hashes';
import { rowFilterOf } from '../../replication/filters/row-filter';
import { shareOf } from '../../replication/filters/share';
import type { TableItem } from '../../sql/command';
import { nodesOf } from '../../sql/expression';
import type { Cursor } from '../cursor';
import { bullets, type Card, code, needsVersion, SPLITTING, THROUGHPUT } from './markdown';
import { describeSplits } from './split';

/** The hover on the word WHERE. */
export function whereCard(cursor: Cursor, table: Table | undefined): Card {
  return withSplits(cursor, [
    '**Row filter**',
    needsVersion(15, cursor.version),
    'pgoutput tests each change in the walsender, as it sends it: after the commit, or before it in a transaction that is streamed or prepared. The writer never sees an error in the filter: the stream stops instead.',
    bullets([
      'INSERT is tested on the new row, and DELETE on the old one.',
      'UPDATE is tested on both. If only the new row passes it is sent as an INSERT, and if only the old one, as a DELETE.',
      'NULL counts as false.',
      'TRUNCATE ignores the filter.',
      'The initial copy applies it, on a subscriber of 15 or later.',
    ]),
    'A simple filter costs next to nothing, but it comes after decoding: one that drops every row still leaves about half the work.',
    describeShare(cursor, table),
  ]);
}

/** The hover on a hash function in a filter. */
export function hashCard(cursor: Cursor, name: string, table: Table | undefined): Card | undefined {
  const range = hashRange(name);
  if (!range) return undefined;
  const { type, min, max, minimumAt } = range;
  const remedy = type === 'int4' ? 'Cast the hash to `bigint` first, or take' : 'Take';
  const overflow =
    minimumAt === undefined
      ? `\`abs()\` raises on ${min}`
      : `${code(minimumAt)} hashes to ${min}, on which \`abs()\` raises`;
  return withSplits(cursor, [
    `**${code(name)}** returns a signed ${type === 'int4' ? '32-bit `integer`' : '64-bit `bigint`'}, from ${min} to ${max}.`,
    'Half of all hashes are negative, and `%` keeps the sign. For n buckets write `abs(hash % n)`, or `hash & (n - 1)` if n is a power of two.',
    name !== 'hashint2' && `${overflow}, and that stops the stream. ${remedy} the remainder before \`abs()\`.`,
    describeShare(cursor, table),
  ]);
}

/** The hover on the rest of a filter, such as the number of its bucket. */
export function bucketCard(cursor: Cursor, table: Table | undefined): Card | undefined {
  const card = withSplits(cursor, [describeShare(cursor, table)]);
  return card.blocks.some(Boolean) ? card : undefined;
}

function withSplits(cursor: Cursor, blocks: Card['blocks']): Card {
  const item = itemAt(cursor);
  const splits = describeSplits(cursor.topology, ({ siblings }) =>
    siblings.some(({ flow }) =>
      flow.sources.some(({ publicationTable }) => item !== undefined && publicationTable?.item === item),
    ),
  );
  return {
    blocks: [...blocks, ...splits],
    manual: cursor.version < 15 ? 'sql-createpublication' : 'logical-replication-row-filter',
    guides: splits.length > 0 ? [SPLITTING, THROUGHPUT] : [THROUGHPUT],
  };
}

function itemAt({ execution, offset }: Cursor): TableItem | undefined {
  const command = execution?.statement.command;
  const items = command?.kind === 'publication' ? command.items : [];
  return items.find((item): item is TableItem => item.kind === 'table' && touches(item.span, offset));
}

function describeShare(cursor: Cursor, table: Table | undefined): string | undefined {
  const item = itemAt(cursor);
  const filter = item && table && filterOf(item, table);
  const share = filter && cursor.catalog && shareOf([rowFilterOf(filter, table, cursor.catalog)]);
  if (share === undefined) return undefined;
  if (share === 0 || share === 1) return `This filter passes **${share === 0 ? 'no' : 'every'} row**.`;
  return `This filter passes about **${Number((share * 100).toPrecision(3))}%** of the rows.`;
}

/** A filter that was refused or replaced is in no publication, and is read against the table's last columns. */
function filterOf(item: TableItem, table: Table): StoredExpression | undefined {
  const publicationTable = table.publicationTables.values().find((each) => each.item === item);
  if (publicationTable || !item.filter) return publicationTable?.filter;
  const { expression } = item.filter;
  const columns = nodesOf(expression).flatMap((node) =>
    node.kind === 'column' ? (findColumn(table, node.name) ?? []) : [],
  );
  return { expression, columns: new Map(columns.map((column) => [column.name, column])) };
}
