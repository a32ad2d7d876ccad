import { loadModule, type Node } from 'libpg-query';
import { Fragment } from '../base/fragment';
import { PastLimit } from '../base/limits';
import { SourceFile, type Span } from '../base/source';
import { type Command, OTHER_READ, OTHER_WRITE, type Statement } from './command';
import type { Expr } from './expression';
import { maskPlaceholders, type PsqlVariables } from './placeholders';
import { type ParseError, parseTree } from './read/ast';
import type { Parsers } from './read/block';
import { readCommand, readSelectedValues } from './read/command';
import { Tokens } from './read/tokens';
import { isPlainWrite, triage } from './read/triage';
import { readUnreadable } from './read/unreadable';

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
  readonly endedBy?: 'next-statement' | 'gexec';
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
    const obvious = cut.endedBy === 'gexec' ? undefined : triage(fragment, cut.isDynamic ? DYNAMIC_PARSERS : PARSERS);
    if (obvious) return obvious;
    const { tree, tokens, isTemplate } = parseTemplate(fragment, cut.variables);
    if ('error' in tree) return readUnreadable(tree, tokens, isTemplate);
    if (cut.endedBy === 'gexec') return { kind: 'run-results', values: readSelectedValues(tree.node, tokens) };
    const command = tree.node ? readCommand(tree.node, tokens) : OTHER_READ;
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
  return {
    tree: masked ? parseTree(masked.text) : tree,
    tokens: new Tokens(masked ?? fragment),
    isTemplate: masked !== undefined,
  };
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

function readValue(fragment: Fragment): Expr | undefined {
  const { whole } = fragment;
  const select = new Fragment([
    { text: 'SELECT ', place: { ...whole, end: whole.start } },
    fragment.piece(0, fragment.text.length),
  ]);
  const { tree, tokens } = parseTemplate(select, NO_VARIABLES);
  const [value, ...others] = 'error' in tree ? [] : readSelectedValues(tree.node, tokens);
  // With a FROM clause the value depends on rows.
  const hasRows =
    tokens.find(0, (_, at) => tokens.isWord(at, 'from') && !tokens.isWord(at - 1, 'distinct')) <= tokens.last;
  return others.length === 0 && !hasRows ? value : undefined;
}

/** An expression on its own, such as one that a server has printed. */
export function parseExpression(text: string): Expr | undefined {
  return readValue(Fragment.ofFile(new SourceFile('expression', text)));
}

const parsersFor = (isDynamic: boolean): Parsers => ({
  statement: (fragment) => new LazyStatement(fragment, 0, fragment.text.length, { variables: NO_VARIABLES, isDynamic }),
  expression: readValue,
});
const PARSERS = parsersFor(false);
const DYNAMIC_PARSERS = parsersFor(true);
