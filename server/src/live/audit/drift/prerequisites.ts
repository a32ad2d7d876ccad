import { type Catalog, findColumn, sqlName } from '../../../catalog/catalog';
import type { Table } from '../../../catalog/model';
import { quoteName } from '../../../sql/quote';
import type { ColumnRow } from '../pull/rows';
import { keyOf } from '../pull/tables';
import { tidy } from '../pull/tidy';
import { counterpart, type Deployed } from './difference';
import type { Step } from './migration';

/** Makes the server's table, or these columns of it, where the migrations are known to lack them. */
export function prerequisites(table: Table, columns: Iterable<string>, files: Catalog, server: Deployed): Step[] {
  const relation = server.relationOf(table);
  const define = ({ name, typeSql }: ColumnRow): string => `${quoteName(name)} ${tidy(typeSql)}`;
  if (files.lacksTable(table.schema.name, table.name)) {
    const elements = [
      ...relation.columns.map((column) => define(column) + (column.notNull ? ' NOT NULL' : '')),
      ...relation.indexes.filter(({ constraint }) => constraint === 'p').map((key) => keyOf(relation, key)),
    ];
    const schema = files.schemas.get(table.schema.name)
      ? ''
      : `CREATE SCHEMA IF NOT EXISTS ${quoteName(table.schema.name)};\n`;
    return [{ phase: 'table', sql: `${schema}CREATE TABLE IF NOT EXISTS ${sqlName(table)} (${elements.join(', ')});` }];
  }
  const known = counterpart(table, files);
  const wanted = new Set(columns);
  return relation.columns
    .filter(({ name }) => wanted.has(name) && known?.columnsKnown && !findColumn(known, name))
    .map((column) => ({
      phase: 'table',
      sql: `ALTER TABLE ${sqlName(table)} ADD COLUMN IF NOT EXISTS ${define(column)};`,
    }));
}
