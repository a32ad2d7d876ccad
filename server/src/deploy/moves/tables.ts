import { textOf } from '../../base/source';
import { sqlName } from '../../catalog/model/catalog';
import type { Column, Table } from '../../catalog/model/objects';
import { quoteName, quoteQualified } from '../../postgres/quote';
import { typeSql } from '../../replication/column-types';
import type { CreateTable, TableAction } from '../../sql/command';
import { withoutForeignKeys } from '../clauses';
import { type Mirror, type MoveDraft, nameKey, partKey, typeKeys } from '../mirror';
import { terminated } from '../pending';
import { namesIn, type TableState } from '../table-state';
import type { Moment } from '../timeline';
import { alter } from './alter';
import { clearViews } from './dependents';
import type { Target } from './lookup';

const NEW_TABLE_FIRST =
  'Keep the name and give the application a view, or publish a new table, write to both, and drop the old one in a later release.';

/** The subscriber's partitioned table in which a partition belongs, if it has one. */
function hasPartitionedParent(mirror: Mirror, { partitionOf }: TableState): boolean {
  const parent = partitionOf && mirror.counterparts.get(partitionOf.parent);
  return parent !== undefined && !parent.isUncertain && parent.isPartitioned;
}

function creation(moment: Moment, state: TableState): Omit<MoveDraft, 'sql'> {
  const parent = state.partitionOf && moment.after.get(state.partitionOf.parent);
  // A default partition may hold rows that belong in the new one.
  const hasDefault = parent?.family.some(
    (member) => member !== state.table && member.partitionOf?.bound?.kind === 'default',
  );
  return {
    what: parent ? `adds partition ${state.label} to ${parent.label}` : `creates ${state.label}`,
    creates: state.table,
    newRows: 'names',
    alters: [nameKey(state.name)],
    withoutPause: NEW_TABLE_FIRST,
    ...(parent && hasDefault && { oldRows: 'validation', tables: parent.family }),
  };
}

/** A table that the migration creates gets the migration's own statement, where that needs nothing but the table. */
export function createTable(mirror: Mirror, moment: Moment, state: TableState, command: CreateTable): void {
  if (!mirror.reception.concerns(state)) return;
  const own = mirror.unclaimedTable(state);
  if (own) return mirror.adopt(state, own);
  const { end } = mirror.timeline;
  const isListed = mirror.reception.sendingsTo(end.get(state.table)).some(({ entry }) => entry?.columns);
  const sendsGenerated = [...state.columns].some(
    ([column, { generated }]) => generated && mirror.reception.needs(moment, state.table, column),
  );
  const isSelfContained =
    command.listsAllColumns &&
    command.elements.every(({ kind }) => kind === 'column') &&
    state.parents.every((parent) => mirror.counterparts.has(parent));
  const isPartition = hasPartitionedParent(mirror, state);
  if (state.partitionOf ? !isPartition : !isSelfContained || isListed || sendsGenerated) return;
  mirror.create(state, state.columns, isPartition);
  const sql = withoutForeignKeys(terminated(moment.statement));
  mirror.add(moment, state, { span: moment.references[0]?.name.span, sql, ...creation(moment, state) });
}

