import { groupBy } from '../base/collections';
import type { Edit } from '../base/edits';
import { sentTextOf, type SourceFile, type Span, textOf } from '../base/source';
import type { Execution, Site } from '../catalog/model/objects';
import { type Script, statementsOf } from '../project/plan';
import type { Topology } from '../replication/topology';
import type { Command, Statement } from '../sql/command';
import { endOfLine, tokenize } from '../sql/lexer';
import type { NodeSql } from './fix';
import { blockPositionOf, fileGuardsOf, type Guard, scriptThatRan } from './guards';

/** A statement of a file or of a DO block. */
interface Standing {
  readonly span: Span;
  readonly isInBlock?: boolean;
}

/** SQL and the statement beside which it is to stand. */
export interface Insertion extends NodeSql, Standing {
  /** The execution of that statement, which says on which node the file is at that place. */
  readonly execution: Execution;
  readonly guards: readonly Guard[];
}

/**
 * Where SQL can go once `site` has run: within its guard, and below any rename that gives the SQL one of its names.
 * Undefined if it must run outside a transaction and the file has no such place.
 */
export function placeAfter(
  topology: Topology,
  site: Site,
  { node, sql }: NodeSql,
  outsideTransaction: boolean,
): Insertion | undefined {
  const execution = lastObstacle(topology, site.execution, { node, sql }) ?? site.execution;
  const script = scriptThatRan(execution);
  // Without directives a file runs on one database, whatever a comment in it may say.
  if (!script || (execution.node !== node && !script.traits.namesItsNodes)) return undefined;
  // A snapshot says in directives what its subscriptions have picked up.
  if (outsideTransaction && script.directives.some(({ kind }) => kind === 'snapshot')) return undefined;
  if (wouldBeWrapped(execution, script) && (outsideTransaction || needsNoTransaction(execution.outermost)))
    return undefined;
  if (!outsideTransaction) return placeBeside(execution, { node, sql });
  const span = endOfTransaction(execution, script)?.span;
  return span && { node, sql, span, execution, guards: fileGuardsOf(execution) };
}

/** Beside the execution's DO block, or inside it where the block has a guard or `staysClose` asks for that. */
export function placeBeside(execution: Execution, { node, sql }: NodeSql, staysClose = false): Insertion {
  const { step, guards } = blockPositionOf(execution);
  const outside = { node, sql, execution, span: execution.outermost.span, guards: fileGuardsOf(execution) };
  // PL/pgSQL wants PERFORM for SELECT, and a dollar quote could end the block's own.
  const fitsInBlock = node === execution.node && !/^SELECT |\$\w*\$/m.test(sql);
  if (!step || !fitsInBlock || (guards.length === 0 && !staysClose)) return outside;
  return { ...outside, span: step, isInBlock: true, guards: [...outside.guards, ...guards] };
}

/** The last execution after `from` that the SQL has to follow, although the final state does not show it. */
function lastObstacle(topology: Topology, from: Execution, { node, sql }: NodeSql): Execution | undefined {
  const obstacles = topology.derive(obstaclesByCause);
  const causes = [from.outermost.span.file, ...new Set(tokenize(sql).map((token) => token.value))];
  const last = causes
    .flatMap((cause) => obstacles.get(cause)?.findLast((execution) => execution.node === node) ?? [])
    .reduce((latest, execution) => (execution.order > latest.order ? execution : latest), from);
  return last === from ? undefined : last;
}

/** Renames by the name that they give, ENABLE by its subscription, and rollbacks by their file. */
function obstaclesByCause({ deployment }: Topology): ReadonlyMap<string | SourceFile | undefined, Execution[]> {
  return groupBy(deployment.executions, ({ statement: { command }, outermost }) => {
    // What is rolled back still has to run, and could clash with the fix or take it along.
    if (command.kind === 'transaction') return command.verb.startsWith('rollback') ? outermost.span.file : undefined;
    if (command.kind === 'subscription') return command.verb === 'enable' ? command.subscription.name : undefined;
    return 'to' in command ? command.to.name : undefined;
  });
}

/** Many tools run a lone statement as it is, and two or more in a transaction. */
function wouldBeWrapped({ history }: Execution, script: Script): boolean {
  return history.tool?.optOutAdvice !== undefined && statementsOf(script).length === 1;
}

