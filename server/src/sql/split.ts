import { Fragment } from '../base/fragment';
import { SourceFile, type Span } from '../base/source';
import type { Statement } from './command';
import { isReplicationHead, REPLICATION_HEAD } from './heads';
import { dollarTagAt, endOfBlockComment, endOfDollarQuote, endOfLine, endOfQuote, isWord, tokenize } from './lexer';
import { type Cut, isWellFormed, LazyStatement, NO_VARIABLES } from './parser';
import { type Branch, branchOf, commandOf, readMetaCommand, undecidedBranch } from './psql';
import { branchWordOf, PLACEHOLDER, TEMPLATE_TAG } from './templates';
import { unclosedComment } from './unclosed-comment';

export type SplitItem =
  | Statement
  /** Comments within a statement come before it. */
  | { kind: 'comment'; span: Span; text: string }
  | Branch;

export interface SplitOptions {
  isDynamic?: boolean;
  /** Whether this comment ends a statement that has no semicolon, as a migration tool's marks do. */
  isBoundary?: (comment: string) => boolean;
}

/** The first words of a statement that matters to the catalog. */
const HEAD =
  '(?:(?:create|alter|drop)\\s+(?:or\\s+replace|unique|unlogged|temp|temporary|materialized|table|index|view|schema|type|' +
  'domain|function|procedure|extension|publication|subscription)\\b|do\\s*\\$|(?:begin|commit|rollback)\\s*;)';
const INTERESTING = new RegExp(`[;'"$\\\\]|--|/\\*|[\\r\\n][ \\t]*(?=${HEAD})|\\batomic\\b`, 'gi');
// Slower, and needed only where the text has such a statement.
const INTERESTING_IN_LINES = new RegExp(`${INTERESTING.source}|[ \\t)](?=${REPLICATION_HEAD})`, 'gi');
const LEADING_TAG = new RegExp(TEMPLATE_TAG, 'y');
const LONE_PLACEHOLDER = new RegExp(`(?:${PLACEHOLDER})(?=[ \\t]*(?:[\\r\\n]|--|${HEAD}))`, 'iy');
const HEAD_IN_QUOTES = new RegExp(`[\\r\\n][ \\t]*(?=${HEAD}|--\\s*replint-)`, 'i');
const NOT_SPACE = /[^\s;]/g;
const IGNORE_IN_BODY = /--[ \t]*replint-ignore[^\r\n]*/gi;
const COPY_FROM_STDIN = /^\\?copy\b[^]*\bfrom\s+stdin\b/i;
const END_OF_DATA = /[\r\n]\\\.[ \t]*(?![^\r\n])/g;

/** Cuts text into statements, so that a broken or half-typed one costs only itself. */
export function split(fragment: Fragment, options: SplitOptions = {}): SplitItem[] {
  return new Splitter(fragment, options).run();
}

export function statementsIn(parts: readonly { kind: string }[]): Statement[] {
  return parts.filter((part): part is Statement => part.kind === 'statement');
}

/** The statements of text that stands in no file. */
export function splitText(text: string): Statement[] {
  return statementsIn(split(Fragment.ofFile(new SourceFile('text.sql', text))));
}

/** How far a statement reaches, and the places where a new one seems to start within it. */
interface Extent {
  end: number;
  heads: number[];
  /** The first such place inside quotes, which may never have been closed. */
  quotedHead: number | undefined;
  comments: [start: number, end: number][];
}

class Splitter {
  readonly #text: string;
  readonly #parts: SplitItem[] = [];
  readonly #interesting: RegExp;
  #cut: Cut;

  constructor(
    private readonly fragment: Fragment,
    private readonly options: SplitOptions,
  ) {
    this.#text = fragment.text;
    this.#interesting = /publication|subscription|replica/i.test(this.#text) ? INTERESTING_IN_LINES : INTERESTING;
    this.#cut = { variables: NO_VARIABLES, isDynamic: options.isDynamic ?? false };
  }

  run(): SplitItem[] {
    const text = this.#text;
    for (let at = 0; (NOT_SPACE.lastIndex = at), NOT_SPACE.test(text);) {
      const start = NOT_SPACE.lastIndex - 1;
      at = this.#addNext(start);
    }
    return this.#parts;
  }

