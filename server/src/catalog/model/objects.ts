import type { Span } from '../../base/source';
import type { Action } from '../../postgres/options';
import type { History } from '../../project/plan';
import type {
  ColumnFiller,
  CreateTrigger,
  IdentityForm,
  Name,
  Option,
  PartitionBound,
  PartitionStrategy,
  Persistence,
  QualifiedName,
  ReferentialAction,
  RelationKind,
  Routine,
  RowAction,
  Statement,
  TableItem,
  TriggerFiring,
} from '../../sql/command';
import type { Expr } from '../../sql/expression';
import type { Registry } from './journal';

/** One execution of a statement. */
export interface Execution {
  readonly statement: Statement;
  /** The file's own statement: the same one, or the DO block or call that ran it. */
  readonly outermost: Statement;
  readonly node: string;
  readonly history: History;
  /** Grows as the replay goes on. Between histories it says what to blame, but not what runs first. */
  readonly order: number;
  /** Where the journal of the node's catalog stood when it began. */
  readonly mark: number;
  /** An id that the executions of one transaction share. */
  readonly transaction: number;
  /** Why a transaction block is open: BEGIN, the migration tool, or a DO block or function. */
  readonly within: 'begin' | 'tool' | 'routine' | undefined;
  /** The text of each condition around it that the files do not decide. */
  readonly guards: readonly string[];
}

/** The few tokens by which a statement did something, and the execution in which it did. */
export interface Site {
  readonly span: Span;
  readonly execution: Execution;
}

export interface Schema {
  name: string;
  /** Created here without IF NOT EXISTS, so it holds only what the files put in it. */
  complete: boolean;
  readonly tables: Registry<string, Table>;
  readonly indexes: Registry<string, Index>;
  readonly types: Registry<string, UserType>;
}

/** Any relation but an index. */
export interface Table {
  name: string;
  schema: Schema;
  readonly kind: RelationKind;
  persistence: Persistence;
  /** The CREATE statement; undefined for a table that the files use and never create. */
  readonly created: Site | undefined;
  /** When it last came into reach of ALL TABLES or its schema: created, moved or made logged. */
  placed: Site | undefined;
  /** Whether SET SCHEMA has moved it. */
  wasMoved: boolean;
  isDropped: boolean;
  columns: readonly Column[];
  /** Whether `columns` is complete. If not, the table may have more. */
  columnsKnown: boolean;
  indexes: readonly Index[];
  /** Whether `indexes` is complete. If not, the table may have more, a primary key included. */
  indexesKnown: boolean;
  /** Set where the indexes that `indexes` may lack include no primary key. Ask `knowsKey`. */
  keyKnown?: boolean;
  /** The table's former indexes, oldest first, to blame for a missing key. */
  droppedIndexes: readonly DroppedIndex[];
  checks: readonly Check[];
  /** The table's own foreign keys. Those of a partitioned table hold for its partitions too. */
  foreignKeys: readonly ForeignKey[];
  /** The foreign keys that refer to this very table. */
  readonly referencedBy: Registry<ForeignKey, ForeignKey>;
  /** Whether writes to this table reach the tables that refer to it, as they do unless after DISABLE TRIGGER ALL. */
  cascades: boolean;
  /** A partition has a copy of each row-level trigger of its parent. */
  triggers: readonly Trigger[];
  /** The files' own statements that write to the table under this name, in order. */
  readonly writes: readonly RowWrite[];
  identity: Identity;
  isPartitioned: boolean;
  /** A key that is an expression has no column. Undefined where the files do not show the key. */
  partitionKey: { strategy: PartitionStrategy; columns: readonly (Column | undefined)[] } | undefined;
  partitionOf: { parent: Table; site: Site; bound?: PartitionBound } | undefined;
  readonly partitions: Registry<Table, Table>;
  /** Inheritance children. */
  readonly children: Registry<Table, Table>;
  parents: readonly Table[];
  /** The rows of `pg_publication_rel` that name this very table. */
  readonly publicationTables: Registry<Publication, PublicationTable>;
}

export interface ForeignKey {
  name: string;
  readonly table: Table;
  readonly columns: readonly Column[];
  /** The referenced table; undefined where the files show none of that name. */
  readonly references: Table | undefined;
  /** The referenced table as the statement names it. */
  readonly referencedName: QualifiedName;
  /** Empty where the files do not show them. */
  readonly referencedColumns: readonly Column[];
  readonly onDelete: ReferentialAction;
  readonly onUpdate: ReferentialAction;
  validated: boolean;
  readonly created: Site;
}

