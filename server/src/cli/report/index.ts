import { printable } from '../../base/printable';
import { plural } from '../../base/wording';
import { print, stderr } from '../streams';
import { formatGithub } from './github';
import { formatJson } from './json';
import { describeFailure, exitStatus, type Format, type Outcome } from './reported';
import { formatSarif } from './sarif';
import { formatText } from './text';

const FORMATTERS = { text: formatText, json: formatJson, sarif: formatSarif, github: formatGithub };

export interface ReportOptions {
  readonly format: Format;
  readonly maxWarnings?: number;
}

/** Prints the findings and concludes. */
export function printReport(
  outcome: Outcome,
  { format, maxWarnings }: ReportOptions,
  write: (text: string) => void = print,
): void {
  write(FORMATTERS[format](outcome));
  concludeReport(outcome, maxWarnings);
}

/** Complains of the failures, and sets the exit status. */
export function concludeReport(outcome: Outcome, maxWarnings = Infinity): void {
  for (const failure of outcome.failures) stderr().write(`replint: ${printable(describeFailure(failure))}\n`);
  const warnings = outcome.findings.filter(({ severity }) => severity === 'warning').length;
  if (warnings > maxWarnings)
    stderr().write(`replint: ${plural(warnings, 'warning')}, and --max-warnings is ${maxWarnings}\n`);
  process.exitCode = exitStatus(outcome, maxWarnings);
}
