import { appendTo } from '../base/collections';
import type { Column, Table } from '../catalog/model/objects';
import { ACTIONS } from '../postgres/options';
import type { Reader } from './readers';
import { type Sending, sendingsOf, type TableState } from './table-state';
import type { Moment, Timeline } from './timeline';

/** Which tables and columns reach one reader at each moment of a timeline. */
export class Reception {
  /** For each table, the ticks before which the reader starts and stops getting its rows, in turn. */
  readonly #turns = new Map<Table, number[]>();
  readonly #finalNames: ReadonlySet<string>;
  readonly #relays = new Map<Table, Sending[] | 'all'>();

  constructor(
    readonly reader: Reader,
    readonly timeline: Timeline,
    private readonly upstream: Reception | undefined,
    /** A publication that the files do not create, and the tables that it is taken to have. */
    private readonly assumption: { publication: string; has: (state: TableState) => boolean } | undefined,
  ) {
    for (const state of timeline.start.values()) if (this.receives(state)) this.#turns.set(state.table, [0]);
    for (const { tick, before, after } of timeline.moments) {
      for (const table of new Set([...before.keys(), ...after.keys()]))
        if (this.receives(after.get(table)) !== this.receivesAt(table, tick)) appendTo(this.#turns, table, tick + 1);
    }
    this.#finalNames = new Set(
      [...timeline.end.values()].filter((state) => this.receives(state)).map(({ sql }) => sql),
    );
  }

  /** How the reader gets a table at that moment. */
  sendingsTo(state: TableState | undefined): readonly Sending[] {
    if (!state) return [];
    if (!this.upstream) return this.#directSendings(state);
    const relays = this.#relaysOf(state);
    const lists = relays === 'all' ? [] : relays.flatMap(({ entry, columns }) => (entry?.columns ? [columns] : []));
    return (relays.length > 0 ? this.upstream.sendingsTo(state) : []).map((sending) => ({
      ...sending,
      columns: new Set([...sending.columns].filter((name) => lists.every((list) => list.has(name)))),
    }));
  }

  #directSendings(state: TableState): Sending[] {
    const sendings = state.sendings.filter(({ publication }) => this.reader.publications.has(publication));
    if (sendings.length > 0 || !this.assumption?.has(state)) return sendings;
    const { table } = state;
    const columns = new Set([...state.columns.values()].flatMap(({ name, generated }) => (generated ? [] : name)));
    const { publication } = this.assumption;
    return [
      {
        publication,
        sentAs: table,
        isNamed: !table.isPartitioned,
        columns,
        filterTerms: [],
        entry: undefined,
        actions: new Set(ACTIONS),
      },
    ];
  }

  /** How the node in the middle of a chain publishes its own table; `all` for one that it gets during the deploy. */
  #relaysOf({ table, schema, name, partitionOf }: TableState): Sending[] | 'all' {
    let relays = this.#relays.get(table);
    if (!relays) {
      const { sender, links, publications } = this.reader;
      const own = sender.table(schema, name);
      relays = (own ? sendingsOf(own, sender) : []).filter(({ publication }) => publications.has(publication));
      const isCovered = links.some(
        (link) =>
          link.flows.some((flow) => flow.table.name === name && flow.table.schema.name === schema) ||
          link.publications.some(
            ({ allTables, schemas }) => allTables ?? schemas.values().some((each) => each.schema.name === schema),
          ),
      );
      const parent = partitionOf && this.timeline.start.get(partitionOf.parent);
      if (relays.length === 0 && (isCovered || (parent && this.#relaysOf(parent).length > 0))) relays = 'all';
      this.#relays.set(table, relays);
    }
    return relays;
  }

  receives(state: TableState | undefined): boolean {
    return this.sendingsTo(state).length > 0;
  }

  /** Whether the reader gets a table's rows just before a tick. */
  receivesAt(table: Table, tick: number): boolean {
    return (this.#turns.get(table) ?? []).filter((turn) => turn <= tick).length % 2 === 1;
  }

  /** The first tick before which the reader gets a table's rows. */
  firstReceives(table: Table): number {
    return this.#turns.get(table)?.[0] ?? Infinity;
  }

  /** Whether changes reach the reader under this table's own name. Of several names, pgoutput takes the topmost. */
  isNamed(state: TableState | undefined): boolean {
    const sendings = this.sendingsTo(state);
    return sendings.some(({ isNamed }) => isNamed) && sendings.every(({ sentAs }) => sentAs === state?.table);
  }

  /** Whether the reader gets rows of this table, or of one below it, at any time. */
  concerns({ table, family, sql }: TableState): boolean {
    const members = [...family, ...(this.timeline.end.get(table)?.family ?? [])];
    return members.some((member) => this.#turns.has(member)) || this.#finalNames.has(sql);
  }

  /** Whether a column travels, for the table or one below it. */
  sends(states: ReadonlyMap<Table, TableState>, table: Table, column: Column): boolean {
    const state = states.get(table);
    const name = state?.columns.get(column)?.name;
    if (!state || name === undefined) return false;
    return state.family.some((member) => this.sendingsTo(states.get(member)).some(({ columns }) => columns.has(name)));
  }

  /** Whether a column travels before the deploy, on either side of a moment, or once the deploy is over. */
  needs({ before, after }: Moment, table: Table, column: Column): boolean {
    return [this.timeline.start, before, after, this.timeline.end].some((states) => this.sends(states, table, column));
  }
}
