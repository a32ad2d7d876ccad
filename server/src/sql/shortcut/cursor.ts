import type { Name, QualifiedName } from '../command';
import type { Fragment } from '../fragment';
import { trimmed } from '../groups';
import { tokenize, type TokenKind } from '../lexer';
import { truncateName } from '../names';
import { hasPlaceholder } from '../placeholders';
import { KEYWORDS } from '../quote';
import type { Span } from '../source';

/** Thrown at anything that the shortcut does not know, valid or not. One object serves, since no stack is needed. */
export const UNFAMILIAR = new Error('unfamiliar syntax');

// The last are free as names by PostgreSQL's list of keywords, yet in some places they start a clause.
const NOT_NAMES = new Set([...KEYWORDS, 'double', 'exclude', 'if', 'nulls', 'operator', 'without']);

// Our lexer takes these for spaces, and PostgreSQL's does not.
const CONTROL = /[^\t\r\n -\uffff]/;
const PLAIN_WORD = /[a-z_]\w*(?![\w$'&{\u0080-\uffff])/iy;
/** Without a prefix or a doubled quote. A string that goes on is two tokens here, which no statement takes. */
const PLAIN_QUOTED = /'[^'\0]*'|"[^"\0]+"(?!")/y;
/** A whole number or a common operator. */
const PLAIN_SYMBOL = /\d+(?=[\s,);])|(?:[<>]=?|[=&%+*])(?=\s)|\.(?=["a-z])|::/iy;

/** Walks a statement once, from left to right. It makes no object for the common tokens. */
export class Cursor {
  /** How many tokens it has read. */
  count = 0;
  /** Of the token here, like `start`. Undefined at the end. */
  kind: TokenKind | undefined = 'word';
  start = 0;
  /** The keyword, symbol or number here. A name in quotes or a string is none. */
  syntax = '';
  private previousEnd = 0;
  private readonly text: string;

  constructor(
    private readonly source: Fragment,
    private end: number,
    private readonly limit: number,
  ) {
    this.text = source.text;
    this.next();
  }

  next(): void {
    const { text, limit } = this;
    let start = (this.previousEnd = this.end);
    let char;
    while (start < limit && ((char = text[start]) === ' ' || char === '\n' || char === '\r' || char === '\t')) start++;
    this.start = start;
    this.count++;
    if (start >= limit) return this.stop();
    if (char === ',' || char === '(' || char === ')' || char === ';') {
      this.kind = 'punctuation';
      this.syntax = char;
      this.end = start + 1;
      return;
    }
    PLAIN_WORD.lastIndex = start;
    if (PLAIN_WORD.test(text)) {
      this.kind = 'word';
      this.syntax = text.slice(start, (this.end = PLAIN_WORD.lastIndex)).toLowerCase();
    } else this.readRarer();
    if (this.end > limit) throw UNFAMILIAR;
  }

  private stop(): void {
    if (this.kind === undefined) throw UNFAMILIAR;
    this.kind = undefined;
    this.syntax = '';
  }

  private readRarer(): void {
    const { text } = this;
    if (this.matches(PLAIN_SYMBOL)) {
      this.syntax = text.slice(this.start, this.end);
      this.kind = /^\d/.test(this.syntax) ? 'number' : 'operator';
      return;
    }
    if (!this.matches(PLAIN_QUOTED)) {
      const token = tokenize(text, this.start, this.limit, 1)[0];
      // Without one, what is left may be a comment that is never closed.
      if (!token || CONTROL.test(text.slice(this.start, token.end))) throw UNFAMILIAR;
      ({ kind: this.kind, start: this.start, end: this.end, value: this.syntax } = token);
      if (token.kind !== 'string' && token.kind !== 'quoted') return;
      if (!this.matches(PLAIN_QUOTED)) throw UNFAMILIAR;
    }
    this.kind = text[this.start] === '"' ? 'quoted' : 'string';
    this.syntax = '';
  }

  private matches(token: RegExp): boolean {
    token.lastIndex = this.start;
    if (!token.test(this.text)) return false;
    this.end = token.lastIndex;
    return true;
  }

  /** Takes the token here and gives its `syntax`. */
  take(): string {
    const { syntax } = this;
    this.next();
    return syntax;
  }

  accept(syntax: string): boolean {
    if (this.syntax !== syntax) return false;
    this.next();
    return true;
  }

  expect(syntax: string): void {
    if (this.syntax !== syntax) throw UNFAMILIAR;
    this.next();
  }

  /** All of a phrase, if its first word is here. */
  acceptPhrase(first: string, second: string, third?: string): boolean {
    if (this.syntax !== first) return false;
    this.next();
    this.expect(second);
    if (third !== undefined) this.expect(third);
    return true;
  }

  /** From an offset to the end of the last token taken. */
  spanFrom(start: number): Span {
    return this.source.span(start, this.previousEnd);
  }

  identifier(): string {
    if (this.kind === 'quoted') return truncateName(this.takeQuoted());
    if (this.kind !== 'word' || NOT_NAMES.has(this.syntax)) throw UNFAMILIAR;
    return truncateName(this.take());
  }

  private takeQuoted(): string {
    const unquoted = this.text.slice(this.start + 1, this.end - 1);
    if (hasPlaceholder(unquoted)) throw UNFAMILIAR;
    this.next();
    return unquoted;
  }

  name(): Name {
    const { start } = this;
    return { name: this.identifier(), span: this.spanFrom(start) };
  }

  qualifiedName(): QualifiedName {
    const { start } = this;
    const first = this.identifier();
    if (this.syntax !== '.') return { schema: undefined, name: first, span: this.spanFrom(start) };
    this.next();
    return { schema: first, name: this.identifier(), span: this.spanFrom(start) };
  }

  /** `a, b`. */
  list<Item>(read: (cursor: Cursor) => Item): Item[] {
    const items = [read(this)];
    if (this.syntax !== ',') return items;
    while (this.accept(',')) items.push(read(this));
    return trimmed(items);
  }

  /** `(a, b)`. */
  enclosedList<Item>(read: (cursor: Cursor) => Item): Item[] {
    this.expect('(');
    const items = this.list(read);
    this.expect(')');
    return items;
  }

  names(): Name[] {
    return this.enclosedList(() => this.name());
  }

  /** A literal in plain quotes. */
  string(): string {
    if (this.kind !== 'string') throw UNFAMILIAR;
    return this.takeQuoted();
  }

  /** In plain decimal digits, so that it reads as the parser would print it. */
  number(): string {
    if (this.kind !== 'number' || !/^(?:0|[1-9]\d*)(?:\.\d+)?$/.test(this.syntax)) throw UNFAMILIAR;
    const digits = this.take();
    if (this.start === this.previousEnd && this.isWordLike()) throw UNFAMILIAR;
    return digits;
  }

  private isWordLike(): boolean {
    return this.kind !== undefined && this.kind !== 'punctuation' && this.kind !== 'operator';
  }

  integer(): number {
    const digits = this.number();
    if (digits.length > 9 || digits.includes('.')) throw UNFAMILIAR;
    return Number(digits);
  }
}
