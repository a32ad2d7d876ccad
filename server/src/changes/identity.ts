import { textOf } from '../base/source';
import { capitalized } from '../base/wording';
import { type Catalog, displayName, findColumn, sqlName } from '../catalog/model/catalog';
import { type PublishedTable, publishedTablesOf } from '../catalog/model/membership';
import type { Column, Site, Table } from '../catalog/model/objects';
import { columnsReadBy, effectiveIdentity, keyColumnsOf, writeBlocksOf } from '../catalog/model/write-check';
import { mentionsOn } from '../replication/history-queries';
import { sendsOldRows } from '../replication/published';
import { type Receiver, receivers } from '../replication/receivers';
import { findRowProblem } from '../replication/row-problems';
import type { Topology } from '../replication/topology';
import { anchorFor, type Change, type ChangeOrStep, type Remedy } from './change';
import { lookupMends } from './lookup';
import { numberOnSubscribers } from './numbered-key';
import { runStep } from './step';
import { whereOf } from './subscriber';
import {
  addIdentityKey,
  addNumberedKey,
  chooseIndex,
  isAllNotNull,
  likelyKeyOf,
  setIdentity,
  type TableChange,
  uniqueKeysOf,
} from './table-change';

interface IdentityApproach {
  /** The changes to try on one table, best first. */
  readonly options: (table: Table, publishedTables: readonly PublishedTable[], site: Site) => TableChange[];
  /** The approach rests on no guess and adds no index or constraint. */
  readonly isExact?: boolean;
}

const existingKeys = (table: Table, notNull: boolean): TableChange[] =>
  uniqueKeysOf(table)
    .filter((index) => isAllNotNull(keyColumnsOf(index)) === notNull)
    .map((index) => chooseIndex(table, index));

const APPROACHES: readonly IdentityApproach[] = [
  { options: (table) => existingKeys(table, true), isExact: true },
  { options: widerKey },
  { options: (table) => existingKeys(table, false) },
  { options: guessedKey },
  { options: (table) => [setIdentity(table, 'full')] },
];

const LAST_RESORT: IdentityApproach = {
  options: (table, _, site) => {
    const change = table.isPartitioned ? undefined : addNumberedKey(table, site);
    return change ? [change] : [];
  },
};

/** A key together with the columns that the filters read is still unique. */
function widerKey(table: Table, publishedTables: readonly PublishedTable[], site: Site): TableChange[] {
  const read = publishedTables.flatMap(({ publicationTable }) =>
    publicationTable?.filter ? columnsReadBy(publicationTable.filter) : [],
  );
  const own = read.flatMap(({ name }): Column | [] => findColumn(table, name) ?? []);
  return uniqueKeysOf(table).flatMap((index) => {
    const columns = [...new Set([...keyColumnsOf(index), ...own])];
    return columns.length > index.keys.length && isAllNotNull(columns) ? [addIdentityKey(table, columns, site)] : [];
  });
}

function guessedKey(table: Table, _: readonly PublishedTable[], site: Site): TableChange[] {
  const column = likelyKeyOf(table);
  // A partitioned table's key must hold its partition key, and a deferrable key is deferred for a reason.
  const canHaveOne = !table.isPartitioned && !table.indexes.some((index) => index.unique);
  // A table under FULL is meant to have no key, so a column that takes NULL is none.
  const isLikely = column && (column.notNull === true || table.identity.form !== 'full');
  return isLikely && canHaveOne ? [addIdentityKey(table, [column], site)] : [];
}

/** A publication to which the fix has already added the tables, and the subscribers that would then receive them. */
interface Joining {
  readonly publishedTables: readonly PublishedTable[];
  readonly readers: readonly Receiver[];
}

interface Situation {
  readonly topology: Topology;
  readonly catalog: Catalog;
  readonly tables: readonly Table[];
  readonly site: Site;
  readonly joining: Joining | undefined;
}

/**
 * The ways to give these tables an identity under which every publication lets writes through, each with what the
 * subscribers then need to find their rows. `site` is where the finding is.
 */
export function identityRemedies(
  topology: Topology,
  catalog: Catalog,
  tables: readonly Table[],
  site: Site,
  joining?: Joining,
): Remedy[] {
  const attempt = (approach: IdentityApproach): Remedy | [] =>
    tryApproach({ topology, catalog, tables, site, joining }, approach) ?? [];
  const remedies = APPROACHES.flatMap(attempt);
  return remedies.length > 0 ? remedies : [LAST_RESORT].flatMap(attempt);
}

/** A change for each table, and the tables under whose names their rows travel. Undefined if one has no change. */
function chooseChanges(
  { catalog, tables, site, joining }: Situation,
  approach: IdentityApproach,
): { chosen: Map<Table, TableChange>; senders: Set<Table> } | undefined {
  const chosen = new Map<Table, TableChange>();
  const senders = new Set<Table>();
  const choose = (table: Table): TableChange | undefined => {
    const added = joining?.publishedTables.filter((publishedTable) => publishedTable.table === table) ?? [];
    const publishedTables = [...publishedTablesOf(table, catalog), ...added].filter(sendsOldRows);
    for (const { sentAs } of publishedTables) senders.add(sentAs);
    const change = approach.options(table, publishedTables, site).find(({ result }) => {
      const blocks = publishedTables.flatMap((publishedTable) =>
        writeBlocksOf({ ...publishedTable, table: result }, catalog.version),
      );
      return blocks.length === 0 && !hasSameIdentity(table, result);
    });
    if (change) chosen.set(table, change);
    return change;
  };
  if (!tables.every(choose)) return undefined;
  // Through a root, subscribers are told the root's identity.
  for (const root of [...senders]) if (!chosen.has(root) && effectiveIdentity(root).kind === 'none') choose(root);
  return { chosen, senders };
}

