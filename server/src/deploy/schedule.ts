import type { Table } from '../catalog/model/objects';
import type { Follower, SchemaChange } from './change';
import type { Mirror, Resend } from './mirror';
import type { Move, PlanRemark } from './move';

// A round is: subscribers run their early moves, the publisher a stretch of the migrations, and after a wait the
// subscribers their late moves. The best plan is one round. Failing that each file gets its own, then with a pause,
// and as a last resort a file is run in parts.

export interface Round {
  /** The ticks that the publisher runs, `to` not included. */
  readonly from: number;
  readonly to: number;
  readonly late: ReadonlySet<Move>;
  /** The tables that the application leaves alone, and the moves that ask for that. */
  readonly paused: ReadonlySet<Table>;
  readonly causes: readonly Move[];
  /** The subscribers have to catch up before their early moves. */
  readonly waitsFirst: boolean;
  /** It ends within a file, and the pause lasts into the next round. */
  readonly isCutShort?: boolean;
}

interface Stretch {
  readonly from: number;
  readonly to: number;
  readonly paused: ReadonlySet<Table>;
}

/** A move that has to be early, and the one that forces it to be late, which may be the same. */
type Conflict = readonly [early: Move, late: Move];

/** Tells whether rows can meet a move from the wrong side. */
export class RowTraffic {
  /** For each tick, the first at or after it before which the application can write. */
  readonly #nextCommit: number[] = [];

  constructor(private readonly change: SchemaChange) {
    const { moments } = change.timeline;
    this.#nextCommit[moments.length] = moments.length;
    for (const { tick, followsCommit } of moments.toReversed())
      this.#nextCommit[tick] = followsCommit ? tick : this.#commitFrom(tick + 1);
  }

  #commitFrom(tick: number): number {
    return this.#nextCommit[tick] ?? Infinity;
  }

  #tables(mirror: Mirror, { tables, tick }: Move, reach: Move['oldRows']): readonly Table[] {
    return reach === undefined ? [] : tables.filter((table) => reach === 'names' || mirror.applies(table, tick));
  }

  #isWritten(mirror: Mirror, table: Table, from: number, to: number): boolean {
    return this.change.writes.some(
      ({ tick, tables }) => tick >= from && tick < to && tables.has(table) && mirror.reception.receivesAt(table, tick),
    );
  }

  /** Who may have written rows that the move would make fail. */
  before(mirror: Mirror, move: Move, { from, paused }: Stretch): 'migration' | 'application' | undefined {
    const tables = this.#tables(mirror, move, move.oldRows);
    if (tables.some((table) => this.#isWritten(mirror, table, from, move.tick))) return 'migration';
    const isOpen = (table: Table): boolean =>
      !paused.has(table) && this.#commitFrom(mirror.reception.firstReceives(table)) <= move.tick;
    return tables.some(isOpen) ? 'application' : undefined;
  }

  /** Whether rows that need the move may be written before the late moves run. */
  after(mirror: Mirror, move: Move, { from, to, paused }: Stretch): boolean {
    const { tick } = move;
    const resends = resendsIn(this.change, from, to);
    return this.#tables(mirror, move, move.newRows).some((table) => {
      const ticks = [to, this.#commitFrom(tick + 1), this.#commitFrom(mirror.reception.firstReceives(table))];
      return (
        this.#isWritten(mirror, table, tick + 1, to) ||
        resends.some((resend) => resend.family.includes(table)) ||
        (!paused.has(table) &&
          ticks.some((each) => each > tick && each <= to && mirror.reception.receivesAt(table, each)))
      );
    });
  }
}

/** The UPDATEs that follow a stretch of the migrations. One of the migration's own may make one needless. */
export function resendsIn({ followers, writes }: SchemaChange, from: number, to: number): Resend[] {
  const isDone = ({ tick, table, isShort }: Resend): boolean =>
    isShort &&
    writes.some((write) => write.tick > tick && write.tick < to && write.isTotal && write.named.includes(table));
  return followers.flatMap(({ mirror }) =>
    mirror.resends.filter(
      (resend) =>
        resend.tick >= from &&
        resend.tick < to &&
        resend.family.some((table) => mirror.applies(table, resend.tick)) &&
        !isDone(resend),
    ),
  );
}

/** The moves, of those given in order, that are seeds or depend on one. Each has the seed that it goes back to. */
function spread(moves: readonly Move[], isSeed: (move: Move) => boolean): Map<Move, Move> {
  const reached = new Map<Move, Move>();
  const [altered, used] = [new Map<string, Move>(), new Map<string, Move>()];
  for (const move of moves) {
    const causes = [
      ...move.uses.map((key) => altered.get(key)),
      ...move.alters.map((key) => altered.get(key) ?? used.get(key)),
    ];
    const seed = isSeed(move) ? move : causes.find((cause) => cause);
    if (!seed) continue;
    reached.set(move, seed);
    for (const key of move.alters) altered.set(key, seed);
    for (const key of move.uses) used.set(key, seed);
  }
  return reached;
}

class Scheduler {
  readonly #traffic: RowTraffic;

  constructor(
    private readonly change: SchemaChange,
    private readonly wantedLate: ReadonlySet<Move>,
  ) {
    this.#traffic = new RowTraffic(change);
  }

