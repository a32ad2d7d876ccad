import { textOf } from '../base/source';
import { listOf } from '../base/wording';
import { displayName, sqlName } from '../catalog/model/catalog';
import { leavesOf } from '../catalog/model/membership';
import { type Column, runsBefore } from '../catalog/model/objects';
import { quoteLiteral, quoteName } from '../postgres/quote';
import { lacksEquality, typeSql } from '../replication/column-types';
import { eventsOf, lossOfColumn } from '../replication/history-queries';
import type { Receiver } from '../replication/receivers';
import { findRowLookup } from '../replication/row-lookup';
import type { Topology } from '../replication/topology';
import type { Expr } from '../sql/expression';
import { mostBytesOf } from './index-columns';
import { tableSql } from './publication-tables';
import { runStep, type Step } from './step';

// ADD COLUMN fills the rows that are there without sending them, so a subscriber has to get those values another way.

/** How a subscriber that adds a column comes by its values in the rows that it already has. */
export interface OldValues {
  /** The constant with which the publisher filled its rows, as SQL. */
  readonly constant: string | undefined;
  /** Whether that constant, or else NULL, gives every old row the publisher's value. A catalog cannot always tell. */
  readonly areEqual: boolean | undefined;
}

export function oldValuesOf(topology: Topology, receiver: Receiver, column: Column): OldValues {
  const { table, target, link, publisher, sources } = receiver;
  const added = eventsOf(topology, table, 'column-added').find((event) => event.column === column);
  const filling = added ? added.defaultValue : column.defaultValue;
  const constant = filling && constantSql(filling, column.created?.execution.statement.isDynamic ?? true);
  const isComputed = column.generated !== undefined || ['sequence', 'identity'].includes(column.filler);
  const isRepeatable = !isComputed && (constant !== undefined || !filling || filling.kind === 'null');
  if (publisher.isSnapshot)
    return { constant, areEqual: isRepeatable && (constant ?? !column.notNull) ? undefined : false };

  const subscribed = link?.subscription.created;
  const listed = sources.flatMap(({ publicationTable: entry }) =>
    entry && entry.site !== entry.since ? entry.site : [],
  );
  const breaks = [added?.site, lossOfColumn(topology, target, column.name), ...listed];
  // A column that was missing from the start has kept the first copy from bringing any row.
  const [wasAdded, ...others] = breaks.map((site) => site && !(subscribed && runsBefore(site, subscribed)));
  const isListedLate = !wasAdded && others.includes(true);
  return { constant, areEqual: !isListedLate && others[0] !== true && (!wasAdded || isRepeatable) };
}

/** Such a string means the moment at which it is read. */
const RELATIVE_TIME = /^\s*(?:now|today|tomorrow|yesterday)\b/i;

function constantSql(expr: Expr, isDynamic: boolean): string | undefined {
  if (!isConstant(expr)) return undefined;
  if (!isDynamic) return textOf(expr.span);
  if (expr.kind === 'cast') return constantSql(expr.operand, isDynamic);
  return expr.kind === 'constant' ? quoteLiteral(expr.value) : undefined;
}

function isConstant(expr: Expr): boolean {
  if (expr.kind === 'cast') return isConstant(expr.operand);
  if (expr.kind === 'array') return expr.args.every(isConstant);
  return expr.kind === 'constant' && !RELATIVE_TIME.test(expr.value);
}

/** An UPDATE that sends the old values through the stream. Undefined where it would not arrive, or would change more. */
export function sendOldValues(receiver: Receiver, values: ReadonlyMap<Column, OldValues>): Step | undefined {
  const { table, target, sources, publisher } = receiver;
  const columns = [...values.keys()];
  const hasTrigger = leavesOf(table).some(({ triggers }) =>
    triggers.some(({ events, firing }) => events.includes('update') && (firing === 'origin' || firing === 'always')),
  );
  const works =
    !hasTrigger &&
    sources.some(({ publication }) => publication.publish.value.has('update')) &&
    leavesOf(target).every((leaf) => findRowLookup(receiver, leaf).kind === 'key') &&
    columns.every(({ type, generated, filler }) => type && !generated && filler !== 'identity');
  if (!works) return undefined;
  const differs = [...values].map(([{ name, type }, { constant }]) =>
    constant === undefined
      ? `${quoteName(name)} IS NOT NULL`
      : `${quoteName(name)}${lacksEquality(type) ? '::text' : ''} IS DISTINCT FROM ${constant}${lacksEquality(type) ? '::text' : ''}`,
  );
  const sql = `UPDATE ${table.isPartitioned ? sqlName(table) : tableSql(table)} SET ${columns.map(rewriting).join(', ')} WHERE ${differs.join(' OR ')};`;
  const names = listOf(columns.map(({ name }) => quoteName(name)));
  const why = `Changes no value, but sends ${names} of the older rows of ${displayName(table)}. It locks those rows and fires update triggers.`;
  return runStep(publisher.node, sql, why);
}

/** A long value that an UPDATE leaves where it is stored is not sent. */
function rewriting({ name, type }: Column): string {
  const column = quoteName(name);
  return `${column} = ${type && mostBytesOf(type) === undefined ? `(${column}::text || '')::${typeSql(type)}` : column}`;
}
