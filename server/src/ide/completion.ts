import type { Span } from '../base/source';
import type { Review } from '../review/workspace';
import { endOfQuote, isSymbol, isWord, type Token } from '../sql/lexer';
import { directiveSuggestions } from './completions/directives';
import { SNIPPETS } from './completions/snippets';
import { type Suggestion, suggestionsFor } from './completions/suggestions';
import { completeConfig } from './configs/completion';
import { type Cursor, cursorAt } from './cursor';
import type { Completion } from './results';
import { type Expectation, expectationAfter } from './syntax';

const OBJECTS = ['PUBLICATION', 'SUBSCRIPTION'];
const STATEMENTS = ['CREATE', 'ALTER', 'DROP'].flatMap((verb) => OBJECTS.map((object) => `${verb} ${object}`));
const FROM_15 = /WHERE|SCHEMA|SKIP/;

/** What can be typed at the cursor, best first. Nothing in SQL that is not about replication. */
export function complete(review: Review, path: string, offset: number): Completion[] {
  const config = review.configOf(path);
  if (config) return completeConfig(review, config, offset);
  const cursor = cursorAt(review, path, offset);
  // A quote or a line break that suits SQL could end the string of a migration in code.
  if (!cursor || cursor.script.code) return [];
  const { file, comment, tokens } = cursor;
  const current = comment ? undefined : tokens.find((token) => isBeingTyped(token, cursor));
  const span = current?.kind === 'quoted' ? quotedNameAt(current, cursor) : wordAt(cursor);
  const typed = file.text.slice(span.start, offset);
  const suggestions = comment
    ? directiveSuggestions(file.text.slice(comment.start, span.start), typed, cursor)
    : statementSuggestions(
        cursor,
        tokens.filter((token) => token !== current && token.end <= offset),
        current,
        typed,
      );
  return suggestions.map(({ label, text = label, filterText = label, ...rest }) => ({
    ...rest,
    label,
    span,
    // A keyword that is typed in full then needs no edit, so Enter after it makes a new line.
    text: rest.kind === 'keyword' && /^[a-z]+$/.test(typed) ? text.toLowerCase() : text,
    filterText: textToMatch(filterText, current?.kind === 'quoted'),
  }));
}

/**
 * An editor matches what is typed, an opening quote included. Outside quotes a space has to close the list: "TABLE " would
 * match TABLES IN SCHEMA, which Enter would then accept.
 */
function textToMatch(text: string, isInQuotes: boolean): string {
  if (!isInQuotes) return text.replaceAll(' ', '_');
  return text.startsWith('"') ? text : `"${text}`;
}

/**
 * The characters after which the list opens unasked. Nobody ends a line with one of them where Replint has something
 * to offer, so Enter is never taken for a choice. A space, a comma or a parenthesis would be.
 */
export const TRIGGERS = ['.', "'", '-'];

/** Whether a trigger character has just begun a name or a value: it is no closing quote and no minus sign. */
export function isTriggered(review: Review, path: string, offset: number): boolean {
  const cursor = cursorAt(review, path, offset);
  if (!cursor) return false;
  const { comment, tokens, file } = cursor;
  if (review.configOf(path)) return /\w\\*[.-]$/.test(file.text.slice(Math.max(0, offset - 4), offset));
  if (comment) return /\w-$/.test(file.text.slice(comment.start, offset));
  const token = tokens.findLast(({ start }) => start < offset);
  return isSymbol(token, '.') || (token?.kind === 'string' && token.start === offset - 1);
}

function isBeingTyped({ kind, start, end }: Token, { file, offset }: Cursor): boolean {
  if (start >= offset || end < offset || kind === 'punctuation' || kind === 'operator') return false;
  const isClosedString =
    kind === 'string' && end === offset && endOfQuote(file.text, file.text.indexOf("'", start)) === end;
  return !isClosedString;
}

function wordAt({ file, offset, comment }: Cursor): Span {
  const letter = comment ? /[\w-]/ : /[\w$\u0080-\uffff]/;
  // The dashes that open a comment are no part of its first word.
  const floor = comment ? comment.start + 2 : 0;
  let [start, end] = [offset, offset];
  while (start > floor && letter.test(file.text.charAt(start - 1))) start--;
  while (letter.test(file.text.charAt(end))) end++;
  return { file, start, end };
}

/** A name whose quote is not closed on this line ends at the cursor. */
function quotedNameAt({ start, end }: Token, { file, offset }: Cursor): Span {
  const line = file.lineSpan(file.positionAt(offset).line);
  const isClosed = end <= line.end && endOfQuote(file.text, start) === end;
  return { file, start: Math.max(start, line.start), end: isClosed ? end : offset };
}

function statementSuggestions(
  cursor: Cursor,
  before: readonly Token[],
  current: Token | undefined,
  typed: string,
): Suggestion[] {
  const expected = expectationAfter(before);
  const isInString = current?.kind === 'string';
  const names = expected ? suggestionsFor(expected.place, cursor, isInString) : [];
  if (current && current.kind !== 'word') return names;
  const next = [...names, ...(expected ? keywordsOf(expected, typed, cursor.version) : [])];
  return next.length > 0 ? next : openings(cursor, before, typed);
}

function keywordsOf({ keywords, shape }: Expectation, typed: string, version: number): Suggestion[] {
  // Most ALTER TABLE statements are about something else.
  const isUnasked = shape.startsWith('alter table') && !shape.includes(' replica');
  return keywords
    .filter((keyword) => version >= 15 || !FROM_15.test(keyword))
    .filter((keyword) => !isUnasked || (typed !== '' && startsWith(keyword, typed)))
    .map((label) => ({ label, kind: 'keyword' }));
}

/** Any statement may start here, so only those that go on from what is typed are offered. */
function openings({ file, offset, version }: Cursor, before: readonly Token[], typed: string): Suggestion[] {
  const startsAfter = (at: number): boolean =>
    at < 0 ||
    isWord(before[at], 'begin') ||
    (isWord(before[at], 'then', 'else', 'loop') && !isWord(before[0], 'select', 'insert', 'update', 'with', 'create'));
  const keywords = (labels: readonly string[]): Suggestion[] =>
    labels.filter((label) => startsWith(label, typed)).map((label) => ({ label, kind: 'keyword' }));
  const last = before.length - 1;
  if (isWord(before[last], 'create', 'alter', 'drop') && startsAfter(last - 1)) return keywords(OBJECTS);
  if (!startsAfter(last) || (typed === '' && /[^\r\n]/.test(file.text.charAt(offset - 1)))) return [];
  const snippets = SNIPPETS.filter(({ label, since }) => since <= version && startsWith(label, typed));
  return [
    ...keywords(STATEMENTS),
    ...snippets.map(({ label, detail, body }): Suggestion => ({ label, kind: 'snippet', detail, text: body })),
  ];
}

function startsWith(label: string, typed: string): boolean {
  return label.toLowerCase().startsWith(typed.toLowerCase());
}
