import { textOf } from '../../base/source';
import { findColumn } from '../../catalog/model/catalog';
import type { Column, Table } from '../../catalog/model/objects';
import { quoteName } from '../../postgres/quote';
import { typeSql } from '../../replication/column-types';
import type { TableAction } from '../../sql/command';
import { type Clause, columnSql, readColumnSql, textFrom, wordsIn } from '../clauses';
import { differsByServer } from '../conversions';
import { nameKey, type OwnColumn, ownColumn, partKey, typeKeys } from '../mirror';
import { columnNamed } from '../table-state';
import { alter } from './alter';
import {
  addConstraint,
  columnsOfIndex,
  dropChecksOn,
  dropIndex,
  hasColumnsOf,
  isEnforced,
  isKeyOf,
  namesResting,
} from './constraints';
import { refuseIfHeld } from './dependents';
import { canResend, comparesWholeRows, keyTiming, type Target } from './lookup';

type ActionOf<Kind> = TableAction & { kind: Kind };

export const NEW_COLUMN_FIRST =
  'Add a new column and write to both, fill it with an UPDATE, and drop the old one in a later release.';

export const labelOf = ({ after }: Target, name: string): string => `column ${quoteName(name)} of ${after.label}`;

/** Notes a column of the subscriber's table, and of those below it. Undefined notes that it is gone. */
function hold({ mirror, moment, after }: Target, name: string, own: OwnColumn | undefined): void {
  for (const member of after.family) {
    const [column] = columnNamed((own ? moment.after : moment.before).get(member), name) ?? [];
    const columns = mirror.counterparts.get(member)?.columns;
    if (column && own) columns?.set(column, own);
    else if (column) columns?.delete(column);
  }
}

/** Makes a column's values equal on the two sides, and keeps what depends on them until after that. */
export function sendValues(target: Target, column: Column, what: string, isShort = false): void {
  const { mirror, moment, after, span } = target;
  if (!canResend(target, column)) return mirror.recopy(moment, after, span, what);
  mirror.resends.push({ tick: moment.tick, span, table: after.table, family: after.family, column, what, isShort });
  const name = after.columns.get(column)?.name ?? '';
  mirror.add(moment, after, { span, sql: '', what, isLate: true, alters: [partKey(after, name)] });
}

/** Whether each server fills the old rows of a new column in its own way. */
export function isFilledPerServer({ filler, defaultValue, type }: Column): boolean {
  if (filler === 'nothing') return type?.definition?.hasDefault === true && !type.isArray;
  return filler !== 'default' || differsByServer(defaultValue);
}

export function addColumn(target: Target, action: ActionOf<'add-column'>): void {
  const { mirror, moment, before, after, counterpart } = target;
  const { name } = action.column;
  const [column, then] = columnNamed(after, name) ?? [];
  if (!column || !then || before.columns.has(column)) return;
  const { head, clauses } = readColumnSql(textFrom(action.column.span, action.span));
  const having = (...kinds: Clause['kind'][]): Clause[] => clauses.filter(({ kind }) => kinds.includes(kind));
  const what = `adds column ${quoteName(name)} to ${after.label}`;
  const alters = [partKey(after, name)];
  const isNeeded = mirror.reception.needs(moment, after.table, column);
  const isTaken = columnNamed(mirror.timeline.start.get(after.table), name) !== undefined;
  const existing = counterpart.own && !isTaken ? findColumn(counterpart.own, name) : undefined;

  if (!isNeeded) {
    if (!then.generated || existing || !hasColumnsOf(target, having('generated')[0]?.sql ?? '')) return;
    hold(target, name, { ...then });
    return alter(target, `ADD COLUMN ${columnSql(head, having('collate', 'generated', 'not'))}`, {
      what,
      alters,
      oldRows: 'validation',
    });
  }

  const isUnequal = then.generated !== undefined || isFilledPerServer(then);
  const fills = !isUnequal && then.filler === 'default';
  const made = { filler: then.filler, generated: undefined, notNull: fills && having('not').length > 0 };
  hold(target, name, existing ? ownColumn(existing, then) : made);
  if (!existing) {
    // A serial column would draw numbers of its own.
    const bare = then.filler === 'sequence' && then.type ? `${quoteName(name)} ${typeSql(then.type)}` : head;
    alter(target, `ADD COLUMN ${columnSql(bare, fills ? having('collate', 'default', 'not') : having('collate'))}`, {
      what,
      alters: [...alters, partKey(after, `${name}#default`)],
      newRows: 'names',
      oldRows: fills && comparesWholeRows(target) ? 'values' : undefined,
      withoutPause:
        'Give the table a primary key first, or add the column without a default and fill it with an UPDATE.',
    });
  }
  if (isUnequal || (existing?.filler === 'nothing' && fills))
    sendValues(target, column, `fills ${labelOf(target, name)} with values that are not replicated`, !then.generated);
  if (action.column.notNull || having('primary').length > 0) setNotNull(target, name, true);
  for (const { kind, naming, sql } of clauses) {
    const what = `sets the default of ${labelOf(target, name)}`;
    const sets = kind === 'default' ? 'SET' : kind === 'generated' && then.filler === 'identity' ? 'ADD' : undefined;
    const uses = [partKey(after, `${name}#null`)];
    if (sets && isUnequal && (existing?.filler ?? 'nothing') === 'nothing')
      alter(target, `ALTER COLUMN ${quoteName(name)} ${sets} ${sql}`, {
        what,
        uses,
        alters: [partKey(after, `${name}#default`)],
      });
    if (kind === 'check') addConstraint(target, kind, `ADD ${naming}${sql}`);
    if (kind === 'unique' || kind === 'primary') {
      const listed = sql.replace(
        /^(?:primary\s+key|unique(?:\s+nulls(?:\s+not)?\s+distinct)?)/i,
        (words) => `${words} (${quoteName(name)})`,
      );
      addConstraint(target, kind, `ADD ${naming}${listed}`);
    }
  }
}

