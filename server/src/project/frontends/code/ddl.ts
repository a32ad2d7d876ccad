// The one builder of the SQL that a framework's calls stand for.
import type { Span } from '../../../base/source';
import { quoteLiteral, quoteName, quoteQualified } from '../../../postgres/quote';
import { HOLE } from '../../../sql/placeholders';
import type { DatabaseView, IndexFacts, TableFacts, TableName } from '../../database-view';
import type { Output } from './output';

/** What the replay reads as a type and as a value that it does not know. */
export const UNKNOWN_TYPE = '"${type}"';
export const UNKNOWN_VALUE = '"${value}"';

export interface ColumnSpec {
  name: string;
  /** SQL, as are the other texts. */
  type: string;
  /** Undefined where it is left as it is. */
  notNull?: boolean;
  /** Null removes the default. */
  default?: string | null;
  /** What follows the type, such as an identity clause. */
  clause?: string;
}

export type ConstraintSpec = { name?: string } & (
  | { kind: 'primary' | 'unique'; columns: readonly string[]; isDeferrable?: boolean }
  | { kind: 'foreign'; columns: readonly string[]; table: TableName; references: readonly string[]; onDelete?: string }
  /** Its definition, such as `CHECK (price > 0)`. */
  | { kind: 'other'; sql: string }
);

export interface IndexSpec {
  name?: string;
  /** Each key as SQL. */
  keys: readonly string[];
  unique?: boolean;
  where?: string;
  method?: string;
  ifNotExists?: boolean;
  isConcurrent?: boolean;
}

/** A table's parts, as a block of calls or a list of options gives them. */
export class TableSpec {
  readonly columns: ColumnSpec[] = [];
  readonly constraints: ConstraintSpec[] = [];
  readonly indexes: IndexSpec[] = [];
  /** Some part of it could not be followed, and may be its key. */
  isDoubtful = false;
  #key: (ConstraintSpec & { kind: 'primary' | 'unique'; columns: string[] }) | undefined;

  /** Adds a column to the one primary key that all such columns share. */
  key(column: string, isPrimary: boolean | undefined, name?: string): void {
    this.isDoubtful ||= isPrimary === undefined;
    if (!isPrimary) return;
    if (!this.#key) this.constraints.push((this.#key = { kind: 'primary', columns: [], name }));
    this.#key.columns.push(column);
  }
}

export interface CreateOptions {
  ifNotExists?: boolean;
  /** `UNLOGGED` or `TEMPORARY`. */
  persistence?: string;
  /** What follows the columns, such as `PARTITION BY ...`. */
  suffix?: string;
  /** SQL for `LIKE`. */
  like?: string;
}

/** `schema.table` or `table`. */
export function tableNamed(name: string, schema?: string): TableName {
  const dot = name.replace(/\$\{[^}]*\}/g, (mark) => '_'.repeat(mark.length)).indexOf('.');
  const unquoted = (part: string): string => part.replace(/^"(.*)"$/, '$1');
  return dot < 0
    ? { schema, name: unquoted(name) }
    : { schema: unquoted(name.slice(0, dot)), name: unquoted(name.slice(dot + 1)) };
}

export const tableSql = ({ schema, name }: TableName): string => quoteQualified(schema, name);
const listSql = (names: readonly string[]): string => `(${names.map(quoteName).join(', ')})`;
const when = (isSo: unknown, text: string): string => (isSo ? text : '');
const known = (sql: string, unknown: string): string => (sql.includes(HOLE) ? unknown : sql);

function columnSql({ name, type, notNull, default: value, clause }: ColumnSpec): string {
  const filler = typeof value === 'string' ? ` DEFAULT ${known(value, UNKNOWN_VALUE)}` : '';
  const extra = clause ? ` ${clause.replaceAll(HOLE, UNKNOWN_VALUE)}` : '';
  return `${quoteName(name)} ${known(type, UNKNOWN_TYPE)}${extra}${filler}${when(notNull, ' NOT NULL')}`;
}

/** A type written as SQL may also declare a key, so such a one stays. */
function withoutOwnSql({ name, type, notNull, default: value, clause }: ColumnSpec): ColumnSpec {
  const isKey = (sql = ''): boolean => /\b(?:primary|unique)\b/i.test(sql);
  return {
    name,
    type: isKey(type) ? type : UNKNOWN_TYPE,
    notNull,
    default: value && UNKNOWN_VALUE,
    clause: isKey(clause) ? clause : undefined,
  };
}

function constraintSql(spec: ConstraintSpec): string {
  const name = spec.name === undefined || spec.name.includes(HOLE) ? '' : `CONSTRAINT ${quoteName(spec.name)} `;
  if (spec.kind === 'other') return name + spec.sql;
  if (spec.kind !== 'foreign')
    return `${name}${spec.kind === 'primary' ? 'PRIMARY KEY' : 'UNIQUE'} ${listSql(spec.columns)}${when(spec.isDeferrable, ' DEFERRABLE')}`;
  const action = /^(?:cascade|restrict|set null|set default)$/i.exec(spec.onDelete ?? '')?.[0].toUpperCase();
  const target = tableSql(spec.table) + when(spec.references.length > 0, ` ${listSql(spec.references)}`);
  return `${name}FOREIGN KEY ${listSql(spec.columns)} REFERENCES ${target}${when(action, ` ON DELETE ${action}`)}`;
}

