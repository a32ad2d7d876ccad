import { columnList, findColumn, sqlName } from '../catalog/model/catalog';
import { leavesOf } from '../catalog/model/membership';
import type { Column, ColumnType, Site, Table } from '../catalog/model/objects';
import { effectiveIdentity, keyColumnsOf, primaryKeyOf } from '../catalog/model/write-check';
import { quoteName } from '../postgres/quote';
import { differInBinary, lacksEquality } from '../replication/column-types';
import type { Receiver } from '../replication/receivers';
import { findLookupFault } from '../replication/row-problems';
import type { Change } from './change';
import { lookupColumns } from './index-columns';
import { onSubscriber } from './subscriber';
import {
  addIdentityKey,
  addIndex,
  addPrimaryKey,
  chain,
  chooseIndex,
  isAllNotNull,
  likelyKeyOf,
  type TableChange,
  uniqueKeysOf,
} from './table-change';

/** Changes on a subscriber after which it finds its rows. */
interface LookupMend {
  readonly action: string;
  readonly changes: readonly Change[];
}

/** Gives a table as the fix's earlier changes leave it. */
type Preview = (table: Table) => Table;

type LookupApproach = (leaf: Table, receiver: Receiver, site: Site) => TableChange[];

/** Best first; undefined when the receiver finds its rows as it is. */
export function lookupMends(real: Receiver, site: Site, preview: Preview = (table) => table): LookupMend[] | undefined {
  const receiver = { ...real, table: preview(real.table) };
  const faulty = leavesOf(real.target)
    .map(preview)
    .filter((leaf) => findLookupFault(receiver, leaf));
  if (faulty.length === 0) return undefined;

  const works = ({ result }: TableChange): boolean => !findLookupFault(receiver, result);
  return [existingKey, publishersKey, plainIndex, guessedKey, comparableAsText].flatMap((approach) => {
    const chosen = faulty.flatMap((leaf) => approach(leaf, receiver, site).find(works) ?? []);
    if (!chosen[0] || chosen.length < faulty.length) return [];
    const changes = chosen.flatMap(({ statements, needs }) =>
      statements.map((statement) => onSubscriber(receiver, statement, site, needs)),
    );
    return [{ action: chosen[0].action, changes }];
  });
}

/** An assumed subscriber shares the publisher's identity, which must stay what it is. */
const existingKey: LookupApproach = (leaf, { isAssumed }) =>
  (isAssumed ? [] : uniqueKeysOf(leaf))
    .filter((index) => isAllNotNull(keyColumnsOf(index)))
    .map((index) => chooseIndex(leaf, index));

/** Columns that are unique on the publisher are unique on the subscriber too. */
const publishersKey: LookupApproach = (leaf, receiver, site) => {
  const sent = effectiveIdentity(receiver.table);
  const keys = sent.kind === 'key' ? [sent.columns] : uniqueKeysOf(receiver.table).map(keyColumnsOf);
  return keys.filter(isAllNotNull).flatMap((key) => keyOn(leaf, key, receiver, site));
};

/** A key that the publisher does not enforce would stall a subscriber, so this is only for one that shares its table. */
const guessedKey: LookupApproach = (leaf, receiver, site) => {
  const column =
    receiver.isAssumed && uniqueKeysOf(receiver.table).length === 0 ? likelyKeyOf(receiver.table) : undefined;
  return column ? keyOn(leaf, [column], receiver, site) : [];
};

function keyOn(leaf: Table, key: readonly Column[], { isAssumed }: Receiver, site: Site): TableChange[] {
  const columns = key.flatMap(({ name }) => findColumn(leaf, name) ?? []).filter((column) => !column.generated);
  if (columns.length < key.length) return [];
  if (!primaryKeyOf(leaf) && leaf.identity.form !== 'index') return [addPrimaryKey(leaf, columns, site)];
  return isAssumed ? [] : [addIdentityKey(leaf, columns, site)];
}

const plainIndex: LookupApproach = (leaf, receiver, site) => {
  const columns = lookupColumns(leaf, receiver);
  return columns.length > 0 ? [addIndex(leaf, columns, site)] : [];
};

/** Text keeps a value just as it is sent. jsonb would reorder json, and refuses some of it. */
const comparableAsText: LookupApproach = (leaf, receiver, site) => {
  const isNamedInPublicationTable = leaf.publicationTables.values().some(({ filter, columns }) => filter ?? columns);
  const isBinary = receiver.link?.subscription.options.binary?.value === 'true';
  const incomparable = leaf.columns.filter(({ type, generated }) => !generated && lacksEquality(type));
  const isOwn = !receiver.isAssumed && !isNamedInPublicationTable && !leaf.partitionOf && leaf.parents.length === 0;
  const arrivesAsText = incomparable.every(({ type }) => !isBinary || !differInBinary(type, TEXT));
  if (incomparable.length === 0 || !isOwn || !arrivesAsText) return [];
  const actions = incomparable.map(({ name }) => `ALTER COLUMN ${quoteName(name)} TYPE text`);
  const columns = leaf.columns.map((column) => (incomparable.includes(column) ? { ...column, type: TEXT } : column));
  const retype: TableChange = {
    action: `store ${columnList(incomparable)} as text`,
    statements: [
      {
        sql: `ALTER TABLE ${sqlName(leaf)} ${actions.join(', ')};`,
        why: 'Text can be compared, and keeps each value just as it is sent. Queries here then need a cast.',
      },
    ],
    result: { ...leaf, columns },
    needs: incomparable.map((column) => column.changed),
  };
  const indexed = plainIndex(retype.result, receiver, site);
  return [retype, ...indexed.map((index) => chain(retype, index, `${retype.action} and ${index.action}`))];
};

const TEXT: ColumnType = { name: 'text', schema: undefined, modifiers: [], isArray: false, definition: undefined };