/** The publisher's column of this name after the statement, if the subscriber has it. */
export function heldColumn({ after, before, counterpart }: Target, name: string): [Column, OwnColumn] | undefined {
  const [column] = columnNamed(after, name) ?? columnNamed(before, name) ?? [];
  // A table that is made elsewhere shows a column only once a statement uses it.
  if (
    column &&
    !before.columnsKnown &&
    !before.columns.has(column) &&
    !column.created &&
    !counterpart.own?.columnsKnown
  )
    counterpart.columns.set(column, { notNull: undefined, filler: 'unknown', generated: undefined });
  const own = column && counterpart.columns.get(column);
  return column && own && [column, own];
}

export function setNotNull(target: Target, name: string, notNull: boolean): void {
  const { mirror, moment, after } = target;
  const [column, own] = heldColumn(target, name) ?? [];
  if (!column || !own || own.notNull === notNull) return;
  if (notNull && !own.generated && !mirror.reception.needs(moment, after.table, column)) return;
  own.notNull = notNull;
  alter(target, `ALTER COLUMN ${quoteName(name)} ${notNull ? 'SET' : 'DROP'} NOT NULL`, {
    what: notNull ? `makes ${labelOf(target, name)} NOT NULL` : `lets ${labelOf(target, name)} be NULL`,
    alters: [partKey(after, `${name}#null`)],
    // Rows from before the column was added have no value for it.
    ...(notNull
      ? { oldRows: mirror.reception.sends(mirror.timeline.start, after.table, column) ? 'validation' : 'values' }
      : { newRows: 'values' }),
  });
}

/** A serial column's sequence is not followed, so the subscriber may lack it or know it by another name. */
function drawsFromUnseenSequence({ mirror }: Target, { span }: ActionOf<'set-filler'>): boolean {
  const words = wordsIn(textOf(span));
  const isSeen = ({ kind, name }: Table): boolean => kind === 'sequence' && words.includes(name);
  return words.includes('nextval') && !mirror.timeline.catalog.tables().some(isSeen);
}

/** A default counts on the subscriber only for rows that do not carry the column. */
export function setDefault(target: Target, action: ActionOf<'set-filler'>): void {
  const { mirror, moment, before, after } = target;
  const { name } = action.column;
  const [column, own] = heldColumn(target, name) ?? [];
  if (!column || !own || !mirror.reception.needs(moment, after.table, column)) return;
  const sql = textOf(action.span);
  const dropsIdentity = /\bdrop\s+identity\b/i.test(sql);
  if (dropsIdentity ? own.filler !== 'identity' : own.filler === 'identity') return;
  if (own.filler === 'nothing' && action.filler === 'nothing') return;
  if (drawsFromUnseenSequence(target, action)) return;
  own.filler = action.filler;
  const isNew = !mirror.timeline.start.get(before.table)?.columns.has(column) && column.created !== undefined;
  alter(target, sql, {
    what: `changes the default of ${labelOf(target, name)}`,
    alters: [partKey(after, `${name}#default`)],
    uses: action.filler === 'identity' ? [partKey(after, `${name}#null`)] : [],
    oldRows: isNew ? 'values' : undefined,
  });
}

