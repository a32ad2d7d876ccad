/** A table as a migration names it. */
export interface TableName {
  readonly schema: string | undefined;
  readonly name: string;
}

/** What a framework would find in the database while its migration runs. Answers are undefined where unknown. */
export interface DatabaseView {
  /** Null for a table that the history has not made. */
  table(name: TableName): TableFacts | null | undefined;
  /** The tables that the history has made in the search path. */
  tableNames(): string[] | undefined;
  /** What the framework itself carries from one migration to the next, such as Django's models. */
  recall(key: string): unknown;
  remember(key: string, value: unknown): void;
}

export interface TableFacts {
  readonly columns: readonly {
    name: string;
    notNull: boolean | undefined;
    type: { name: string; isArray: boolean } | undefined;
  }[];
  readonly columnsKnown: boolean;
  readonly indexes: readonly IndexFacts[];
  readonly indexesKnown: boolean;
  readonly foreignKeys: readonly { name: string; columns: readonly string[]; references: string }[];
}

export interface IndexFacts {
  readonly name: string;
  /** An expression has an empty name. */
  readonly columns: readonly string[];
  readonly unique: boolean;
  readonly isPartial: boolean;
  readonly constraint: 'primary' | 'unique' | 'exclusion' | undefined;
}

/** The view of a migration that is read by itself. */
export function emptyView(): DatabaseView {
  const memory = new Map<string, unknown>();
  return {
    table: () => undefined,
    tableNames: () => undefined,
    recall: (key) => memory.get(key),
    remember: (key, value) => memory.set(key, value),
  };
}
