import type { Edit } from '../base/edits';
import { encloses, type Span, touches } from '../base/source';
import type { Script } from '../project/plan';
import type { Finding } from '../review/finding';
import type { Review } from '../review/workspace';
import { dollarTagAt, tokenize } from '../sql/lexer';
import { statementsBothWays, stepsIn } from './cursor';

/** Silences the finding's rule on its statement. Undefined for a finding that is in no statement. */
export function suppressionEdit(review: Review, { rule, span }: Finding): Edit | undefined {
  const script = review.scriptOf(span.file.path);
  if (script?.code) return script.code.commentAbove(span.start, `replint-ignore ${rule}`);
  const outermost =
    script && statementsBothWays(script).findLast((statement) => touches(statement.span, span.start))?.span;
  if (!outermost) return undefined;
  const statement = innerStatement(review, outermost, span) ?? outermost;
  const lastRule = ruleListOf(script, statement)?.at(-1)?.span;
  if (lastRule) return { span: { ...lastRule, start: lastRule.end }, text: `, ${rule}` };

  const { file, start } = statement;
  const lead = file.text.slice(file.lineSpan(file.positionAt(start).line).start, start);
  const indent = /^[ \t]*/.exec(lead)?.[0] ?? '';
  // On a line with another statement, the comment would be taken to mean that one.
  const opening = lead === indent ? '' : file.eol + indent;
  const from = lead === indent ? start : start - (lead.length - lead.trimEnd().length);
  return { span: { file, start: from, end: start }, text: `${opening}-- replint-ignore ${rule}${file.eol}${indent}` };
}

/** The statement within a DO block. A comment can go only into a dollar-quoted body, and not into what EXECUTE runs. */
function innerStatement(review: Review, block: Span, at: Span): Span | undefined {
  const { file } = block;
  const body = tokenize(file.text, block.start, block.end).find(({ start, end }) => start < at.start && at.start < end);
  if (!body || dollarTagAt(file.text, body.start) === undefined) return undefined;
  const executions = stepsIn(review.topologiesOf(file.path)[0], file);
  const inner = executions.find(
    ({ statement, outermost }) => statement !== outermost && !statement.isDynamic && encloses(statement.span, at),
  );
  return inner?.statement.span;
}

/** The rules of a `replint-ignore` on the line above the statement. */
function ruleListOf({ directives }: Script, { file, start }: Span): readonly { span: Span }[] | undefined {
  const above = directives.findLast(({ span }) => span.end <= start);
  if (above?.kind !== 'ignore' || file.text.slice(above.span.end, start).trim() !== '') return undefined;
  const line = file.lineSpan(file.positionAt(above.span.start).line);
  return file.text.slice(line.start, above.span.start).trim() === '' ? above.rules : undefined;
}
