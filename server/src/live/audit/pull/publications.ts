import { groupBy } from '../../../base/collections';
import { quoteLiteral, quoteName } from '../../../postgres/quote';
import { isSymbol, tokenize } from '../../../sql/lexer';
import type { PublicationRow, PublicationTableRow } from './rows';
import { columnList, type PulledSchema, type Relation } from './schema';
import { tidy } from './tidy';

/** One paragraph for each publication, with a statement for each member. */
export function definePublications(schema: PulledSchema): string[] {
  const publicationTables = groupBy(schema.rows.publicationTables, ({ relation }) => relation);
  const members = groupBy(
    [...schema.relations.values()].flatMap((table) =>
      (publicationTables.get(table.oid) ?? []).map((row) => ({ table, row })),
    ),
    ({ row }) => row.publication,
  );
  return schema.rows.publications.map((publication) => {
    const add = `ALTER PUBLICATION ${quoteName(publication.name)} ADD`;
    return [
      ...(publication.hasExceptions
        ? ['-- On the server this is FOR ALL TABLES with exceptions. These are its tables at present.']
        : []),
      createPublication(publication),
      ...publication.schemas.map((name) => `${add} TABLES IN SCHEMA ${quoteName(name)};`),
      ...(members.get(publication.oid) ?? []).map(({ table, row }) => `${add} TABLE ${tableItem(table, row)};`),
    ].join('\n');
  });
}

function createPublication({
  name,
  allTables,
  hasExceptions,
  actions,
  viaRoot,
  generatedColumns,
}: PublicationRow): string {
  const options = [
    actions.length < 4 && `publish = ${quoteLiteral(actions.join(', '))}`,
    viaRoot && 'publish_via_partition_root = true',
    generatedColumns && 'publish_generated_columns = stored',
  ].filter(Boolean);
  const tail =
    (allTables && !hasExceptions ? ' FOR ALL TABLES' : '') +
    (options.length > 0 ? ` WITH (${options.join(', ')})` : '');
  return `CREATE PUBLICATION ${quoteName(name)}${tail};`;
}

function tableItem(table: Relation, { columns, filterSql }: PublicationTableRow): string {
  const list = columns ? ` ${columnList(table, columns)}` : '';
  return `ONLY ${table.sqlName}${list}${filterSql === null ? '' : ` WHERE ${parenthesized(tidy(filterSql))}`}`;
}

/** The server puts parentheses round an operator or a test, and none round a call, a column or a cast. */
function parenthesized(expression: string): string {
  let depth = 0;
  const isEnclosed = tokenize(expression).every((token) => {
    if (isSymbol(token, '(')) depth++;
    if (isSymbol(token, ')')) depth--;
    return depth > 0 || (token.start > 0 && token.end === expression.length);
  });
  return isEnclosed ? expression : `(${expression})`;
}
