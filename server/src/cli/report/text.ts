import { styleText } from 'node:util';
import stringWidth from 'string-width';
import { groupBy } from '../../base/collections';
import { printable } from '../../base/printable';
import type { Span } from '../../base/source';
import { plural } from '../../base/wording';
import type { Fix } from '../../changes/fix';
import { describeObject } from '../../postgres/database-object';
import { withoutSecrets } from '../../postgres/secrets';
import type { Finding } from '../../review/finding';
import type { Severity } from '../../rules/rule';
import { FixPrinter } from './live-fixes';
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
  const blocks = isLive ? liveBlocks(findings) : findings.map(fileBlock);
  const verdict = counts.length > 0 ? counts.join(', ') : 'No problems';
  const gaps = failures.length > 0 ? `, but ${plural(failures.length, 'part')} could not be reviewed` : '';
  const [worst] = WORST_FIRST.flatMap((severity) => findings.find((finding) => finding.severity === severity) ?? []);
  const more = worst ? styleText('dim', `\nRead more with: replint explain ${worst.rule}`) : '';
  return `${blocks.join('')}${styleText('bold', `${verdict} in ${subject}${gaps}.`)}${more}\n`;
}

function fileBlock(finding: Finding): string {
  const [fix] = finding.fixes();
  const fixLines = fix ? [label('fix', `${fix.title}${howToApply(fix)}`)] : [];
  return block([heading(finding, false), ...body(finding, false), ...fixLines]);
}

/** Findings that differ only in their object, as those of a split's publications do, share one block. */
function liveBlocks(findings: readonly Finding[]): string[] {
  const printer = new FixPrinter(label);
  const described = findings.map((finding) => ({
    finding,
    lines: body(finding, true),
    fixes: finding.fixes().filter(({ migration }) => migration),
  }));
  const groups = groupBy(described, ({ lines, fixes }) =>
    JSON.stringify([lines, fixes.map(({ migration }) => migration)]),
  );
  return [...groups.values()].map((group) => {
    const [{ lines, fixes }] = group;
    return block([...group.map(({ finding }) => heading(finding, true)), ...lines, ...printer.linesOf(fixes)]);
  });
}

function block(lines: readonly string[]): string {
  return `${lines.join('\n')}\n\n`;
}

function label(word: string, text: string): string {
  return `  ${styleText('cyan', `${word}:`)} ${printable(text)}`;
}

function heading({ rule, severity, span, object }: Finding, isLive: boolean): string {
  const places =
    isLive && object
      ? [...(canOpen(span, isLive) ? [fileLineColumn(span)] : []), describeObject(object)]
      : [fileLineColumn(span)];
  return `${styleText('bold', printable(places.join(': ')))}: ${styleText(COLOURS[severity], severity)} ${styleText('dim', rule)}`;
}

function body(finding: Finding, isLive: boolean): string[] {
  const { severity, span, message, help } = finding;
  const related = finding.related.filter((other) => canOpen(other.span, isLive));
  return [
    `  ${printable(message)}`,
    ...(canOpen(span, isLive) ? frame(span, severity) : []),
    ...related.slice(0, MAX_RELATED).map((other) => label('see', `${fileLineColumn(other.span)}: ${other.message}`)),
    ...(related.length > MAX_RELATED
      ? [label('see', `${related.length - MAX_RELATED} more, which --format json lists`)]
      : []),
    ...(help ? [label('help', help)] : []),
  ];
}

function howToApply({ safety, edits }: Fix): string {
  if (edits.length === 0) return ' (--format psql prints its steps)';
  return safety === 'safe' ? ' (--fix applies it)' : '';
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