  /** One round for a stretch, or the reason why there is none. */
  round(stretch: Stretch, causes: readonly Move[] = []): Round | Conflict {
    const late = new Set<Move>();
    let waitsFirst = stretch.paused.size > 0;
    for (const follower of this.change.followers) {
      const { mirror } = follower;
      const moves = movesIn(follower, stretch);
      const writers = new Map(moves.map((move) => [move, this.#traffic.before(mirror, move, stretch)]));
      const isLate = (move: Move): boolean =>
        move.isLate === true && (move.sql !== '' || move.tables.some((table) => mirror.applies(table, move.tick)));
      const mustFollow = spread(moves, (move) => {
        const writer = writers.get(move);
        return isLate(move) || writer === 'migration' || (writer !== undefined && move.oldRows !== 'validation');
      });
      const mustLead = spread(moves.toReversed(), (move) => this.#traffic.after(mirror, move, stretch));
      for (const [move, cause] of mustFollow) {
        const lead = mustLead.get(move);
        if (lead) return [lead, cause];
      }
      const isBetterLate = (move: Move): boolean => writers.get(move) !== undefined || this.wantedLate.has(move);
      for (const move of spread(
        moves,
        (each) => mustFollow.has(each) || (isBetterLate(each) && !mustLead.has(each)),
      ).keys())
        late.add(move);
      waitsFirst ||= moves.some((move) => writers.get(move) && mustLead.has(move));
    }
    return this.#lateResend(stretch) ?? { ...stretch, late, causes, waitsFirst };
  }

  /** An UPDATE has to run while the subscriber still finds rows as it did. */
  #lateResend({ from, to }: Stretch): Conflict | undefined {
    const { moments } = this.change.timeline;
    for (const { tick, table, span, what, family } of resendsIn(this.change, from, to)) {
      const changesKey = moments.slice(tick + 1, to).some(({ before, after }) => {
        const [was, is] = [before.get(table), after.get(table)];
        return (
          was &&
          is &&
          (was.identity === 'full'
            ? is.identity !== 'full'
            : !isSameList(was.identity, is.identity) || !isSameList(was.key, is.key))
        );
      });
      const move = { tick, span, what, tables: family, sql: '', alters: [], uses: [] };
      if (changesKey) return [move, move];
    }
    return undefined;
  }

  /** The rounds for one file. */
  roundsOfFile(from: number, to: number): Round[] | PlanRemark {
    const paused = new Set<Table>();
    const causes: Move[] = [];
    for (let size = -1; size < paused.size;) {
      const result = this.round({ from, to, paused }, causes);
      if ('late' in result) return [result];
      size = paused.size;
      causes.push(...result);
      for (const table of result.flatMap(({ tables }) => tables)) paused.add(table);
    }
    return this.#parts(from, to, causes);
  }

  /** The application must not see a file half done, so it leaves alone all that the file touches. */
  #parts(start: number, end: number, causes: readonly Move[]): Round[] | PlanRemark {
    const { timeline, followers, writes } = this.change;
    const { moments } = timeline;
    const paused = new Set([
      ...followers.flatMap((follower) => movesIn(follower, { from: start, to: end })).flatMap(({ tables }) => tables),
      ...writes.filter(({ tick }) => tick >= start && tick < end).flatMap(({ named }) => named),
    ]);
    const hasTemporaryTable = moments
      .slice(start, end)
      .some(({ statement: { command } }) => command.kind === 'create-table' && command.persistence === 'temporary');
    const ends = moments
      .slice(start, end)
      .flatMap(({ tick, pending }) =>
        moments[tick + 1]?.pending === pending || (hasTemporaryTable && tick + 1 < end) ? [] : tick + 1,
      );
    const rounds: Round[] = [];
    for (let from = start; from < end; from = rounds.at(-1)?.to ?? end) {
      const results = ends.filter((to) => to > from).map((to) => this.round({ from, to, paused }, causes));
      const best = results.findLast((result) => 'late' in result);
      const [conflict] = results;
      if (best) rounds.push({ ...best, isCutShort: best.to < end });
      else if (conflict && !('late' in conflict)) {
        return {
          span: conflict[0].span,
          message: `This ${conflict[0].what} while the migration writes rows on either side of it, and it cannot be run in parts. Move the change to a migration of its own.`,
        };
      }
    }
    return rounds;
  }
}

function isSameList(first: readonly unknown[] | string | undefined, second: typeof first): boolean {
  return (
    first === second ||
    (typeof first === 'object' &&
      typeof second === 'object' &&
      first.length === second.length &&
      first.every((item) => second.includes(item)))
  );
}

export function movesIn({ moves }: Follower, { from, to }: Pick<Round, 'from' | 'to'>): Move[] {
  return moves.filter(({ tick }) => tick >= from && tick < to);
}

/** One round for a stretch of the migrations, or else the moves that stand against each other. */
export function wholeRound(change: SchemaChange, stretch: Stretch): Round | Conflict {
  return new Scheduler(change, new Set()).round(stretch);
}

/** `wantedLate` are moves that could run on either side, and that a subscriber's own file has beside late ones. */
export function schedule(change: SchemaChange, wantedLate: ReadonlySet<Move> = new Set()): Round[] | PlanRemark {
  const { moments } = change.timeline;
  const scheduler = new Scheduler(change, wantedLate);
  const whole = scheduler.round({ from: 0, to: moments.length, paused: new Set() });
  if ('late' in whole) return [whole];
  const starts = moments
    .filter(({ tick, pending }) => moments[tick - 1]?.pending.script !== pending.script)
    .map(({ tick }) => tick);
  const rounds: Round[] = [];
  for (const [at, from] of starts.entries()) {
    const ofFile = scheduler.roundsOfFile(from, starts[at + 1] ?? moments.length);
    if (!Array.isArray(ofFile)) return ofFile;
    rounds.push(...ofFile);
  }
  return rounds;
}
