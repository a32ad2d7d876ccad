import { loadModule, type Node } from 'libpg-query';
import { Fragment } from '../base/fragment';
import { PastLimit } from '../base/limits';
import { SourceFile, type Span } from '../base/source';
import { type Command, OTHER_READ, OTHER_WRITE, type Statement } from './command';
import type { Expr, Query } from './expression';
import { maskPlaceholders, type PsqlVariables } from './placeholders';
import { type ParseError, parseTree } from './read/ast';
import type { Parsers } from './read/block';
import { readCommand } from './read/command';
import { readExpression, readQuery } from './read/expression';
import { Tokens } from './read/tokens';
import { isPlainWrite, triage } from './read/triage';
import { readUnreadable } from './read/unreadable';
import { hasPlaceholder } from './templates';

/** Await this once before any text is reviewed. */
export function loadParser(): Promise<void> {
  return loadModule();
}

export const NO_VARIABLES: PsqlVariables = new Map();

/** How a statement was cut from its text. */
export interface Cut {
  readonly variables: PsqlVariables;
  readonly isDynamic: boolean;
  /** `next-statement` means that its semicolon is missing. */
  readonly endedBy?: 'next-statement' | 'gexec' | 'gset';
  /** The argument of `\gset`. */
  readonly prefix?: string;
  readonly missingSemicolon?: Span;
}

/** A statement that is parsed when its command is first asked for. */
export class LazyStatement implements Statement {
  readonly kind = 'statement';
  readonly span: Span;
  #command: Command | undefined;

  constructor(
    private readonly source: Fragment,
    private readonly start: number,
    private readonly end: number,
    private readonly cut: Cut,
    command?: Command,
  ) {
    this.span = source.span(start, end);
    this.#command = command;
  }

  get isDynamic(): boolean {
    return this.cut.isDynamic;
  }

  get missingSemicolon(): Span | undefined {
    return this.cut.missingSemicolon;
  }

  get text(): string {
    return this.source.text.slice(this.start, this.end);
  }

  get command(): Command {
    return (this.#command ??= this.#readWithinLimits());
  }

  #readWithinLimits(): Command {
    try {
      return this.#read();
    } catch (error) {
      if (!(error instanceof PastLimit)) throw error;
      return { kind: 'past-limit', problem: error.message };
    }
  }

  #read(): Command {
    const { cut } = this;
    if (isPlainWrite(this.text)) return OTHER_WRITE;
    const fragment = this.source.slice(this.start, this.end);
    const isQuery = cut.endedBy === 'gexec' || cut.endedBy === 'gset';
    const obvious = isQuery ? undefined : triage(fragment, cut.isDynamic ? DYNAMIC_PARSERS : PARSERS);
    if (obvious) return obvious;
    const { tree, tokens, isTemplate } = parseTemplate(fragment, cut.variables);
    if ('error' in tree) return readUnreadable(tree, tokens, isTemplate);
    if (cut.endedBy === 'gexec') return { kind: 'run-results', query: queryIn(tree.node, tokens) };
    const command = tree.node ? readCommand(tree.node, tokens) : OTHER_READ;
    if (isQuery && command.kind === 'calls')
      return { ...command, stores: { query: queryIn(tree.node, tokens), prefix: cut.prefix ?? '' } };
    if (cut.endedBy !== 'next-statement' || isTemplate) return command;
    const unended = readUnreadable({ error: 'syntax error', offset: fragment.text.length }, tokens, false);
    // Other SQL is not ours to judge, and counts as its author meant it.
    return unended.isReplication ? { ...unended, lacksSemicolon: true } : command;
  }
}

interface Parsed {
  tree: { node: Node | undefined } | ParseError;
  tokens: Tokens;
  isTemplate: boolean;
}

function parseTemplate(fragment: Fragment, variables: PsqlVariables): Parsed {
  const tree = parseTree(fragment.text);
  const masked = 'error' in tree ? maskPlaceholders(fragment, variables) : undefined;
  if (!masked) return { tree, tokens: new Tokens(fragment), isTemplate: false };
  let parsed = parseMasked(masked);
  for (let shorter; (shorter = withoutStorageClause(parsed));) parsed = parseMasked(shorter);
  return parsed;
}

function parseMasked(fragment: Fragment): Parsed {
  return { tree: parseTree(fragment.text), tokens: new Tokens(fragment), isTemplate: true };
}

/** A placeholder after the columns of a new table or index, such as `${tablespace}`, can only say how it is stored. */
function withoutStorageClause({ tree, tokens }: Parsed): Fragment | undefined {
  if (!('error' in tree) || tree.offset === undefined || !tokens.isWord(0, 'create')) return undefined;
  const at = tokens.atOffset(tree.offset);
  const { fragment, list } = tokens;
  const token = list[at];
  const columns = tokens.find(0, (_, index) => tokens.isSymbol(index, '('));
  const isAfterColumns = tokens.findWord(1, 'table', 'index') <= 3 && !tokens.isWord(1, 'publication') && columns < at;
  if (!token || !hasPlaceholder(token.value) || !isAfterColumns) return undefined;
  if (tokens.find(columns, (_, index) => index >= at) !== at) return undefined;
  return new Fragment([fragment.piece(0, token.start), fragment.piece(token.end, fragment.text.length)]);
}

/** Whether the text is one or more valid statements, or may be once a tool has filled it in. */
export function isWellFormed(fragment: Fragment, variables: PsqlVariables): boolean {
  try {
    return !('error' in parseTemplate(fragment, variables).tree);
  } catch (error) {
    if (error instanceof PastLimit) return true;
    throw error;
  }
}

const queryIn = (node: Node | undefined, tokens: Tokens): Query =>
  readQuery(node, (value) => readExpression(value, tokens, 'text'));

function readSelect(fragment: Fragment): Query | undefined {
  const { tree, tokens } = parseTemplate(fragment, NO_VARIABLES);
  return 'error' in tree ? undefined : queryIn(tree.node, tokens);
}

function readValue(fragment: Fragment): Expr | undefined {
  const { whole } = fragment;
  const query = readSelect(
    new Fragment([{ text: 'SELECT ', place: { ...whole, end: whole.start } }, fragment.piece(0, fragment.text.length)]),
  );
  if (query?.values.length !== 1) return undefined;
  // PL/pgSQL takes `x := name FROM t` too.
  return query.hasFrom ? { kind: 'subquery', isExists: false, span: whole, ...query } : query.values[0]?.value;
}

/** An expression on its own, such as one that a server has printed. */
export function parseExpression(text: string): Expr | undefined {
  return readValue(Fragment.ofFile(new SourceFile('expression', text)));
}

const parsersFor = (isDynamic: boolean): Parsers => ({
  statement: (fragment, missingSemicolon) =>
    new LazyStatement(fragment, 0, fragment.text.length, { variables: NO_VARIABLES, isDynamic, missingSemicolon }),
  query: readSelect,
  expression: readValue,
});
const PARSERS = parsersFor(false);
const DYNAMIC_PARSERS = parsersFor(true);