  /** Adds the comment, psql command or statement that starts here, and gives its end. */
  #addNext(start: number): number {
    const commentEnd = this.#endOfComment(start);
    if (commentEnd === undefined)
      return this.#text[start] === '\\' ? this.#metaCommand(start) : (this.#template(start) ?? this.#statement(start));
    if (commentEnd >= 0) this.#addComment(start, commentEnd);
    else
      this.#parts.push(
        new LazyStatement(this.fragment, start, start + 2, this.#cut, unclosedComment(this.fragment, start)),
      );
    return commentEnd < 0 ? this.#text.length : commentEnd;
  }

  /** Adds the template's tag, or the placeholder for whole statements, if one starts here, and gives its end. */
  #template(start: number): number | undefined {
    if (!'{<$#%@'.includes(this.#text.charAt(start))) return undefined;
    LEADING_TAG.lastIndex = LONE_PLACEHOLDER.lastIndex = start;
    const [tag] = LEADING_TAG.exec(this.#text) ?? [];
    const [whole] = tag === undefined ? (LONE_PLACEHOLDER.exec(this.#text) ?? []) : [tag];
    if (whole === undefined) return undefined;
    const end = start + whole.length;
    const word = tag && branchWordOf(tag);
    if (word) this.#parts.push(undecidedBranch(word, this.fragment.span(start, end)));
    if (!tag) this.#addStatement(start, end, [], false);
    return end;
  }

  /** Gives -1 for a comment that is never closed. */
  #endOfComment(start: number): number | undefined {
    const text = this.#text;
    if (text.startsWith('--', start)) return endOfLine(text, start);
    if (!text.startsWith('/*', start)) return undefined;
    return endOfBlockComment(text, start);
  }

  #addComment(start: number, end: number): void {
    this.#parts.push({ kind: 'comment', span: this.fragment.span(start, end), text: this.#text.slice(start, end) });
  }

  #statement(start: number): number {
    const { end, heads, quotedHead, comments } = this.#scan(start);
    const isSuspect = heads.length > 0 || quotedHead !== undefined;
    if (!isSuspect || isWellFormed(this.fragment.slice(start, end), this.#cut.variables)) {
      this.#addStatement(start, end, comments, false);
      return this.#afterData(start, end);
    }
    const resume = quotedHead ?? end;
    const stops = [...heads.filter((head) => head < resume), resume];
    let from = start;
    let nextComment = 0;
    for (const stop of stops) {
      const firstComment = nextComment;
      while ((comments[nextComment]?.[0] ?? stop) < stop) nextComment++;
      this.#addStatement(from, stop, comments.slice(firstComment, nextComment), stop < end, from > start);
      from = stop;
    }
    return resume;
  }

  #addStatement(
    start: number,
    stop: number,
    comments: [number, number][],
    isCutShort: boolean,
    followsAtOnce = false,
  ): void {
    const text = this.#text;
    let end = stop;
    let inner = comments.length;
    for (;;) {
      while (end > start && text.charAt(end - 1) <= ' ') end--;
      const comment = comments[inner - 1];
      if (!comment || comment[1] < end) break;
      [end, inner] = [comment[0], inner - 1];
    }
    const missingSemicolon = followsAtOnce ? this.#missingSemicolon(start) : undefined;
    const ending = text[end - 1] === ';' ? undefined : endingAt(text, stop, isCutShort);
    const cut = (ending ?? missingSemicolon) ? { ...this.#cut, ...ending, missingSemicolon } : this.#cut;
    const statement = new LazyStatement(this.fragment, start, end, cut);
    for (const comment of comments.slice(0, inner)) this.#addComment(...comment);
    this.#parts.push(statement);
    for (const comment of comments.slice(inner)) this.#addComment(...comment);
  }

  /** A comment between the two may be some tool's mark, and a broken statement lacks more than a semicolon. */
  #missingSemicolon(start: number): Span | undefined {
    const previous = this.#parts.at(-1);
    if (previous?.kind !== 'statement' || !isReplicationHead(this.#text, start)) return undefined;
    const { span, text, command } = previous;
    const isWhole = command.kind !== 'unreadable' && isWellFormed(Fragment.of(span, text), this.#cut.variables);
    return isWhole ? { ...span, start: span.end - 1 } : undefined;
  }

  #scan(start: number): Extent {
    const text = this.#text;
    const heads: number[] = [];
    const comments: Extent['comments'] = [];
    const extent: Extent = { end: text.length, heads, quotedHead: undefined, comments };
    const endAt = (end: number): Extent => ((extent.end = end), extent);
    let bodyEnd = 0;
    const interesting = this.#interesting;
    for (let at = start, match; (interesting.lastIndex = at), (match = interesting.exec(text));) {
      const { index } = match;
      const char = text.charAt(index);
      at = interesting.lastIndex;
      if (char === ';') {
        if (index >= bodyEnd) return endAt(at);
      } else if (char === '\\') {
        return endAt(index);
      } else if (char === '-' || char === '/') {
        at = this.#endOfComment(index) ?? at;
        if (at < 0 || this.options.isBoundary?.(text.slice(index, at))) return endAt(index);
        comments.push([index, at]);
      } else if (char <= ' ' || char === ')') {
        if (index >= bodyEnd && !this.#continuesAlter(heads.at(-1) ?? start, at)) heads.push(at);
      } else if (char === 'a' || char === 'A') {
        if (/\bbegin\s+$/i.test(text.slice(Math.max(start, index - 40), index))) bodyEnd = endOfAtomicBody(text, at);
      } else {
        at = this.#skipQuotes(index, extent) ?? at;
      }
    }
    return extent;
  }

  /** `ALTER PUBLICATION p` and then `DROP TABLE` on the next line is one statement, even a broken one. */
  #continuesAlter(start: number, head: number): boolean {
    const [verb, object, , fourth] = tokenize(this.#text, start, head, 4);
    return (
      !fourth &&
      isWord(verb, 'alter') &&
      isWord(object, 'publication', 'subscription') &&
      /^drop/i.test(this.#text.slice(head, head + 4))
    );
  }

  #skipQuotes(start: number, extent: Extent): number | undefined {
    const text = this.#text;
    const isDollar = text[start] === '$';
    const tag = isDollar && !/[\w$\u0080-\uffff]/.test(text.charAt(start - 1)) ? dollarTagAt(text, start) : undefined;
    if (isDollar && !tag) return undefined;
    const closed = tag ? endOfDollarQuote(text, start, tag) : endOfQuote(text, start);
    const end = closed < 0 ? text.length : closed;
    const body = text.slice(start, end);
    // A body may hold statements. It is suspect only if what closes it looks like the opening of the next one.
    const isBody =
      tag !== undefined && closed >= 0 && !/\b(?:do|as)\s*$/i.test(body.slice(-tag.length - 10, -tag.length));
    if (isBody) {
      if (!body.includes('--')) return end;
      for (const { index, 0: comment } of body.slice(0, -tag.length).matchAll(IGNORE_IN_BODY))
        extent.comments.push([start + index, start + index + comment.length]);
    } else if (extent.quotedHead === undefined) {
      const head = HEAD_IN_QUOTES.exec(body);
      if (head) extent.quotedHead = start + head.index + head[0].length;
    }
    return end;
  }

  #metaCommand(start: number): number {
    const end = endOfLine(this.#text, start);
    const meta = readMetaCommand(this.#text.slice(start, end));
    const command = commandOf(meta);
    const branch = branchOf(meta, this.fragment.span(start, end));
    if (command) this.#parts.push(new LazyStatement(this.fragment, start, end, this.#cut, command));
    if (branch) this.#parts.push(branch);
    if (command?.kind === 'set-variable') {
      const variables = new Map(this.#cut.variables);
      if (typeof command.value === 'string') variables.set(command.name, command.value);
      else variables.delete(command.name);
      this.#cut = { ...this.#cut, variables };
    }
    return this.#afterData(start, end);
  }

  /** The rows after `COPY ... FROM stdin` are not SQL. */
  #afterData(start: number, end: number): number {
    if (!COPY_FROM_STDIN.test(this.#text.slice(start, end))) return end;
    END_OF_DATA.lastIndex = end;
    return END_OF_DATA.test(this.#text) ? END_OF_DATA.lastIndex : end;
  }
}

/** What ends a statement that has no semicolon. */
function endingAt(text: string, stop: number, isCutShort: boolean): Pick<Cut, 'endedBy' | 'prefix'> | undefined {
  const meta = text[stop] === '\\' ? readMetaCommand(text.slice(stop, endOfLine(text, stop))) : undefined;
  if (meta?.name === 'gexec' || meta?.name === 'gset') return { endedBy: meta.name, prefix: meta.args[0] };
  return isCutShort ? { endedBy: 'next-statement' } : undefined;
}

/** Where the END of a BEGIN ATOMIC body is, or 0 if it has none yet. */
function endOfAtomicBody(text: string, start: number): number {
  let depth = 1;
  for (
    let [token] = tokenize(text, start, text.length, 1);
    token;
    [token] = tokenize(text, token.end, text.length, 1)
  ) {
    if (isWord(token, 'case')) depth++;
    if (isWord(token, 'end') && --depth === 0) return token.end;
    if (isWord(token, 'create', 'alter')) break;
  }
  return 0;
}
