import { type Span, textOf } from '../../base/source';
import type { Table } from '../../catalog/model/objects';
import { keyColumnsOf } from '../../catalog/model/write-check';
import { quoteName } from '../../postgres/quote';
import type { Link } from '../../replication/topology';
import { commandInSql } from '../clauses';
import { type Mirror, partKey } from '../mirror';
import type { Sending, TableState } from '../table-state';
import type { Moment } from '../timeline';
import { alter } from './alter';
import { doWithout, sendValues, setNotNull } from './columns';
import { isEnforced } from './constraints';
import type { Target } from './lookup';
import { definitionOf, ensureTable } from './tables';

/** Follows which tables, rows and columns reach one reader, whatever statement changes that. */
export class Membership {
  /** Each table that the reader starts to get under its own name, with the words that make it so. */
  readonly joined = new Map<Table, { tick: number; span: Span; publication: string }>();
  /** How each table was last sent, and when it was last known to be. */
  readonly #last = new Map<Table, { state: TableState; tick: number }>();

  constructor(
    private readonly mirror: Mirror,
    /** Whether rows may be written to a table between two ticks. */
    private readonly isWritten: (table: Table, from: number, to: number) => boolean,
  ) {}

  follow(moment: Moment): void {
    const { mirror } = this;
    for (const state of moment.before.values())
      if (mirror.reception.receives(state)) this.#last.set(state.table, { state, tick: moment.tick });
    for (const [table, before] of moment.before) this.#followRows(moment, before, moment.after.get(table));
    for (const after of moment.after.values()) {
      if (!mirror.reception.receives(after)) continue;
      const last = this.#last.get(after.table);
      const span = spanOf(moment, after.table);
      if (mirror.reception.isNamed(after) || after.partitionOf) ensureTable(mirror, moment, after);
      const [sending] = mirror.reception.sendingsTo(after);
      if (!sending || !mirror.reception.isNamed(after)) continue;
      const isContinued = last !== undefined && mirror.reception.isNamed(last.state);
      if (!isContinued && !this.joined.has(after.table))
        this.joined.set(after.table, { tick: moment.tick, span, publication: sending.publication });
      if (isContinued && last.tick < moment.tick && this.isWritten(after.table, last.tick, moment.tick))
        mirror.recopy(moment, after, span, `publishes ${after.label} again after changes to it went unsent`);
      if (isContinued && changesSubscription(mirror, after))
        mirror.recopy(moment, after, span, `gives ${after.label} to another subscription`);
      const counterpart = mirror.counterparts.get(after.table);
      if (!counterpart) continue;
      const target = { mirror, moment, before: after, after, counterpart, span };
      followColumns(target, isContinued ? last.state : undefined);
      if (isContinued) followFilter(target, mirror.reception.sendingsTo(last.state));
    }
  }

  /** Rows that come or go with a partition do not travel, so under the root's name nothing tells the subscriber. */
  #followRows(moment: Moment, before: TableState, after: TableState | undefined): void {
    const { mirror } = this;
    const { table } = before;
    const rootOf = (state: TableState | undefined): TableState | undefined => {
      const sentAs = mirror.reception.sendingsTo(state).find((sending) => sending.sentAs !== table)?.sentAs;
      return sentAs && moment.after.get(sentAs);
    };
    if (table.isPartitioned || moment.statement.command.kind === 'publication') return;
    const [was, is] = [rootOf(before), rootOf(after)];
    const counterpart = mirror.counterparts.get(table);
    const span = spanOf(moment, table);
    if (was && !is && !counterpart)
      mirror.recopy(moment, was, span, `takes the rows of ${before.label} out of ${was.label}`);
    const last = this.#last.get(table);
    const mayHaveRows = mirror.timeline.start.has(table) || this.isWritten(table, -1, moment.tick);
    const hasThem =
      last && counterpart?.isPartition && (last.tick === moment.tick || !this.isWritten(table, last.tick, moment.tick));
    if (is && !was && mayHaveRows && !hasThem)
      mirror.recopy(
        moment,
        is,
        span,
        `brings the rows of ${before.label} into ${is.label}, where they are not replicated`,
      );
  }
}

/** Whether a subscription gets the table that did not at first. It has no position from which to go on. */
function changesSubscription({ reader, reception, timeline }: Mirror, state: TableState): boolean {
  const carries = ({ subscription }: Link, then: TableState | undefined): boolean =>
    reception
      .sendingsTo(then)
      .some(({ publication }) => subscription.publications.some(({ name }) => name === publication));
  const first = timeline.start.get(state.table);
  return !reader.upstream && reader.links.some((link) => carries(link, state) && !carries(link, first));
}

function spanOf({ references, statement }: Moment, table: Table): Span {
  const reference =
    references.find(({ object }) => object === table) ?? references.findLast(({ kind }) => kind === 'table');
  return reference?.name.span ?? statement.span;
}