/** Gives the subscriber a table as the catalog has it, once its rows start to arrive. */
export function ensureTable(mirror: Mirror, moment: Moment, state: TableState): void {
  const counterpart = mirror.counterparts.get(state.table);
  if (counterpart && !counterpart.isUncertain) return;
  const own = mirror.unclaimedTable(state);
  if (own) return mirror.adopt(state, own);
  const { span } = moment.statement;
  const isNew = !mirror.timeline.start.has(state.table);
  const head = `CREATE TABLE ${isNew || mirror.showsTables ? '' : 'IF NOT EXISTS '}${state.sql}`;
  const parent = state.partitionOf && moment.after.get(state.partitionOf.parent);
  const bound = state.partitionOf?.bound?.sql;
  if (parent && bound !== undefined && hasPartitionedParent(mirror, state) && !state.table.isPartitioned) {
    mirror.create(state, state.columns, true);
    return mirror.add(moment, state, {
      sql: `${head} PARTITION OF ${parent.sql} ${bound};`,
      ...creation(moment, state),
    });
  }
  if (!mirror.reception.isNamed(state)) return;

  const columns = new Map([...state.columns].filter(([column]) => mirror.reception.needs(moment, state.table, column)));
  if (!state.columnsKnown || [...columns.values()].some(({ type }) => !type)) {
    mirror.create(state, columns, false);
    if (!isNew && !mirror.showsTables) return;
    return mirror.refuse(
      span,
      `The files do not show the columns of ${state.label}, which ${mirror.reader.node} needs. Create the table with a list of its columns, here or in that node's files.`,
    );
  }
  const lines = [...columns.values()].map(definitionOf);
  const key = state.key?.every((column) => columns.has(column)) ? namesIn(state, state.key).map(quoteName) : undefined;
  const name = state.indexes.find(({ constraint }) => constraint === 'primary')?.name;
  if (key) lines.push(`${name === undefined ? '' : `CONSTRAINT ${quoteName(name)} `}PRIMARY KEY (${key.join(', ')})`);
  const plain = [...columns].map(
    ([column, then]) => [column, { ...then, filler: 'nothing', generated: undefined }] as const,
  );
  // The subscriber's table holds the rows of all partitions itself.
  mirror.create(state, new Map(plain), false).isPartitioned = false;
  for (const member of state.family.slice(1)) if (member.partitionOf) mirror.counterparts.delete(member);
  mirror.add(moment, state, {
    sql: `${head} (\n  ${lines.join(',\n  ')}\n);`,
    ...creation(moment, state),
    what: `creates ${state.label}`,
  });
}

export function definitionOf({ name, type, notNull }: Pick<Column, 'name' | 'type' | 'notNull'>): string {
  return `${quoteName(name)} ${type ? typeSql(type) : ''}${notNull ? ' NOT NULL' : ''}`;
}

/**
 * Once a partition is gone, the publisher's default partition takes its new rows. Sent under the root's name, they would
 * land in the partition that the subscriber has yet to lose.
 */
function rerouting(mirror: Mirror, moment: Moment, state: TableState): Partial<MoveDraft> {
  const parent = state.partitionOf && moment.after.get(state.partitionOf.parent);
  const heirs = (parent?.family ?? [])
    .flatMap((member) => moment.after.get(member) ?? [])
    .filter(({ partitionOf }) => partitionOf?.parent === parent?.table && partitionOf?.bound?.kind === 'default')
    .flatMap(({ family }) => family);
  const isRouted = mirror.reception.sendingsTo(state).some(({ sentAs }) => !state.family.includes(sentAs));
  if (!isRouted || heirs.length === 0) return {};
  return {
    tables: [...state.family, ...heirs],
    newRows: 'values',
    withoutPause: 'DELETE the rows and leave the empty partition, or publish the partitions under their own names.',
  };
}

/** Drops the subscriber's tables that the statement has dropped on the publisher. */
export function dropTables(mirror: Mirror, moment: Moment, cascade: boolean): void {
  const gone = [...moment.before.values()].filter(
    ({ table }) => !moment.after.has(table) && mirror.counterparts.has(table),
  );
  const isGone = (table: Table | undefined): boolean => gone.some((state) => state.table === table);
  const tops = gone.filter(
    ({ table, partitionOf }) => !(mirror.counterparts.get(table)?.isPartition && isGone(partitionOf?.parent)),
  );
  // A table goes before those that it refers to or inherits from.
  const rank = (state: TableState): number =>
    tops.filter(
      (other) =>
        other.foreignKeys.some(({ references }) => references === state.table) || other.parents.includes(state.table),
    ).length;
  for (const state of tops.toSorted((first, second) => rank(first) - rank(second))) {
    const counterpart = mirror.counterparts.get(state.table);
    const span = moment.references.find(({ object }) => object === state.table)?.name.span ?? moment.statement.span;
    const hasKeys = state.isReferenced || Boolean(counterpart?.own?.referencedBy.values().length);
    if (counterpart && !cascade) clearViews({ mirror, moment, before: state, counterpart, span });
    mirror.add(moment, state, {
      span,
      sql: `DROP TABLE ${counterpart?.isUncertain ? 'IF EXISTS ' : ''}${state.sql}${cascade || hasKeys ? ' CASCADE' : ''};`,
      what: `drops ${state.label}`,
      oldRows: 'names',
      alters: [nameKey(state.name), partKey(state, '#shape')],
      uses: [nameKey(state.schema), ...typeKeys(state.columns.values())],
      destroysData: true,
      withoutPause: NEW_TABLE_FIRST,
      ...rerouting(mirror, moment, state),
    });
  }
}

