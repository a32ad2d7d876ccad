import type { Span } from '../../base/source';
import type { Column } from '../../catalog/model/objects';
import { type Counterpart, type Mirror, type MoveDraft, partKey } from '../mirror';
import { namesIn, type SentIdentity, type TableState } from '../table-state';
import type { Moment } from '../timeline';

/** One table of the subscriber that a statement alters, with the publisher's on either side of the statement. */
export interface Target {
  readonly mirror: Mirror;
  readonly moment: Moment;
  readonly before: TableState;
  readonly after: TableState;
  readonly counterpart: Counterpart;
  /** The words of the migration that call for the change. */
  readonly span: Span;
}

/** The ways in which the table, or any below it, reaches the subscriber. */
function actionsOf({ mirror, moment, after }: Target): string[][] {
  return after.family
    .flatMap((member) => mirror.reception.sendingsTo(moment.after.get(member)))
    .map(({ actions }) => [...actions]);
}

function looksRowsUp(target: Target): boolean {
  return actionsOf(target).some((actions) => actions.includes('update') || actions.includes('delete'));
}

/** The subscriber's tables that hold the rows. A partition has an identity of its own. */
function counterpartsBelow({ mirror, after }: Target): Counterpart[] {
  return after.family.flatMap((member) => mirror.counterparts.get(member) ?? []);
}

/** Whether the subscriber finds a row by comparing all of its columns. */
export function comparesWholeRows(target: Target): boolean {
  return (
    looksRowsUp(target) &&
    counterpartsBelow(target).some(({ identities, keys }) => identities.includes('full') && keys.includes(undefined))
  );
}

/** Whether an update or a delete misses its row where the two sides have different values in this column. */
export function findsRowsBy(target: Target, column: Column): boolean {
  const keys = [...target.counterpart.keys, target.after.key];
  return comparesWholeRows(target) || (looksRowsUp(target) && keys.some((key) => key?.includes(column)));
}

/** Whether an UPDATE on the publisher can bring a column's values to the subscriber. */
export function canResend(target: Target, column: Column): boolean {
  const { after, moment } = target;
  const leaves = after.family.filter(({ isPartitioned }) => !isPartitioned);
  const isRefused = leaves.some((leaf) => leaf.created && !moment.after.get(leaf)?.identity);
  const isUpdatable = [...after.columns.values()].some(({ generated, filler }) => !generated && filler !== 'identity');
  return (
    !isRefused &&
    isUpdatable &&
    !findsRowsBy(target, column) &&
    actionsOf(target).some((actions) => actions.includes('update'))
  );
}

function canFind(key: readonly Column[] | undefined, identity: SentIdentity): boolean {
  return identity === undefined || identity === 'full' || key?.every((column) => identity.includes(column)) === true;
}

/** The subscriber's key once it has followed the statement. One of its own stays. */
export function nextKey({
  before,
  after,
  counterpart,
}: Pick<Target, 'before' | 'after' | 'counterpart'>): TableState['key'] {
  return before.key?.map((column) => column.name).join() === after.key?.map((column) => column.name).join()
    ? counterpart.keys.at(-1)
    : after.key;
}

/** When a move may run that changes the subscriber's key, or that goes with a new identity. */
export function keyTiming(target: Target): Pick<MoveDraft, 'newRows' | 'oldRows' | 'alters' | 'withoutPause'> {
  const { before, after, counterpart } = target;
  const columns = [...namesIn(before, before.key ?? []), ...namesIn(after, after.key ?? [])];
  const alters = ['#key', ...columns.map((name) => `${name}#null`)].map((part) => partKey(after, part));
  if (!looksRowsUp(target)) return { alters };
  const key = nextKey(target);
  return {
    alters,
    withoutPause:
      'Set REPLICA IDENTITY FULL in one release, change the key in the next, and choose the identity in a third.',
    ...(counterpart.keys.some((each) => !canFind(each, after.identity)) && { newRows: 'values' }),
    ...(counterpart.identities.some((identity) => !canFind(key, identity)) && { oldRows: 'values' }),
  };
}
