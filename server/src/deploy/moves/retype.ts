import { textOf } from '../../base/source';
import { quoteName } from '../../postgres/quote';
import { differInBinary, typeSql } from '../../replication/column-types';
import type { TableAction } from '../../sql/command';
import { nodesOf } from '../../sql/expression';
import {
  bridgeBetween,
  changesValues,
  differsByServer,
  isSameType,
  keepsSpelling,
  mayBeToasted,
  readingOf,
} from '../conversions';
import { partKey, typeKeys } from '../mirror';
import { alter } from './alter';
import { heldColumn, labelOf, NEW_COLUMN_FIRST, sendValues } from './columns';
import { columnsOfIndex, hasColumnsOf, isEnforced } from './constraints';
import { refuseIfHeld } from './dependents';
import { canResend, findsRowsBy, type Target } from './lookup';

/**
 * While rows from both sides of the change arrive, the subscriber's column needs a type that reads both: the new one,
 * the old one, or a third. Where there is none, writes have to pause.
 */
export function setType(target: Target, action: TableAction & { kind: 'set-type' }): void {
  const { mirror, moment, before, after } = target;
  const { name } = action.column;
  const [column, own] = heldColumn(target, name) ?? [];
  if (!column || !own || !(own.generated || mirror.reception.needs(moment, after.table, column))) return;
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
  const throughText = `${plain} USING ${quoteName(name)}::text::${to ? typeSql(to) : 'text'}`;
  const draft = {
    what: `${forwards === 'exact' && !converts ? 'widens' : 'changes the type of'} ${labelOf(target, name)}`,
    alters: [partKey(after, `${name}#type`), partKey(after, `${name}#default`)],
    uses: typeKeys([before.columns.get(column)]),
    withoutPause: NEW_COLUMN_FIRST,
  };
  const rewrite = { ...draft, alters: [...draft.alters, partKey(after, name)] };
  const rewrites = `rewrites ${labelOf(target, name)} with values that are not replicated`;
  own.otherType = undefined;
  refuseIfHeld(target, name);

  // A numeric prints with its scale, and whole rows are compared by value, so an exact reading is safe in a key too.
  if (!converts && forwards === 'exact') return alter(target, sql, { ...draft, newRows: 'values' });
  if (own.generated) return alter(target, sql, { ...rewrite, oldRows: 'validation' });
  // A cast such as ::varchar(8) cuts a value that the bare type would refuse.
  const cuts =
    action.using && nodesOf(action.using).some((node) => node.kind === 'cast' && node.type.modifiers.length > 0);
  if (!converts && backwards === 'exact' && (!isCompared || (keepsSpelling(from, to) && !cuts)))
    return alter(target, sql, { ...rewrite, oldRows: 'values' });

  const isResendable = canResend(target, column) && !(converts && isConstrained);
  if (isResendable && forwards !== 'fails') {
    if (!wasSameType) alter(target, converts ? throughText : sql, { ...draft, newRows: 'values' });
    return sendValues(target, column, rewrites, !mayBeToasted(to));
  }
  if (isResendable && backwards === 'exact') {
    sendValues(target, column, rewrites, !mayBeToasted(to));
    return alter(target, throughText, { ...rewrite, oldRows: 'values' });
  }

  const bridge = converts || isUnreadable || isCompared ? undefined : bridgeBetween(ownType, to);
  // An enum's constraints name its labels, which do not compare with text.
  if (bridge && !(isConstrained && ownType?.definition?.form === 'enum')) {
    const what = `lets ${labelOf(target, name)} take values of both types`;
    alter(target, `ALTER COLUMN ${quoteName(name)} TYPE ${bridge}`, { ...draft, what, newRows: 'values' });
    return alter(target, sql, { ...rewrite, uses: [], oldRows: 'values' });
  }

  const readsTimeZone =
    [from, to].some((type) => type?.name === 'timestamptz') && !/\bat\s+time\s+zone\b|epoch|to_timestamp/i.test(sql);
  if (!hasColumnsOf(target, sql)) {
    mirror.recopy(moment, after, target.span, rewrites);
    return alter(target, `${plain} USING NULL`, rewrite);
  }
  alter(target, sql, { ...rewrite, newRows: 'values', oldRows: 'values' });
  if (differsByServer(action.using) || readsTimeZone) sendValues(target, column, rewrites, !mayBeToasted(to));
}
