import { textOf } from '../../base/source';
import { displayName, findColumn, sqlName } from '../../catalog/model/catalog';
import type { Column, Table } from '../../catalog/model/objects';
import type { RowSet } from './transfer';
import { runStep, type Step, waitStep } from '../step';
import { awaitSlot } from '../waits';
import type { QualifiedName } from '../../postgres/database-object';
import { quoteName, quoteQualified } from '../../postgres/quote';
import type { Link, TableFlow } from '../../replication/topology';

/** What follows FROM, for the rows that belong to this very table. */
export function fromSql(table: Table): string {
  return `${table.isPartitioned ? '' : 'ONLY '}${sqlName(table)}`;
}

/** The rows that pass `where`, in those of the columns that the subscriber's table can be given. */
export function rowSetOf(
  table: Table,
  target: Table,
  where: string,
  columns: readonly Column[] = table.columns,
): RowSet {
  const isWritable = ({ name }: Column): boolean => {
    const column = findColumn(target, name);
    return column !== undefined && !column.generated;
  };
  return {
    label: displayName(table),
    sqlName: sqlName(table),
    onPublisher: fromSql(table),
    onSubscriber: fromSql(target),
    columns: columns.filter(isWritable).map(({ name }) => name),
    where,
    replaces: false,
  };
}

/** The condition under which one of the flows sends a row; undefined if they send every row. */
export function filterSql(flows: readonly TableFlow[]): string | undefined {
  const filters = flows.flatMap(({ sources }) =>
    sources.map(({ filter }) => filter && `(${textOf(filter.expression.span)})`),
  );
  return filters.includes(undefined) ? undefined : [...new Set(filters)].join(' OR ');
}

/** Waits on the publisher until each of these subscriptions has applied all that was written. */
export function awaitLinks(links: readonly Link[]): Step[] {
  return links.flatMap(({ subscription: { name, slot } }) =>
    slot
      ? [
          waitStep(
            'publisher',
            awaitSlot(slot),
            `Ends once subscription ${quoteName(name)} has applied all that was written.`,
          ),
        ]
      : [],
  );
}

export function refreshView({ schema, name }: QualifiedName): Step {
  return runStep(
    'subscriber',
    `REFRESH MATERIALIZED VIEW ${quoteQualified(schema, name)};`,
    'Fills it from the rows that have arrived.',
  );
}
