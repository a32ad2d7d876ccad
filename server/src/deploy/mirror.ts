import type { Span } from '../base/source';
import { findColumn } from '../catalog/model/catalog';
import type { Column, ColumnType, Site, Table } from '../catalog/model/objects';
import { keyColumnsOf } from '../catalog/model/write-check';
import { identityOrPrimaryKey } from '../replication/row-lookup';
import { wordsIn } from './clauses';
import { isSameType } from './conversions';
import type { Move, PlanRemark } from './move';
import type { PendingStatement } from './pending';
import type { Reader } from './readers';
import type { Reception } from './reception';
import { columnNamed, idOf, type SentIdentity, type TableState } from './table-state';
import type { Moment, Timeline } from './timeline';

/** A subscriber's table, as the moves so far leave it. */
export interface Counterpart {
  /** The table in the subscriber's files. Without one, it is taken to be like the publisher's. */
  readonly own: Table | undefined;
  /** The subscriber may lack it altogether. */
  isUncertain: boolean;
  /** Its columns, by the publisher's. */
  readonly columns: Map<Column, OwnColumn>;
  isPartition: boolean;
  isPartitioned: boolean;
  /** The keys by which it has found rows, and the identities that it was sent, so far in this deploy. */
  readonly keys: (readonly Column[] | undefined)[];
  readonly identities: SentIdentity[];
  /** The name of the primary key that it keeps while the publisher drops its own and makes it again. */
  keptKey?: string;
}

export interface OwnColumn extends Pick<Column, 'notNull' | 'filler' | 'generated'> {
  /** The column's type, where that is not the publisher's. */
  otherType?: ColumnType;
}

export function ownColumn(own: Column, publishers: Column): OwnColumn {
  const { notNull, filler, generated, type } = own;
  return { notNull, filler, generated, otherType: isSameType(type, publishers.type) ? undefined : type };
}

/** Values that the publisher has and the stream has not carried. An UPDATE sends them. */
export interface Resend {
  readonly tick: number;
  readonly span: Span;
  readonly table: Table;
  readonly family: readonly Table[];
  readonly column: Column;
  /** What the migration does, to follow "this". */
  readonly what: string;
  /** Any UPDATE of every row sends them, since they are too short to be stored out of line. */
  readonly isShort: boolean;
}

/** A table that has to be emptied on the subscriber and copied anew. */
export interface Recopy {
  readonly tick: number;
  readonly span: Span;
  readonly what: string;
}

export type MoveDraft = Omit<Move, 'tick' | 'span' | 'tables' | 'alters' | 'uses'> & Partial<Move>;

export const nameKey = (name: string): string => `name ${name}`;
/** What a move uses that takes a column away from a type, so that the type is dropped only afterwards. */
export const typeKey = (name: string): string => `columns of ${name}`;
export const typeKeys = (columns: Iterable<Column | undefined>): string[] =>
  [...columns].flatMap((column) => (column?.type ? typeKey(column.type.definition?.name ?? column.type.name) : []));
/** `part` is a column's name, or such a name or nothing followed by `#` and an aspect. */
export const partKey = ({ root }: TableState, part: string): string => `${idOf(root)} ${part}`;

/** Gathers what one reader has to do about a timeline. Its catalog must be as it is before the deploy. */
export class Mirror {
  readonly reader: Reader;
  readonly timeline: Timeline;
  readonly moves: Move[] = [];
  readonly problems: PlanRemark[] = [];
  readonly resends: Resend[] = [];
  readonly recopies = new Map<Table, Recopy>();
  readonly counterparts = new Map<Table, Counterpart>();
  /** Whether the subscriber's own files create its tables. */
  readonly showsTables: boolean;
  readonly #owned = new Set<Table | undefined>();
  readonly #altered = new Set<string>();

  constructor(
    readonly reception: Reception,
    /** The statements of the reader's own new files. */
    readonly ownPending: readonly PendingStatement[],
  ) {
    const { reader, timeline } = reception;
    [this.reader, this.timeline] = [reader, timeline];
    this.showsTables =
      reader.catalog !== undefined && reader.links.some(({ flows }) => flows.some(({ target }) => target?.created));
    for (const state of timeline.start.values()) this.#findCounterpart(state);
  }

  isOwnPending({ execution }: Site): boolean {
    return this.ownPending.some(({ statement }) => statement === execution.outermost);
  }

  /** Whether a move so far makes, renames or drops something of this name. */
  hasAltered(name: string): boolean {
    return this.#altered.has(nameKey(name));
  }

