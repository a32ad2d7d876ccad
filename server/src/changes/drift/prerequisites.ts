import { type Catalog, columnList, findColumn, sqlName } from '../../catalog/model/catalog';
import type { Column, Index, Table } from '../../catalog/model/objects';
import { keyColumnsOf } from '../../catalog/model/write-check';
import { quoteName } from '../../postgres/quote';
import { typeSql } from '../../replication/column-types';
import { counterpart } from '../../replication/compare/difference';
import type { PhasedSql } from './phases';

/** Makes the server's table, or these columns of it, where the migrations are known to lack them. */
export function prerequisites(actual: Table, columns: readonly Column[], files: Catalog): PhasedSql[] {
  if (files.lacksTable(actual.schema.name, actual.name)) {
    const elements = [
      ...actual.columns.map((column) => defineColumn(column) + (column.notNull ? ' NOT NULL' : '')),
      ...actual.indexes.filter(({ constraint }) => constraint === 'primary').map(definePrimaryKey),
    ];
    const sql = `CREATE TABLE IF NOT EXISTS ${sqlName(actual)} (${elements.join(', ')});`;
    return [...schemaPrerequisite(actual.schema.name, files), { phase: 'table', sql }];
  }
  const known = counterpart(actual, files);
  return columns
    .filter(({ name }) => known?.columnsKnown && !findColumn(known, name))
    .map((column) => ({
      phase: 'table',
      sql: `ALTER TABLE ${sqlName(actual)} ADD COLUMN IF NOT EXISTS ${defineColumn(column)};`,
    }));
}

export function schemaPrerequisite(name: string, files: Catalog): PhasedSql[] {
  if (name === 'public' || files.schemas.get(name)) return [];
  return [{ phase: 'table', sql: `CREATE SCHEMA IF NOT EXISTS ${quoteName(name)};` }];
}

function defineColumn({ name, type }: Column): string {
  return type ? `${quoteName(name)} ${typeSql(type)}` : quoteName(name);
}

export function definePrimaryKey(key: Index): string {
  const columns = columnList(keyColumnsOf(key)) + (key.method === 'gist' ? ' WITHOUT OVERLAPS' : '');
  return `CONSTRAINT ${quoteName(key.name)} PRIMARY KEY (${columns})${key.deferrable ? ' DEFERRABLE' : ''}`;
}
