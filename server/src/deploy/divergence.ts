import type { Catalog } from '../catalog/model/catalog';
import { findColumn } from '../catalog/model/catalog';
import type { CatalogEvent } from '../catalog/model/events';
import { leavesOf, lineageOf } from '../catalog/model/membership';
import { type Column, runsBefore, type Site } from '../catalog/model/objects';
import { keyColumnsOf } from '../catalog/model/write-check';
import { eventsOf } from '../replication/history-queries';
import { columnsSent, type Receiver, receivers } from '../replication/receivers';
import { findRowLookup } from '../replication/row-lookup';
import type { Topology } from '../replication/topology';
import { type Expr, shapeOf } from '../sql/expression';
import { assignedColumnsOf } from '../sql/rows';
import { changesValues, differsByServer } from './conversions';
import { isUnconditional } from './writes';

// ADD COLUMN and ALTER TYPE write to the rows that are there, and none of that is replicated.

type Rewrite = CatalogEvent & { kind: 'column-added' | 'column-retyped' };

/** A statement after which old rows hold other values on the two sides. */
export interface Divergence {
  readonly receiver: Receiver;
  /** The publisher's column. */
  readonly column: Column;
  readonly site: Site;
  readonly side: 'publisher' | 'subscriber';
  /** `per-server`: each side computes values of its own. `one-sided`: the other side does not do the same. */
  readonly cause: 'per-server' | 'one-sided';
  readonly how: 'default' | 'USING';
  /** What the other side does with the column, if anything. */
  readonly counterpart: Site | undefined;
  /** Whether an UPDATE on the publisher would make the rows equal. */
  readonly canResend: boolean;
}

/** Use through `topology.derive`. */
export function divergences(topology: Topology): Divergence[] {
  const { options } = topology.deployment.plan;
  const isSuspect = (event: CatalogEvent): event is Rewrite =>
    (event.kind === 'column-added' || event.kind === 'column-retyped') &&
    (options.isNew(event.site.execution.outermost.span.file) || event.site.execution.history.folder === undefined);
  const suspects = topology.catalogs.flatMap(({ events, isSnapshot }: Catalog) =>
    isSnapshot ? [] : events.filter(isSuspect),
  );
  if (suspects.length === 0) return [];
  const tables = new Set(suspects.map(({ table }) => table));
  const concerned = [...topology.derive(receivers).values()]
    .flat()
    .filter(({ table, target }) => tables.has(table) || tables.has(target));
  return concerned.flatMap((receiver) =>
    columnsSent(receiver).flatMap((column) => divergenceOf(topology, receiver, column, suspects) ?? []),
  );
}

function divergenceOf(
  topology: Topology,
  receiver: Receiver,
  column: Column,
  suspects: readonly Rewrite[],
): Divergence | undefined {
  const { table, target, isAssumed } = receiver;
  const own = isAssumed ? undefined : findColumn(target, column.name);
  const rewritesOf = (owner: typeof table, subject: Column | undefined): Rewrite[] =>
    [...eventsOf(topology, owner, 'column-added'), ...eventsOf(topology, owner, 'column-retyped')].filter(
      (event) => event.column === subject,
    );
  const [sent, received] = [rewritesOf(table, column), rewritesOf(target, own)];

  const events = [...sent, ...received].filter(
    (each) => suspects.includes(each) && meetsOldRows(topology, receiver, each.site),
  );
  // The blame goes to the side that writes values, and of two to the publisher.
  const weightOf = ({ isPerServer, shape }: Values): number => (isPerServer ? 2 : shape === undefined ? 0 : 1);
  for (const event of events.sort((first, second) => weightOf(valuesOf(second)) - weightOf(valuesOf(first)))) {
    const side = sent.includes(event) ? 'publisher' : 'subscriber';
    const others = (side === 'publisher' ? received : sent).filter(({ kind }) => kind === event.kind);
    const [values, other] = [valuesOf(event), others.at(-1)];
    const isMatched = others.some((each) => valuesOf(each).shape === values.shape);
    // A subscriber that lacks a new column has yet to choose, and one that is not shown is taken to do the same.
    const isOneSided =
      event.kind === 'column-added'
        ? other !== undefined && meetsOldRows(topology, receiver, other.site)
        : !isAssumed && own !== undefined && values.shape !== undefined;
    const cause =
      values.isPerServer && (side === 'publisher' || other)
        ? 'per-server'
        : isOneSided && !isMatched
          ? 'one-sided'
          : undefined;
    const canResend = isFoundWithout(receiver, column.name);
    const since = side === 'publisher' ? event.site : (other?.site ?? event.site);
    if (!cause || isRewritten(receiver, column, since, canResend)) continue;
    const how = event.kind === 'column-added' ? 'default' : 'USING';
    return { receiver, column, site: event.site, side, cause, how, counterpart: other?.site, canResend };
  }
  return undefined;
}

