import { readLiteral } from '../catalog/expressions/literals';
import { findColumn } from '../catalog/model/catalog';
import { leavesOf, lineageOf } from '../catalog/model/membership';
import { type Column, type Index, runsBefore, type Site, type Table } from '../catalog/model/objects';
import { keyColumnsOf } from '../catalog/model/write-check';
import { insertedRowsOf } from '../sql/rows';
import { evaluate } from './filters/evaluate';
import { partsOf } from './filters/formula';
import { rowFilterOf } from './filters/row-filter';
import { mentionsOn } from './history-queries';
import { enforcedKeysOf } from './keys';
import type { TableFlow, Topology } from './topology';

/** A row that the files insert. Without `values`, it stands for all that a query or COPY gives. */
interface SeededRow {
  readonly site: Site;
  /** By column name. A value is undefined where it is an expression, and absent where a default fills it. */
  readonly values: ReadonlyMap<string, string | undefined> | undefined;
}

/** Rows that both sides hold when a table is first copied. */
export interface SeedClash {
  readonly flow: TableFlow;
  readonly target: Table;
  /** The statement that starts the copy. */
  readonly fetch: Site;
  readonly own: Site;
  readonly sent: Site;
  /** The key on which the copy fails. Without one it succeeds, and leaves each row twice. */
  readonly key: Index | undefined;
  /** The values of that key, where the files show them. */
  readonly values: readonly string[] | undefined;
}

export function findSeedClash(topology: Topology, flow: TableFlow): SeedClash | undefined {
  const { table, target } = flow;
  if (!target || target === table || insertsInto(target, () => true).length === 0) return undefined;
  const fetch = firstCopyOf(topology, flow);
  if (!fetch) return undefined;
  const ownRows = rowsOf(target, (site) => runsBefore(site, fetch) === true);
  const sentRows = rowsOf(table, (site) => runsBefore(site, fetch) !== false).filter((row) => isSent(row, flow));
  const keys = enforcedKeysOf(target).filter(
    ({ unique, predicate, keys: parts }) => unique && !predicate && parts.every(({ column }) => column),
  );
  for (const key of keys) {
    const clash = clashOn(keyColumnsOf(key), ownRows, sentRows);
    if (clash) return { flow, target, fetch, key, ...clash };
  }
  // Equal rows get through where no key is filled by the statement itself.
  const given = target.columns.filter(({ name }) => ownRows[0]?.values?.has(name) && sentRows[0]?.values?.has(name));
  const twins = target.indexesKnown && given.length > 0 ? clashOn(given, ownRows, sentRows) : undefined;
  return twins?.values && { flow, target, fetch, key: undefined, ...twins };
}

function clashOn(
  columns: readonly Column[],
  ownRows: readonly SeededRow[],
  sentRows: readonly SeededRow[],
): Pick<SeedClash, 'own' | 'sent' | 'values'> | undefined {
  const valuesOf = ({ values }: SeededRow): string[] | undefined => {
    const own = columns.map(({ name }) => values?.get(name));
    return own.every((value) => value !== undefined) ? own : undefined;
  };
  const known = new Map(ownRows.map((row) => [JSON.stringify(valuesOf(row)), row]));
  for (const row of sentRows) {
    const values = valuesOf(row);
    const own = values && known.get(JSON.stringify(values));
    if (own) return { own: own.site, sent: row.site, values };
  }
  // A query gives equal rows where both sides run the very same one, and nothing in it or the key is random.
  const textOf = ({ site }: SeededRow): string => site.execution.statement.text.replace(/\s+/g, ' ').toLowerCase();
  const isRandom = ({ filler }: Column): boolean => filler === 'default';
  const queries = new Map(ownRows.filter(({ values }) => !values).map((row) => [textOf(row), row]));
  const sent = sentRows.find((row) => !row.values && queries.has(textOf(row)) && !/random|uuid/.test(textOf(row)));
  const own = sent && queries.get(textOf(sent));
  return own && !columns.some(isRandom) ? { own: own.site, sent: sent.site, values: undefined } : undefined;
}

/** The INSERTs whose rows are sure to be there still, among the writes that pass a test. */
function insertsInto(table: Table, counts: (site: Site) => boolean): { site: Site; into: Table }[] {
  const writes = [...new Set([...lineageOf(table), ...leavesOf(table)])]
    .flatMap((into) => into.writes.map((write) => ({ ...write, into })))
    .filter(({ site }) => counts(site))
    .sort((a, b) => a.site.execution.order - b.site.execution.order);
  const emptied = writes.findLastIndex(({ actions }) => actions.includes('delete') || actions.includes('truncate'));
  // A row that is given to an ancestor may go to another partition.
  const isOwn = (into: Table): boolean => lineageOf(into).includes(table) || leavesOf(into).length === 1;
  return writes.slice(emptied + 1).filter(({ actions, into }) => actions.includes('insert') && isOwn(into));
}

function rowsOf(table: Table, counts: (site: Site) => boolean): SeededRow[] {
  let serial = 0;
  return insertsInto(table, counts).flatMap(({ site, into }): SeededRow[] => {
    const inserted = insertedRowsOf(site.execution.statement);
    if (!inserted) return [{ site, values: undefined }];
    const names = inserted.columns ?? (into.columnsKnown ? into.columns.map(({ name }) => name) : []);
    return inserted.rows.map((row) => {
      const values = new Map(names.slice(0, row.length).map((name, at) => [name, row[at]]));
      const counted = into.columns.filter(
        ({ name, filler }) => !values.has(name) && (filler === 'sequence' || filler === 'identity'),
      );
      if (counted.length > 0) serial++;
      for (const { name } of counted) values.set(name, String(serial));
      return { site, values };
    });
  });
}

/** Whether a row is known to pass the filter of some publication. */
function isSent({ values }: SeededRow, { sources, table, publisher }: TableFlow): boolean {
  return sources.some(({ filter }) => {
    if (!filter) return true;
    const { formula } = rowFilterOf(filter, table, publisher);
    const row = partsOf([formula]).flatMap(({ key, column, type }) => {
      const text = column && findColumn(table, column.name) ? values?.get(column.name) : undefined;
      const value = text === undefined || type === undefined ? undefined : readLiteral(text, type).value;
      return value === undefined ? [] : [[key, value] as const];
    });
    return evaluate(formula, new Map(row), true) === 1n;
  });
}

/** The statement by which the subscription picks the table up, unless it does so without a copy. */
function firstCopyOf(topology: Topology, { link, sources, target }: TableFlow): Site | undefined {
  const { subscription, home } = link;
  const { created, refreshed, publications } = subscription;
  if (!created || !refreshed) return undefined;
  for (const execution of mentionsOn(topology, home).subscriptions.get(subscription.name) ?? []) {
    const { command } = execution.statement;
    if (command.kind !== 'subscription' || execution.order < created.execution.order) continue;
    const isOff = (option: string): boolean =>
      command.options.some(({ name, value }) => name.name === option && !/^(?:true|on|1)$/i.test(value?.text ?? 'on'));
    const site = { execution, span: command.subscription.span };
    const isTooEarly = (need: Site | undefined): boolean => need !== undefined && runsBefore(site, need) === true;
    const hasTable = sources.some(
      ({ since, publication }) =>
        !isTooEarly(since) && !isTooEarly(publications.find(({ name }) => name === publication.name)?.site),
    );
    const fetches =
      ['create', 'refresh', 'set', 'add', 'drop'].includes(command.verb) && !isOff('connect') && !isOff('refresh');
    if (fetches && hasTable && !isTooEarly(target?.created)) return isOff('copy_data') ? undefined : site;
  }
  return undefined;
}
