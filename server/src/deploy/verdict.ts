import type { Span } from '../base/source';
import { groupBy } from '../base/collections';
import { type Catalog, displayName } from '../catalog/model/catalog';
import type { Table } from '../catalog/model/objects';
import { quoteName } from '../postgres/quote';
import type { Topology } from '../replication/topology';
import { type Agenda, arrange, isOwnTask } from './arrangement';
import { type Follower, type SchemaChange, schemaChangeOf } from './change';
import type { Move } from './move';
import { onNode, pendingIn } from './pending';
import { movesIn, RowTraffic, wholeRound } from './schedule';

// Whether a new migration can simply be run whole on one side and then on the other.

/** A part of a migration, in words that follow "this". */
export interface Deed {
  readonly span: Span;
  readonly what: string;
  readonly table: Table | undefined;
}

export type Verdict = { readonly change: SchemaChange; readonly follower: Follower } & (
  | { readonly kind: 'subscribers' | 'publisher'; readonly deed: Deed; readonly move: Move }
  /** A table joins the stream. `creates` says whether subscribers have yet to make it. */
  | { readonly kind: 'joins'; readonly deed: Deed; readonly creates: boolean; readonly othersLead: boolean }
  /** The subscriber's own files do all that is needed, some before the migration and some after. */
  | {
      readonly kind: 'around';
      readonly deed: Deed;
      readonly before: readonly string[];
      readonly after: readonly string[];
    }
  | { readonly kind: 'pause' | 'unsent' | 'repeated' | 'premature'; readonly deed: Deed; readonly move?: Move }
  | { readonly kind: 'both-ways' | 'writes'; readonly deed: Deed; readonly other: Deed }
);

/** What the new migrations of each publisher change. Use through `topology.derive`. */
export function newChanges(topology: Topology): SchemaChange[] {
  const { deployment, catalogs, connectors } = topology;
  const { options } = deployment.plan;
  const isRead = (catalog: Catalog): boolean =>
    catalog.publications.values().length > 0 || connectors.some(({ publisher }) => publisher === catalog);
  const publishers = catalogs.filter((catalog) => !catalog.isSnapshot && isRead(catalog));
  const pending = publishers.length > 0 ? pendingIn(deployment, ({ file }) => options.isNew(file)) : [];
  return publishers
    .filter((publisher) => onNode(pending, publisher).length > 0)
    .map((publisher) => schemaChangeOf(topology, publisher, { pending, isGuess: options.guessesNew }));
}

/** For each new migration and each subscriber that reads its node. Use through `topology.derive`. */
export function verdicts(topology: Topology): Verdict[] {
  return topology.derive(newChanges).flatMap((change) => {
    const { moments } = change.timeline;
    const hasOwnFiles = change.followers.some(({ mirror }) => mirror.ownPending.length > 0);
    const arrangement = hasOwnFiles ? arrange(topology.deployment, change) : undefined;
    const agendas = arrangement && 'agendas' in arrangement ? arrangement.agendas : [];
    return change.followers
      .filter(({ mirror }) => !mirror.reader.upstream)
      .flatMap((follower) => {
        const agenda = agendas.find((each) => each.follower === follower);
        const files = [...groupBy(moments, ({ pending }) => pending.script).values()];
        const ofFiles = files.flatMap((own) =>
          judgeFile({ change, follower, agenda }, own[0].tick, own[0].tick + own.length),
        );
        const repeats = (agenda?.heldBack ?? []).filter(({ repeatsRows }) => repeatsRows);
        const ofOwn = repeats.map(({ span }) => ({
          kind: 'repeated' as const,
          deed: { span, what: '', table: undefined },
        }));
        return [...ofFiles, ...ofOwn.map((verdict) => ({ ...verdict, change, follower }))];
      });
  });
}

const deedOf = ({ span, what, tables }: Move): Deed => ({ span, what, table: tables[0] });

