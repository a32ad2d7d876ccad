import { LIMITS } from '../base/limits';
import { sentTextOf, type SourceFile, type Span, touches } from '../base/source';
import type { Catalog } from '../catalog/model/catalog';
import type { Execution } from '../catalog/model/objects';
import { NEWEST_VERSION } from '../postgres/versions';
import { type Script, statementsOf } from '../project/plan';
import type { Topology } from '../replication/topology';
import type { Review } from '../review/workspace';
import type { Statement } from '../sql/command';
import { dollarTagAt, endOfBlockComment, endOfLine, isSymbol, isWord, type Token, tokenize } from '../sql/lexer';

/** A place in a file. Its statement is read as tokens, so it need be neither whole nor accepted. */
export interface Cursor {
  readonly review: Review;
  readonly script: Script;
  readonly file: SourceFile;
  readonly offset: number;
  /** Undefined, like `catalog`, for a file that is part of no review. */
  readonly topology: Topology | undefined;
  /** The final state of the node that the statement runs on. */
  readonly catalog: Catalog | undefined;
  readonly version: number;
  /** The innermost statement that ran here. */
  readonly execution: Execution | undefined;
  /** The tokens of the innermost statement, without its semicolon. */
  readonly tokens: readonly Token[];
  /** The comment that the cursor is in. */
  readonly comment: Span | undefined;
}

export function cursorAt(review: Review, path: string, offset: number): Cursor | undefined {
  const script = review.scriptOf(path);
  if (!script) return undefined;
  const { file } = script;
  // A migration in code has its statements only once it has been replayed.
  const [topology] = review.topologiesOf(path);
  const { start, end } = script.code ? sqlStringAt(script, offset) : statementUpTo(script, offset);
  if (end - start > LIMITS.statementCharacters) return undefined;

  const executions = stepsIn(topology, file).filter(({ statement }) => touches(statement.span, offset));
  const execution = executions.find(({ statement, outermost }) => statement !== outermost) ?? executions.at(-1);
  const node = execution?.node ?? nodeAt(script, offset, topology);
  const catalog = topology?.deployment.catalogs.get(node);
  const version = catalog?.version ?? topology?.deployment.plan.options.versionOf(node) ?? NEWEST_VERSION;
  return {
    review,
    script,
    file,
    offset,
    topology,
    catalog,
    version,
    execution,
    ...readAround(file, start, end, offset),
  };
}

/** The last statement that starts before the offset, and whatever has been typed after it. */
function statementUpTo(script: Script, offset: number): Omit<Span, 'file'> {
  const span = statementsBothWays(script).findLast((statement) => statement.span.start <= offset)?.span;
  return { start: span?.start ?? 0, end: Math.max(span?.end ?? 0, offset) };
}

/** In a migration in code, only the inside of a string that is sent may be read as SQL. */
function sqlStringAt(script: Script, offset: number): Omit<Span, 'file'> {
  const isHere = ({ span }: Statement): boolean => touches(span, offset) && sentTextOf(span)?.form !== 'generated';
  return statementsBothWays(script).find(isHere)?.span ?? { start: offset, end: offset };
}

/** A script's up and down statements, in the order in which they stand in the file. */
export function statementsBothWays(script: Script): Statement[] {
  return [...statementsOf(script), ...script.downStatements].sort((a, b) => a.span.start - b.span.start);
}

export function stepsIn(topology: Topology | undefined, file: SourceFile): Execution[] {
  return topology?.deployment.executions.filter(({ statement }) => statement.span.file === file) ?? [];
}

function nodeAt(script: Script, offset: number, topology: Topology | undefined): string {
  const directive = script.directives.findLast(({ kind, span }) => kind === 'node' && span.start < offset);
  if (directive?.kind === 'node') return directive.node;
  const history = topology?.deployment.plan.histories.find(({ scripts }) =>
    scripts.some(({ file }) => file === script.file),
  );
  return history?.node ?? 'publisher';
}

function readAround(file: SourceFile, start: number, end: number, offset: number): Pick<Cursor, 'tokens' | 'comment'> {
  const all = tokenize(file.text, start, end);
  const previous = all.findLastIndex((token) => token.start < offset);
  const token = all[previous];
  const body = token && bodyOf(file.text, token, all[previous - 1]);
  if (body && body.start <= offset && offset <= body.end) return readAround(file, body.start, body.end, offset);

  const first = all.findLastIndex((each, at) => at <= previous && isSymbol(each, ';')) + 1;
  const last = all.findIndex((each, at) => at > previous && isSymbol(each, ';'));
  return {
    tokens: all.slice(first, last < 0 ? undefined : last),
    comment: commentAt(file, token?.end ?? start, offset),
  };
}

/** The inside of a string that holds statements: the body of a DO block or function, or what EXECUTE runs. */
function bodyOf(text: string, token: Token, before: Token | undefined): { start: number; end: number } | undefined {
  if (token.kind !== 'string') return undefined;
  const tag = dollarTagAt(text, token.start);
  const isCode = /^\s*(?:create|alter|drop)\s/i.test(token.value) || (tag && isWord(before, 'do', 'as', 'plpgsql'));
  if (!isCode) return undefined;
  const start = tag ? token.start + tag.length : text.indexOf("'", token.start) + 1;
  const closing = tag ?? "'";
  return { start, end: text.endsWith(closing, token.end) ? Math.max(start, token.end - closing.length) : token.end };
}

/** Between `from` and the cursor there are only spaces and comments. */
function commentAt(file: SourceFile, from: number, offset: number): Span | undefined {
  const { text } = file;
  for (let start = from; start < offset; start++) {
    const isLine = text.startsWith('--', start);
    if (!isLine && !text.startsWith('/*', start)) continue;
    const closed = isLine ? endOfLine(text, start) : endOfBlockComment(text, start);
    const end = closed < 0 ? text.length : closed;
    if (offset < end || (offset === end && (isLine || closed < 0))) return { file, start, end };
    start = end - 1;
  }
  return undefined;
}

/** The index of the word, name or literal under the cursor, or failing that just before it; -1 if there is none. */
export function tokenIndexAt({ tokens, offset }: Cursor): number {
  return tokens.findLastIndex(
    ({ kind, start, end }) => start <= offset && offset <= end && kind !== 'punctuation' && kind !== 'operator',
  );
}

export function spanOf({ file }: Cursor, first: Token, last: Token = first): Span {
  return { file, start: first.start, end: last.end };
}