/** `last` is the table as it was last sent; undefined for one that has yet to be copied. */
function followColumns(target: Target, last: TableState | undefined): void {
  const { mirror, moment, after, counterpart } = target;
  const sentIn = (state: TableState | undefined, name: string | undefined): boolean =>
    name !== undefined && mirror.reception.sendingsTo(state).some(({ columns }) => columns.has(name));
  for (const [column, then] of after.columns) {
    const [was, is] = [sentIn(last, last?.columns.get(column)?.name), sentIn(after, then.name)];
    if (was && !is) doWithout(target, column);
    // The statement that makes a column, or first shows one, has seen to it.
    if (was || !is || (last && !moment.before.get(after.table)?.columns.has(column))) continue;
    if (!counterpart.columns.has(column) && then.type) {
      counterpart.columns.set(column, { ...then, notNull: false, filler: 'nothing', generated: undefined });
      const definition = definitionOf({ ...then, notNull: false });
      alter(target, `ADD COLUMN ${counterpart.own ? '' : 'IF NOT EXISTS '}${definition}`, {
        what: `adds column ${quoteName(then.name)} to ${after.label}`,
        newRows: 'names',
        alters: [partKey(after, then.name)],
      });
    }
    const own = counterpart.columns.get(column);
    const what = `starts to send column ${quoteName(then.name)} of ${after.label}`;
    if (own?.generated && moment.statement.command.kind === 'publication') {
      own.generated = undefined;
      const oldRows = own.notNull ? 'values' : undefined;
      alter(target, `ALTER COLUMN ${quoteName(then.name)} DROP EXPRESSION`, { what, newRows: 'names', oldRows });
    }
    const isBlank = !last?.columns.has(column) || !mirror.timeline.start.get(after.table)?.columns.has(column);
    const isUntouched =
      isBlank && !moment.followsCommit && then.filler === 'nothing' && after.table.writes.length === 0;
    if (last && !isUntouched) sendValues(target, column, what);
    if (then.notNull && !counterpart.own?.columns.some(({ name }) => name === then.name))
      setNotNull(target, then.name, true);
  }
}

/** Whether every row that passes one of the first filters is seen to pass one of the second. */
function isWithin(narrow: readonly Sending[], wide: readonly Sending[]): boolean {
  return narrow.every(({ filterTerms }) =>
    wide.some((other) => other.filterTerms.every((term) => filterTerms.includes(term))),
  );
}

/** A new filter sends no row that it newly lets through, and deletes none that it newly holds back. */
function followFilter(target: Target, former: readonly Sending[]): void {
  const { mirror, moment, after, counterpart, span } = target;
  const sendings = mirror.reception.sendingsTo(after);
  const isNarrower = isWithin(sendings, former);
  if (isNarrower && isWithin(former, sendings)) return;
  const what = `changes the row filter of ${after.label}`;
  const [{ entry } = { entry: undefined }, ...others] = sendings;
  const command = commandInSql(moment.statement);
  const written = moment.statement.command;
  const at = written.kind === 'publication' && entry ? written.items.indexOf(entry.item) : -1;
  const item = command.kind === 'publication' ? command.items[at] : undefined;
  const columns = [...(entry?.filter?.columns.values() ?? [])];
  // A row that stays behind could collide with a new one, unless every key tells the two apart by the filter.
  const isApart = after.indexes.every(
    (index) => !isEnforced(index) || columns.every((column) => keyColumnsOf(index).includes(column)),
  );
  const isSeen = columns.every((column) => mirror.reception.sends(moment.after, after.table, column));
  if (!isNarrower || others.length > 0 || item?.kind !== 'table' || !item.filter || !isApart || !isSeen)
    return mirror.recopy(moment, after, span, what);
  mirror.add(moment, after, {
    span,
    sql: deleteRows(after, counterpart.own, ` WHERE (${textOf(item.filter.expression.span)}) IS NOT TRUE`),
    what: `deletes the rows of ${after.label} that the new filter holds back`,
    isLate: true,
    isRepair: true,
    destroysData: true,
  });
}

/** Empties a subscriber's table, or a part of it, and sets off no foreign key. */
export function deleteRows(state: TableState, own: Table | undefined, where = ''): string {
  const table = `${(own ?? state.table).isPartitioned ? '' : 'ONLY '}${state.sql}`;
  const isReferenced = own?.created ? own.referencedBy.values().length > 0 : state.isReferenced;
  if (isReferenced)
    return `BEGIN;\nSET LOCAL session_replication_role = replica;\nDELETE FROM ${table}${where};\nCOMMIT;`;
  return where === '' ? `TRUNCATE ${table};` : `DELETE FROM ${table}${where};`;
}