function judgeFile(
  scene: { change: SchemaChange; follower: Follower; agenda: Agenda | undefined },
  from: number,
  to: number,
): Verdict[] {
  const { change, follower, agenda } = scene;
  const { mirror, membership } = follower;
  const base = { change, follower };
  const stretch = { from, to, paused: new Set<Table>() };
  const isHere = ({ tick }: { tick: number }): boolean => tick >= from && tick < to;
  const moves = movesIn(follower, stretch).filter(({ refreshes }) => !refreshes);

  const round = wholeRound({ ...change, followers: [follower] }, stretch);
  if (!('late' in round)) return [{ ...base, kind: 'pause', deed: deedOf(round[0]), move: round[0] }];
  const [unsent] = [
    ...mirror.resends.filter(({ tick, family }) => family.some((table) => mirror.applies(table, tick))),
    ...[...mirror.recopies].map(([table, recopy]) => ({ ...recopy, table })),
    ...moves.filter(({ isRepair }) => isRepair).map((move) => ({ ...deedOf(move), tick: move.tick })),
  ].filter((each) => isHere(each) && !('isShort' in each && isResent(change, each, to)));
  if (unsent) return [{ ...base, kind: 'unsent', deed: unsent }];

  const traffic = new RowTraffic(change);
  const leading = moves.filter((move) => traffic.after(mirror, move, stretch));
  const following = moves.filter(
    (move) => round.late.has(move) && move.sql !== '' && traffic.before(mirror, move, stretch),
  );
  const [lead, follow] = [leading[0], following[0]];
  const joins = [...membership.joined].filter(
    ([table, join]) => isHere(join) && mirror.reception.isNamed(change.timeline.end.get(table)),
  );
  const around = agenda && ownOrder(agenda, [...leading, ...following]);
  const premature = following.find((move) => runsEarly(scene, move));
  if (premature) return [{ ...base, kind: 'premature', deed: deedOf(premature) }];
  if (lead && follow) {
    const deed = deedOf(follow);
    return [
      around ? { ...base, kind: 'around', deed, ...around } : { ...base, kind: 'both-ways', deed, other: deedOf(lead) },
    ];
  }

  // Run again after the publisher has validated its rows, a clean-up finds nothing to do.
  const write = change.writes.filter(isHere).find(({ named, actions, isTotal, tick }) => {
    const isCleanUp =
      !isTotal &&
      !actions.includes('insert') &&
      following.some(
        (move) =>
          move.tick > tick && move.oldRows === 'validation' && move.tables.some((table) => named.includes(table)),
      );
    return !isCleanUp && named.some((table) => mirror.reception.firstReceives(table) < Infinity);
  });
  const first = lead ?? follow;
  if (write && first && !around) {
    const [table] = write.named;
    const deed = {
      span: write.span,
      table,
      what: `changes rows of ${table ? displayName(table) : 'a published table'}`,
    };
    return agenda?.heldBack.some(({ repeatsRows }) => repeatsRows)
      ? []
      : [{ ...base, kind: 'writes', deed, other: deedOf(first) }];
  }

  const creationOf = (table: Table): Move | undefined => leading.find((move) => move.creates === table);
  const others = leading.filter(({ creates }) => !joins.some(([table]) => table === creates));
  return [
    ...others.map((move) => ({ ...base, kind: 'subscribers' as const, deed: deedOf(move), move })),
    ...following.map((move) => ({ ...base, kind: 'publisher' as const, deed: deedOf(move), move })),
    ...joins.map(([table, { span, publication }]) => ({
      ...base,
      kind: 'joins' as const,
      deed: { span, table, what: `adds ${displayName(table)} to publication ${quoteName(publication)}` },
      creates: creationOf(table) !== undefined,
      othersLead: leading.length > 0,
    })),
  ];
}

function isResent({ writes }: SchemaChange, { tick, table }: { tick: number; table: Table }, to: number): boolean {
  return writes.some((write) => write.tick > tick && write.tick < to && write.isTotal && write.named.includes(table));
}

/** Whether one history has the subscriber make a late move before the publisher has run its statement. */
function runsEarly({ change, agenda }: { change: SchemaChange; agenda: Agenda | undefined }, move: Move): boolean {
  const task = agenda?.slots
    .flat()
    .filter(isOwnTask)
    .find(({ moves }) => moves.includes(move));
  const theirs = change.timeline.moments[move.tick]?.pending;
  const own = task?.statements.at(-1);
  if (!own || own.history !== theirs?.history) return false;
  const { scripts } = own.history;
  return own.script === theirs.script
    ? own.statement.span.start < theirs.statement.span.start
    : scripts.indexOf(own.script) < scripts.indexOf(theirs.script);
}

/** The subscriber's own files on either side of the migration, if they make all of these moves. */
function ownOrder(
  { slots, heldBack }: Agenda,
  moves: readonly Move[],
): Record<'before' | 'after', string[]> | undefined {
  const makers = slots.map((tasks) =>
    tasks.filter(isOwnTask).filter((task) => task.moves.some((move) => moves.includes(move))),
  );
  const isMade = moves.every((move) => makers.flat().some((task) => task.moves.includes(move)));
  const pathsIn = (parity: number): string[] =>
    makers
      .filter((_, at) => at % 2 === parity)
      .flatMap((tasks) => tasks.map(({ statements }) => statements[0].script.file.path));
  return isMade && !heldBack.some(({ repeatsRows }) => repeatsRows)
    ? { before: pathsIn(0), after: pathsIn(1) }
    : undefined;
}
