import { groupBy } from '../base/collections';
import type { Edit } from '../base/edits';
import { encloses, type SourceFile, type Span, textOf } from '../base/source';
import type { Topology } from '../replication/topology';
import type { Statement } from '../sql/command';
import { dollarTagAt, isSymbol, isWord, type Token, tokenize } from '../sql/lexer';

/**
 * Whether the text that an edit changes is SQL in that place, and stays so. A name that reaches EXECUTE as an argument
 * or through a variable is a value where it is written, and a quote or a percent sign would break a template.
 */
export function editsSql(topology: Topology, edit: Edit): boolean {
  const { span, text } = edit;
  const around = (topology.derive(statementsByFile).get(span.file) ?? []).filter((each) => isWithin(each.span, span));
  const inner = around.findLast((each) => around.every((other) => encloses(other.span, each.span)));
  const outer = around.find((each) => around.every((other) => encloses(each.span, other.span)));
  if (!inner || !outer) return true;
  const literal = literalAround(span, outer.span);
  const isPlain = !/['%\\\n|]/.test(text + textOf(span));
  if (around.some(({ isDynamic }) => isDynamic))
    return isPlain && (encloses(inner.span, outer.span) || literal?.role === 'template');
  if (literal?.role === 'body') return !/['\\]/.test(text + textOf(span));
  return !literal || inner.command.kind === 'publication' || inner.command.kind === 'subscription';
}

/** An insertion just before or after a statement is no part of it, unless it continues text that EXECUTE runs. */
function isWithin(statement: Span, span: Span): boolean {
  return encloses(statement, span) && !(span.start === statement.end && textOf(statement).endsWith(';'));
}

function statementsByFile({ deployment }: Topology): ReadonlyMap<SourceFile, readonly Statement[]> {
  const statements = new Set(deployment.executions.flatMap(({ outermost, statement }) => [outermost, statement]));
  return groupBy(statements, ({ span }) => span.file);
}

/** The string that holds a span, if any. The dollar-quoted body of a block or routine counts as code. */
function literalAround(span: Span, { start, end }: Span): { role: 'body' | 'template' | 'value' } | undefined {
  const { text } = span.file;
  const tokens = tokenize(text, start, end);
  const at = tokens.findIndex((token) => token.kind === 'string' && token.start < span.start && span.end < token.end);
  const token = tokens[at];
  if (!token) return undefined;
  if (!isWord(tokens[at - 1], 'do', 'as', 'plpgsql')) return { role: isArgument(tokens, at) ? 'value' : 'template' };
  const tag = dollarTagAt(text, token.start);
  if (tag) return literalAround(span, { ...span, start: token.start + tag.length, end: token.end - tag.length });
  const doubledQuotes = text.slice(token.start + 1, span.start).split("''").length - 1;
  return { role: doubledQuotes % 2 === 0 ? 'body' : 'value' };
}

function isArgument(tokens: readonly Token[], at: number): boolean {
  const isFirst = isSymbol(tokens[at - 1], '(') || isSymbol(tokens[at - 1], '[');
  return isFirst ? !isWord(tokens[at - 2], 'format', 'concat', 'execute') : isSymbol(tokens[at - 1], ',');
}
