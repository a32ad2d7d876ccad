import { quoteName } from '../../../server/src/postgres/quote';
import type { Dice } from './dice';

export const SCHEMAS = ['s', 'r'];
export const TABLES = ['t', 'u', 'v', 'w', 'x', '"Y z"', 'l'.repeat(59)];
export const VIEWS = ['vw', 'vx'];
export const COLUMNS = ['a', 'b', 'c', 'd', '"E"'];
export const INDEXES = ['i', 'j', 'k', 't_pkey', 't_a_key', 'u_a_idx'];
export const PUBLICATIONS = ['p', 'q', '"P"'];
export const SUBSCRIPTIONS = ['m', 'n', '"m-2"'];

export interface Relation {
  schema: string;
  name: string;
  isVisible: boolean;
  isPartitioned: boolean;
  hasChildren: boolean;
  columns: string[];
  indexes: string[];
  constraints: string[];
}

/** What the server holds, so that most generated statements are about things that exist. */
export interface World {
  version: number;
  relations: Relation[];
  schemas: string[];
  publications: string[];
  subscriptions: string[];
}

/** A relation and how a statement names it. */
export type Target = Relation & { sql: string };

/** Chooses names: mostly of what exists, and now and then any. */
export class Names {
  constructor(
    readonly dice: Dice,
    readonly world: World,
  ) {}

  schema = () => this.#among(this.world.schemas, SCHEMAS);
  publication = () => this.#among(this.world.publications, PUBLICATIONS);
  subscription = () => this.#among(this.world.subscriptions, SUBSCRIPTIONS);
  column = (table: Relation) => this.#among(table.columns, COLUMNS);
  index = (table: Relation) => this.#among(table.indexes, INDEXES);
  constraint = (table: Relation) => this.#among(table.constraints, INDEXES);
  newTable = () => this.dice.maybe(0.3, `${this.schema()}.`) + this.dice.pick(TABLES);

  table(fits: (relation: Relation) => boolean = () => true): Target {
    const { dice, world } = this;
    const candidates = world.relations.filter(fits);
    if (candidates.length === 0 || dice.chance(0.05)) {
      const name = dice.pick(TABLES);
      const parts = { columns: [], indexes: [], constraints: [] };
      return { schema: 'public', name, isVisible: true, isPartitioned: false, hasChildren: false, ...parts, sql: name };
    }
    const relation = dice.pick(candidates);
    const qualifier = relation.isVisible && dice.chance(0.8) ? '' : `${relation.schema}.`;
    return { ...relation, sql: qualifier + quoteName(relation.name) };
  }

  #among(existing: readonly string[], pool: readonly string[]): string {
    return existing.length > 0 && this.dice.chance(0.92) ? quoteName(this.dice.pick(existing)) : this.dice.pick(pool);
  }
}
