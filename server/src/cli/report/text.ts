import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { printable } from '../../base/printable';
import type { Span } from '../../base/source';
import { plural } from '../../base/wording';
import type { Fix } from '../../changes/fix';
import { stepLines } from '../../changes/step-text';
import { describeObject } from '../../postgres/database-object';
import { withoutSecrets } from '../../postgres/secrets';
import type { Finding } from '../../review/finding';
import type { Severity } from '../../rules/rule';
import { canOpen, locate, type Outcome } from './reported';

const WORST_FIRST = ['error', 'warning', 'info'] as const;
const COLOURS = { error: 'red', warning: 'yellow', info: 'blue' } as const;
const NOUNS: Record<Severity, string> = { error: 'error', warning: 'warning', info: 'note' };
// How much of a long line is shown on each side of where the range starts.
const [BEFORE, AFTER] = [80, 100];
const MAX_RELATED = 5;

export function formatText({ findings, subject, failures, isLive = false }: Outcome): string {
  const counts = WORST_FIRST.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [plural(count, NOUNS[severity])] : [];
  });
  const blocks = findings.map((finding) => formatFinding(finding, isLive));
  const verdict = counts.length > 0 ? counts.join(', ') : 'No problems';
  const gaps = failures.length > 0 ? `, but ${plural(failures.length, 'part')} could not be reviewed` : '';
  const [worst] = WORST_FIRST.flatMap((severity) => findings.find((finding) => finding.severity === severity) ?? []);
  const more = worst ? styleText('dim', `\nRead more with: replint explain ${worst.rule}`) : '';
  return `${blocks.join('')}${styleText('bold', `${verdict} in ${subject}${gaps}.`)}${more}\n`;
}

function formatFinding(finding: Finding, isLive: boolean): string {
  const { rule, severity, span, message, help, object } = finding;
  const [fix, ...others] = finding.fixes().filter(({ migration }) => !isLive || migration);
  const label = (word: string, text: string): string => `  ${styleText('cyan', `${word}:`)} ${printable(text)}`;
  const heading =
    isLive && object
      ? [...(canOpen(span, isLive) ? [fileLineColumn(span)] : []), describeObject(object)]
      : [fileLineColumn(span)];
  const related = finding.related.filter((other) => canOpen(other.span, isLive));
  const lines = [
    `${styleText('bold', printable(heading.join(': ')))}: ${styleText(COLOURS[severity], severity)} ${styleText('dim', rule)}`,
    `  ${printable(message)}`,
    ...(canOpen(span, isLive) ? frame(span, severity) : []),
    ...related.slice(0, MAX_RELATED).map((other) => label('see', `${fileLineColumn(other.span)}: ${other.message}`)),
    ...(related.length > MAX_RELATED
      ? [label('see', `${related.length - MAX_RELATED} more, which --format json lists`)]
      : []),
    ...(help ? [label('help', help)] : []),
    ...(fix ? [label('fix', `${fix.title}${isLive ? '' : howToApply(fix)}`)] : []),
    ...(isLive ? [...stepsOf(fix), ...others.flatMap((other) => [label('or', other.title), ...stepsOf(other)])] : []),
  ];
  return `${lines.join('\n')}\n\n`;
}

function howToApply({ safety, edits }: Fix): string {
  if (edits.length === 0) return ' (--format psql prints its steps)';
  return safety === 'safe' ? ' (--fix applies it)' : '';
}

function stepsOf(fix: Fix | undefined): string[] {
  return stepLines(fix?.migration ?? []).map((line) => `    ${line}`);
}

function fileLineColumn(span: Span): string {
  const { file, line, column } = locate(span);
  return `${file}:${line}:${column}`;
}

/** The line on which the range starts, with carets under the range. */
function frame({ file, start, end }: Span, severity: Severity): string[] {
  const { line } = file.positionAt(start);
  const whole = file.lineSpan(line);
  const [from, to] = [Math.max(whole.start, start - BEFORE), Math.min(whole.end, start + AFTER)];
  const shown = printable(withoutSecrets({ file, start: from, end: to }));
  const lead = from > whole.start ? '…' : '';
  const carets = '^'.repeat(Math.max(1, stringWidth(shown.slice(start - from, end - from))));
  const number = String(line + 1).padStart(5);
  return [
    `${styleText('dim', `${number} |`)} ${lead}${shown}${to < whole.end ? '…' : ''}`,
    `${styleText('dim', `${' '.repeat(number.length)} |`)} ${' '.repeat(stringWidth(lead + shown.slice(0, start - from)))}${styleText(COLOURS[severity], carets)}`,
  ];
}
