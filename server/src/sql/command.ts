import type { Fragment } from '../base/fragment';
import type { Span } from '../base/source';
import type { Expr, Query, TypeName } from './expression';
import type { NamePattern, Sketch } from './sketch';

/** An identifier, folded and unquoted as the server would. */
export interface Name {
  name: string;
  span: Span;
}

/** The span covers the schema too. */
export interface QualifiedName extends Name {
  schema: string | undefined;
}

/** What a statement does, as far as replication can depend on it. */
export type Command = SchemaCommand | PublicationCommand | SubscriptionCommand | SessionCommand | Unreadable;

export const OTHER_WRITE: Command = { kind: 'other', writes: true };
export const OTHER_READ: Command = { kind: 'other', writes: false };

/** A statement that does not parse. */
export interface Unreadable {
  kind: 'unreadable';
  /** The server's own words. */
  error: string;
  span: Span;
  /** It is about a publication, a subscription or a replica identity. */
  isReplication: boolean;
  /** It holds placeholders, so it may well parse once they are filled in. */
  isTemplate: boolean;
  /** The statement is whole but for the semicolon before the next one. */
  lacksSemicolon: boolean;
  /** What the statement was meant to touch. */
  sketch: Sketch;
}

export type RelationKind = 'table' | 'view' | 'materialized view' | 'sequence' | 'foreign table';
export type Persistence = 'permanent' | 'unlogged' | 'temporary';
export type ObjectKind = 'relation' | 'index' | 'schema' | 'type' | 'routine' | 'publication' | 'subscription';

export type SchemaCommand =
  | CreateTable
  | CreateIndex
  | { kind: 'alter-table'; table: QualifiedName; only: boolean; ifExists: boolean; actions: TableAction[] }
  | { kind: 'create-schema'; schema: Name; ifNotExists: boolean; elements: Command[] }
  | { kind: 'create-type'; type: QualifiedName; definition: TypeDefinition }
  | {
      kind: 'add-enum-label';
      type: QualifiedName;
      label: string;
      beside: { label: string; isAfter: boolean } | undefined;
    }
  | { kind: 'rename-enum-label'; type: QualifiedName; from: string; label: string }
  | { kind: 'create-extension'; name: string; schema: string | undefined }
  | { kind: 'attach-index'; parent: QualifiedName; index: QualifiedName }
  | { kind: 'create-collation'; name: string }
  | { kind: 'create-routine'; routine: Routine }
  /** ALTER FUNCTION that sets or resets the routine's own search path. */
  | { kind: 'set-routine-path'; routine: QualifiedName; searchPath: string[] | undefined }
  | CreateTrigger
  | { kind: 'drop-trigger'; table: QualifiedName; name: string }
  | { kind: 'rename-trigger'; table: QualifiedName; name: string; newName: string }
  | { kind: 'create-event-trigger'; name: string; routine: QualifiedName; followsCreateTable: boolean }
  /** DROP EVENT TRIGGER, or its DISABLE. */
  | { kind: 'stop-event-trigger'; name: string }
  | { kind: 'rename'; object: ObjectKind; target: QualifiedName; to: Name; ifExists: boolean }
  | { kind: 'rename-column' | 'rename-constraint'; table: QualifiedName; from: Name; to: Name }
  | { kind: 'set-schema'; object: ObjectKind; target: QualifiedName; to: Name; ifExists: boolean }
  | { kind: 'drop'; object: ObjectKind; targets: QualifiedName[]; ifExists: boolean; cascade: boolean };

export interface CreateTable {
  kind: 'create-table';
  table: QualifiedName;
  relationKind: RelationKind;
  persistence: Persistence;
  ifNotExists: boolean;
  /** Columns and LIKE clauses, in order. */
  elements: readonly (ColumnDefinition | LikeClause)[];
  /** The table's constraints, including those written on a column. */
  constraints: readonly ConstraintDefinition[];
  /** Whether `elements` has every column. A query or a type may supply others. */
  listsAllColumns: boolean;
  /** The source table of `AS SELECT * FROM source`. */
  copiesColumnsOf: QualifiedName | undefined;
  inherits: readonly QualifiedName[];
  partitionOf: QualifiedName | undefined;
  /** Set together with `partitionOf`. */
  bound: PartitionBound | undefined;
  isPartitioned: boolean;
  /** Set together with `isPartitioned`. A key that is an expression has no column. */
  partitionKey: { strategy: PartitionStrategy; columns: readonly (string | undefined)[] } | undefined;
}

