import { groupBy } from '../base/collections';
import type { Deployment } from '../catalog/model/deployment';
import type { Statement } from '../sql/command';
import type { Follower, SchemaChange } from './change';
import { dependsOn, type Move, type PlanRemark } from './move';
import { doingsOf, type OwnFile, ownFilesOf } from './own-files';
import type { PendingStatement } from './pending';
import { movesIn, type Round, schedule } from './schedule';

/** A move to be written out, or statements of the subscriber's own in the place of some. */
export type Task = Move | OwnTask;

export interface OwnTask {
  readonly statements: readonly [PendingStatement, ...PendingStatement[]];
  readonly moves: readonly Move[];
  /** They are what is left of a file that cannot be run as it is. */
  readonly isRemainder: boolean;
}

/** What one subscriber runs when. */
export interface Agenda {
  readonly follower: Follower;
  /** Two for each round: the early tasks and the late ones. */
  readonly slots: readonly (readonly Task[])[];
  /** Why some of its own files cannot be run as they are. */
  readonly heldBack: OwnFile['faults'];
}

export interface Arrangement {
  readonly rounds: readonly Round[];
  readonly agendas: readonly Agenda[];
}

export function isOwnTask(task: Task): task is OwnTask {
  return 'statements' in task;
}

/** Orders all moves, and puts the subscribers' own files in the place of those that they make. */
export function arrange({ executions }: Deployment, change: SchemaChange): Arrangement | PlanRemark {
  const own = new Set(change.followers.flatMap(({ mirror }) => mirror.ownPending.map(({ statement }) => statement)));
  const inner = groupBy(
    own.size > 0 ? executions.filter(({ outermost, statement }) => own.has(outermost) && outermost !== statement) : [],
    ({ outermost }) => outermost,
  );
  const runs = (outermost: Statement): Statement[] => [
    outermost,
    ...(inner.get(outermost) ?? []).map(({ statement }) => statement),
  ];
  const files = change.followers.map((follower) => ownFilesOf(change, follower, runs));
  const first = schedule(change);
  if (!Array.isArray(first)) return first;

  // A tool runs a folder's files whole and in order, so all from the first late move on is better late.
  const wantedLate = files.flatMap((ofNode) => {
    const at = ofNode.findIndex(({ moves }) => [...moves.keys()].some((move) => first.at(-1)?.late.has(move)));
    return at < 0 ? [] : ofNode.slice(at).flatMap(({ moves }) => [...moves.keys()]);
  });
  const rounds = wantedLate.length > 0 ? schedule(change, new Set(wantedLate)) : first;
  if (!Array.isArray(rounds)) return rounds;
  return { rounds, agendas: change.followers.map((follower, at) => agendaOf(follower, rounds, files[at] ?? [])) };
}

function agendaOf(follower: Follower, rounds: readonly Round[], files: readonly OwnFile[]): Agenda {
  const slots = rounds.flatMap((round): Task[][] => {
    const moves = movesIn(follower, round).filter(({ sql }) => sql !== '');
    return [moves.filter((move) => !round.late.has(move)), moves.filter((move) => round.late.has(move))];
  });
  const slotOf = (move: Move): number => slots.findIndex((tasks) => tasks.includes(move));
  const heldBack: OwnFile['faults'][number][] = [];
  const remainders: OwnTask[] = [];
  /** Files that make no move. They run before the next file that does, or else last. */
  let idle: OwnTask[] = [];
  let latest: Task | undefined;

  for (const { statements, moves: made, unrelated, faults } of files) {
    const moves = follower.moves.filter((move) => made.has(move));
    const task = { statements, moves, isRemainder: false };
    const slot = Math.min(...moves.map(slotOf));
    const premature = moves.filter((move) => slotOf(move) > slot);
    const tasks = slots[slot];
    const place = tasks && premature.length === 0 ? placeOf(moves, tasks) : undefined;
    const isInOrder =
      !latest ||
      slots
        .slice(0, slot)
        .flat()
        .concat(tasks?.slice(0, place) ?? [])
        .includes(latest);
    if (faults.length === 0 && moves.length === 0) idle.push(task);
    else if (faults.length === 0 && tasks && place !== undefined && isInOrder) {
      tasks.splice(place, 0, ...idle, task);
      slots[slot] = tasks.filter((each) => isOwnTask(each) || !made.has(each));
      [idle, latest] = [[], task];
    } else {
      heldBack.push(...faults, ...prematureFaults(premature, made));
      if (faults.length + premature.length === 0) {
        const message = `This ${doingsOf(moves)}, which the order of the files does not let it do in time.`;
        heldBack.push({ span: statements[0].statement.span, message });
      }
      const [first, ...others] = unrelated.filter(({ statement }) => isWorthRunning(follower, statement));
      if (first) remainders.push({ statements: [first, ...others], moves: [], isRemainder: true });
    }
  }
  slots.at(-1)?.push(...remainders, ...idle);
  return { follower, slots, heldBack };
}

function prematureFaults(premature: readonly Move[], made: OwnFile['moves']): PlanRemark[] {
  return [...groupBy(premature, (move) => made.get(move))].flatMap(([statement, moves]) =>
    statement
      ? {
          span: statement.span,
          message: `This ${doingsOf(moves)}, which has to wait until after the migration, while other statements of its file have to run before.`,
        }
      : [],
  );
}

/** A copy of the publisher's migration also alters its publications, which the subscriber does not have. */
function isWorthRunning({ mirror }: Follower, { command }: Statement): boolean {
  if (command.kind !== 'publication') return command.kind !== 'transaction' && command.kind !== 'search-path';
  return (
    command.verb === 'create' ||
    mirror.reader.catalog?.publications.get(command.publication.name)?.created !== undefined
  );
}

/** Where among the tasks these moves can all run together; undefined if another has to come between them. */
function placeOf(moves: readonly Move[], tasks: readonly Task[]): number | undefined {
  const places = moves.map((move) => tasks.indexOf(move));
  const [first, last] = [Math.min(...places), Math.max(...places)];
  const between = tasks
    .slice(first, last)
    .flatMap((task, at) =>
      (isOwnTask(task) ? task.moves : moves.includes(task) ? [] : [task]).map((other) => ({ other, at: first + at })),
    );
  const pairs = between.flatMap(({ other, at }) =>
    moves.map((move) => ({ move, other, isAfter: tasks.indexOf(move) > at })),
  );
  if (!pairs.some(({ move, other, isAfter }) => !isAfter && dependsOn(other, move))) return last;
  return pairs.some(({ move, other, isAfter }) => isAfter && dependsOn(move, other)) ? undefined : first;
}
