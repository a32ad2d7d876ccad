import type { Edit } from '../base/edits';
import type { Span } from '../base/source';
import { columnList, sqlName } from '../catalog/model/catalog';
import {
  type Column,
  latest,
  type Publication,
  type PublicationTable,
  type Site,
  type Table,
} from '../catalog/model/objects';
import { quoteName } from '../postgres/quote';
import type { TableItem } from '../sql/command';
import { nodesOf } from '../sql/expression';
import { isSymbol, tokenize } from '../sql/lexer';
import { parseExpression } from '../sql/parser';
import { splitText } from '../sql/split';
import type { Change } from './change';
import { doStatement } from './plpgsql';

/** The filter and column list that a published table is to have. Null takes one away, and one that is left out stays. */
interface PublicationTableParts {
  /** A condition without WHERE and its parentheses, in the column names that the present filter uses. */
  readonly filter?: string | null;
  readonly columns?: readonly Column[] | null;
}

const RELISTS = 'Changes what is sent of the table in one transaction. That holds for changes made from here on.';

/** Changes one table's filter or column list, and nothing else in its publication. */
export function changePublicationTable(publicationTable: PublicationTable, parts: PublicationTableParts): Change {
  const { site } = publicationTable;
  const after = latest(site, ...(parts.columns ?? []).map(({ changed }) => changed));
  const inPlace = site.execution.statement.isDynamic ? undefined : publicationTableEdits(publicationTable, parts);
  return { node: site.execution.node, sql: relistSql(publicationTable, parts), why: RELISTS, after, inPlace };
}

/** Makes these edits within a row filter, keeping its comments and layout. `item` is the text that they are in. */
export function editFilter(publicationTable: PublicationTable, edits: readonly Edit[], item: TableItem): Change {
  const { site } = publicationTable;
  const filter = filterText(item, edits);
  const sql = filter === undefined ? undefined : relistSql(publicationTable, { filter });
  return { node: site.execution.node, sql, why: RELISTS, after: site, inPlace: edits };
}

/** A table's entry as the server gets it. Where EXECUTE built that, its spans are in a text of their own. */
export function plainItemOf({ item, site }: PublicationTable): TableItem | undefined {
  const { isDynamic, command, text } = site.execution.statement;
  if (!isDynamic) return item;
  const plain = splitText(text)[0]?.command;
  if (plain?.kind !== 'publication' || command.kind !== 'publication') return undefined;
  const twin = plain.items[command.items.indexOf(item)];
  return twin?.kind === 'table' ? twin : undefined;
}

/** Adds a table to a publication, with the filter and column list of `like`. */
export function addPublicationTable(
  publication: Publication,
  table: Table,
  after: Site,
  like?: PublicationTable,
): Change {
  const item = like ? itemSql({ ...like, table }, {}) : tableSql(table);
  const sql = item === undefined ? undefined : `ALTER PUBLICATION ${quoteName(publication.name)} ADD TABLE ${item};`;
  return { node: after.execution.node, sql, why: 'Sends the changes that are made from here on.', after };
}

export function dropPublicationTable({ publication, table }: PublicationTable, after: Site): Change {
  return {
    node: after.execution.node,
    sql: `ALTER PUBLICATION ${quoteName(publication.name)} DROP TABLE ${tableSql(table)};`,
    why: 'The retired table is no longer needed, and a subscriber that lacks it cannot refresh.',
    after,
  };
}

function relistSql(publicationTable: PublicationTable, parts: PublicationTableParts): string | undefined {
  const { publication, table } = publicationTable;
  const item = itemSql(publicationTable, parts);
  if (item === undefined) return undefined;
  const alter = `ALTER PUBLICATION ${quoteName(publication.name)}`;
  const members = publication.publicationTables.values().length + publication.schemas.values().length;
  if (publication.membersKnown && members === 1) return `${alter} SET TABLE ${item};`;
  // SET TABLE would drop every member that it does not repeat. One block leaves no moment at which the table is out.
  return doStatement(`BEGIN\n  ${alter} DROP TABLE ${tableSql(table)};\n  ${alter} ADD TABLE ${item};\nEND`);
}

