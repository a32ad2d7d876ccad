import { findColumn, sqlName } from '../catalog/model/catalog';
import { leavesOf } from '../catalog/model/membership';
import type { Column, ColumnType, Site, Table } from '../catalog/model/objects';
import { effectiveIdentity, keyColumnsOf, primaryKeyOf } from '../catalog/model/write-check';
import { quoteName } from '../postgres/quote';
import { baseTypeOf } from '../replication/column-types';
import { type Receiver, sentTest } from '../replication/receivers';
import { findLookupFault } from '../replication/row-problems';
import type { Change } from './change';
import { onSubscriber } from './subscriber';
import {
  addIdentityKey,
  addIndex,
  addPrimaryKey,
  chain,
  chooseIndex,
  isAllNotNull,
  isIndexable,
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
  return [existingKey, publishersKey, plainIndex, guessedKey, jsonAsJsonb].flatMap((approach) => {
    const chosen = faulty.flatMap((leaf) => approach(leaf, receiver, site).find(works) ?? []);
    if (!chosen[0] || chosen.length < faulty.length) return [];
    const changes = chosen.map(({ sql, needs }) => onSubscriber(receiver, sql, site, needs));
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

const guessedKey: LookupApproach = (leaf, receiver, site) => {
  const column = uniqueKeysOf(receiver.table).length === 0 ? likelyKeyOf(receiver.table) : undefined;
  return column ? keyOn(leaf, [column], receiver, site) : [];
};

function keyOn(leaf: Table, key: readonly Column[], { isAssumed }: Receiver, site: Site): TableChange[] {
  const columns = key.flatMap(({ name }) => findColumn(leaf, name) ?? []).filter((column) => !column.generated);
  if (columns.length < key.length) return [];
  if (!primaryKeyOf(leaf) && leaf.identity.form !== 'index') return [addPrimaryKey(leaf, columns, site)];
  return isAssumed ? [] : [addIdentityKey(leaf, columns, site)];
}

const MOST_INDEX_COLUMNS = 3;

/** The lookup uses every column of the index, so where none looks like a key, several narrow it down together. */
const plainIndex: LookupApproach = (leaf, receiver, site) => {
  const isSent = sentTest(receiver);
  const usable = leaf.columns.filter((each) => isIndexable(each) && isSent(each.name));
  const likelyKey = likelyKeyOf(receiver.table);
  const key = [...uniqueKeysOf(receiver.table).map(keyColumnsOf), likelyKey ? [likelyKey] : []]
    .map((columns) => columns.flatMap(({ name }) => usable.filter((own) => own.name === name)))
    .find((columns) => columns.length > 0);
  const small = usable.filter(({ type }) => !isBulkyOrCoarse(baseTypeOf(type)));
  const telling = small.filter(
    ({ name, type, notNull }) => notNull === true || name.endsWith('_id') || /^(uuid|timestamp)/.test(type?.name ?? ''),
  );
  const columns =
    key ?? (telling.length > 0 ? telling.slice(0, MOST_INDEX_COLUMNS) : [...small, ...usable].slice(0, 1));
  return columns.length > 0 ? [addIndex(leaf, columns, site)] : [];
};

/** A btree refuses values above a third of a page, and gains little from a type of few values. */
function isBulkyOrCoarse(type: ColumnType | undefined): boolean {
  return (
    !type || type.isArray || type.definition !== undefined || ['bool', 'jsonb', 'bytea', 'tsvector'].includes(type.name)
  );
}

const jsonAsJsonb: LookupApproach = (leaf, receiver, site) => {
  const isNamedInPublicationTable = leaf.publicationTables.values().some(({ filter, columns }) => filter ?? columns);
  const isBinary = receiver.link?.subscription.options.binary?.value === 'true';
  const json = leaf.columns.filter(({ type }) => type?.name === 'json' && !type.definition && !type.isArray);
  if (json.length === 0 || isNamedInPublicationTable || isBinary || leaf.partitionOf || leaf.parents.length > 0)
    return [];
  const actions = json.map(({ name }) => `ALTER COLUMN ${quoteName(name)} TYPE jsonb`);
  const columns = leaf.columns.map((column) =>
    column.type && json.includes(column) ? { ...column, type: { ...column.type, name: 'jsonb' } } : column,
  );
  const retype: TableChange = {
    action: 'change json to jsonb',
    sql: `ALTER TABLE ${sqlName(leaf)} ${actions.join(', ')};`,
    result: { ...leaf, columns },
    needs: json.map((column) => column.changed),
  };
  const indexed = plainIndex(retype.result, receiver, site);
  return [retype, ...indexed.map((index) => chain(retype, index, `${retype.action} and ${index.action}`))];
};
