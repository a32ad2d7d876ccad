import { Fragment } from '../../base/fragment';
import { lastAtOrBefore } from '../../base/search';
import type { Span } from '../../base/source';
import { truncateName } from '../../postgres/names';
import type { Name, QualifiedName } from '../command';
import { isName, isSymbol, isWord, type Token, tokenize } from '../lexer';

/** A statement's tokens, addressed by index. The parser tells where a node starts; these tell where it ends. */
export class Tokens {
  readonly list: readonly Token[];
  #partners: number[] | undefined;
  #offsetOfByte: Uint32Array | null | undefined;

  constructor(
    readonly fragment: Fragment,
    limit?: number,
  ) {
    this.list = tokenize(fragment.text, 0, fragment.text.length, limit);
  }

  /** The last token before any final semicolon. */
  get last(): number {
    return this.list.length - (isSymbol(this.list.at(-1), ';') ? 2 : 1);
  }

  /** The token at one of the parser's locations, which count UTF-8 bytes. */
  atByte(location = 0): number {
    if (this.#offsetOfByte === undefined) this.#offsetOfByte = mapBytes(this.fragment.text);
    return this.atOffset(this.#offsetOfByte?.[location] ?? location);
  }

  atOffset(offset: number): number {
    return lastAtOrBefore(this.list.length, (index) => this.list[index]?.start ?? 0, offset);
  }

  span(first: number, last = first): Span {
    const { length } = this.fragment.text;
    return this.fragment.span(this.list[first]?.start ?? length, this.list[last]?.end ?? length);
  }

  slice(first: number, last: number): Fragment {
    const start = this.list[first]?.start ?? this.fragment.text.length;
    return this.fragment.slice(start, Math.max(start, this.list[last]?.end ?? start));
  }

  /** The contents of the string at this index. */
  literal(index: number): Fragment {
    return Fragment.ofLiteral(this.span(index), this.list[index]?.value ?? '');
  }

  isWord(index: number, ...words: string[]): boolean {
    const token = this.list[index];
    return token?.kind === 'word' && words.includes(token.value);
  }

  isSymbol(index: number, symbol: string): boolean {
    return isSymbol(this.list[index], symbol);
  }

  /** The first index from this one that is none of these words. */
  skipWords(index: number, ...words: string[]): number {
    while (this.isWord(index, ...words)) index++;
    return index;
  }

  /** The bracket that closes the one at this index; for any other token, that token. */
  closing(index: number): number {
    if (!this.#partners) {
      const partners: number[] = (this.#partners = []);
      const open: number[] = [];
      for (const [at, { kind, value }] of this.list.entries()) {
        partners.push(at);
        if (kind !== 'punctuation') continue;
        if (value === '(' || value === '[') open.push(at);
        else if (value === ')' || value === ']') partners[open.pop() ?? at] = at;
      }
    }
    return this.#partners[index] ?? index;
  }

  /** The first token from `from` that passes and lies in no bracket opened since; the list's length if none does. */
  find(from: number, passes: (token: Token, index: number) => boolean): number {
    for (let index = from, token; (token = this.list[index]); index = this.closing(index) + 1) {
      if (passes(token, index)) return index;
    }
    return this.list.length;
  }

  findWord(from: number, ...words: string[]): number {
    return this.find(from, (token) => isWord(token, ...words));
  }

  /** The first and last token of each comma-separated item. */
  items(first: number, last: number): [first: number, last: number][] {
    const items: [number, number][] = [];
    for (let start = first; start <= last;) {
      const comma = this.find(start, (token, index) => index > last || isSymbol(token, ','));
      items.push([start, comma - 1]);
      start = comma + 1;
    }
    return items;
  }

  /** The last token of the dotted name that starts here. */
  endOfName(index: number): number {
    while (this.isSymbol(index + 1, '.') && (isName(this.list[index + 2]) || this.isSymbol(index + 2, '*'))) index += 2;
    return index;
  }

  name(index: number): Name {
    return { name: truncateName(this.list[index]?.value ?? ''), span: this.span(index) };
  }

  qualifiedName(index: number): QualifiedName {
    const last = this.endOfName(index);
    const schema = last > index ? this.name(last - 2).name : undefined;
    return { schema, name: this.name(last).name, span: this.span(index, last) };
  }

  /** Every keyword and name. */
  words(): string[] {
    return this.list.filter(isName).map((token) => token.value);
  }
}

/** The UTF-16 offset of each UTF-8 byte, or null where the two agree. */
function mapBytes(text: string): Uint32Array | null {
  if (!/[\u0080-\uffff]/.test(text)) return null;
  const size = Buffer.byteLength(text);
  const offsets = new Uint32Array(size + 1);
  let byte = 0;
  let offset = 0;
  for (const char of text) {
    const width = char < '\u0080' ? 1 : Buffer.byteLength(char);
    offsets.fill(offset, byte, byte + width);
    byte += width;
    offset += char.length;
  }
  offsets[size] = offset;
  return offsets;
}