export type PartitionStrategy = 'list' | 'range' | 'hash';

/** `sql` is the clause as written, `FOR VALUES ...` or `DEFAULT`. MINVALUE and MAXVALUE are columns of those names. */
export type PartitionBound = { sql: string } & (
  | { kind: 'default' }
  | { kind: 'list'; values: readonly Expr[] }
  | { kind: 'range'; from: readonly Expr[]; to: readonly Expr[] }
  | { kind: 'hash'; modulus: number; remainder: number }
);

export type RowAction = 'insert' | 'update' | 'delete';

export interface CreateTrigger {
  kind: 'create-trigger';
  name: Name;
  table: QualifiedName;
  events: readonly (RowAction | 'truncate')[];
  /** UPDATE OF columns. */
  namesColumns: boolean;
  isRowLevel: boolean;
  routine: QualifiedName;
}

/** `origin` is the default, under which a trigger does not fire in an apply worker. */
export type TriggerFiring = 'origin' | 'always' | 'replica' | 'disabled';

export type ReferentialAction = 'no action' | 'restrict' | 'cascade' | 'set null' | 'set default';

export interface ColumnDefinition extends Name {
  kind: 'column';
  /** Undefined where a partition only adds options to its parent's column. */
  type: TypeName | undefined;
  notNull: boolean;
  collation: string | undefined;
  filler: ColumnFiller;
  defaultValue: Expr | undefined;
  generated: { storage: 'stored' | 'virtual'; expression: Expr } | undefined;
}

/** What a column gets when no value is given: `sequence` is a serial or a `nextval` default. */
export type ColumnFiller = 'nothing' | 'default' | 'sequence' | 'identity';

export interface LikeClause {
  kind: 'like';
  source: QualifiedName;
  including: { indexes: boolean; constraints: boolean; defaults: boolean; identity: boolean; generated: boolean };
}

export type ConstraintDefinition = { name: string | undefined; span: Span } & (
  | {
      kind: 'primary' | 'unique' | 'exclusion';
      index: IndexShape;
      /** An exclusion constraint's operator for each key. */
      operators: readonly string[];
      deferrable: boolean;
      startsDeferred: boolean;
      usingIndex: string | undefined;
    }
  | { kind: 'check'; expression: Expr; validated: boolean; noInherit: boolean }
  | { kind: 'not-null'; column: string; validated: boolean }
  | {
      kind: 'foreign';
      columns: readonly string[];
      references: QualifiedName;
      /** Empty for the primary key. */
      referencedColumns: readonly string[];
      onDelete: ReferentialAction;
      onUpdate: ReferentialAction;
      validated: boolean;
    }
);

export interface IndexShape {
  method: string;
  keys: IndexKeyDefinition[];
  include: readonly string[];
  predicate: Expr | undefined;
}

/** Either a column or an expression. */
export interface IndexKeyDefinition {
  column: string | undefined;
  expression: Expr | undefined;
  operatorClass: string | undefined;
}

export interface CreateIndex {
  kind: 'create-index';
  name: Name | undefined;
  table: QualifiedName;
  only: boolean;
  unique: boolean;
  ifNotExists: boolean;
  index: IndexShape;
}

export type IdentityForm = 'default' | 'full' | 'nothing' | 'index';

