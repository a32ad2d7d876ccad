import { appendTo } from '../../../base/collections';
import type { CatalogRows, Key } from './rows';

export const relationKey = (oid: number): Key => `pg_class:${oid}`;
export const routineKey = (oid: number): Key => `pg_proc:${oid}`;

/** What must exist before what. A part, such as an array type or an identity's sequence, stands for its whole. */
export class Dependencies {
  readonly #wholes = new Map<Key, Key>();
  readonly #extensions = new Map<Key, Key>();
  readonly #needs = new Map<Key, Key[]>();
  readonly #written: ReadonlySet<Key>;

  constructor({ dependencies, supports, relations, indexes }: CatalogRows) {
    this.#written = new Set([...relations, ...indexes].map(({ oid }) => relationKey(oid)));
    const constraintIndexes = new Set(indexes.flatMap(({ oid, constraint }) => (constraint ? relationKey(oid) : [])));
    for (const { object, on, kind } of dependencies) {
      if (kind === 'e') this.#extensions.set(object, on);
      // On 14 a generated column, and on any version a partition key, is internal to its own table.
      else if (kind === 'i' && object !== on) {
        if (constraintIndexes.has(object)) this.#wholes.set(on, object);
        else if (!object.startsWith('pg_attrdef:')) this.#wholes.set(object, on);
      }
    }
    const stated = new Map(supports.flatMap(({ key, needs }) => (needs ? [[key, needs] as const] : [])));
    for (const { object, on, kind } of dependencies) {
      const whole = this.#wholeOf(object);
      if (kind !== 'e' && !stated.has(whole)) appendTo(this.#needs, whole, on);
    }
    for (const [key, needs] of stated) this.#needs.set(key, [...needs]);
  }

  needsOf(key: Key): Key[] {
    return (this.#needs.get(key) ?? []).map((need) => {
      const whole = this.#wholeOf(need);
      return this.#written.has(whole) ? whole : (this.#extensions.get(whole) ?? whole);
    });
  }

  /** Whether another object brings this one with it. */
  isPart(key: Key): boolean {
    return this.#wholes.has(key);
  }

  extensionOf(key: Key): Key | undefined {
    return this.#extensions.get(key);
  }

  /** These objects and all that they need. */
  closure(keys: Iterable<Key>): Set<Key> {
    const reached = new Set(keys);
    for (const key of reached) for (const need of this.needsOf(key)) reached.add(need);
    return reached;
  }

  #wholeOf(key: Key): Key {
    const whole = this.#wholes.get(key);
    return whole ? this.#wholeOf(whole) : key;
  }
}

/** Statements that make one object. */
export interface Definition {
  readonly key: Key;
  readonly sql: string;
  readonly needs: readonly Key[];
  /** Adjacent definitions with the same paragraph have no blank line between them. */
  readonly paragraph: string;
}

/** Keeps the given order, but moves what a definition needs ahead of it. No oid has a say. */
export function inDependencyOrder(definitions: readonly Definition[]): Definition[] {
  const places = new Map(definitions.map(({ key }, place) => [key, place]));
  const seen = new Set<number>();
  const ordered: Definition[] = [];
  const visit = (place: number): void => {
    if (seen.has(place)) return;
    seen.add(place);
    const definition = definitions[place] as Definition;
    for (const need of definition.needs.flatMap((key) => places.get(key) ?? []).sort((a, b) => a - b)) visit(need);
    ordered.push(definition);
  };
  for (const place of definitions.keys()) visit(place);
  return ordered;
}
