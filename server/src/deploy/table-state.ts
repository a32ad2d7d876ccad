import { type Catalog, displayName, sqlName } from '../catalog/model/catalog';
import { lineageOf, publishedTablesOf, sentColumns } from '../catalog/model/membership';
import type { Check, Column, ForeignKey, Index, PublicationTable, Table, Trigger } from '../catalog/model/objects';
import { familyOf } from '../catalog/model/tables';
import { effectiveIdentity, keyColumnsOf } from '../catalog/model/write-check';
import type { Action } from '../postgres/options';
import { identityOrPrimaryKey } from '../replication/row-lookup';
import type { Expr } from '../sql/expression';

/** A table at one moment. The catalog's objects change in place, so they serve here only to tell what is the same. */
export interface TableState {
  readonly table: Table;
  readonly schema: string;
  readonly name: string;
  /** The table's name for SQL, and for messages. */
  readonly sql: string;
  readonly label: string;
  /** Each column, with a copy of it as it is at that moment. */
  readonly columns: ReadonlyMap<Column, Column>;
  readonly columnsKnown: boolean;
  readonly checks: readonly Check[];
  readonly indexes: readonly Index[];
  readonly foreignKeys: readonly ForeignKey[];
  readonly triggers: readonly Trigger[];
  readonly isReferenced: boolean;
  readonly identity: SentIdentity;
  /** The columns by which a subscriber with this very table finds a row. */
  readonly key: readonly Column[] | undefined;
  readonly partitionOf: Table['partitionOf'];
  readonly parents: readonly Table[];
  /** The topmost partitioned table above this one, or else this one. */
  readonly root: Table;
  /** The table with its partitions and inheritance children. */
  readonly family: readonly Table[];
  readonly sendings: readonly Sending[];
}

/** What stands for an old row in the stream; undefined where there is nothing, or the files do not show it. */
export type SentIdentity = readonly Column[] | 'full' | undefined;

/** How one publication sends a table. */
export interface Sending {
  readonly publication: string;
  readonly sentAs: Table;
  /** Whether changes travel under this table's own name, so that a subscriber must have it. */
  readonly isNamed: boolean;
  readonly columns: ReadonlySet<string>;
  /** The terms that the row filter joins with AND, in a form that survives renames. None without a filter. */
  readonly filterTerms: readonly string[];
  readonly entry: PublicationTable | undefined;
  readonly actions: ReadonlySet<Action>;
}

/** Undefined while the catalog has no such table. */
export function stateOf(table: Table, catalog: Catalog): TableState | undefined {
  if (table.kind !== 'table' || catalog.table(table.schema.name, table.name) !== table) return undefined;
  const identity = effectiveIdentity(table);
  const key = identityOrPrimaryKey(table);
  return {
    table,
    schema: table.schema.name,
    name: table.name,
    sql: sqlName(table),
    label: displayName(table),
    columns: new Map(table.columns.map((column) => [column, copyOf(column)])),
    columnsKnown: table.columnsKnown,
    checks: table.checks.map((check) => ({ ...check })),
    indexes: table.indexes.map((index) => ({ ...index })),
    foreignKeys: table.foreignKeys,
    triggers: table.triggers.map((trigger) => ({ ...trigger })),
    isReferenced: table.referencedBy.values().length > 0,
    identity: identity.kind === 'key' ? identity.columns : identity.kind === 'full' ? 'full' : undefined,
    key: typeof key === 'object' ? keyColumnsOf(key) : undefined,
    partitionOf: table.partitionOf,
    parents: table.parents,
    root: lineageOf(table).at(-1) ?? table,
    family: familyOf(table, false),
    sendings: sendingsOf(table, catalog),
  };
}

function copyOf(column: Column): Column {
  const { type } = column;
  if (!type?.definition) return { ...column };
  return { ...column, type: { ...type, definition: { ...type.definition, schema: { ...type.definition.schema } } } };
}

export function sendingsOf(table: Table, catalog: Catalog): Sending[] {
  return publishedTablesOf(table, catalog).map((publishedTable) => {
    const { publication, sentAs, filter, publicationTable } = publishedTable;
    const spell = function (this: Partial<Expr>, field: string, value: unknown): unknown {
      if (field === 'span' || field === 'qualifier') return undefined;
      const column = field === 'name' && this.kind === 'column' ? filter?.columns.get(String(value)) : undefined;
      return column ? idOf(column) : value;
    };
    return {
      publication: publication.name,
      sentAs,
      isNamed: sentAs === table && (!table.isPartitioned || publication.viaRoot.value),
      columns: new Set(sentColumns(publishedTable).map(({ name }) => name)),
      filterTerms: filter ? termsOf(filter.expression).map((term) => JSON.stringify(term, spell)) : [],
      entry: publicationTable,
      actions: publication.publish.value,
    };
  });
}

function termsOf(expression: Expr): Expr[] {
  return expression.kind === 'and' ? expression.args.flatMap(termsOf) : [expression];
}

const ids = new WeakMap<object, number>();
let lastId = 0;

/** A number that stands for an object whatever it is called. */
export function idOf(object: object): number {
  if (!ids.has(object)) ids.set(object, ++lastId);
  return ids.get(object) ?? 0;
}

/** The column that has this name at that moment, and its copy. */
export function columnNamed(state: TableState | undefined, name: string): [live: Column, then: Column] | undefined {
  return [...(state?.columns ?? [])].find(([, then]) => then.name === name);
}

/** The names that these columns have at that moment. */
export function namesIn(state: TableState, columns: Iterable<Column>): string[] {
  return [...columns].map((column) => state.columns.get(column)?.name ?? column.name);
}
