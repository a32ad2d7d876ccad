/** An object as `pg_depend` names it, such as `pg_class:16384`. */
export type Key = `${string}:${number}`;

/** What the catalogs say of one database. Fields named `...Sql` are text that the server wrote. */
export interface CatalogRows {
  readonly version: number;
  readonly schemas: readonly SchemaRow[];
  readonly relations: readonly RelationRow[];
  readonly columns: readonly ColumnRow[];
  readonly constraints: readonly ConstraintRow[];
  readonly indexes: readonly IndexRow[];
  readonly inheritance: readonly InheritanceRow[];
  readonly foreignKeys: readonly ForeignKeyRow[];
  /** These two are empty in a database without subscriptions. */
  readonly triggers: readonly TriggerRow[];
  readonly routineBodies: readonly RoutineBodyRow[];
  readonly supports: readonly SupportRow[];
  readonly dependencies: readonly DependencyRow[];
  readonly publications: readonly PublicationRow[];
  readonly publicationTables: readonly PublicationTableRow[];
  readonly subscriptions: readonly SubscriptionRow[];
  readonly pickedUp: readonly PickedUpRow[];
}

interface SchemaRow {
  readonly oid: number;
  readonly name: string;
}

export interface RelationRow {
  readonly oid: number;
  readonly schema: string;
  readonly name: string;
  /** Table, partitioned table, foreign table, view, materialized view or sequence. */
  readonly kind: 'r' | 'p' | 'f' | 'v' | 'm' | 'S';
  readonly isUnlogged: boolean;
  readonly identity: 'd' | 'n' | 'f' | 'i';
  readonly partitionKeySql: string | null;
  readonly boundSql: string | null;
}

export interface ColumnRow {
  readonly relation: number;
  readonly number: number;
  readonly name: string;
  readonly typeSql: string;
  readonly collationSql: string | null;
  readonly notNull: boolean;
  /** Always or by default. */
  readonly identity: '' | 'a' | 'd';
  /** Stored or virtual. */
  readonly generated: '' | 's' | 'v';
  /** The default, or the expression of a generated column. */
  readonly valueSql: string | null;
  /** The `pg_attrdef` row behind `valueSql`. */
  readonly valueOid: number | null;
}

/** A check, or from 18 a not-null constraint that a bare NOT NULL would not make again. */
export interface ConstraintRow {
  readonly oid: number;
  readonly relation: number;
  readonly name: string;
  readonly kind: 'c' | 'n';
  readonly column: number | null;
  readonly noInherit: boolean;
  readonly checkSql: string | null;
}

/** A valid index. */
export interface IndexRow {
  readonly oid: number;
  readonly relation: number;
  readonly name: string;
  readonly method: string;
  readonly isUnique: boolean;
  readonly nullsNotDistinct: boolean;
  readonly isIdentity: boolean;
  /** Keys, then included columns. */
  readonly columns: readonly number[];
  readonly keyCount: number;
  /** Primary key, unique or exclusion. */
  readonly constraint: 'p' | 'u' | 'x' | null;
  readonly isDeferrable: boolean | null;
  readonly isDeferred: boolean | null;
  /** The definition of the index or its constraint, where a list of columns does not say it all. */
  readonly definitionSql: string | null;
}

export interface ForeignKeyRow {
  readonly relation: number;
  readonly name: string;
  readonly columns: readonly number[];
  readonly referenced: number;
  readonly referencedColumns: readonly number[];
  readonly onUpdate: ReferentialAction;
  readonly onDelete: ReferentialAction;
  readonly isValidated: boolean;
}

/** No action, restrict, cascade, set null or set default. */
type ReferentialAction = 'a' | 'r' | 'c' | 'n' | 'd';

/** A trigger that fires on a replica. */
export interface TriggerRow {
  readonly relation: number;
  readonly name: string;
  readonly type: number;
  readonly columns: readonly number[];
  /** Always, or only on a replica. */
  readonly firing: 'A' | 'R';
  readonly routine: number;
  readonly routineSchema: string;
  readonly routineName: string;
}

/** A function that a trigger, check, index or default reaches, and whose names are looked up only when it runs. */
export interface RoutineBodyRow {
  readonly oid: number;
  readonly language: 'sql' | 'plpgsql';
  readonly searchPath: string | null;
  readonly body: string;
  /** The functions that the body may call. */
  readonly callees: readonly number[];
}

interface InheritanceRow {
  readonly child: number;
  readonly parent: number;
}

/** Something that a table can depend on: an extension, a type, a function and the like. */
interface SupportRow {
  readonly key: Key;
  /** The place of the object's kind in the script. */
  readonly rank: number;
  /** Whether to write it even if nothing depends on it. */
  readonly isWanted: boolean;
  readonly definitionSql: string;
  /** What the definition mentions, where that is less than the real object depends on. */
  readonly needs: readonly Key[] | null;
}

interface DependencyRow {
  readonly object: Key;
  readonly on: Key;
  /** The column of `on`, if that is a table. */
  readonly column: number;
  /** Normal, automatic, internal, or membership of an extension. */
  readonly kind: 'n' | 'a' | 'i' | 'e';
}

export interface PublicationRow {
  readonly oid: number;
  readonly name: string;
  readonly allTables: boolean;
  readonly actions: readonly string[];
  readonly viaRoot: boolean;
  readonly generatedColumns: boolean;
  readonly schemas: readonly string[];
  /** From 19: it is FOR ALL TABLES EXCEPT some. Its members are then the tables that it has at present. */
  readonly hasExceptions: boolean;
}

export interface PublicationTableRow {
  readonly publication: number;
  readonly relation: number;
  readonly columns: readonly number[] | null;
  readonly filterSql: string | null;
}

export interface SubscriptionRow {
  readonly oid: number;
  readonly name: string;
  readonly enabled: boolean;
  readonly slot: string | null;
  readonly publications: readonly string[];
  /** The other options that are not at their defaults, by their names in SQL. */
  readonly options: Readonly<Record<string, string | boolean>>;
}

interface PickedUpRow {
  readonly subscription: number;
  readonly relation: number;
}