function needsNoTransaction({ command, span }: Statement): boolean {
  return command.kind === 'subscription' || /\bconcurrently\b/i.test(textOf(span));
}

/** The execution's own statement, or the COMMIT that ends its transaction block. */
function endOfTransaction({ outermost }: Execution, { entries }: Script): Statement | undefined {
  let isWrapped = false;
  let isInBlock = false;
  let isPast = false;
  for (const entry of entries) {
    if (entry.kind === 'section') isWrapped = entry.wrapped;
    if (entry.kind !== 'statement') continue;
    isInBlock = staysInBlock(entry.command, isInBlock);
    isPast ||= entry === outermost;
    if (isPast && isWrapped) return undefined;
    if (isPast && !isInBlock) return entry;
  }
  return undefined;
}

function staysInBlock(command: Command, wasInBlock: boolean): boolean {
  if (command.kind !== 'transaction') return wasInBlock;
  return command.verb === 'commit' || command.verb === 'rollback'
    ? command.chain
    : wasInBlock || command.verb === 'begin';
}

/** One edit for each place, with directives around what belongs to another node. */
export function insertionEdits(insertions: readonly Insertion[]): Edit[] {
  return [...groupBy(insertions, ({ span }) => `${span.end} ${span.file.path}`).values()].flatMap((group) => {
    const [below] = group;
    const home = below.execution.node;
    const lines: string[] = [];
    let current = home;
    for (const { node, sql } of group) {
      if (node !== current) lines.push(`-- replint-node ${node}`);
      lines.push(sql);
      current = node;
    }
    const { file, end } = below.span;
    if (current !== home && file.text.slice(end).trim() !== '') lines.push(`-- replint-node ${home}`);
    return insertBelow(below, lines.join('\n'));
  });
}

/** Adds lines below a statement, leaving a comment or psql command on its line where it is. */
export function insertBelow(standing: Standing, sql: string): Edit[] {
  const { span } = standing;
  // In a string of code, the rest of the line is not SQL.
  if (sentTextOf(span)) return [{ span, text: `${textOf(span).replace(/;?$/, ';')}\n${sql}` }];
  const { file, end } = span;
  const rest = file.text.slice(end, endOfLine(file.text, end));
  const isLastOnLine = /^\s*(?:$|--|\\)/.test(rest);
  const at = isLastOnLine ? end + rest.length : end;
  const text = `\n${indentedLike(standing, sql)}${isLastOnLine ? '' : '\n'}`;
  if (textOf(span).endsWith(';') || /^\s*\\/.test(rest)) return [{ span: { file, start: at, end: at }, text }];
  return [{ span: { file, start: end, end: at }, text: `;${file.text.slice(end, at)}${text}` }];
}

/** Adds lines above a statement, and above the suppression comments that belong to it. */
export function insertAbove(standing: Standing, sql: string): Edit {
  const { span } = standing;
  if (sentTextOf(span)) return { span, text: `${sql}\n${textOf(span)}` };
  const { file } = span;
  let { line } = file.positionAt(span.start);
  const isFirstOnLine = file.text.slice(file.lineSpan(line).start, span.start).trim() === '';
  while (line > 0 && /^\s*--\s*replint-ignore\s/.test(textOf(file.lineSpan(line - 1)))) line--;
  const at = isFirstOnLine ? file.lineSpan(line).start : span.start;
  return { span: { file, start: at, end: at }, text: `${isFirstOnLine ? indentedLike(standing, sql) : sql}\n` };
}

function indentedLike({ span: { file, start }, isInBlock }: Standing, sql: string): string {
  const indent = isInBlock && /^[ \t]*/.exec(textOf(file.lineSpan(file.positionAt(start).line)))?.[0];
  return indent ? sql.replace(/^/gm, indent) : sql;
}

/** Takes a statement out, with its line if nothing else is on it. */
export function removal({ span }: Statement): Edit {
  const { file, start, end } = span;
  const lineStart = file.lineSpan(file.positionAt(start).line).start;
  const nextLine = file.lineSpan(file.positionAt(end).line + 1).start;
  const isAlone = (file.text.slice(lineStart, start) + file.text.slice(end, nextLine)).trim() === '';
  return { span: isAlone ? { file, start: lineStart, end: nextLine } : span, text: '' };
}
