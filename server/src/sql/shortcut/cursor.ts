import type { Name, QualifiedName } from '../command';
import type { Fragment } from '../fragment';
import { trimmed } from '../groups';
import type { Token } from '../lexer';
import { truncateName } from '../names';
import { hasPlaceholder } from '../placeholders';
import { isKeyword } from '../quote';
import type { Span } from '../source';

/** Thrown at anything that the shortcut does not know, valid or not. One object serves, since no stack is needed. */
export const UNFAMILIAR = new Error('unfamiliar syntax');

// Free as names by PostgreSQL's list of keywords, yet in some places they start a clause.
const AMBIGUOUS = new Set(['double', 'exclude', 'if', 'nulls', 'operator', 'without']);

const END: Token = { kind: 'punctuation', start: 0, end: 0, value: '' };

const syntaxOf = ({ kind, value }: Token): string => (kind === 'string' || kind === 'quoted' ? '' : value);

/** Walks a statement's tokens once, from left to right. */
export class Cursor {
  index = 0;
  token: Token;
  /** The keyword or symbol here. A name in quotes or a string is none. */
  syntax: string;
  #previousEnd = 0;

  constructor(
    private readonly source: Fragment,
    private readonly tokens: readonly Token[],
  ) {
    this.token = tokens[0] ?? END;
    this.syntax = syntaxOf(this.token);
  }

  get isAtEnd(): boolean {
    return this.token === END;
  }

  next(): Token {
    const { token } = this;
    if (token === END) throw UNFAMILIAR;
    this.#previousEnd = token.end;
    this.token = this.tokens[++this.index] ?? END;
    this.syntax = syntaxOf(this.token);
    return token;
  }

  accept(syntax: string): boolean {
    if (this.syntax !== syntax) return false;
    this.next();
    return true;
  }

  expect(syntax: string): void {
    if (!this.accept(syntax)) throw UNFAMILIAR;
  }

  /** All of a phrase, if its first word is here. */
  acceptPhrase(first: string, second: string, third?: string): boolean {
    if (!this.accept(first)) return false;
    this.expect(second);
    if (third !== undefined) this.expect(third);
    return true;
  }

  /** From an offset to the end of the last token taken. */
  spanFrom(start: number): Span {
    return this.source.span(start, this.#previousEnd);
  }

  identifier(): string {
    const { kind, value, start, end } = this.next();
    const isPlain =
      kind === 'word'
        ? !isKeyword(value) && !AMBIGUOUS.has(value)
        : kind === 'quoted' && /^"[^"]+"$/.test(this.source.text.slice(start, end)) && !hasPlaceholder(value);
    if (!isPlain) throw UNFAMILIAR;
    return truncateName(value);
  }

  name(): Name {
    const { start } = this.token;
    return { name: this.identifier(), span: this.spanFrom(start) };
  }

  qualifiedName(): QualifiedName {
    const { start } = this.token;
    const first = this.identifier();
    const second = this.accept('.') ? this.identifier() : undefined;
    return { schema: second === undefined ? undefined : first, name: second ?? first, span: this.spanFrom(start) };
  }

  /** `a, b`. */
  list<Item>(read: (cursor: Cursor) => Item): Item[] {
    const items = [read(this)];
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
    const { value, start, end } = this.next();
    if (!/^'[^']*'$/.test(this.source.text.slice(start, end)) || hasPlaceholder(value)) throw UNFAMILIAR;
    return value;
  }

  /** In plain decimal digits, so that it reads as the parser would print it. */
  number(): string {
    const { kind, value, end } = this.next();
    const touchesWord = this.token.start === end && this.token.kind !== 'punctuation' && this.token.kind !== 'operator';
    if (kind !== 'number' || !/^(?:0|[1-9]\d*)(?:\.\d+)?$/.test(value) || touchesWord) throw UNFAMILIAR;
    return value;
  }

  integer(): number {
    const digits = this.number();
    if (digits.length > 9 || digits.includes('.')) throw UNFAMILIAR;
    return Number(digits);
  }
}
