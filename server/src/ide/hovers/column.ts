import { displayName } from '../../catalog/model/catalog';
import type { Column, Table } from '../../catalog/model/objects';
import { typeSql } from '../../replication/column-types';
import { isInIdentity } from '../../replication/keys';
import { type Card, code, named, needsVersion } from './markdown';

/** A column in a row filter or a column list. */
export function columnCard(column: Column, table: Table, place: 'filter' | 'column-list', version: number): Card {
  const isKey = isInIdentity(column, table);
  const standing = isKey === undefined ? '' : `, ${isKey ? 'in' : '**outside**'} its replica identity`;
  const type = column.type ? ` (${code(typeSql(column.type))}${column.notNull ? ', NOT NULL' : ''})` : '';
  const inFilter = [
    !isKey &&
      'While UPDATE or DELETE is published, a filter may read only identity columns, or those statements fail on the publisher.',
    column.notNull === false && 'It can be NULL, and a row for which the filter is NULL is not sent.',
  ];
  const inList = [
    'A column list sends only these columns, and none that is added later. The subscriber fills the others with its defaults. The initial copy heeds the list on a subscriber of 15 or later.',
    'While UPDATE or DELETE is published it must hold the whole replica identity, and REPLICA IDENTITY FULL allows no list at all.',
  ];
  const isFilter = place === 'filter';
  return {
    blocks: [
      `**Column** ${named(column)}${type} of ${code(displayName(table))}${standing}`,
      needsVersion(15, version),
      ...(isFilter ? inFilter : inList),
    ],
    manual: version < 15 ? 'sql-createpublication' : `logical-replication-${isFilter ? 'row-filter' : 'col-lists'}`,
  };
}