  #findCounterpart(state: TableState): void {
    if (!this.reception.concerns(state)) return;
    const { start } = this.timeline;
    const ownOf = (other: TableState | undefined): Table | undefined =>
      other && this.reader.catalog?.table(other.schema, other.name);
    const last = this.timeline.end.get(state.table);
    const isNameFree = last?.sql !== state.sql && ![...start.values()].some(({ sql }) => sql === last?.sql);
    // The subscriber may have given the table its new name already.
    const own = ownOf(state) ?? (isNameFree ? ownOf(last) : undefined);
    if (own?.kind === 'table') this.adopt(state, own);
    if (own) return;
    // Where the subscriber's files show one table of a partition tree, they show all that it has.
    const isShown = start.get(state.root)?.family.some((member) => ownOf(start.get(member))) === true;
    if (isShown && !this.reception.isNamed(state)) return;
    const isUncertain = !state.family.some((member) => this.reception.receivesAt(member, 0));
    if (isUncertain && this.showsTables) return;
    const columns = [...state.columns].filter(
      ([column, { generated }]) =>
        isUncertain || generated !== undefined || this.reception.sends(start, state.table, column),
    );
    this.create(state, new Map(columns), state.partitionOf !== undefined).isUncertain = isUncertain;
  }

  /** The subscriber's table of this name, unless it stands for another of the publisher's. */
  unclaimedTable({ schema, name }: TableState): Table | undefined {
    const own = this.reader.catalog?.table(schema, name);
    return own?.kind === 'table' && own.created && !this.#owned.has(own) ? own : undefined;
  }

  /** Takes a table of the subscriber's files to stand for the publisher's. */
  adopt(state: TableState, own: Table): void {
    const columns = [...state.columns].flatMap(([column, then]): [Column, OwnColumn][] => {
      const found = findColumn(own, then.name) ?? (own.columnsKnown ? undefined : then);
      return found ? [[column, ownColumn(found, then)]] : [];
    });
    const index = identityOrPrimaryKey(own);
    const key =
      typeof index === 'object'
        ? keyColumnsOf(index).map((each) => columnNamed(state, each.name)?.[0] ?? each)
        : undefined;
    this.#owned.add(own);
    this.counterparts.set(state.table, {
      own,
      isUncertain: false,
      columns: new Map(columns),
      isPartition: own.partitionOf !== undefined,
      isPartitioned: own.isPartitioned,
      keys: [index === 'unknown' ? state.key : key],
      identities: [state.identity],
    });
  }

  /** Notes that the subscriber has a table like the publisher's, with these of its columns. */
  create(state: TableState, columns: ReadonlyMap<Column, OwnColumn>, isPartition: boolean): Counterpart {
    const counterpart = {
      own: undefined,
      isUncertain: false,
      columns: new Map([...columns].map(([column, then]) => [column, { ...then }])),
      isPartition,
      isPartitioned: state.table.isPartitioned,
      keys: [state.key],
      identities: [state.identity],
    };
    this.counterparts.set(state.table, counterpart);
    return counterpart;
  }

  /** Adds a move about a table, or about none. */
  add({ tick, statement, pending }: Moment, state: TableState | undefined, draft: MoveDraft): void {
    const words = wordsIn(draft.sql);
    const uses = [...words.map(nameKey), ...(draft.uses ?? [])];
    if (state) uses.push(nameKey(state.name), partKey(state, '#shape'), ...words.map((word) => partKey(state, word)));
    const { searchPath } = pending;
    for (const key of draft.alters ?? []) this.#altered.add(key);
    this.moves.push({
      tick,
      span: statement.span,
      tables: state?.family ?? [],
      alters: [],
      searchPath,
      ...draft,
      uses,
    });
  }

  refuse(span: Span, message: string): void {
    this.problems.push({ span, message });
  }

  /** Has the table that carries these rows copied anew, unless its first copy is still to come. */
  recopy({ tick }: Moment, state: TableState, span: Span, what: string): void {
    const { start } = this.timeline;
    for (const member of state.family) {
      for (const { sentAs } of this.reception.sendingsTo(start.get(member)))
        if (this.reception.isNamed(start.get(sentAs)) && !this.recopies.has(sentAs))
          this.recopies.set(sentAs, { tick, span, what });
    }
  }

  /** Whether the subscriber applies a table's changes during the deploy, and does not just check their names. */
  applies(table: Table, tick: number): boolean {
    const { start, moments } = this.timeline;
    const states = [start.get(table), moments[tick]?.after.get(table), this.timeline.end.get(table)];
    return states
      .flatMap((state) => this.reception.sendingsTo(state))
      .some(({ sentAs }) => this.reception.isNamed(start.get(sentAs)) && !this.recopies.has(sentAs));
  }
}
