import { textOf } from '../../base/source';
import { findColumn } from '../../catalog/model/catalog';
import type { Column } from '../../catalog/model/objects';
import { quoteName } from '../../postgres/quote';
import { differInBinary, typeSql } from '../../replication/column-types';
import type { TableAction } from '../../sql/command';
import { type Clause, columnSql, readColumnSql, textFrom } from '../clauses';
import { changesValues, differsByServer, isSameType, mayBeToasted, readingOf } from '../conversions';
import { type OwnColumn, ownColumn, partKey } from '../mirror';
import { columnNamed } from '../table-state';
import { alter } from './alter';
import { addConstraint, columnsOfIndex, dropCheck, dropIndex, hasColumnsOf, isEnforced, isKeyOf } from './constraints';
import { canResend, comparesWholeRows, findsRowsBy, keyTiming, type Target } from './lookup';

type ActionOf<Kind> = TableAction & { kind: Kind };

export const NEW_COLUMN_FIRST =
  'Add a new column and write to both, fill it with an UPDATE, and drop the old one in a later release.';

const labelOf = ({ after }: Target, name: string): string => `column ${quoteName(name)} of ${after.label}`;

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
function heldColumn({ after, before, counterpart }: Target, name: string): [Column, OwnColumn] | undefined {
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

/** A default counts on the subscriber only for rows that do not carry the column. */
export function setDefault(target: Target, action: ActionOf<'set-filler'>): void {
  const { mirror, moment, before, after } = target;
  const { name } = action.column;
  const [column, own] = heldColumn(target, name) ?? [];
  if (!column || !own || !mirror.reception.needs(moment, after.table, column)) return;
  const sql = textOf(action.span);
  const dropsIdentity = /\bdrop\s+identity\b/i.test(sql);
  if (dropsIdentity ? own.filler !== 'identity' : own.filler === 'identity') return;
  own.filler = action.filler;
  const isNew = !mirror.timeline.start.get(before.table)?.columns.has(column) && column.created !== undefined;
  alter(target, sql, {
    what: `changes the default of ${labelOf(target, name)}`,
    alters: [partKey(after, `${name}#default`)],
    uses: action.filler === 'identity' ? [partKey(after, `${name}#null`)] : [],
    oldRows: isNew ? 'values' : undefined,
  });
}

/** The server refuses to drop or retype a column that a publication of the subscriber's own filters by or lists. */
function refuseIfListed({ mirror, counterpart, span }: Target, name: string): void {
  const entry = counterpart.own?.publicationTables
    .values()
    .find(({ columns = [], filter }) =>
      [...columns, ...(filter?.columns.values() ?? [])].some((each) => each.name === name),
    );
  if (!entry) return;
  const publication = quoteName(entry.publication.name);
  mirror.refuse(
    span,
    `Publication ${publication} on ${mirror.reader.node} names column ${quoteName(name)}, so it cannot change there. Take it out of that publication in an earlier release.`,
  );
}

/** Lets the subscriber take rows that no longer carry a column. */
export function doWithout(target: Target, column: Column): void {
  const { before, counterpart } = target;
  const own = counterpart.columns.get(column);
  const name = before.columns.get(column)?.name;
  if (!own || name === undefined) return;
  for (const check of before.checks) if ([...check.columns.values()].includes(column)) dropCheck(target, check);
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
  refuseIfListed(target, name);
  hold(target, name, undefined);
  alter(target, `DROP COLUMN ${quoteName(name)}${cascade ? ' CASCADE' : ''}`, {
    what: `drops ${labelOf(target, name)}`,
    destroysData: true,
    withoutPause: 'Give the table a primary key first, and drop the column in a later release.',
    ...timing,
    alters: [partKey(before, name), ...(timing?.alters ?? [])],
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

export function setType(target: Target, action: ActionOf<'set-type'>): void {
  const { mirror, moment, before, after } = target;
  const { name } = action.column;
  const [column, own] = heldColumn(target, name) ?? [];
  if (!column || !own || !mirror.reception.needs(moment, after.table, column)) return;
  const [from, to] = [before.columns.get(column)?.type, after.columns.get(column)?.type];
  const converts = changesValues(action.using, name, to);
  const ownType = own.otherType ?? from;
  const wasSameType = isSameType(ownType, to);
  if (!converts && (wasSameType || readingOf(to, own.otherType) === 'exact')) return;

  const isBinary = mirror.reader.links.some(({ subscription }) => subscription.options.binary?.value === 'true');
  const isUnreadable = isBinary && (differInBinary(from, to) || from?.definition?.created !== to?.definition?.created);
  const forwards = isUnreadable ? 'fails' : readingOf(ownType, to);
  const backwards = isUnreadable ? 'fails' : readingOf(to, ownType);
  const isCompared = findsRowsBy(target, column);
  const isConstrained =
    before.checks.some((check) => [...check.columns.values()].includes(column)) ||
    before.indexes.some((index) => isEnforced(index) && columnsOfIndex(index).includes(column));
  const sql = textOf(action.span);
  const plain = action.using
    ? textOf({ ...action.span, end: action.using.span.start }).replace(/\s*\busing[\s(]*$/i, '')
    : sql;
  const draft = {
    what: `${forwards === 'exact' && !converts ? 'widens' : 'changes the type of'} ${labelOf(target, name)}`,
    alters: [partKey(after, `${name}#type`), partKey(after, `${name}#default`)],
    withoutPause: NEW_COLUMN_FIRST,
  };
  const rewrite = { ...draft, alters: [...draft.alters, partKey(after, name)] };
  const rewrites = `rewrites ${labelOf(target, name)} with values that are not replicated`;
  own.otherType = undefined;
  refuseIfListed(target, name);

  // A numeric prints with its scale, and whole rows are compared by value, so an exact reading is safe in a key too.
  if (!converts && forwards === 'exact') return alter(target, sql, { ...draft, newRows: 'values' });
  if (!converts && backwards === 'exact' && (!isCompared || keepsSpelling(from, to)))
    return alter(target, sql, { ...rewrite, oldRows: 'values' });
  if (forwards !== 'fails' && canResend(target, column) && !(converts && isConstrained)) {
    if (!wasSameType)
      alter(target, converts ? `${plain} USING ${quoteName(name)}::text::${to ? typeSql(to) : 'text'}` : sql, {
        ...draft,
        newRows: 'values',
      });
    return sendValues(target, column, rewrites, !mayBeToasted(to));
  }
  const readsTimeZone =
    [from, to].some((type) => type?.name === 'timestamptz') && !/\bat\s+time\s+zone\b|epoch|to_timestamp/i.test(sql);
  const isUnequal = differsByServer(action.using) || readsTimeZone;
  if (!hasColumnsOf(target, sql)) {
    mirror.recopy(moment, after, target.span, rewrites);
    return alter(target, `${plain} USING NULL`, rewrite);
  }
  alter(target, sql, { ...rewrite, newRows: 'values', oldRows: 'values' });
  if (isUnequal) sendValues(target, column, rewrites, !mayBeToasted(to));
}

/** Whether a narrower type leaves the values that fit as they are, where a cast from text or a rounding would not. */
function keepsSpelling(from: Column['type'], to: Column['type']): boolean {
  const familyOf = (type: Column['type']): string | undefined =>
    type &&
    (/^int[248]$/.test(type.name)
      ? 'integer'
      : ['text', 'varchar'].includes(type.name)
        ? 'text'
        : type.definition?.form);
  return familyOf(from) !== undefined && familyOf(from) === familyOf(to);
}

export function setExpression(target: Target, action: ActionOf<'set-expression'>): void {
  const { mirror, moment, after } = target;
  const { name } = action.column;
  const [column, own] = heldColumn(target, name) ?? [];
  if (!column || !own) return;
  const what = `changes how ${labelOf(target, name)} is computed`;
  if (!own.generated)
    return void (
      action.expression &&
      mirror.reception.needs(moment, after.table, column) &&
      sendValues(target, column, what)
    );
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
