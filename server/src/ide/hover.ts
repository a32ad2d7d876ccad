import type { Review } from '../review/workspace';
import { isSymbol, isWord, type Token } from '../sql/lexer';
import { configCard } from './configs/hover';
import { placeIn } from './configs/place';
import { type Cursor, cursorAt, spanOf, tokenIndexAt } from './cursor';
import { clauseCard } from './hovers/clauses';
import { columnCard } from './hovers/column';
import { directiveCard } from './hovers/directive';
import { bucketCard, hashCard, whereCard } from './hovers/filter';
import { identityCard } from './hovers/identity';
import { type Card, type PlacedCard, render } from './hovers/markdown';
import { optionCard } from './hovers/options';
import { publicationCard, subscriptionCard } from './hovers/pub-sub';
import { tableCard } from './hovers/table';
import { mentionAt, tableAt } from './objects';
import type { Hover } from './results';
import { type Expectation, expectationAfter } from './syntax';

/** `docsUri` is where Replint's own docs are, without a final slash. */
export function hover(review: Review, path: string, offset: number, docsUri: string): Hover | undefined {
  const cursor = cursorAt(review, path, offset);
  if (!cursor) return undefined;
  const found: PlacedCard | undefined = directiveCard(cursor) ?? cardAt(cursor);
  return found && { span: found.span, markdown: render(found.card, found.version ?? cursor.version, docsUri) };
}

function cardAt(cursor: Cursor): PlacedCard | undefined {
  const { review, file, offset, comment, version } = cursor;
  const config = review.configOf(file.path);
  if (!config) return comment ? undefined : statementCard(cursor);
  const place = placeIn(review, config, offset);
  return place && configCard(place, version);
}

function statementCard(cursor: Cursor): PlacedCard | undefined {
  const { tokens, version } = cursor;
  const at = tokenIndexAt(cursor);
  const token = tokens[at];
  // A framework's call has no SQL to read, and yet it names objects.
  if (!token) return cursor.script.code && objectCard(cursor, undefined);
  const here = (card: Card | undefined): PlacedCard | undefined => card && { card, span: spanOf(cursor, token) };
  const expected = expectationAfter(tokens.slice(0, at));
  const place = expected?.place;

  if (place?.kind === 'option') return here(optionCard(place.list, token.value, valueAfter(tokens, at), version));
  if (place?.kind === 'value') return here(optionCard(place.list, place.option, token.value, version));
  if (place?.kind === 'filter') {
    const table = tableAt(cursor, place.table);
    const call = isSymbol(tokens[at + 1], '(') ? hashCard(cursor, token.value, table) : undefined;
    return here(call) ?? objectCard(cursor, expected) ?? here(bucketCard(cursor, table));
  }
  if (isWord(token, 'where')) {
    const opened = expectationAfter([...tokens.slice(0, at + 1), { ...token, kind: 'punctuation', value: '(' }])?.place;
    return opened?.kind === 'filter' ? here(whereCard(cursor, tableAt(cursor, opened.table))) : undefined;
  }
  return identityCard(cursor, at) ?? objectCard(cursor, expected) ?? clauseCard(cursor, at);
}

/** The value in `name = value`. A slot function's options are pairs of strings. */
function valueAfter(tokens: readonly Token[], at: number): string | undefined {
  return isSymbol(tokens[at + 1], tokens[at]?.kind === 'string' ? ',' : '=') ? tokens[at + 2]?.value : undefined;
}

function objectCard(cursor: Cursor, expected: Expectation | undefined): PlacedCard | undefined {
  const { topology } = cursor;
  const mention = mentionAt(cursor);
  const catalog = mention && topology?.deployment.catalogs.get(mention.node);
  if (!topology || !catalog) return undefined;
  const about = (card: Card | undefined): PlacedCard | undefined =>
    card && { card, span: mention.span, version: catalog.version };
  switch (mention.kind) {
    case 'publication':
      return about(publicationCard(mention.object, catalog, topology));
    case 'subscription':
      return about(subscriptionCard(mention.object, catalog, topology));
    case 'table':
      return about(tableCard(mention.object, catalog, topology, publicationOf(cursor, expected)));
    case 'column': {
      const kind = expected?.place.kind;
      const isPublished = kind === 'filter' || kind === 'column-list';
      return isPublished ? about(columnCard(mention.object, mention.table, kind, catalog.version)) : undefined;
    }
    case 'index':
      return undefined;
  }
}

/** The last name of the publication that the statement is about. */
function publicationOf(cursor: Cursor, expected: Expectation | undefined): string | undefined {
  if (!expected || !/^\w+ publication/.test(expected.shape)) return undefined;
  const ran = cursor.topology?.deployment.references.find(
    ({ kind, execution }) => kind === 'publication' && execution === cursor.execution,
  );
  return ran?.object.name ?? expected.subject?.name;
}