/** A row filter's condition with today's column names. Undefined without a filter, or for one that EXECUTE built. */
export function currentFilter(publicationTable: PublicationTable): string | undefined {
  const { item, site } = publicationTable;
  const written = site.execution.statement.isDynamic ? undefined : filterText(item, []);
  return written === undefined ? undefined : withCurrentNames(written, publicationTable);
}

/** A table as a publication names it, without its inheritance children. */
export function tableSql(table: Table): string {
  return table.children.values().length > 0 ? `ONLY ${sqlName(table)}` : sqlName(table);
}

function itemSql(
  publicationTable: PublicationTable,
  { filter, columns = publicationTable.columns }: PublicationTableParts,
): string | undefined {
  const head = `${tableSql(publicationTable.table)}${columns ? ` (${columnList(columns)})` : ''}`;
  if (filter === null || (filter === undefined && !publicationTable.filter)) return head;
  const current = filter === undefined ? currentFilter(publicationTable) : withCurrentNames(filter, publicationTable);
  return current === undefined ? undefined : `${head} WHERE (${current})`;
}

/** The text between the parentheses of WHERE. Undefined if it has a variable of psql, which only its file sets. */
function filterText({ filter }: TableItem, edits: readonly Edit[]): string | undefined {
  const clause = filter ? spliced(filter.span, edits) : '';
  const tokens = tokenize(clause);
  return tokens[1] && !tokens.some((token) => isSymbol(token, ':')) ? clause.slice(tokens[1].end, -1) : undefined;
}

/** Columns and their table may have been renamed since the filter was written. */
function withCurrentNames(filter: string, publicationTable: PublicationTable): string | undefined {
  const expression = parseExpression(filter);
  if (!expression) return undefined;
  const edits = nodesOf(expression).flatMap((node) => {
    if (node.kind !== 'column') return [];
    const name = publicationTable.filter?.columns.get(node.name)?.name ?? node.name;
    return name === node.name && node.qualifier.length === 0 ? [] : [{ span: node.span, text: quoteName(name) }];
  });
  return spliced({ file: expression.span.file, start: 0, end: filter.length }, edits);
}

/** Edits to the statement that added the table; undefined where that ran before a column had its name. */
function publicationTableEdits(
  { item, site }: PublicationTable,
  { filter, columns }: PublicationTableParts,
): Edit[] | undefined {
  if (columns?.some(({ changed }) => changed && changed.execution.order > site.execution.order)) return undefined;
  const { file } = item.span;
  const listEnd = (item.columns ?? item.table).span.end;
  const edits: Edit[] = [];
  if (columns !== undefined) {
    const span = { file, start: item.table.span.end, end: listEnd };
    edits.push({ span, text: columns ? ` (${columnList(columns)})` : '' });
  }
  if (filter && item.filter) edits.push({ span: item.filter.span, text: `WHERE (${filter})` });
  else if (filter !== undefined) {
    const span = { file, start: item.filter ? listEnd : item.span.end, end: item.span.end };
    edits.push({ span, text: filter ? ` WHERE (${filter})` : '' });
  }
  return edits;
}

/** A span's text with edits inside it made. */
function spliced({ file, start, end }: Span, edits: readonly Edit[]): string {
  let text = '';
  let at = start;
  for (const { span, text: replacement } of edits.toSorted((a, b) => a.span.start - b.span.start)) {
    text += file.text.slice(at, span.start) + replacement;
    at = span.end;
  }
  return text + file.text.slice(at, end);
}

/** The condition in today's column names, without comments or line breaks. Undefined if EXECUTE built it. */
export function filterOnOneLine(publicationTable: PublicationTable): string | undefined {
  const text = currentFilter(publicationTable);
  if (text === undefined) return undefined;
  const tokens = tokenize(text);
  const spaced = tokens.map(
    ({ start, end }, at) => (tokens[at - 1]?.end === start ? '' : ' ') + text.slice(start, end),
  );
  return spaced.join('').trim();
}