/** The span covers the one action, as in `REPLICA IDENTITY FULL`. */
export type TableAction = { span: Span } & (
  | { kind: 'add-column'; column: ColumnDefinition; constraints: ConstraintDefinition[]; ifNotExists: boolean }
  | { kind: 'drop-column'; column: Name; ifExists: boolean; cascade: boolean }
  | { kind: 'set-type'; column: Name; type: TypeName; using: Expr | undefined }
  | { kind: 'set-not-null'; column: Name; notNull: boolean }
  | { kind: 'set-filler'; column: Name; filler: ColumnFiller; defaultValue: Expr | undefined }
  | { kind: 'set-expression'; column: Name; expression: Expr | undefined }
  | { kind: 'add-constraint'; constraint: ConstraintDefinition }
  | { kind: 'drop-constraint'; name: string; ifExists: boolean }
  | { kind: 'validate-constraint'; name: string }
  | { kind: 'replica-identity'; form: IdentityForm; index: Name | undefined }
  | { kind: 'set-persistence'; persistence: Persistence }
  | { kind: 'attach-partition'; partition: QualifiedName; bound: PartitionBound | undefined }
  | { kind: 'detach-partition'; partition: QualifiedName }
  /** `all` covers the triggers behind foreign keys too, and `user` does not. */
  | { kind: 'set-trigger-firing'; triggers: { name: string } | 'all' | 'user'; firing: TriggerFiring }
  | { kind: 'inherit' | 'no-inherit'; parent: QualifiedName }
);

export type TypeDefinition =
  | { form: 'range' | 'base' }
  | { form: 'enum'; labels: string[] }
  | { form: 'domain'; base: TypeName; notNull: boolean; hasDefault: boolean }
  | { form: 'composite'; fields: TypeName[] };

/** A function or procedure. Its body is read when it is called. */
export interface Routine {
  name: QualifiedName;
  /** An unnamed one is `$1`, `$2` and so on. */
  parameters: string[];
  /** The path from the routine's `SET search_path` clause. Under FROM CURRENT it is taken to be the default. */
  searchPath: string[] | undefined;
  /** The routine's PL/pgSQL; undefined for a language that Replint cannot follow. */
  body: () => Block | undefined;
  /** The body, to judge what it may touch. */
  text: string;
  /** The string that holds `text`, with its quotes. */
  literal: Span;
  /** Whether the body's names are looked up when it runs, as in PL/pgSQL and in SQL that is given as a string. */
  bindsLate: boolean;
}

/** `name = value` in a WITH or SET list; the span covers both. */
export interface Option {
  name: Name;
  value: OptionValue | undefined;
  span: Span;
}

/** A `word` is unquoted. */
export interface OptionValue {
  type: 'string' | 'word' | 'integer' | 'float' | 'placeholder';
  text: string;
  span: Span;
}

/** The span runs from the table's name to the end of its filter. */
export interface TableItem {
  kind: 'table';
  table: QualifiedName;
  only: boolean;
  /** The span includes the parentheses. */
  columns: { names: Name[]; span: Span } | undefined;
  /** The span runs from WHERE to its closing parenthesis. */
  filter: { expression: Expr; span: Span } | undefined;
  span: Span;
}

export interface SchemaItem {
  kind: 'schema';
  /** The schema's name; undefined for CURRENT_SCHEMA. */
  schema: string | undefined;
  span: Span;
}

export type PublicationItem = TableItem | SchemaItem;

export interface PublicationCommand {
  kind: 'publication';
  /** `options` is `ALTER PUBLICATION ... SET (...)`. */
  verb: 'create' | 'add' | 'set' | 'drop' | 'options';
  publication: Name;
  /** The words ALL TABLES. */
  allTables: Span | undefined;
  items: PublicationItem[];
  options: Option[];
  /** The word TABLE written a second time, which 14 does not parse. */
  repeatedTableWord: Span | undefined;
}

export interface SubscriptionCommand {
  kind: 'subscription';
  /** `set`, `add` and `drop` change the publications; `options` is `ALTER SUBSCRIPTION ... SET (...)`. */
  verb: 'create' | 'connection' | 'set' | 'add' | 'drop' | 'refresh' | 'options' | 'enable' | 'disable' | 'skip';
  subscription: Name;
  /** The CONNECTION string, which may hold a password. The span includes the quotes. */
  connection: { text: string; span: Span } | undefined;
  publications: Name[];
  options: Option[];
}