/** RENAME TO and SET SCHEMA. */
export function moveTable(target: Target): void {
  const {
    mirror,
    before,
    after,
    counterpart: { own },
  } = target;
  const first = mirror.timeline.start.get(before.table);
  const isAhead = own && first && sqlName(own) !== first.sql;
  if (before.sql === after.sql || isAhead) return;
  const isRename = before.name !== after.name;
  alter(target, isRename ? `RENAME TO ${quoteName(after.name)}` : `SET SCHEMA ${quoteName(after.schema)}`, {
    what: isRename ? `renames ${before.label}` : `moves ${before.label} to schema ${quoteName(after.schema)}`,
    alters: [nameKey(before.name), nameKey(after.name)],
    tables: [before.table, ...before.family.filter(({ partitionOf }) => partitionOf)],
    newRows:
      mirror.reception.isNamed(after) || mirror.reception.isNamed(mirror.timeline.end.get(after.table))
        ? 'names'
        : undefined,
    oldRows:
      mirror.reception.isNamed(before) || mirror.reception.isNamed(mirror.timeline.start.get(after.table))
        ? 'names'
        : undefined,
    withoutPause: NEW_TABLE_FIRST,
  });
}

export function renameSchema(mirror: Mirror, moment: Moment, from: string, to: string): void {
  const tables = [...moment.before.values()].filter(
    ({ schema, table }) => schema === from && mirror.counterparts.has(table),
  );
  const named = tables.filter(
    (state) => mirror.reception.isNamed(state) || mirror.reception.isNamed(moment.after.get(state.table)),
  );
  mirror.add(moment, undefined, {
    sql: `ALTER SCHEMA ${quoteName(from)} RENAME TO ${quoteName(to)};`,
    what: `renames schema ${quoteName(from)}`,
    tables: named.flatMap(({ family }) => family),
    alters: [nameKey(from), nameKey(to)],
    newRows: 'names',
    oldRows: 'names',
    serves: tables.length > 0 ? undefined : [from, to],
    withoutPause: NEW_TABLE_FIRST,
  });
}

/** ATTACH and DETACH, where the subscriber's table is partitioned too. */
export function movePartition(
  target: Target,
  action: TableAction & { kind: 'attach-partition' | 'detach-partition' },
): void {
  const { mirror, moment, after } = target;
  const reference = moment.references.findLast(({ kind }) => kind === 'table');
  const [was, is] = [moment.before, moment.after].map(
    (states) => reference?.kind === 'table' && states.get(reference.object),
  );
  const counterpart = was && mirror.counterparts.get(was.table);
  const attaches = action.kind === 'attach-partition';
  if (!was || !is || !counterpart || counterpart.isUncertain || counterpart.isPartition === attaches) return;
  if (attaches && !hasPartitionedParent(mirror, is)) return;
  counterpart.isPartition = attaches;
  const isRouted = (state: TableState): boolean =>
    mirror.reception.sendingsTo(state).some(({ sentAs }) => !state.family.includes(sentAs));
  const bound = action.kind === 'attach-partition' ? ` ${action.bound?.sql ?? textOf(action.span)}` : '';
  alter(target, `${attaches ? 'ATTACH' : 'DETACH'} PARTITION ${quoteQualified(was.schema, was.name)}${bound}`, {
    what: attaches ? `attaches ${was.label} to ${after.label}` : `detaches ${was.label} from ${after.label}`,
    tables: was.family,
    alters: [partKey(was, '#shape'), partKey(is, '#shape')],
    newRows: (attaches ? isRouted(is) : mirror.reception.receives(is)) ? 'values' : undefined,
    oldRows: attaches ? 'validation' : isRouted(was) ? 'values' : undefined,
    withoutPause: 'Publish the partitions under their own names, or stop writing to this one a release earlier.',
    ...(!attaches && rerouting(mirror, moment, was)),
  });
}