/** What a statement puts into the rows that are there. */
interface Values {
  /** Undefined for NULL, and for a plain cast. */
  readonly shape: string | undefined;
  readonly isPerServer: boolean;
}

function valuesOf(event: Rewrite): Values {
  if (event.kind === 'column-retyped') {
    const { using, site } = event;
    const { command } = site.execution.statement;
    const action = command.kind === 'alter-table' ? command.actions.find(({ span }) => span === site.span) : undefined;
    const converts = action?.kind === 'set-type' && changesValues(using, action.column.name, action.type);
    return { shape: converts ? shapeOf(using) : undefined, isPerServer: converts && differsByServer(using) };
  }
  const { command } = event.site.execution.statement;
  const action =
    command.kind === 'alter-table' ? command.actions.find(({ span }) => span === event.site.span) : undefined;
  const filler = action?.kind === 'add-column' ? action.column.filler : 'nothing';
  const isPerServer = filler === 'sequence' || filler === 'identity' || differsByServer(event.defaultValue);
  return { shape: filler === 'nothing' ? undefined : constantOf(event.defaultValue), isPerServer };
}

/** `0`, `'0'` and `0.0::numeric` fill a column alike. */
function constantOf(value: Expr | undefined): string {
  if (value?.kind === 'cast') return constantOf(value.operand);
  if (value?.kind !== 'constant') return value?.kind === 'array' && value.args.length === 0 ? '{}' : shapeOf(value);
  const text = { t: 'true', f: 'false' }[value.value] ?? value.value;
  return text.trim() !== '' && Number.isFinite(Number(text)) ? String(Number(text)) : text;
}

/** Whether the table was already being replicated when a statement ran. */
function meetsOldRows({ deployment }: Topology, { link, sources, table }: Receiver, site: Site): boolean {
  const { options } = deployment.plan;
  const isNew = (other: Site | undefined): boolean =>
    other !== undefined && options.isNew(other.execution.outermost.span.file);
  const subscribed = link?.subscription.created;
  const isSeenRunning =
    subscribed && runsBefore(subscribed, site) && sources.some(({ since }) => runsBefore(since, site));
  if (isSeenRunning || site.execution.history.folder === undefined) return isSeenRunning === true;
  if (isNew(table.created) || (subscribed && runsBefore(site, subscribed))) return false;
  // The newest file of a subscriber's history may be the one that has long since set it up.
  const isOnPublisher = site.execution.node !== link?.home.node;
  return sources.some(
    ({ since, publication }) =>
      !isNew(publication.created) && !isNew(since) && (!isOnPublisher || runsBefore(site, since) !== true),
  );
}

function isFoundWithout(receiver: Receiver, column: string): boolean {
  const sendsUpdates = receiver.sources.some(({ publication }) => publication.publish.value.has('update'));
  return (
    sendsUpdates &&
    leavesOf(receiver.target).every((leaf) => {
      const lookup = findRowLookup(receiver, leaf);
      return (
        lookup.kind === 'unknown' ||
        (lookup.kind === 'key' && !keyColumnsOf(lookup.index).some(({ name }) => name === column))
      );
    })
  );
}

/** Whether the publisher's files send every row again afterwards, or leave no row to differ. */
function isRewritten({ table }: Receiver, column: Column, since: Site, canResend: boolean): boolean {
  const writes = lineageOf(table).flatMap((member) => member.writes);
  return writes.some(({ actions, site }) => {
    const { statement } = site.execution;
    const isLater = runsBefore(since, site) === true;
    const removesAll = actions.includes('truncate') || (actions.includes('delete') && isUnconditional(statement));
    if (removesAll) return isLater ? canResend || actions.includes('truncate') : site.span.file === since.span.file;
    const sendsAll =
      actions.includes('update') &&
      !actions.includes('insert') &&
      (isUnconditional(statement) || assignedColumnsOf(statement).includes(column.name));
    return isLater && canResend && sendsAll;
  });
}
