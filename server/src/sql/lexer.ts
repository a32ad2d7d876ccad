import { PLACEHOLDER, standsForName } from './templates';

export type TokenKind =
  | 'word'
  /** A quoted identifier. */
  | 'quoted'
  | 'string'
  | 'number'
  | 'operator'
  | 'punctuation'
  | 'parameter'
  /** A word with a template's placeholder in it, such as `${name}`. */
  | 'placeholder';

export interface Token {
  readonly kind: TokenKind;
  readonly start: number;
  readonly end: number;
  /** A word folded, a quoted name or a string without its quotes, anything else as written. */
  readonly value: string;
}

const WORD = new RegExp(`(?:${PLACEHOLDER}|[A-Za-z_\\u0080-\\uffff])(?:${PLACEHOLDER}|[\\w$\\u0080-\\uffff])*`, 'y');
const ASCII_WORD = /[A-Za-z_]\w*(?![\w$'&{<%@#\u0080-\uffff])/y;
const NUMBER = /0[xob][\da-f_]+|(?:\d[\d_]*(?:\.(?!\.)[\d_]*)?|\.\d[\d_]*)(?:e[+-]?\d+)?/iy;
const OPERATOR = new RegExp(`(?:(?!--|/\\*|${PLACEHOLDER})[+\\-*/<>=~!@#%^&|\`?])+`, 'y');
const HOLDS_PLACEHOLDER = new RegExp(PLACEHOLDER);
const DOLLAR_NAME = /\$[A-Za-z_]\w*\$[\w$]*/y;
const PUNCTUATION = /::|:=|\.\.|[^]/y;
const PARAMETER = /\$\d+/y;
const DOLLAR_TAG = /\$(?:[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$/y;
const LINE_END = /[\r\n]/g;
const COMMENT_EDGE = /\/\*|\*\//g;
const QUOTE_OR_ESCAPE = /['\\]/g;
// Two literals with only a line break between them are one.
const CONTINUATION = /[ \t]*(?:--[^\r\n]*)?[\r\n](?:\s|--[^\r\n]*[\r\n])*'/y;

const UNCLOSED = -1;
const SPACE = 0x20;

function matchEnd(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

export function endOfLine(text: string, at: number): number {
  return (matchEnd(LINE_END, text, at) ?? text.length + 1) - 1;
}

/** Comments nest. Like the other `endOf` functions, this gives -1 for one that is never closed. */
export function endOfBlockComment(text: string, start: number): number {
  let depth = 0;
  let at: number | undefined = start;
  while ((at = matchEnd(COMMENT_EDGE, text, at)) !== undefined) {
    depth += text[at - 1] === '*' ? 1 : -1;
    if (depth === 0) return at;
  }
  return UNCLOSED;
}

/** `start` is at the opening `'` or `"`. */
export function endOfQuote(text: string, start: number): number {
  const quote = text.charAt(start);
  const hasEscapes = quote === "'" && /(?:^|[^\w$])e$/i.test(text.slice(Math.max(0, start - 2), start));
  for (let at = start + 1; ;) {
    const after = hasEscapes ? (matchEnd(QUOTE_OR_ESCAPE, text, at) ?? 0) : text.indexOf(quote, at) + 1;
    if (after === 0) return UNCLOSED;
    const resumes = text[after - 1] === '\\' || text[after] === quote ? after + 1 : undefined;
    const next = resumes ?? (quote === "'" ? matchEnd(CONTINUATION, text, after) : undefined);
    if (next === undefined) return after;
    at = next;
  }
}

/** The `$tag$` that opens a dollar-quoted string here, if one does. */
export function dollarTagAt(text: string, start: number): string | undefined {
  const end = matchEnd(DOLLAR_TAG, text, start);
  return end === undefined || standsForName(text, start, end) ? undefined : text.slice(start, end);
}

export function endOfDollarQuote(text: string, start: number, tag: string): number {
  const closing = text.indexOf(tag, start + tag.length);
  return closing < 0 ? UNCLOSED : closing + tag.length;
}

/** The tokens that start in a stretch of text, without comments. An unclosed quote runs to the end. */
export function tokenize(text: string, start = 0, end = text.length, limit = Infinity): Token[] {
  const tokens: Token[] = [];
  for (let at = start; at < end && tokens.length < limit;) {
    const char = text.charAt(at);
    if (text.charCodeAt(at) <= SPACE) at++;
    else if (char === '-' && text[at + 1] === '-') at = endOfLine(text, at);
    else if (char === '/' && text[at + 1] === '*') at = within(endOfBlockComment(text, at), end);
    else {
      const token = commonTokenAt(text, at, char) ?? tokenAt(text, at, end);
      tokens.push(token);
      at = token.end;
    }
  }
  return tokens;
}

function within(at: number, end: number): number {
  return at === UNCLOSED ? end : Math.min(at, end);
}

/** Nine tokens in ten are these. */
function commonTokenAt(text: string, start: number, char: string): Token | undefined {
  if (char === ',' || char === '(' || char === ')' || char === ';')
    return { kind: 'punctuation', start, end: start + 1, value: char };
  const end = matchEnd(ASCII_WORD, text, start);
  return end === undefined ? undefined : { kind: 'word', start, end, value: text.slice(start, end).toLowerCase() };
}

function tokenAt(text: string, start: number, limit: number): Token {
  const char = text.charAt(start);
  if (char === "'" || char === '"') return quotedToken(text, start, start, limit);

  const wordEnd = matchEnd(WORD, text, start);
  if (wordEnd !== undefined) {
    const word = text.slice(start, wordEnd);
    if (word.length === 1) {
      if (text[wordEnd] === "'" && /[ebxn]/i.test(word)) return quotedToken(text, start, wordEnd, limit);
      if (/^u&['"]/i.test(text.slice(start, start + 3))) return quotedToken(text, start, start + 2, limit);
    }
    return HOLDS_PLACEHOLDER.test(word)
      ? asWritten('placeholder', text, start, wordEnd)
      : { kind: 'word', start, end: wordEnd, value: fold(word) };
  }
  const tag = char === '$' ? dollarTagAt(text, start) : undefined;
  if (tag) {
    const end = within(endOfDollarQuote(text, start, tag), limit);
    const body = text.slice(start + tag.length, end);
    return { kind: 'string', start, end, value: body.endsWith(tag) ? body.slice(0, -tag.length) : body };
  }
  const nameEnd = char === '$' ? matchEnd(DOLLAR_NAME, text, start) : undefined;
  if (nameEnd !== undefined) return asWritten('placeholder', text, start, nameEnd);
  const operatorEnd = matchEnd(OPERATOR, text, start);
  if (operatorEnd !== undefined) return asWritten('operator', text, start, endOfOperator(text, start, operatorEnd));
  const numberEnd = matchEnd(char === '$' ? PARAMETER : NUMBER, text, start);
  if (numberEnd !== undefined) return asWritten(char === '$' ? 'parameter' : 'number', text, start, numberEnd);
  return asWritten('punctuation', text, start, matchEnd(PUNCTUATION, text, start) ?? start + 1);
}

function asWritten(kind: TokenKind, text: string, start: number, end: number): Token {
  return { kind, start, end, value: text.slice(start, end) };
}

/** `=-1` is two tokens: an operator ends in a sign only if it has a character that SQL's own operators lack. */
function endOfOperator(text: string, start: number, end: number): number {
  if (/[~!@#%^&|`?]/.test(text.slice(start, end))) return end;
  while (end - start > 1 && '+-'.includes(text.charAt(end - 1))) end--;
  return end;
}

function quotedToken(text: string, start: number, opening: number, limit: number): Token {
  const quote = text.charAt(opening);
  const end = within(endOfQuote(text, opening), limit);
  const body = text.slice(opening + 1, end > opening + 1 && text[end - 1] === quote ? end - 1 : end);
  const prefix = text.slice(start, opening).toLowerCase();
  const value = prefix === 'e' ? unescape(body) : body.replaceAll(quote + quote, quote);
  return {
    kind: quote === '"' ? 'quoted' : 'string',
    start,
    end,
    value: prefix === 'u&' ? unescapeUnicode(value) : value,
  };
}

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' };

function unescape(body: string): string {
  return body.replace(/\\([^])|''/g, (_, char: string | undefined) => (char ? (ESCAPES[char] ?? char) : "'"));
}

function unescapeUnicode(body: string): string {
  return body.replace(/\\(\\|[\da-f]{4}|\+(?:0[\da-f]|10)[\da-f]{4})/gi, (_, code: string) =>
    code === '\\' ? code : String.fromCodePoint(parseInt(code, 16)),
  );
}

/** The server folds only ASCII letters. */
function fold(word: string): string {
  return word.replace(/[A-Z]+/g, (run) => run.toLowerCase());
}

export function isWord(token: Token | undefined, ...words: string[]): boolean {
  return token?.kind === 'word' && words.includes(token.value);
}

/** Whether the token is this punctuation or operator. */
export function isSymbol(token: Token | undefined, symbol: string): boolean {
  return token?.value === symbol && (token.kind === 'punctuation' || token.kind === 'operator');
}

export function isName(token: Token | undefined): boolean {
  return token?.kind === 'word' || token?.kind === 'quoted' || token?.kind === 'placeholder';
}
