import { textOf } from '../../base/source';
import { columnList, sqlName } from '../../catalog/model/catalog';
import type { Publication, PublicationTable } from '../../catalog/model/objects';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import { counterpart, type DatabaseInFiles } from '../../replication/compare/difference';
import { publicationOptions } from '../../replication/compare/publication-options';
import { tolerating, when } from '../plpgsql';
import type { PhasedSql } from './phases';
import { prerequisites, schemaPrerequisite } from './prerequisites';

const NO_SUCH_TABLE = ['undefined_table', 'invalid_schema_name'];

export function addPublication(actual: Publication, described: DatabaseInFiles): PhasedSql[] {
  return [
    { phase: 'publication', sql: when(`NOT EXISTS (${lookUp(actual)})`, create(actual)) },
    ...addMembers(actual, described),
  ];
}

/** No ALTER turns FOR ALL TABLES on or off, so the publication is made anew. */
export function recreatePublication(actual: Publication, described: DatabaseInFiles): PhasedSql[] {
  const isOutdated = `EXISTS (${lookUp(actual)} AND ${actual.allTables ? 'NOT ' : ''}puballtables)`;
  return [
    { phase: 'publication', sql: when(isOutdated, `DROP PUBLICATION ${quoteName(actual.name)};`, create(actual)) },
    ...addMembers(actual, described),
  ];
}

function create(publication: Publication): string {
  const options = publicationOptions(publication).flatMap(({ option, value, isDefault }) =>
    isDefault ? [] : `${option} = ${value}`,
  );
  const tail =
    (publication.allTables ? ' FOR ALL TABLES' : '') + (options.length > 0 ? ` WITH (${options.join(', ')})` : '');
  return `CREATE PUBLICATION ${quoteName(publication.name)}${tail};`;
}

function lookUp({ name }: Publication): string {
  return `SELECT FROM pg_publication WHERE pubname = ${quoteLiteral(name)}`;
}

function addMembers(actual: Publication, described: DatabaseInFiles): PhasedSql[] {
  return [
    ...actual.schemas.values().flatMap(({ schema }) => addSchemaSql(actual, schema.name, described)),
    ...actual.publicationTables.values().flatMap((publicationTable) => addTableSql(publicationTable, described)),
  ];
}

export function addSchemaSql({ name }: Publication, schema: string, { catalog }: DatabaseInFiles): PhasedSql[] {
  const add = `ALTER PUBLICATION ${quoteName(name)} ADD TABLES IN SCHEMA ${quoteName(schema)};`;
  return [...schemaPrerequisite(schema, catalog), { phase: 'add', sql: tolerating(add, 'duplicate_object') }];
}

export function removeSchemaSql({ name }: Publication, schema: string): PhasedSql {
  const drop = `ALTER PUBLICATION ${quoteName(name)} DROP TABLES IN SCHEMA ${quoteName(schema)};`;
  return { phase: 'remove', sql: tolerating(drop, 'undefined_object', 'invalid_schema_name') };
}

export function addTableSql(deployed: PublicationTable, { catalog }: DatabaseInFiles): PhasedSql[] {
  const { publication, table, filter, columns = [], item } = deployed;
  const name = quoteName(publication.name);
  const list = columns.length > 0 ? ` (${columnList(columns)})` : '';
  const add = `ALTER PUBLICATION ${name} ADD TABLE ONLY ${sqlName(table)}${list}${item.filter ? ` ${textOf(item.filter.span)}` : ''};`;
  const steps = prerequisites(table, [...columns, ...(filter?.columns.values() ?? [])], catalog);
  const isNarrowed = filter !== undefined || columns.length > 0;
  if (table.isPartitioned && isNarrowed && catalog.publications.get(publication.name)?.viaRoot.value === false) {
    steps.push({ phase: 'options', sql: `ALTER PUBLICATION ${name} SET (publish_via_partition_root = true);` });
  }
  // A database that is built from the migrations alone has no table that they do not create.
  const isCreated =
    counterpart(table, catalog)?.created !== undefined || catalog.lacksTable(table.schema.name, table.name);
  return [...steps, { phase: 'add', sql: tolerating(add, 'duplicate_object', ...(isCreated ? [] : NO_SUCH_TABLE)) }];
}

export function removeTableSql(publicationTable: PublicationTable): PhasedSql {
  const drop = `ALTER PUBLICATION ${quoteName(publicationTable.publication.name)} DROP TABLE ONLY ${sqlName(publicationTable.table)};`;
  return { phase: 'remove', sql: tolerating(drop, 'undefined_object', ...NO_SUCH_TABLE) };
}