export function checkOf(expression: string, name: string | undefined): ConstraintSpec {
  return { kind: 'other', name, sql: `CHECK (${known(expression, UNKNOWN_VALUE)})` };
}

export function sameNames(first: readonly string[], second: readonly string[]): boolean {
  return first.length === second.length && first.every((name, at) => name === second[at]);
}

/** Changes one table, on behalf of the call at one place. */
export class TableDdl {
  constructor(
    private readonly output: Output,
    private readonly database: DatabaseView,
    readonly name: TableName,
    private readonly span: Span,
  ) {}

  get facts(): TableFacts | null | undefined {
    return tableSql(this.name).includes(HOLE) ? undefined : this.database.table(this.name);
  }

  get exists(): boolean | undefined {
    const { facts } = this;
    return facts === undefined ? undefined : facts !== null;
  }

  get primaryKey(): IndexFacts | undefined {
    return this.facts?.indexes.find(({ constraint }) => constraint === 'primary');
  }

  hasColumn(name: string): boolean | undefined {
    const { facts } = this;
    if (!facts || name.includes(HOLE)) return undefined;
    return facts.columns.some((column) => column.name === name) || (facts.columnsKnown ? false : undefined);
  }

  create(spec: TableSpec, { ifNotExists, persistence, suffix, like }: CreateOptions = {}): void {
    const isKnown = (sql: string): boolean => !sql.includes(HOLE);
    const head = `CREATE ${when(persistence, `${persistence} `)}TABLE ${when(ifNotExists, 'IF NOT EXISTS ')}${tableSql(this.name)}`;
    const sqlWith = (columns: readonly ColumnSpec[], constraints: readonly ConstraintSpec[]): string => {
      const parts = [...(like ? [`LIKE ${like}`] : []), ...columns.map(columnSql), ...constraints.map(constraintSql)];
      return `${head} (${parts.filter(isKnown).join(', ')})${suffix && isKnown(suffix) ? ` ${suffix}` : ''}`;
    };
    this.#send(sqlWith(spec.columns, spec.constraints), () =>
      sqlWith(
        spec.columns.map(withoutOwnSql),
        spec.constraints.filter(({ kind }) => kind !== 'other'),
      ),
    );
    for (const column of spec.columns) if (!isKnown(column.name)) this.addColumn(column);
    for (const each of spec.constraints) if (!isKnown(constraintSql(each))) this.addConstraint(each);
    this.#finish(spec, suffix !== undefined && !isKnown(suffix));
  }

  /** Adds the columns, constraints and indexes to a table that exists. */
  add(spec: TableSpec, ifNotExists = false): void {
    for (const column of spec.columns) this.addColumn(column, ifNotExists);
    for (const constraint of spec.constraints) this.addConstraint(constraint);
    this.#finish(spec, false);
  }

  #finish({ indexes, isDoubtful }: TableSpec, hasUnknownOptions: boolean): void {
    for (const index of indexes) this.createIndex(index);
    if (isDoubtful || hasUnknownOptions) this.unfollowed('Replint cannot work out every argument of this call');
  }

  unfollowed(what: string): void {
    this.output.gap(this.span, what, [this.name]);
  }

  drop(ifExists = false, cascade = false): void {
    this.#send(`DROP TABLE ${when(ifExists, 'IF EXISTS ')}${tableSql(this.name)}${when(cascade, ' CASCADE')}`);
  }

  /** Gives the table under its new name. */
  rename(to: string): TableDdl {
    if (to !== this.name.name) this.alter(`RENAME TO ${quoteName(to)}`);
    return new TableDdl(this.output, this.database, { ...this.name, name: to }, this.span);
  }

  alter(action: string, plainAction?: () => string): void {
    const head = `ALTER TABLE ${tableSql(this.name)} `;
    this.#send(head + action, plainAction && (() => head + plainAction()));
  }

  addColumn(column: ColumnSpec, ifNotExists = false): void {
    const head = `ADD COLUMN ${when(ifNotExists, 'IF NOT EXISTS ')}`;
    this.alter(head + columnSql(column), () => head + columnSql(withoutOwnSql(column)));
  }

  dropColumn(name: string, ifExists = false, cascade = false): void {
    this.alter(`DROP COLUMN ${when(ifExists, 'IF EXISTS ')}${quoteName(name)}${when(cascade, ' CASCADE')}`);
  }

  renameColumn(from: string, to: string): void {
    if (from !== to) this.alter(`RENAME COLUMN ${quoteName(from)} TO ${quoteName(to)}`);
  }

  changeColumn(
    { name, type, notNull, default: value }: Pick<ColumnSpec, 'name'> & Partial<ColumnSpec>,
    using?: string,
  ): void {
    const plainType =
      type && known(type, UNKNOWN_TYPE).replace(/^(small|big)?serial$/i, (_, size?: string) => `${size ?? ''}int`);
    const actions = [
      plainType && `TYPE ${plainType}${using ? ` USING ${known(using, UNKNOWN_VALUE)}` : ''}`,
      notNull !== undefined && `${notNull ? 'SET' : 'DROP'} NOT NULL`,
      value !== undefined && (value === null ? 'DROP DEFAULT' : `SET DEFAULT ${known(value, UNKNOWN_VALUE)}`),
    ].flatMap((action) => (action ? `ALTER COLUMN ${quoteName(name)} ${action}` : []));
    if (actions.length > 0)
      this.alter(
        actions.join(', '),
        () => `ALTER COLUMN ${quoteName(name)} ${type ? `TYPE ${UNKNOWN_TYPE}` : `SET DEFAULT ${UNKNOWN_VALUE}`}`,
      );
  }

  addConstraint(spec: ConstraintSpec): void {
    const sql = constraintSql(spec);
    // A foreign key to a table of unknown name changes no key of this one.
    if (spec.kind !== 'foreign' || !sql.includes(HOLE)) this.alter(`ADD ${sql}`);
  }

  dropConstraint(name: string, ifExists = false, cascade = false): void {
    // The migration ran, so a key of a name like this exists: a naming convention out of sight gave it.
    const isKey =
      !ifExists && /(?:^|_)(?:pk|pkey)(?:_|$)/i.test(name) && !this.facts?.indexes.some((index) => index.name === name);
    const actual = (isKey ? this.primaryKey?.name : undefined) ?? name;
    this.alter(`DROP CONSTRAINT ${when(ifExists, 'IF EXISTS ')}${quoteName(actual)}${when(cascade, ' CASCADE')}`);
  }

  dropPrimaryKey(): void {
    const { primaryKey, facts } = this;
    if (primaryKey) this.dropConstraint(primaryKey.name);
    else if (!facts?.indexesKnown) this.unfollowed('Replint does not know the primary key that this drops');
  }

  /** Drops the foreign keys on these columns or to this table. */
  dropForeignKeys(test: (key: TableFacts['foreignKeys'][number]) => boolean): void {
    for (const key of this.facts?.foreignKeys.filter(test) ?? []) this.dropConstraint(key.name);
  }

  createIndex({ name, keys, unique, where, method, ifNotExists, isConcurrent }: IndexSpec): void {
    const isNamed = name !== undefined && !name.includes(HOLE);
    const head = `CREATE ${when(unique, 'UNIQUE ')}INDEX ${when(isConcurrent, 'CONCURRENTLY ')}`;
    const title = isNamed ? `${when(ifNotExists, 'IF NOT EXISTS ')}${quoteName(name)} ` : '';
    const using = method && /^\w+$/.test(method) ? ` USING ${method.toLowerCase()}` : '';
    const on = (list: readonly string[]): string =>
      `ON ${tableSql(this.name)}${using} (${list.map((key) => known(key, `(${UNKNOWN_VALUE})`)).join(', ')})`;
    // An index that is not unique, on keys that are not known, can be neither the primary key nor the identity.
    const predicate = where ? ` WHERE ${known(where, UNKNOWN_VALUE)}` : '';
    if (keys.length > 0 && this.output.generated(head + title + on(keys) + predicate, this.span)) return;
    this.#send(head + title + on([HOLE]));
  }

  dropIndex(name: string, ifExists = false): void {
    this.#send(`DROP INDEX ${when(ifExists, 'IF EXISTS ')}${quoteQualified(this.name.schema, name)}`);
  }

  /** Drops the index or the unique constraint on exactly these columns. */
  dropIndexOn(columns: readonly string[], test: (index: IndexFacts) => boolean = () => true): void {
    const index = this.facts?.indexes.find(
      (each) => each.constraint !== 'primary' && sameNames(each.columns, columns) && test(each),
    );
    if (index?.constraint) this.dropConstraint(index.name);
    else if (index) this.dropIndex(index.name);
  }

  renameIndex(from: string, to: string): void {
    if (from !== to) this.#send(`ALTER INDEX ${quoteQualified(this.name.schema, from)} RENAME TO ${quoteName(to)}`);
  }

  /** Takes the table's name for that of a type. */
  createEnum(labels: readonly string[]): void {
    if (!labels.some((label) => label.includes(HOLE)))
      this.output.generated(
        `CREATE TYPE ${tableSql(this.name)} AS ENUM (${labels.map(quoteLiteral).join(', ')})`,
        this.span,
      );
  }

  /** `plain` gives the statement without the pieces of SQL that the migration supplied, in case one does not parse. */
  #send(sql: string, plain?: () => string): void {
    const { output, span } = this;
    if (!output.generated(sql, span) && !(plain && output.generated(plain(), span)))
      this.unfollowed('Replint cannot work out the SQL of this call');
  }
}
