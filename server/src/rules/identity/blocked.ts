import { groupBy } from '../../base/collections';
import { textOf } from '../../base/source';
import { type Catalog, displayName, sqlName } from '../../catalog/model/catalog';
import { lineageOf } from '../../catalog/model/membership';
import type { ReplayNote } from '../../catalog/model/notes';
import type { DroppedIndex, Table } from '../../catalog/model/objects';
import { effectiveIdentity, type WriteBlock, writeBlocksOf } from '../../catalog/model/write-check';
import { buildFixes, type Remedy } from '../../changes/change';
import type { Fix } from '../../changes/fix';
import { insertAbove, insertBelow } from '../../changes/placement';
import { withWrittenNames } from '../../changes/written-names';
import { quoteName } from '../../postgres/quote';
import { publicationsByTable, sendsOldRows } from '../../replication/published';
import type { Topology } from '../../replication/topology';
import { actionsCause, type Blame, type Cause, createdCause, identityCause } from '../blame';
import type { Report } from '../rule';
import { tableObject } from '../wording';

type BlockedWrite = Extract<ReplayNote, { kind: 'blocked-write' }>;

/** One mistake for which the publisher refuses writes to a table, or to some of its partitions. */
export interface Blocked<Block extends WriteBlock = WriteBlock> {
  readonly catalog: Catalog;
  /** The table, or the top of its partition tree. */
  readonly root: Table;
  readonly tables: readonly Table[];
  readonly blocks: readonly [Block, ...Block[]];
}

/** What a rule says of one mistake. */
interface Account {
  readonly blame: Blame;
  /** Why writes fail, as a clause to follow "because". */
  readonly reason: string;
  readonly help: string;
  readonly remedies: () => Remedy[];
}

export function rootOf(table: Table): Table {
  return lineageOf(table).at(-1) ?? table;
}

function finalBlocks(topology: Topology): Blocked[] {
  const found: { catalog: Catalog; block: WriteBlock }[] = [];
  for (const { catalog, publishedTables } of topology.derive(publicationsByTable).values()) {
    for (const publishedTable of publishedTables.filter(sendsOldRows)) {
      for (const block of writeBlocksOf(publishedTable, catalog.version)) found.push({ catalog, block });
    }
  }
  return [...groupBy(found, ({ block }) => rootOf(block.publishedTable.table))].flatMap(([root, ofRoot]) => {
    // A missing identity is one mistake however many publications it breaks. A filter or list is one each.
    const mistakes = groupBy(
      ofRoot.map(({ block }) => block),
      ({ kind, publishedTable }) => (kind === 'no-identity' ? kind : `${kind} ${publishedTable.publication.name}`),
    );
    return [...mistakes.values()].map((blocks) => {
      const tables = [...new Set(blocks.map(({ publishedTable }) => publishedTable.table))];
      return { catalog: ofRoot[0].catalog, root, tables, blocks };
    });
  });
}

/** Reports the blocks of these kinds: on a migration's own failing write if there is one, else on the last cause. */
export function* reportBlocked<Kind extends WriteBlock['kind']>(
  topology: Topology,
  kinds: readonly Kind[],
  accountOf: (blocked: Blocked<WriteBlock & { kind: Kind }>) => Account,
): Iterable<Report> {
  type Block = WriteBlock & { kind: Kind };
  const isOurs = (block: WriteBlock): block is Block => (kinds as readonly string[]).includes(block.kind);
  const writes = groupBy(
    topology.deployment.notes.filter((r): r is BlockedWrite => r.kind === 'blocked-write' && isOurs(r.block)),
    ({ table }) => rootOf(table),
  );
  const reportedRoots = new Set<Table>();
  const reportedPlaces = new Set<string>();
  for (const blocked of topology.derive(finalBlocks)) {
    if (!isOurs(blocked.blocks[0])) continue;
    const account = accountOf(blocked as Blocked<Block>);
    const { site, related } = account.blame;
    const failing = writes.get(blocked.root);
    // One change of identity can break several filters at once.
    const place = `${site.execution.order} ${site.span.start} ${sqlName(blocked.root)}`;
    if (reportedPlaces.has(place) || (failing && reportedRoots.has(blocked.root))) continue;
    reportedPlaces.add(place);
    reportedRoots.add(blocked.root);
    yield failing
      ? writeReport(failing, account, () => buildFixes(topology, account.remedies(), failing[0].site.execution))
      : {
          at: site.span,
          message: `Every ${actionsOf(blocked)} will fail on the publisher, because ${account.reason}.`,
          help: account.help,
          related,
          object: tableObject(blocked.root),
          fixes: () => buildFixes(topology, account.remedies()),
        };
  }
  // These writes fail although the final state is sound.
  for (const [root, failing] of writes) {
    const [{ block, site, table }] = failing;
    const catalog = topology.deployment.catalogs.get(site.execution.node);
    if (reportedRoots.has(root) || !catalog || !isOurs(block)) continue;
    const account = accountOf({ catalog, root, tables: [table], blocks: [block] });
    const help =
      'The statement that mends this comes too late. Move it above this one, or publish the table afterwards.';
    yield writeReport(failing, { ...account, help }, () => fullForAWhile(topology, failing));
  }
}

