import { appendTo } from '../../base/collections';
import { Memo, SharedResults } from '../../base/memo';
import { type Dependency, fingerprintOf } from '../../catalog/expressions/fingerprint';
import type { Term } from '../../catalog/expressions/term';
import { addTypingDependencies, typeCondition } from '../../catalog/expressions/typing';
import type { Catalog } from '../../catalog/model/catalog';
import { asPublishedBy } from '../../catalog/model/membership';
import { Refused } from '../../catalog/model/notes';
import type { Column, PublicationTable, StoredExpression, Table } from '../../catalog/model/objects';
import type { Topology } from '../topology';
import { bearingOn, columnNamesOf, conjunctsOf, type Formula } from './formula';
import { guessTypes } from './guesses';
import { lower } from './lowering';
import type { Checks } from './witness';

/** A filter with what its table says about the rows. One that repeats another may never need its formula. */
export class RowFilter {
  #formula: Formula | undefined;
  #checks: Checks | undefined;

  /** `source` is replaced at each review, since a replay makes new objects for the same tables. */
  constructor(
    readonly fingerprint: string,
    public source: readonly [StoredExpression, Table, Catalog],
  ) {}

  get formula(): Formula {
    return (this.#formula ??= formulaOf(this.source[0], this.source[2]));
  }

  /** The CHECK constraints that bear on the filter's columns. */
  get checks(): Checks {
    return (this.#checks ??= checksOn(this.formula, this.source[1], this.source[2]));
  }
}

/** A filter where a publication has it. */
export interface ListedFilter {
  readonly publicationTable: PublicationTable;
  readonly catalog: Catalog;
  readonly filter: RowFilter;
}

const rowFilters = new Memo<RowFilter>();

/** The same object for as long as the filter and its table stay the same, so analyses can be cached by it. */
export function rowFilterOf(stored: StoredExpression, table: Table, catalog: Catalog): RowFilter {
  const dependencies: Dependency[] = [catalog.version];
  addDependencies(stored, dependencies);
  for (const check of isChecked(stored, table) ? table.checks : []) {
    dependencies.push(check.expression, check.validated);
    addDependencies(check, dependencies);
  }
  const source = [stored, table, catalog] as const;
  const create = (): RowFilter => new RowFilter(fingerprintOf(stored.expression, dependencies), source);
  const filter = rowFilters.get(stored.expression, dependencies, create);
  filter.source = source;
  return filter;
}

/** Caches an analysis of one filter. A Boolean or an empty list holds for every filter like it. */
export function perFilter<Result extends boolean | readonly unknown[]>(
  analyse: (filter: RowFilter) => Result,
): (filter: RowFilter) => Result {
  const own = new WeakMap<RowFilter, Result>();
  const shared = new SharedResults<Result>((result) => typeof result === 'boolean' || result.length === 0);
  return (filter) => {
    let result = own.get(filter);
    if (result === undefined) own.set(filter, (result = shared.get(filter.fingerprint, () => analyse(filter))));
    return result;
  };
}

/** Every filter that pgoutput applies, by table. Use through `topology.derive`. */
export function filtersInEffect(topology: Topology): ReadonlyMap<Table, readonly ListedFilter[]> {
  const byTable = new Map<Table, ListedFilter[]>();
  for (const catalog of topology.catalogs) {
    for (const publication of catalog.publications.values()) {
      for (const publicationTable of publication.publicationTables.values()) {
        const { filter: stored, table } = publicationTable;
        if (!stored || isBypassed(publicationTable)) continue;
        appendTo(byTable, table, { publicationTable, catalog, filter: rowFilterOf(stored, table, catalog) });
      }
    }
  }
  return byTable;
}

/** All filters in effect on these filters' tables, themselves included. */
export function filtersBeside(filters: readonly ListedFilter[], topology: Topology): ListedFilter[] {
  const tables = new Set(filters.map(({ publicationTable }) => publicationTable.table));
  return [...tables].flatMap((table) => topology.derive(filtersInEffect).get(table) ?? []);
}

/** Whether a publication ignores a table's filter, because it also has the table's schema or an ancestor. */
export function isBypassed({ publication, table }: PublicationTable): boolean {
  if (publication.schemas.get(table.schema)) return true;
  return table.partitionOf !== undefined && asPublishedBy(publication, table)?.sentAs !== table;
}

/** What reasoning over several filters needs of each. */
export type Condition = Pick<RowFilter, 'formula' | 'checks'>;

/** The checks of all these filters' tables, each once. */
export function checksOf(filters: readonly Condition[]): Checks {
  const distinct = (formulas: Formula[]): Formula[] => [...new Map(formulas.map((each) => [each.key, each])).values()];
  return {
    validated: distinct(filters.flatMap(({ checks }) => checks.validated)),
    unvalidated: distinct(filters.flatMap(({ checks }) => checks.unvalidated)),
  };
}

export function formulaOf(stored: StoredExpression, catalog: Catalog): Formula {
  const columns = new Map(columnsBehind(stored).map((column) => [column.name, column]));
  const term = typed(stored, catalog, guessTypes(stored)) ?? typed(stored, catalog);
  if (term) return lower(term, columns);
  // A CHECK may use what only an extension can type. It then says something unknown about its columns.
  const { expression: expr } = stored;
  const args = [...columns.values()].map(({ name, type }): Term => ({
    kind: 'column',
    name,
    type: type?.name,
    args: [],
    expr,
  }));
  return lower({ kind: 'opaque', type: 'bool', args, expr }, columns);
}

function typed(stored: StoredExpression, catalog: Catalog, guesses?: ReadonlyMap<string, string>): Term | undefined {
  try {
    return typeCondition(stored, catalog, guesses);
  } catch (error) {
    if (error instanceof Refused) return undefined;
    throw error;
  }
}

function columnsBehind({ columns }: StoredExpression): Column[] {
  return [...columns.values()].flatMap((column) =>
    column.generated?.storage === 'virtual' ? [column, ...column.generated.expression.columns.values()] : column,
  );
}

function isChecked({ columns }: StoredExpression, { checks }: Table): boolean {
  for (const column of columns.values()) {
    if (column.generated && checks.length > 0) return true;
    for (const check of checks) for (const other of check.columns.values()) if (other.name === column.name) return true;
  }
  return false;
}

function addDependencies(stored: StoredExpression, into: Dependency[]): void {
  addTypingDependencies(stored, into);
  for (const { notNull, filler, type, generated } of stored.columns.values()) {
    into.push(notNull, filler, type?.modifiers[0], type?.modifiers[1]);
    if (generated?.storage === 'virtual') addDependencies(generated.expression, into);
  }
}

function checksOn(formula: Formula, table: Table, catalog: Catalog): Checks {
  const names = table.checks.length > 0 ? columnNamesOf(formula) : [];
  const terms = bearingOn(names, table.checks, (check) => columnsBehind(check).map(({ name }) => name)).flatMap(
    (check) => conjunctsOf(formulaOf(check, catalog)).map((term) => ({ term, isValidated: check.validated })),
  );
  const bearing = bearingOn(names, terms, ({ term }) => columnNamesOf(term));
  return {
    validated: bearing.filter(({ isValidated }) => isValidated).map(({ term }) => term),
    unvalidated: bearing.filter(({ isValidated }) => !isValidated).map(({ term }) => term),
  };
}