function tryApproach(situation: Situation, approach: IdentityApproach): Remedy | undefined {
  const { topology, tables, site, joining } = situation;
  const choice = chooseChanges(situation, approach);
  if (!choice) return undefined;
  const { chosen, senders } = choice;
  const present = [...senders].flatMap((sender) => topology.derive(receivers).get(sender) ?? []);
  const readers = [...present, ...(joining?.readers ?? [])].filter(({ leaves }) => leaves.some(sendsOldRows));

  const described = readers.filter((reader) => !reader.isAssumed);
  const [first] = chosen.values();
  if (first && approach === LAST_RESORT && described.length > 0)
    return tables.length === 1 && !joining ? numberOnSubscribers(topology, first, described) : undefined;
  const mends = mendsFor(readers, site, chosen);
  if (!mends || !first) return undefined;

  const reachesUnseen = readers.some((reader) => {
    const table = chosen.get(reader.table)?.result ?? reader.table;
    return reader.isAssumed && findRowProblem({ ...reader, table }) !== undefined;
  });
  // Consumers may depend on the columns of an identity that the table has.
  const hadNone = tables.every((table) => effectiveIdentity(table).kind === 'none');
  const target = tables.length > 1 ? `${tables.length} partitions` : displayName(first.result);
  const extra = mends.action === undefined ? '' : `, and ${mends.action}`;
  const elsewhere =
    approach === LAST_RESORT ? ' (subscribers need the column and a new copy)' : ' (on subscribers too)';
  return {
    title: `${capitalized(first.action)} for ${target}${extra}${reachesUnseen ? elsewhere : ''}`,
    safety: approach.isExact && hadNone && mends.action === undefined && !reachesUnseen ? 'safe' : 'unsafe',
    changes: inSafeOrder(situation, chosen, mends.changes),
  };
}

function hasSameIdentity(table: Table, result: Table): boolean {
  const [before, after] = [effectiveIdentity(table), effectiveIdentity(result)];
  return before.kind === 'key' && after.kind === 'key' ? before.index === after.index : before.kind === after.kind;
}

/** The best mend for each subscriber that needs one. Undefined if one cannot be mended. */
export function mendsFor(
  readers: readonly Receiver[],
  site: Site,
  chosen: ReadonlyMap<Table, TableChange> = new Map(),
): { action: string | undefined; changes: Change[] } | undefined {
  let action: string | undefined;
  const changes: Change[] = [];
  for (const reader of new Map(readers.map((each) => [each.target, each])).values()) {
    const mends = lookupMends(reader, site, (table) => chosen.get(table)?.result ?? table);
    if (!mends) continue;
    const [best] = mends;
    if (!best) return undefined;
    action ??= reader.isAssumed ? best.action : best.action + whereOf(reader);
    changes.push(...best.changes);
  }
  return { action, changes };
}

/**
 * The publisher enforces a key before a subscriber does, or a row could reach the subscriber that it has to refuse. The
 * key becomes the identity only once subscribers can find rows by it.
 */
function inSafeOrder(
  situation: Situation,
  chosen: ReadonlyMap<Table, TableChange>,
  mends: readonly Change[],
): ChangeOrStep[] {
  const { node } = situation.catalog;
  const own = (setsIdentity: boolean): Change[] =>
    [...chosen].flatMap(([table, change]) => changesOf(situation, table, change, setsIdentity));
  const keyedAtOnce = [...chosen].filter(([, { statements }]) => !statements.some((each) => each.setsIdentity));
  const setForAWhile = (form: string, why: string): ChangeOrStep[] =>
    keyedAtOnce
      .filter(() => mends.some((mend) => mend.node !== node))
      .map(([table]) => runStep(node, `ALTER TABLE ${sqlName(table)} REPLICA IDENTITY ${form};`, why));
  return [
    ...setForAWhile('NOTHING', 'Keeps refusing updates and deletes until the subscriber can apply them.'),
    ...own(false),
    ...mends,
    ...own(true),
    ...setForAWhile('DEFAULT', 'Lets updates and deletes through, by the new key.'),
  ];
}

/** A REPLICA IDENTITY clause in the finding's own file is changed where it stands. */
function changesOf(
  { topology, catalog, site }: Situation,
  table: Table,
  change: TableChange,
  setsIdentity: boolean,
): Change[] {
  const { statements, clause } = change;
  const { node } = catalog;
  const after = anchorFor(site, ...change.needs);
  // The name that the server gives an index depends on what became of other tables of this name.
  const { creations, removals } = mentionsOn(topology, catalog);
  const namesakes = change.result.identity.index
    ? [creations, removals].flatMap((sites) => sites.get(table.name) ?? [])
    : [];
  const needs = [...change.needs, ...namesakes];
  const written = table.identity.site;
  const isRewritable =
    written === after && !written.execution.statement.isDynamic && /^replica\s/i.test(textOf(written.span));
  const inPlace = isRewritable && clause ? [{ span: written.span, text: clause }] : undefined;
  return statements
    .filter((statement) => (statement.setsIdentity ?? false) === setsIdentity)
    .map(({ sql, why }) => ({ node, sql, why, after, needs, inPlace }));
}
