import { type Catalog, findColumn, sqlName } from '../catalog/model/catalog';
import type { Column, ColumnType, Publication, Site, Table } from '../catalog/model/objects';
import { quoteLiteral, quoteName, quoteQualified } from '../postgres/quote';
import { isBuiltin, typeSql } from '../replication/column-types';
import { lossOfColumn } from '../replication/history-queries';
import { type Receiver, receivers } from '../replication/receivers';
import type { Topology } from '../replication/topology';
import type { Change } from './change';
import { oldValuesOf } from './old-values';
import { onSubscriber } from './subscriber';

/** Whether a column of this type can be made on the subscriber, as far as its files show. */
export function hasType(subscriber: Catalog, type: ColumnType | undefined): type is ColumnType {
  const definition = type?.definition;
  if (!definition) return type !== undefined && isBuiltin(type);
  return subscriber.schemas.get(definition.schema.name)?.types.get(definition.name) !== undefined;
}

/** SQL for the enums of these columns that the subscriber lacks. Undefined if it lacks a type of another kind. */
export function missingTypesSql(subscriber: Catalog, columns: readonly Column[]): string[] | undefined {
  const lacking = columns.filter(({ type }) => !hasType(subscriber, type)).map(({ type }) => type?.definition);
  const statements = [...new Set(lacking)].map((type) => {
    const hasSchema = type?.schema.name === 'public' || subscriber.schemas.get(type?.schema.name ?? '');
    if (type?.form !== 'enum' || !type.labelsKnown || !hasSchema) return undefined;
    return `CREATE TYPE ${quoteQualified(type.schema.name, type.name)} AS ENUM (${type.labels.map(quoteLiteral).join(', ')});`;
  });
  return statements.every((each) => each !== undefined) ? statements : undefined;
}

/** Lets the subscriber's table take these columns of the publisher. Undefined where that is not mechanical. */
export function acceptColumns(
  topology: Topology,
  receiver: Receiver,
  columns: readonly Column[],
  site: Site,
): Change[] | undefined {
  const { target, subscriber } = receiver;
  const actions: string[] = [];
  const needs = [target.created];
  for (const column of columns) {
    const { name, type } = column;
    const own = findColumn(target, name);
    if (own ? !own.generated : !target.columnsKnown) continue;
    if (target.partitionOf || own?.generated?.storage === 'virtual') return undefined;
    if (own) actions.push(`ALTER COLUMN ${quoteName(name)} DROP EXPRESSION`);
    else if (type) actions.push(`ADD COLUMN ${quoteName(name)} ${typeSql(type)}${filling(topology, receiver, column)}`);
    else return undefined;
    needs.push(own?.changed, lossOfColumn(topology, target, name));
  }
  const types = missingTypesSql(
    subscriber,
    columns.filter(({ name }) => target.columnsKnown && !findColumn(target, name)),
  );
  if (!types) return undefined;
  const sql = [...types, `ALTER TABLE ${sqlName(target)} ${actions.join(', ')};`].join('\n');
  const why =
    'Gives the subscriber each column that is sent. A default fills its rows as it filled those of the publisher.';
  return actions.length === 0 ? [] : [onSubscriber(receiver, { sql, why }, site, needs)];
}

/** Where NOT NULL came later than the column, changes with a NULL may still be on their way. */
function filling(topology: Topology, receiver: Receiver, column: Column): string {
  const { constant } = oldValuesOf(topology, receiver, column);
  const wasNeverNull = column.notNull && column.changed === column.created && !receiver.publisher.isSnapshot;
  return constant === undefined ? '' : `${wasNeverNull ? ' NOT NULL' : ''} DEFAULT ${constant}`;
}

/**
 * What the described subscribers of a publication need before it sends more columns of a table, and words for the
 * title. Undefined where that is not mechanical, or where another of their publications would then disagree.
 */
export function prepareSubscribers(
  topology: Topology,
  publications: readonly Publication[],
  table: Table,
  columns: readonly Column[],
  site: Site,
): { changes: Change[]; note: string } | undefined {
  const isChanged = ({ publication }: { publication: Publication }): boolean => publications.includes(publication);
  const readers = (topology.derive(receivers).get(table) ?? []).filter(({ sources }) => sources.some(isChanged));
  if (readers.some(({ link, sources }) => link && !sources.every(isChanged))) return undefined;
  const described = new Map(readers.filter(({ isAssumed }) => !isAssumed).map((each) => [each.target, each]));
  const steps = [...described.values()].map((reader) => acceptColumns(topology, reader, columns, site));
  if (steps.includes(undefined)) return undefined;
  const changes = steps.flatMap((step) => step ?? []);
  const pronoun = columns.length === 1 ? 'it' : 'them';
  const unseen =
    columns.length > 0 && readers.some(({ isAssumed }) => isAssumed)
      ? ` (subscribers need ${pronoun} first${columns.some(({ generated }) => generated) ? ', and not generated' : ''})`
      : '';
  return { changes, note: changes.length > 0 ? `, and let the subscriber take ${pronoun}` : unseen };
}
