import { groupBy } from '../../../replication/published';
import { appendTo } from '../../../replication/topology';
import { isSymbol, tokenize } from '../../../sql/lexer';
import { quoteLiteral, quoteName } from '../../../sql/quote';
import type { ListingRow, PublicationRow, SubscriptionRow } from './rows';
import { columnList, type PulledSchema, type Relation } from './schema';
import { tidy } from './tidy';

/** By subscription, the node that it reads, or null for a server that is not in the document. */
export type Publishers = ReadonlyMap<string, string | null>;

/** One paragraph for each publication, with a statement for each member. */
export function definePublications(schema: PulledSchema): string[] {
  const listings = groupBy(schema.rows.listings, ({ relation }) => relation);
  const members = groupBy(
    [...schema.relations.values()].flatMap((table) => (listings.get(table.oid) ?? []).map((row) => ({ table, row }))),
    ({ row }) => row.publication,
  );
  return schema.rows.publications.map((publication) => {
    const add = `ALTER PUBLICATION ${quoteName(publication.name)} ADD`;
    return [
      createPublication(publication),
      ...publication.schemas.map((name) => `${add} TABLES IN SCHEMA ${quoteName(name)};`),
      ...(members.get(publication.oid) ?? []).map(({ table, row }) => `${add} TABLE ${tableItem(table, row)};`),
    ].join('\n');
  });
}

export function createPublication({ name, allTables, actions, viaRoot, generatedColumns }: PublicationRow): string {
  const options = [
    actions.length < 4 && `publish = ${quoteLiteral(actions.join(', '))}`,
    viaRoot && 'publish_via_partition_root = true',
    generatedColumns && 'publish_generated_columns = stored',
  ].filter(Boolean);
  const tail = (allTables ? ' FOR ALL TABLES' : '') + (options.length > 0 ? ` WITH (${options.join(', ')})` : '');
  return `CREATE PUBLICATION ${quoteName(name)}${tail};`;
}

function tableItem(table: Relation, { columns, filterSql }: ListingRow): string {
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

/** One paragraph for each subscription: a statement that contacts nobody, and a directive with its state. */
export function defineSubscriptions(schema: PulledSchema, publishers?: Publishers): string[] {
  const tables = pickedUpTables(schema);
  return schema.rows.subscriptions.map((subscription) => {
    const { oid, name, enabled, publications } = subscription;
    const state = { name, enabled, publisher: publishers?.get(name), tables: tables.get(oid) ?? [] };
    return [
      `CREATE SUBSCRIPTION ${quoteName(name)} CONNECTION '' PUBLICATION ${publications.map(quoteName).join(', ')}`,
      `  WITH (${optionsOf(subscription).join(', ')});`,
      `-- replint-subscription ${oneLineJson(state)}`,
    ].join('\n');
  });
}

/** By subscription oid. */
export function pickedUpTables(schema: PulledSchema): Map<number, [schema: string, table: string][]> {
  const rows = groupBy(schema.rows.pickedUp, ({ relation }) => relation);
  const tables = new Map<number, [string, string][]>();
  for (const table of schema.relations.values()) {
    for (const { subscription } of rows.get(table.oid) ?? [])
      appendTo(tables, subscription, [table.schema, table.name]);
  }
  return tables;
}

function optionsOf({ name, slot, options }: SubscriptionRow): string[] {
  return [
    'connect = false',
    ...(slot === name ? [] : [`slot_name = ${slot === null ? 'NONE' : quoteLiteral(slot)}`]),
    ...Object.entries(options).map(
      ([option, value]) => `${option} = ${typeof value === 'string' ? quoteLiteral(value) : String(value)}`,
    ),
  ];
}

function oneLineJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\p{Cc}\u2028\u2029]/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
