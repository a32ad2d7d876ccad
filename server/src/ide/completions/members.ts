import type { Execution, Schema, Site, Table } from '../../catalog/model/objects';
import { type Cursor, stepsIn } from '../cursor';
import { findTable } from '../objects';
import type { MemberChange } from '../syntax';

/** Whether the statement at the cursor could add or drop a candidate without being refused. */
type Fits<Member> = (candidate: Member) => boolean;

/** An owner's members after all migrations, and those that a DROP clause names, each with its statement. */
interface Membership<Member> {
  readonly members: readonly (readonly [Member, Site])[];
  readonly isComplete: boolean;
  droppedBy(execution: Execution): readonly (Member | undefined)[];
}

export function fittingTables(change: MemberChange | undefined, cursor: Cursor): Fits<Table> {
  const publication = change && cursor.catalog?.publications.get(change.owner);
  if (!publication) return () => true;
  return fits(change, cursor, {
    members: publication.publicationTables.values().map(({ table, since }) => [table, since]),
    isComplete: publication.membersKnown,
    droppedBy: ({ statement: { command } }) =>
      command.kind === 'publication' && command.verb === 'drop' && command.publication.name === change.owner
        ? command.items.map((item) => (item.kind === 'table' ? findTable(item.table, cursor) : undefined))
        : [],
  });
}

export function fittingSchemas(change: MemberChange | undefined, cursor: Cursor): Fits<Schema['name']> {
  const publication = change && cursor.catalog?.publications.get(change.owner);
  if (!publication) return () => true;
  return fits(change, cursor, {
    members: publication.schemas.values().map(({ schema, site }) => [schema.name, site]),
    isComplete: publication.membersKnown,
    droppedBy: ({ statement: { command } }) =>
      command.kind === 'publication' && command.verb === 'drop' && command.publication.name === change.owner
        ? command.items.map((item) => (item.kind === 'schema' ? item.schema : undefined))
        : [],
  });
}

export function fittingPublications(change: MemberChange | undefined, cursor: Cursor): Fits<string> {
  const subscription = change && cursor.catalog?.subscriptions.get(change.owner);
  if (!subscription) return () => true;
  return fits(change, cursor, {
    members: subscription.publications.map(({ name, site }) => [name, site]),
    isComplete: subscription.publicationsKnown,
    droppedBy: ({ statement: { command } }) =>
      command.kind === 'subscription' && command.verb === 'drop' && command.subscription.name === change.owner
        ? command.publications.map(({ name }) => name)
        : [],
  });
}

/** The catalog holds only the final state, so the members at the cursor include those that are dropped from there on. */
function fits<Member>({ verb }: MemberChange, cursor: Cursor, membership: Membership<Member>): Fits<Member> {
  const { topology, file, offset, execution } = cursor;
  // After a space the cursor is past the end of a half-typed statement.
  const here = execution ?? stepsIn(topology, file).findLast(({ outermost }) => outermost.span.start < offset);
  const isEarlier = ({ order }: Execution): boolean => order < (here?.order ?? Infinity);
  const later = (topology?.deployment.executions ?? []).filter((each) => !isEarlier(each) && each.node === here?.node);
  const members = new Set([
    ...membership.members.flatMap(([member, site]) => (isEarlier(site.execution) ? [member] : [])),
    ...later.flatMap((each) => membership.droppedBy(each)),
  ]);
  return (candidate) => (verb === 'add' ? !members.has(candidate) : members.has(candidate) || !membership.isComplete);
}