/** Lets the subscriber take rows that no longer carry a column. */
export function doWithout(target: Target, column: Column): void {
  const { before, counterpart } = target;
  const own = counterpart.columns.get(column);
  const name = before.columns.get(column)?.name;
  if (!own || name === undefined) return;
  dropChecksOn(target, column, name);
  for (const index of before.indexes) {
    // NULLs do not collide, and rows keep their old values in an index of this column alone.
    const isHarmless = index.keys.length === 1 && index.keys[0]?.column === column && own.filler === 'nothing';
    if (isEnforced(index) && columnsOfIndex(index).includes(column) && !isKeyOf(before, index) && !isHarmless)
      dropIndex(target, index);
  }
  if (own.filler !== 'identity' && own.filler !== 'default' && !own.generated) setNotNull(target, name, false);
}

export function dropColumn(target: Target, name: string, cascade: boolean): void {
  const { mirror, moment, before, after, counterpart } = target;
  const [column] = columnNamed(before, name) ?? [];
  const isUnseen =
    !column && !before.columnsKnown && !(counterpart.own?.columnsKnown && !findColumn(counterpart.own, name));
  if (!isUnseen && (!column || after.columns.has(column) || !counterpart.columns.has(column))) return;
  const isSent = !column || mirror.reception.needs(moment, before.table, column);
  const timing = column && counterpart.keys.at(-1)?.includes(column) ? keyTiming(target) : undefined;
  if (!column)
    alter(target, `ALTER COLUMN ${quoteName(name)} DROP NOT NULL`, {
      what: `lets ${labelOf(target, name)} be NULL`,
      newRows: 'values',
    });
  else if (isSent && !timing) doWithout(target, column);
  refuseIfHeld(target, name, cascade);
  hold(target, name, undefined);
  alter(target, `DROP COLUMN ${quoteName(name)}${cascade ? ' CASCADE' : ''}`, {
    what: `drops ${labelOf(target, name)}`,
    destroysData: true,
    withoutPause: 'Give the table a primary key first, and drop the column in a later release.',
    ...timing,
    alters: [partKey(before, name), ...namesResting(target, name).map(nameKey), ...(timing?.alters ?? [])],
    uses: typeKeys(column ? [before.columns.get(column)] : []),
    newRows: (timing ?? (isSent && comparesWholeRows(target))) ? 'values' : undefined,
    oldRows: isSent ? 'names' : undefined,
  });
}

export function renameColumn(target: Target, from: string, to: string): void {
  const { mirror, moment, before, after, counterpart } = target;
  const [column, then] = columnNamed(after, to) ?? [];
  const ahead = counterpart.own && findColumn(counterpart.own, to);
  if (column && then && ahead && !counterpart.columns.has(column)) return hold(target, to, ownColumn(ahead, then));
  if (!column || !heldColumn(target, to)) return;
  const reach = mirror.reception.needs(moment, after.table, column) ? 'names' : undefined;
  alter(target, `RENAME COLUMN ${quoteName(from)} TO ${quoteName(to)}`, {
    what: `renames ${labelOf(target, from)}`,
    alters: [partKey(before, from), partKey(before, to)],
    newRows: reach,
    oldRows: reach,
    withoutPause: NEW_COLUMN_FIRST,
  });
}

export function setExpression(target: Target, action: ActionOf<'set-expression'>): void {
  const { mirror, moment, after } = target;
  const { name } = action.column;
  const [column, own] = heldColumn(target, name) ?? [];
  if (!column || !own) return;
  const what = `changes how ${labelOf(target, name)} is computed`;
  if (!own.generated) {
    if (action.expression && mirror.reception.needs(moment, after.table, column)) sendValues(target, column, what);
    return;
  }
  const alters = [partKey(after, `${name}#default`)];
  if (action.expression) return alter(target, textOf(action.span), { what, alters, oldRows: 'validation' });
  // Old rows do not carry the column, and would leave it NULL.
  own.generated = undefined;
  alter(target, textOf(action.span), {
    what,
    alters,
    newRows: 'names',
    oldRows: own.notNull ? 'values' : undefined,
    withoutPause: NEW_COLUMN_FIRST,
  });
}