export interface Trigger extends Pick<CreateTrigger, 'events' | 'namesColumns' | 'isRowLevel'> {
  name: string;
  /** The trigger's function; undefined where the files do not define it. */
  readonly routine: StoredRoutine | undefined;
  firing: TriggerFiring;
  /** The ENABLE or DISABLE clause; undefined until a statement has one. */
  switched: Site | undefined;
  readonly created: Site;
  /** The partitioned table's trigger of which this is a copy. */
  readonly parent: Trigger | undefined;
}

/** A function or procedure. CREATE OR REPLACE changes it in place, so that its triggers follow. */
export interface StoredRoutine {
  name: string;
  schema: Schema;
  definition: Routine;
  /** The name in the latest CREATE. */
  defined: Site;
  searchPath: readonly string[] | undefined;
  /** The latest ALTER that set or reset the path. */
  pathSet?: Site;
}

export interface RowWrite {
  readonly actions: readonly (RowAction | 'truncate')[];
  readonly site: Site;
}

export interface Identity {
  readonly form: IdentityForm | 'unknown';
  /** Under `index`. Once that index is dropped the table has no identity. */
  readonly index: Index | undefined;
  /** The REPLICA IDENTITY clause; undefined until a statement has one. */
  readonly site: Site | undefined;
}

export interface Column {
  name: string;
  /** The column's type; undefined, like `notNull`, where the files do not show it. */
  type: ColumnType | undefined;
  notNull: boolean | undefined;
  /** Whether a partition's column declares NOT NULL itself. From 18, that outlasts its parent's. */
  hasOwnNotNull?: boolean;
  /** The unqualified name of the collation that the column was created with. */
  collation?: string;
  filler: ColumnFiller | 'unknown';
  /** The DEFAULT expression, where one is written. */
  defaultValue?: Expr;
  generated: { storage: 'stored' | 'virtual'; expression: StoredExpression } | undefined;
  /** It is there only because a parent table has it, and goes with the parent's. */
  isInherited?: boolean;
  /** The column's definition; undefined for a column that the files use and never create. */
  readonly created: Site | undefined;
  /** The column's creation, or the latest change to its name, type, default or nullability. */
  changed: Site | undefined;
}

export interface ColumnType {
  /** As in `pg_type` for a built-in type: `int8` for bigint and bigserial alike. For an array, its element's. */
  readonly name: string;
  /** The type's schema; undefined when written unqualified or in `pg_catalog`. */
  readonly schema: string | undefined;
  readonly modifiers: readonly number[];
  readonly isArray: boolean;
  /** The user-defined type, where the files create it. */
  readonly definition: UserType | undefined;
}

export interface UserType {
  name: string;
  schema: Schema;
  readonly form: 'enum' | 'range' | 'base' | 'domain' | 'composite';
  /** A domain's base type, or a composite's fields. */
  readonly parts: readonly (ColumnType | undefined)[];
  /** An enum's labels, in their order. */
  labels: readonly string[];
  /** Whether `labels` is complete. If not, the enum may have more. */
  labelsKnown: boolean;
  readonly created: Site;
  /** Whether a domain is NOT NULL. */
  readonly notNull: boolean;
  readonly hasDefault: boolean;
}

/** An expression that holds on to its columns through renames. */
export interface StoredExpression {
  readonly expression: Expr;
  /** By the name that the expression uses. A name that the table is known to lack is left out. */
  readonly columns: ReadonlyMap<string, Column>;
}

export interface Check extends StoredExpression {
  name: string;
  /** Whether all rows meet the constraint. Under NOT VALID, older rows may break it. */
  validated: boolean;
  readonly noInherit: boolean;
  readonly created: Site;
}

export interface Index {
  name: string;
  readonly table: Table;
  readonly method: string;
  readonly unique: boolean;
  constraint: 'primary' | 'unique' | 'exclusion' | undefined;
  deferrable: boolean;
  readonly keys: readonly IndexKey[];
  readonly include: readonly Column[];
  readonly predicate: StoredExpression | undefined;
  /** The index's keys and included columns as first written. A copy is named after these, whatever was renamed since. */
  nameParts?: readonly { column: string | undefined; expression: Expr | undefined }[];
  /** The partitioned table's index that this one stands for. */
  parent: Index | undefined;
  /** The files choose it as an identity and never create it, so its keys are unknown. */
  readonly isOpaque: boolean;
  isDropped: boolean;
  created: Site;
}

