import type { Edit } from '../../base/edits';
import { Fragment } from '../../base/fragment';
import { nearest } from '../../base/spelling';
import type { Refusal } from '../../catalog/model/notes';
import type { Statement } from '../../sql/command';
import { isWord, tokenize } from '../../sql/lexer';
import { parseExpression } from '../../sql/parser';
import { Tokens } from '../../sql/read/tokens';

type SyntaxAdvice = Pick<Refusal, 'advice' | 'fixes'>;

const KEYWORDS = `create alter drop publication subscription connection table tables schema where with refresh enable
  disable replica identity using index default nothing full`.split(/\s+/);

/** Names the cause of a syntax error where it is a common one. */
export function syntaxAdvice(
  { statement, site, fixes, advice }: Refusal,
  version: number | undefined,
): SyntaxAdvice | undefined {
  // The replay fixes only a missing semicolon.
  if (fixes?.length) {
    const safeOrNot = mayGoOn(statement) ? fixes.map((fix) => ({ ...fix, safety: 'unsafe' as const })) : fixes;
    return { advice: advice ?? 'It needs a semicolon before the next statement.', fixes: safeOrNot };
  }
  const tokens = new Tokens(Fragment.of(statement.span));
  const at = tokens.atOffset(site.span.start - statement.span.start);
  return (
    ifExists(tokens) ??
    allTablesInSchema(tokens, at, version) ??
    bareFilter(tokens, at) ??
    strayClause(tokens, at) ??
    misspelling(tokens, at)
  );
}

/** After ALTER PUBLICATION, `DROP TABLE t` may be meant as a second clause. A semicolon would make it drop the table. */
function mayGoOn({ span: { file, end }, text }: Statement): boolean {
  const [next] = tokenize(file.text, end, file.text.length, 1);
  return /^alter\b/i.test(text) && isWord(next, 'drop', 'set');
}

function ifExists(tokens: Tokens): SyntaxAdvice | undefined {
  const [first, last] = [tokens.findWord(1, 'if'), tokens.findWord(1, 'exists')];
  if (first >= last || last > tokens.last || tokens.isWord(0, 'drop')) return undefined;
  const words = tokens.isWord(first + 1, 'not') ? 'IF NOT EXISTS' : 'IF EXISTS';
  return {
    advice: `This command has no ${words}. To run it only when needed, test the catalog in a DO block.`,
    fixes: [{ title: `Remove ${words}`, safety: 'unsafe', edits: [tokenRemoval(tokens, first, last)] }],
  };
}

function allTablesInSchema(tokens: Tokens, at: number, version: number | undefined): SyntaxAdvice | undefined {
  if (!tokens.isWord(at, 'in') || !tokens.isWord(at - 2, 'all')) return undefined;
  if (version === 14) return { advice: 'From PostgreSQL 15 a schema is published with TABLES IN SCHEMA, without ALL.' };
  return {
    advice: 'A schema is published with TABLES IN SCHEMA, without ALL.',
    fixes: [{ title: 'Remove ALL', safety: 'safe', edits: [tokenRemoval(tokens, at - 2, at - 2)] }],
  };
}

function bareFilter(tokens: Tokens, at: number): SyntaxAdvice | undefined {
  if (!tokens.isWord(at - 1, 'where') || tokens.isSymbol(at, '(') || at > tokens.last) return undefined;
  // WITH is also a part of `timestamp with time zone`.
  const startsOptions = (index: number): boolean => tokens.isWord(index, 'with') && tokens.isSymbol(index + 1, '(');
  const stop = tokens.find(
    at,
    (_, index) => index > tokens.last || startsOptions(index) || tokens.isSymbol(index, ','),
  );
  const advice = 'A row filter has to be in parentheses.';
  if (!parseExpression(`(${tokens.slice(at, stop - 1).text})`)) return { advice };
  const [first, last] = [tokens.span(at), tokens.span(stop - 1)];
  const edits = [
    { span: { ...first, end: first.start }, text: '(' },
    { span: { ...last, start: last.end }, text: ')' },
  ];
  return {
    advice,
    fixes: [{ title: 'Put the filter in parentheses', safety: 'safe', edits }],
  };
}

function strayClause(tokens: Tokens, at: number): SyntaxAdvice | undefined {
  if (tokens.isWord(at, 'except', 'sequences')) return { advice: 'No release up to 18 has this clause.' };
  return tokens.isWord(at, 'where')
    ? { advice: 'A row filter follows the one table that it is for, before any WITH.' }
    : undefined;
}

function misspelling(tokens: Tokens, at: number): SyntaxAdvice | undefined {
  const word = tokens.list[at];
  if (word?.kind !== 'word' || KEYWORDS.includes(word.value)) return undefined;
  const meant = nearest(word.value, KEYWORDS)?.toUpperCase();
  if (!meant) return undefined;
  return {
    advice: `Did you mean ${meant}?`,
    fixes: [{ title: `Change to ${meant}`, safety: 'unsafe', edits: [{ span: tokens.span(at), text: meant }] }],
  };
}

/** Takes out the tokens from `first` to `last`, with the space after them. */
function tokenRemoval(tokens: Tokens, first: number, last: number): Edit {
  return { span: { ...tokens.span(first), end: tokens.span(last + 1).start }, text: '' };
}
