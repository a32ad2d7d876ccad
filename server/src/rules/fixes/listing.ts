import { columnList, sqlName } from '../../catalog/catalog';
import { type Column, latest, type Listing, type Publication, type Site, type Table } from '../../catalog/model';
import { nodesOf } from '../../sql/expression';
import { tokenize } from '../../sql/lexer';
import { parseExpression } from '../../sql/parser';
import { quoteName } from '../../sql/quote';
import type { Span } from '../../sql/source';
import type { Edit } from '../rule';
import type { Change } from './change';

/** What a listing is to have. Null takes a part away, and a part that is left out stays. */
interface ListingParts {
  /** A condition without WHERE and its parentheses, in the column names that the listing's own filter uses. */
  readonly filter?: string | null;
  readonly columns?: readonly Column[] | null;
}

/** Changes one table's filter or column list, and nothing else in its publication. */
export function changeListing(listing: Listing, parts: ListingParts): Change {
  const { site } = listing;
  const after = latest(site, ...(parts.columns ?? []).map(({ changed }) => changed));
  const inPlace = site.step.statement.isDynamic ? undefined : listingEdits(listing, parts);
  return { node: site.step.node, sql: relistSql(listing, parts), after, inPlace };
}

/** Makes these edits within a listing's filter, keeping its comments and layout. */
export function editFilter(listing: Listing, edits: readonly Edit[]): Change {
  const { site } = listing;
  const filter = filterText(listing, edits);
  const sql = filter === undefined ? undefined : relistSql(listing, { filter });
  return { node: site.step.node, sql, after: site, inPlace: edits };
}

/** Adds a table to a publication. `like` is a listing whose filter and list it is to have. */
export function addListing(publication: Publication, table: Table, after: Site, like?: Listing): Change {
  const item = like ? itemSql({ ...like, table }, {}) : tableSql(table);
  const sql = item === undefined ? undefined : `ALTER PUBLICATION ${quoteName(publication.name)} ADD TABLE ${item};`;
  return { node: after.step.node, sql, after };
}

export function dropListing({ publication, table }: Listing, after: Site): Change {
  return {
    node: after.step.node,
    sql: `ALTER PUBLICATION ${quoteName(publication.name)} DROP TABLE ${tableSql(table)};`,
    after,
  };
}

function relistSql(listing: Listing, parts: ListingParts): string | undefined {
  const { publication, table } = listing;
  const item = itemSql(listing, parts);
  if (item === undefined) return undefined;
  const alter = `ALTER PUBLICATION ${quoteName(publication.name)}`;
  const members = publication.listings.values().length + publication.schemas.values().length;
  if (publication.membersKnown && members === 1) return `${alter} SET TABLE ${item};`;
  // SET TABLE would drop every member that it does not repeat. One block leaves no moment at which the table is out.
  return doBlock(`BEGIN\n  ${alter} DROP TABLE ${tableSql(table)};\n  ${alter} ADD TABLE ${item};\nEND`);
}

/** `body` runs from DECLARE or BEGIN to END. */
export function doBlock(body: string): string {
  let tag = '$$';
  while (body.includes(tag)) tag = `$_${tag.slice(1)}`;
  return `DO ${tag} ${body} ${tag};`;
}

/** A listing's condition with today's column names. Undefined without one, or for one that EXECUTE built. */
export function currentFilter(listing: Listing): string | undefined {
  const written = filterText(listing, []);
  return written === undefined ? undefined : withCurrentNames(written, listing);
}

/** A table as a publication names it, without its inheritance children. */
export function tableSql(table: Table): string {
  return table.children.values().length > 0 ? `ONLY ${sqlName(table)}` : sqlName(table);
}

function itemSql(listing: Listing, { filter, columns = listing.columns }: ListingParts): string | undefined {
  const head = `${tableSql(listing.table)}${columns ? ` (${columnList(columns)})` : ''}`;
  if (filter === null || (filter === undefined && !listing.filter)) return head;
  const current = filter === undefined ? currentFilter(listing) : withCurrentNames(filter, listing);
  return current === undefined ? undefined : `${head} WHERE (${current})`;
}

/** The text between the parentheses of WHERE. Undefined for a filter that EXECUTE built. */
function filterText({ item, site }: Listing, edits: readonly Edit[]): string | undefined {
  if (!item.filter || site.step.statement.isDynamic) return undefined;
  const clause = spliced(item.filter.span, edits);
  const opening = tokenize(clause)[1];
  return opening && clause.slice(opening.end, -1);
}

/** Columns and their table may have been renamed since the filter was written. */
function withCurrentNames(filter: string, listing: Listing): string | undefined {
  const expression = parseExpression(filter);
  if (!expression) return undefined;
  const edits = nodesOf(expression).flatMap((node) => {
    if (node.kind !== 'column') return [];
    const name = listing.filter?.columns.get(node.name)?.name ?? node.name;
    return name === node.name && node.qualifier.length === 0 ? [] : [{ span: node.span, text: quoteName(name) }];
  });
  return spliced({ file: expression.span.file, start: 0, end: filter.length }, edits);
}

/** Undefined where the listing's own statement ran before a column had its name. */
function listingEdits({ item, site }: Listing, { filter, columns }: ListingParts): Edit[] | undefined {
  if (columns?.some(({ changed }) => changed && changed.step.order > site.step.order)) return undefined;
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
