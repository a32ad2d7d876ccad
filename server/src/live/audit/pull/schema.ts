import { groupBy } from '../../../base/collections';
import { quoteName, quoteQualified } from '../../../postgres/quote';
import { Dependencies, relationKey, routineKey } from './dependencies';
import type { CatalogRows, ColumnRow, ConstraintRow, IndexRow, Key, RelationRow } from './rows';

export interface Relation extends RelationRow {
  readonly key: Key;
  readonly sqlName: string;
  readonly columns: readonly ColumnRow[];
  readonly constraints: readonly ConstraintRow[];
  readonly indexes: readonly IndexRow[];
  readonly parents: readonly number[];
}

/** The catalog rows of one database, joined. */
export class PulledSchema {
  /** The relations by oid, in the order of their names. */
  readonly relations: ReadonlyMap<number, Relation>;
  readonly dependencies: Dependencies;
  /** The relations, the types, and all that they depend on. */
  readonly needed: ReadonlySet<Key>;
  readonly #sequences = new Map<string, Relation>();

  constructor(readonly rows: CatalogRows) {
    const columns = groupBy(rows.columns, ({ relation }) => relation);
    const constraints = groupBy(rows.constraints, ({ relation }) => relation);
    const indexes = groupBy(rows.indexes, ({ relation }) => relation);
    const parents = groupBy(rows.inheritance, ({ child }) => child);
    this.relations = new Map(
      rows.relations.map((row) => [
        row.oid,
        {
          ...row,
          key: relationKey(row.oid),
          sqlName: quoteQualified(row.schema, row.name),
          columns: columns.get(row.oid) ?? [],
          constraints: constraints.get(row.oid) ?? [],
          indexes: indexes.get(row.oid) ?? [],
          parents: parents.get(row.oid)?.map(({ parent }) => parent) ?? [],
        },
      ]),
    );
    this.dependencies = new Dependencies(rows);
    const needed = this.dependencies.closure([
      ...rows.relations.filter(isTable).map(({ oid }) => relationKey(oid)),
      ...rows.indexes.map(({ oid }) => relationKey(oid)),
      ...rows.columns.flatMap((column) => valueKey(column) ?? []),
      ...rows.constraints.map(({ oid }): Key => `pg_constraint:${oid}`),
      ...rows.triggers.map(({ routine }) => routineKey(routine)),
      ...rows.supports.filter(({ isWanted }) => isWanted).map(({ key }) => key),
    ]);
    const callees = new Map(rows.routineBodies.map(({ oid, callees: own }) => [routineKey(oid), own.map(routineKey)]));
    for (const key of needed) for (const need of this.dependencies.closure(callees.get(key) ?? [])) needed.add(need);
    this.needed = needed;
    this.#findSequences();
  }

  /** The sequence of an identity column, or the one that its default names. */
  sequenceOf(column: ColumnRow): Relation | undefined {
    return this.#sequences.get(valueKey(column) ?? `${relationKey(column.relation)}.${column.number}`);
  }

  /** Whether a CREATE EXTENSION in the script makes this object. */
  comesWithExtension(key: Key): boolean {
    const extension = this.dependencies.extensionOf(key);
    return extension !== undefined && this.needed.has(extension);
  }

  #findSequences(): void {
    const all = [...this.relations.values()].filter(({ kind }) => kind === 'S');
    const sequences = new Map(all.map((sequence) => [sequence.key, sequence]));
    for (const { object, on, column, kind } of this.rows.dependencies) {
      const owned = kind === 'i' && sequences.get(object);
      if (owned) this.#sequences.set(`${on}.${column}`, owned);
      const named = sequences.get(on);
      if (named) this.#sequences.set(object, named);
    }
  }
}

export function isTable({ kind }: RelationRow): boolean {
  return kind === 'r' || kind === 'p' || kind === 'f';
}

export function valueKey({ valueOid }: ColumnRow): Key | undefined {
  return valueOid === null ? undefined : `pg_attrdef:${valueOid}`;
}

/** Whether the default is a serial column's, which can be written from the snapshot alone. */
export function isPlainNextval({ valueSql }: ColumnRow): boolean {
  return /^nextval\('(?:[^']|'')*'::regclass\)$/.test(valueSql ?? '');
}

export function columnList({ columns }: Relation, numbers: readonly number[]): string {
  const names = numbers.flatMap((number) => columns.find((column) => column.number === number)?.name ?? []);
  return `(${names.map(quoteName).join(', ')})`;
}