export type SessionCommand =
  | { kind: 'transaction'; verb: TransactionVerb; savepoint: string | undefined; chain: boolean }
  /** `path` is undefined for the default. `lasting` is ALTER ROLE or ALTER DATABASE, which affects later sessions. */
  | { kind: 'search-path'; path: string[] | undefined; scope: 'session' | 'transaction' | 'lasting' }
  /** SET session_replication_role. */
  | { kind: 'replication-role'; isReplica: boolean }
  /** psql's `\c`. */
  | { kind: 'connect'; database: string }
  | { kind: 'create-database'; database: string }
  /** psql's `\i` and `\ir`. */
  | { kind: 'include'; path: string; isRelative: boolean }
  /** The block is undefined in a language that Replint cannot follow. */
  | { kind: 'do'; block: Block | undefined; text: string }
  /** A SELECT or CALL, reduced to the functions that it calls. psql's `\gset` stores each column in a variable. */
  | { kind: 'calls'; calls: Expr[]; isConditional: boolean; stores?: { query: Query; prefix: string } }
  /** SQL that a migration in code builds with names that are not known. */
  | { kind: 'dynamic'; text: Fragment }
  /** psql's `\gexec`, which runs each value that a query gives. */
  | { kind: 'run-results'; query: Query }
  /** psql's `\set` and its kin. The value is null after `\unset`, and undefined where it comes from outside. */
  | { kind: 'set-variable'; name: string; value: string | null | undefined }
  /** A comment that runs to the end of the file. `nested` is a second opening within it. */
  | { kind: 'unclosed-comment'; nested: Span | undefined; hides: 'replication' | 'definitions' | 'nothing' }
  /** INSERT, COPY FROM, UPDATE, DELETE or MERGE. */
  | { kind: 'change-rows'; table: QualifiedName; only: boolean; actions: readonly RowAction[] }
  | { kind: 'truncate'; tables: readonly { table: QualifiedName; only: boolean }[]; cascade: boolean }
  /** Something in a file that a front end cannot turn into SQL. */
  | { kind: 'unfollowed'; gap: Gap }
  | { kind: 'past-limit'; problem: string }
  | { kind: 'other'; writes: boolean };

/** Says what cannot be followed, and how far its effects may reach. */
export interface Gap {
  /** A sentence without its full stop, such as `Replint cannot see what add_keys() does`. */
  readonly what: string;
  /** What would settle it, as a sentence. */
  readonly remedy: string;
  /**
   * The tables whose columns, keys and identity it may change, or that it may create. `any` stands for any SQL at all.
   * A name may hold a `${placeholder}`, which matches any text.
   */
  readonly tables: 'any' | readonly NamePattern[];
}

export type TransactionVerb = 'begin' | 'commit' | 'rollback' | 'savepoint' | 'release' | 'rollback-to';

export interface Statement {
  readonly kind: 'statement';
  /** From the first word up to and including the semicolon, if there is one. */
  readonly span: Span;
  /** As the server gets it, which for dynamic SQL is not what the file shows. */
  readonly text: string;
  /** Parsed on first use. */
  readonly command: Command;
  /** Text that EXECUTE built: its spans point into string literals, and a quote there is doubled. */
  readonly isDynamic: boolean;
  /** Where the statement before this one, which is about replication, should have had its semicolon. */
  readonly missingSemicolon?: Span;
}

/** A PL/pgSQL block. */
export interface Block {
  steps: BlockStep[];
  /** The conditions are names such as `duplicate_object` and `others`, or SQLSTATE codes. */
  handlers: { conditions: string[]; steps: BlockStep[] }[];
}

/** An expression that is undefined could not be read. */
export type BlockStep =
  | { kind: 'statement'; statement: Statement }
  | { kind: 'block'; block: Block }
  | { kind: 'if'; arms: { condition: Expr | undefined; steps: BlockStep[] }[]; otherwise: BlockStep[] }
  /** `over` is an array of the values that the variable takes, or a query. `head` is the text before LOOP. */
  | { kind: 'loop'; variables: string[]; over: Expr | undefined; head: string; steps: BlockStep[] }
  | { kind: 'count'; variable: string; from: Expr | undefined; to: Expr | undefined; steps: BlockStep[] }
  | { kind: 'assign'; variable: string; value: Expr | undefined }
  | { kind: 'execute'; text: Expr | undefined; span: Span }
  /** RETURN, EXIT, CONTINUE, and a RAISE that throws. */
  | { kind: 'leave'; what: 'routine' | 'loop' | 'iteration'; throws?: boolean };
