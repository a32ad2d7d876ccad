import type { Span } from '../../base/source';
import type { Table } from '../../catalog/model/objects';
import type { Mirror, MoveDraft } from '../mirror';
import type { Moment } from '../timeline';
import type { Target } from './lookup';

/**
 * The subscriber's tables that an ALTER TABLE has to be run on. Where partitions are tables of their own there, each
 * is one.
 */
export function targetsOf(mirror: Mirror, moment: Moment, table: Table | undefined, span: Span): Target[] {
  const family = (table && moment.before.get(table)?.family) ?? [];
  const isHeld = (member: Table | undefined): boolean =>
    member !== undefined && family.includes(member) && mirror.counterparts.has(member);
  return family.flatMap((member) => {
    const [before, after] = [moment.before.get(member), moment.after.get(member)];
    const counterpart = mirror.counterparts.get(member);
    if (!before || !after || !counterpart) return [];
    const inherits = counterpart.own?.parents.length !== 0 && before.parents.some(isHeld);
    const followsParent = inherits || (counterpart.isPartition && isHeld(before.partitionOf?.parent));
    return followsParent ? [] : [{ mirror, moment, before, after, counterpart, span }];
  });
}

/** The table that a statement names first. */
export function subjectOf({ references }: Moment): Table | undefined {
  const [first] = references;
  return first?.kind === 'table' ? first.object : first?.kind === 'index' ? first.object.table : undefined;
}

/** Adds a move that runs one action of ALTER TABLE. */
export function alter(target: Target, action: string, draft: Omit<MoveDraft, 'sql'>): void {
  const { mirror, moment, before, after, counterpart, span } = target;
  const { command } = moment.statement;
  const only = command.kind === 'alter-table' && command.only && before.table === subjectOf(moment) ? 'ONLY ' : '';
  const sql = `ALTER TABLE ${counterpart.isUncertain ? 'IF EXISTS ' : ''}${only}${before.sql} ${action};`;
  mirror.add(moment, before, { span, sql, tables: [...new Set([...before.family, ...after.family])], ...draft });
}