export interface DroppedIndex {
  readonly index: Index;
  readonly site: Site;
  /** The server made an equal one in its place. */
  readonly isRebuilt: boolean;
}

/** Either a column or an expression. */
export interface IndexKey {
  readonly column: Column | undefined;
  readonly expression: StoredExpression | undefined;
  readonly operatorClass: string | undefined;
}

/** An option's value, and the text that set it unless it is the default. */
export interface Setting<Value> {
  readonly value: Value;
  readonly source: { option: Option; site: Site } | undefined;
}

export interface Publication {
  name: string;
  /** Undefined for one made elsewhere: it may have more tables, and its options are taken to be the defaults. */
  readonly created: Site | undefined;
  /** The publication's creation or latest rename, else its first mention. */
  named: Site;
  isDropped: boolean;
  /** The words ALL TABLES. */
  readonly allTables: Site | undefined;
  readonly publicationTables: Registry<Table, PublicationTable>;
  readonly schemas: Registry<Schema, { schema: Schema; site: Site }>;
  /** Whether the members are complete. If not, the publication may have more tables and schemas. */
  membersKnown: boolean;
  /** The latest SQL that could not be followed and may have changed its members. */
  unknownSince?: Site;
  publish: Setting<ReadonlySet<Action>>;
  viaRoot: Setting<boolean>;
  /** `publish_generated_columns = stored`. */
  generatedColumns: Setting<boolean>;
}

/** A table named in a publication: a row of `pg_publication_rel`. */
export interface PublicationTable {
  readonly publication: Publication;
  readonly table: Table;
  /** The text that names the table in the statement. Inheritance children share their parent's. */
  readonly item: TableItem;
  /** The table's name in the statement that gave it this filter and list. */
  readonly site: Site;
  /** When the table joined the publication. SET TABLE keeps this for a table that stays. */
  readonly since: Site;
  readonly filter: StoredExpression | undefined;
  readonly columns: readonly Column[] | undefined;
}

export interface Subscription {
  name: string;
  /** Undefined for one made elsewhere, of which only what later statements set is known. */
  readonly created: Site | undefined;
  /** The subscription's creation or latest rename, else its first mention. */
  named: Site;
  isDropped: boolean;
  /** The latest CONNECTION clause. The text may hold a password, so it is not kept. */
  connection:
    { hosts: readonly string[]; port: string | undefined; database: string | undefined; site: Site } | undefined;
  publications: readonly { name: string; site: Site }[];
  publicationsKnown: boolean;
  enabled: boolean | undefined;
  /** The slot's name; null after `slot_name = NONE`. */
  slot: string | null | undefined;
  /** The slot that `slot_name = NONE` let go of, if there really was one. */
  detachedSlot: { name: string; site: Site } | undefined;
  /** Options given explicitly, with lower-case values and Booleans as `true` and `false`. */
  options: Readonly<Record<string, Setting<string> | undefined>>;
  /** The latest time it fetched its tables; undefined under `connect = false` until a refresh. */
  refreshed: Site | undefined;
  /** In a snapshot, the node that it reads where that is known, or null for a server that is not described. */
  publisherNode: string | null | undefined;
  /** In a snapshot, the tables in `pg_subscription_rel`. */
  pickedUp: readonly (readonly [schema: string, table: string])[] | undefined;
}

export type CatalogObject =
  | { kind: 'table'; object: Table }
  | { kind: 'column'; object: Column; table: Table }
  | { kind: 'index'; object: Index }
  | { kind: 'publication'; object: Publication }
  | { kind: 'subscription'; object: Subscription };

/** A name in the text and what it meant when its statement ran. */
export type Reference = CatalogObject & { name: Name; execution: Execution };

/** The site whose statement ran last. */
export function latest(first: Site, ...others: (Site | undefined)[]): Site;
export function latest(...sites: (Site | undefined)[]): Site | undefined;
export function latest(...sites: (Site | undefined)[]): Site | undefined {
  return sites.reduce(
    (last, site) => (site && (!last || site.execution.order > last.execution.order) ? site : last),
    undefined,
  );
}

/** Whether the first site runs before the second; undefined where they are in different histories. */
export function runsBefore(first: Site, second: Site): boolean | undefined {
  return first.execution.history === second.execution.history
    ? first.execution.order < second.execution.order
    : undefined;
}
