import { groupBy } from '../base/collections';
import { listOf } from '../base/wording';
import { quoteName } from '../postgres/quote';
import { columnsSent } from '../replication/receivers';
import type { TableFlow } from '../replication/topology';
import type { QualifiedName, Statement } from '../sql/command';
import { assignedColumnsOf } from '../sql/rows';
import { splitText } from '../sql/split';
import type { Follower, SchemaChange } from './change';
import { type Claim, claimsOf } from './claims';
import { changesValues } from './conversions';
import type { Move, PlanRemark } from './move';
import type { PendingStatement } from './pending';

/** A new file of a subscriber's own, set against the moves that the subscriber needs. */
export interface OwnFile {
  readonly statements: readonly [PendingStatement, ...PendingStatement[]];
  /** The moves that it makes, each with the statement that does so. */
  readonly moves: ReadonlyMap<Move, Statement>;
  /** Its statements that have nothing to do with the deploy. */
  readonly unrelated: readonly PendingStatement[];
  /** Why it cannot be run as it is at any point. */
  readonly faults: readonly (PlanRemark & { readonly repeatsRows?: boolean })[];
}

export function ownFilesOf(
  change: SchemaChange,
  follower: Follower,
  runs: (statement: Statement) => readonly Statement[],
): OwnFile[] {
  const { mirror, moves } = follower;
  if (mirror.ownPending.length === 0) return [];
  const open = new Map(moves.map((move) => [move, splitText(move.sql).flatMap(claimsOf)]));
  return [...groupBy(mirror.ownPending, ({ script }) => script).values()].map((statements) => {
    const offers = statements.flatMap((pending) =>
      runs(pending.statement)
        .flatMap(claimsOf)
        .map((claim) => ({ claim, pending })),
    );
    const offerFor = ({ subject }: Claim): (typeof offers)[number] | undefined =>
      offers.find(({ claim }) => claim.subject === subject);
    const made = new Map<Move, Statement>();
    const faults: OwnFile['faults'][number][] = [];
    const related = new Set<PendingStatement>();
    for (const [move, claims] of open) {
      const offer = claims[0] && offerFor(claims[0]);
      if (!offer) continue;
      const serves = claims.every((claim) => {
        const facts = offerFor(claim)?.claim.facts;
        return facts && claim.facts.every((fact) => facts.includes(fact));
      });
      const { statement } = offer.pending;
      open.delete(move);
      offers.splice(offers.indexOf(offer), 1);
      related.add(offer.pending);
      if (serves) made.set(move, statement);
      else faults.push({ span: statement.span, message: `This ${move.what} in another way than the stream needs.` });
    }
    for (const pending of statements) {
      const { span } = pending.statement;
      const repeatsRows = runs(pending.statement).some((statement) => repeatsWrite(change, follower, statement));
      const converts =
        !related.has(pending) && runs(pending.statement).some((statement) => convertsAgain(follower, statement));
      if (repeatsRows)
        faults.push({ span, repeatsRows, message: 'This repeats a change of rows that the stream brings.' });
      if (converts) faults.push({ span, message: 'This converts values that the stream brings already converted.' });
      const [lost] = related.has(pending)
        ? []
        : runs(pending.statement).flatMap((each) => takenFromStream(follower, each));
      if (lost !== undefined)
        faults.push({ span, message: `This takes away ${lost}, which the publisher goes on sending.` });
      if (repeatsRows || converts || lost !== undefined) related.add(pending);
    }
    return { statements, moves: made, unrelated: statements.filter((each) => !related.has(each)), faults };
  });
}

function repeatsWrite({ writes, timeline }: SchemaChange, { mirror }: Follower, statement: Statement): boolean {
  const { command } = statement;
  const names =
    command.kind === 'truncate'
      ? command.tables.map(({ table }) => table.name)
      : command.kind === 'change-rows'
        ? [command.table.name]
        : [];
  const subjects = names.length > 0 ? claimsOf(statement).map(({ subject }) => subject) : [];
  return writes.some(({ tick, named }) => {
    const moment = timeline.moments[tick];
    const state = named.map((table) => moment?.after.get(table)).find((each) => each && names.includes(each.name));
    if (!moment || !state || !mirror.reception.concerns(state)) return false;
    if (claimsOf(moment.statement).some(({ subject }) => subjects.includes(subject))) return true;
    if (command.kind !== 'change-rows' || command.actions.includes('delete')) return true;
    const assigned = command.actions.includes('update') ? assignedColumnsOf(statement) : [];
    return [...state.columns.values()].some(({ name }) => assigned.includes(name));
  });
}

/** The tables and columns that a statement drops or renames, and that are still sent after the deploy. */
function takenFromStream({ mirror }: Follower, { command }: Statement): string[] {
  const flowsOf = ({ schema, name }: QualifiedName): TableFlow[] =>
    mirror.reader.links
      .flatMap(({ flows }) => flows)
      .filter(({ table }) => table.name === name && table.schema.name === (schema ?? 'public'));
  const columnsOf = (table: QualifiedName, names: readonly string[]): string[] =>
    names
      .filter((name) => flowsOf(table).some((flow) => columnsSent(flow).some((column) => column.name === name)))
      .map((name) => `column ${quoteName(name)} of ${quoteName(table.name)}`);
  const tablesOf = (names: readonly QualifiedName[]): string[] =>
    names.filter((name) => flowsOf(name).length > 0).map(({ name }) => `table ${quoteName(name)}`);
  switch (command.kind) {
    case 'alter-table':
      return columnsOf(
        command.table,
        command.actions.flatMap((action) => (action.kind === 'drop-column' ? action.column.name : [])),
      );
    case 'rename-column':
      return columnsOf(command.table, [command.from.name]);
    case 'drop':
      return command.object === 'relation' ? tablesOf(command.targets) : [];
    case 'rename':
    case 'set-schema':
      return command.object === 'relation' ? tablesOf([command.target]) : [];
    default:
      return [];
  }
}

function convertsAgain({ mirror }: Follower, { command }: Statement): boolean {
  return (
    command.kind === 'alter-table' &&
    command.actions.some(
      (action) =>
        action.kind === 'set-type' &&
        changesValues(action.using, action.column.name, action.type) &&
        mirror.resends.some(
          ({ table, column }) => table.name === command.table.name && column.name === action.column.name,
        ),
    )
  );
}

/** What the moves do, as the end of a sentence that starts with "This". */
export function doingsOf(moves: Iterable<Move>): string {
  return listOf([...new Set([...moves].flatMap(({ sql, what }) => (sql === '' ? [] : what)))]);
}
