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
const PLAIN_INTEGER = /\d+(?=[\s,);])/y;

/** Walks a statement once, from left to right. It makes no object for the common tokens. */
export class Cursor {
  /** How many tokens it has taken. */
  index = -1;
  /** Of the token here, like `start` and `value`. Undefined at the end. */
  kind: TokenKind | undefined = 'word';
  start: number;
  value = '';
  /** The keyword or symbol here. A name in quotes or a string is none. */
  syntax = '';
  #end: number;
  #previousEnd = 0;
  readonly #text: string;

  constructor(
    private readonly source: Fragment,
    start: number,
    private readonly limit: number,
  ) {
    this.#text = source.text;
    this.start = this.#end = start;
    this.next();
  }

  /** Takes the token here and gives its value. */
  next(): string {
    if (this.kind === undefined) throw UNFAMILIAR;
    const { value, limit } = this;
    const text = this.#text;
    let start = (this.#previousEnd = this.#end);
    let char = '';
    while (start < limit && ((char = text.charAt(start)) === ' ' || char === '\n' || char === '\r' || char === '\t'))
      start++;
    this.index++;
    this.start = start;
    if (start >= limit) {
      this.kind = undefined;
      this.syntax = '';
    } else if (char === ',' || char === '(' || char === ')' || char === ';') {
      this.kind = 'punctuation';
      this.value = this.syntax = char;
      this.#end = start + 1;
    } else {
      const pattern = char > '9' ? PLAIN_WORD : PLAIN_INTEGER;
      pattern.lastIndex = start;
      if (pattern.test(text)) {
        this.kind = pattern === PLAIN_WORD ? 'word' : 'number';
        this.value = this.syntax = text.slice(start, (this.#end = pattern.lastIndex)).toLowerCase();
      } else this.#askLexer();
      if (this.#end > limit) throw UNFAMILIAR;
    }
    return value;
  }

  #askLexer(): void {
    const token = tokenize(this.#text, this.start, this.limit, 1)[0];
    // Without one, what is left may be a comment that is never closed.
    if (!token || CONTROL.test(this.#text.slice(this.start, token.end))) throw UNFAMILIAR;
    this.kind = token.kind;
    this.start = token.start;
    this.#end = token.end;
    this.value = token.value;
    this.syntax = token.kind === 'string' || token.kind === 'quoted' ? '' : token.value;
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
    return this.source.span(start, this.#previousEnd);
  }

  identifier(): string {
    const { kind, value } = this;
    if (kind === 'word' ? NOT_NAMES.has(value) : kind !== 'quoted' || !this.#isPlain(/^"[^"]+"$/)) throw UNFAMILIAR;
    return truncateName(this.next());
  }

  #isPlain(quoted: RegExp): boolean {
    return quoted.test(this.#text.slice(this.start, this.#end)) && !hasPlaceholder(this.value);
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
    if (!this.#isPlain(/^'[^']*'$/)) throw UNFAMILIAR;
    return this.next();
  }

  /** In plain decimal digits, so that it reads as the parser would print it. */
  number(): string {
    if (this.kind !== 'number' || !/^(?:0|[1-9]\d*)(?:\.\d+)?$/.test(this.value)) throw UNFAMILIAR;
    const digits = this.next();
    if (this.#touchesWord()) throw UNFAMILIAR;
    return digits;
  }

  #touchesWord(): boolean {
    const { kind } = this;
    return this.start === this.#previousEnd && kind !== undefined && kind !== 'punctuation' && kind !== 'operator';
  }

  integer(): number {
    const digits = this.number();
    if (digits.length > 9 || digits.includes('.')) throw UNFAMILIAR;
    return Number(digits);
  }
}