function actionsOf({ blocks }: Blocked): string {
  return (['update', 'delete'] as const)
    .filter((action) => blocks.some(({ publishedTable }) => publishedTable.publication.publish.value.has(action)))
    .map((action) => action.toUpperCase())
    .join(' and ');
}

function writeReport(
  [first, ...others]: readonly [BlockedWrite, ...BlockedWrite[]],
  { reason, help }: Account,
  fixes: () => Fix[],
): Report {
  const {
    block: { publishedTable },
    via,
  } = first;
  return {
    at: first.site.span,
    message: `This ${writeOf(first)} will fail, because ${via ? `foreign key ${quoteName(via.name)} makes it ${first.action} rows of ${displayName(via.table)}, and ` : ''}at this point ${reason}.`,
    help,
    related: [
      { span: publishedTable.site.span, message: `${displayName(first.table)} is published here.` },
      ...(via ? [{ span: via.created.span, message: 'This foreign key passes the write on.' }] : []),
      ...others.map(({ site }) => ({ span: site.span, message: 'This fails too.' })),
    ],
    object: tableObject(first.table),
    fixes,
  };
}

/** What the statement itself does, which a foreign key may turn from a DELETE into an UPDATE. */
function writeOf({ site, action, via }: BlockedWrite): string {
  const { command } = site.execution.statement;
  const own = via && command.kind === 'change-rows' ? command.actions.find((each) => each !== 'insert') : undefined;
  return (own ?? action).toUpperCase();
}

/** For rows that are cleaned up just before the table gets its key. */
function fullForAWhile(topology: Topology, writes: readonly BlockedWrite[]): Fix[] {
  const edits = [];
  for (const [{ site, table, block, via }] of groupBy(writes, (write) => write.site.execution.statement).values()) {
    const { execution } = site;
    const { statement, node } = execution;
    const { command } = statement;
    const wasDefault = !table.identity.site || table.identity.site.execution.order > execution.order;
    const isPlain = !statement.isDynamic && !table.partitionOf && table.parents.length === 0;
    if (command.kind !== 'change-rows' || block.publishedTable.publicationTable?.columns || !wasDefault || !isPlain)
      return [];
    const isInBlock = statement !== execution.outermost;
    const name = via
      ? withWrittenNames(topology, sqlName(table), { node, beside: execution, isInBlock })
      : textOf(command.table.span);
    if (name === undefined) return [];
    const alter = `ALTER TABLE ${name} REPLICA IDENTITY`;
    const standing = { span: statement.span, isInBlock };
    edits.push(insertAbove(standing, `${alter} FULL;`), ...insertBelow(standing, `${alter} DEFAULT;`));
  }
  return [{ title: 'Set REPLICA IDENTITY FULL for this write alone', safety: 'unsafe', edits }];
}

/** The drop of the index that would otherwise be the table's identity. */
export function lostKeyOf({ identity, droppedIndexes }: Table): DroppedIndex | undefined {
  return droppedIndexes.findLast(({ index, isRebuilt }) =>
    identity.form === 'default' ? index.constraint === 'primary' && !isRebuilt : index === identity.index,
  );
}

/** The statements that made a table's identity what it is. */
export function identityCauses(table: Table): Cause[] {
  const identity = effectiveIdentity(table);
  const { form } = table.identity;
  const lost = identity.kind === 'none' ? lostKeyOf(table) : undefined;
  const key = identity.kind === 'key' ? identity.index : table.indexes.find((index) => index.constraint === 'primary');
  return [
    identityCause(table),
    { site: lost?.site, message: `Its key is ${lost?.isRebuilt ? 'rebuilt' : 'dropped'} here` },
    { site: form === 'default' ? key?.created : undefined, message: 'Its primary key is made here' },
    createdCause(table),
  ];
}

/** The causes that all blocks share. */
export function blockCauses({ publishedTable }: WriteBlock): Cause[] {
  return [...identityCauses(publishedTable.table), actionsCause(publishedTable)];
}
