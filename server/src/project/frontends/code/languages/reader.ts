import type { Node } from '@vscode/tree-sitter-wasm';
import type { Piece } from '../../../../base/fragment';
import { PastLimit } from '../../../../base/limits';
import type { SourceFile, Span } from '../../../../base/source';
import type { Code, Literal, ParsedCode } from '../syntax';
import { decode, type Quoting } from './quoting';

export type { Node };
export type Maybe = Node | null | undefined;

const MAX_NESTING = 400;
const NEXT_CODE = /(?:\s+|(?:#|\/\/).*)*/y;
const LISTS_STATEMENTS = /^(?:program|module|source|block|body|body_statement|block_body|then)$/;

/** Reduces one file's syntax tree to `Code`. */
export abstract class Reader {
  readonly #literals: Literal[] = [];
  #depth = 0;

  constructor(protected readonly file: SourceFile) {}

  readFile(root: Node): ParsedCode {
    const body = this.sequence(root);
    const comments = /replint-/i.test(this.file.text) ? root.descendantsOfType('comment') : [];
    return {
      body,
      literals: this.#literals,
      comments: comments.flatMap((node) =>
        node && /replint-/i.test(this.source(node)) ? this.#comment(node, root) : [],
      ),
      error: root.hasError ? this.span(firstError(root)) : undefined,
    };
  }

  #comment(node: Node, root: Node): ParsedCode['comments'][number] {
    const { file } = this;
    const span = this.span(node);
    const { start: lineStart } = file.lineSpan(file.positionAt(span.start).line);
    const isTrailing = file.text.slice(lineStart, span.start).trim() !== '';
    NEXT_CODE.lastIndex = isTrailing ? lineStart : span.end;
    const start = NEXT_CODE.test(file.text) ? NEXT_CODE.lastIndex : span.end;
    let first = root.descendantForIndex(start, start + 1);
    while (first?.parent?.startIndex === start && !LISTS_STATEMENTS.test(first.parent.type)) first = first.parent;
    const end = Math.max(
      first?.startIndex === start ? first.endIndex : 0,
      file.lineSpan(file.positionAt(start).line).end,
    );
    const strings = this.#literals.filter(({ opening }) => start <= opening && opening <= end);
    return {
      span,
      covers: [
        { file, start, end },
        ...strings.map((literal) => ({ ...literal.span, start: Math.min(literal.span.start, end) })),
      ],
    };
  }

  /** Gives undefined for a form that the evaluator does not follow. */
  protected abstract reduce(node: Node, span: Span): Code | undefined;

  protected read(node: Maybe): Code {
    if (!node) return { kind: 'unknown', span: { file: this.file, start: 0, end: 0 }, parts: [] };
    if (++this.#depth > MAX_NESTING) throw new PastLimit(`it is nested more than ${MAX_NESTING} levels deep`);
    const span = this.span(node);
    const code = this.reduce(node, span) ?? { kind: 'unknown', span, parts: this.all(node) };
    this.#depth--;
    return code;
  }

  protected field(node: Node, name: string): Code {
    return this.read(node.childForFieldName(name));
  }

  protected optional(node: Maybe): Code | undefined {
    return node ? this.read(node) : undefined;
  }

  protected children(node: Maybe): Node[] {
    return node?.namedChildren.filter((child): child is Node => child !== null && child.type !== 'comment') ?? [];
  }

  protected child(node: Maybe, type: string): Node | undefined {
    return this.children(node).find((child) => child.type === type);
  }

  protected all(node: Maybe): Code[] {
    return this.children(node).map((child) => this.read(child));
  }

  protected sequence(node: Node): Code {
    return { kind: 'sequence', span: this.span(node), steps: this.all(node) };
  }

  protected span(node: Node): Span {
    return { file: this.file, start: node.startIndex, end: node.endIndex };
  }

  protected source(node: Maybe): string {
    return node ? this.file.text.slice(node.startIndex, node.endIndex) : '';
  }

  protected fieldSource(node: Node, name: string): string {
    return this.source(node.childForFieldName(name));
  }

  /** A word that stands for itself, as a key or a symbol does. */
  protected word(span: Span, text = this.file.text.slice(span.start, span.end)): Code {
    return { kind: 'text', span, parts: [{ text, place: span }] };
  }

  protected number(span: Span): Code | undefined {
    const value = Number(this.file.text.slice(span.start, span.end).replaceAll('_', ''));
    return Number.isNaN(value) ? undefined : { kind: 'constant', span, value };
  }

  protected operator(span: Span, operator: string, ...operands: Code[]): Code {
    return { kind: 'operator', span, operator, operands };
  }

  protected declare(span: Span, name: string, value: Code): Code {
    return { kind: 'assign', span, target: { kind: 'name', span, name }, value, declares: true };
  }

  /** Tries each condition in turn. An arm without one is the last. */
  protected choose(span: Span, arms: readonly { condition: Code | undefined; body: Code }[]): Code {
    return arms.reduceRight<Code>(
      (otherwise, { condition, body }) => (condition ? { kind: 'if', span, condition, then: body, otherwise } : body),
      { kind: 'constant', span, value: null },
    );
  }

  /** A call's first line, from its method's name on. */
  protected head(start: number, end: number): Span {
    const length = this.file.text.slice(start, end).search(/\s*(?:,\s*(?:async\b|function\b|\(?\w*\)?\s*=>)|[\r\n])/);
    return { file: this.file, start, end: length > 0 ? start + length : end };
  }

  /** The string whose contents lie between two offsets. `inserted` are its interpolations. */
  protected text(span: Span, start: number, end: number, quoting: Quoting, inserted: readonly Insertion[] = []): Code {
    const parts: (Piece | Code)[] = [];
    let at = start;
    const addUpTo = (stop: number): void => {
      const place = { file: this.file, start: at, end: Math.max(at, stop) };
      this.#literals.push({ span: place, opening: span.start, escape: quoting.escape });
      for (const piece of decode(place, quoting)) parts.push(piece);
    };
    for (const { node, value } of inserted) {
      addUpTo(node.startIndex);
      parts.push({ ...value, span: this.span(node) });
      at = node.endIndex;
    }
    addUpTo(end);
    return { kind: 'text', span, parts };
  }

  /** The children of this type, each holding one expression. */
  protected insertions(node: Node, type: string): Insertion[] {
    return this.children(node)
      .filter((child) => child.type === type)
      .map((child) => ({ node: child, value: this.read(this.children(child)[0]) }));
  }
}

export interface Insertion {
  readonly node: Node;
  readonly value: Code;
}

function firstError(root: Node): Node {
  let node = root;
  for (let inner: Maybe = root; inner; inner = node.children.find((child) => child?.hasError)) node = inner;
  return node;
}
