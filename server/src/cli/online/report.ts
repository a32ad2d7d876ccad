import { printable } from '../../base/printable';
import { type LiveReport, liveScript } from '../../live/report';
import type { LiveFormat } from '../connections';
import { printReport } from '../report';
import { print, stderr } from '../streams';

export interface LiveReportOptions {
  readonly format: LiveFormat;
  readonly maxWarnings?: number;
}

/** What one command prints beyond its findings. */
interface Additions {
  /** Lines of the text format, above the findings and below them. */
  readonly above?: readonly string[];
  readonly below?: readonly string[];
  /** More fields for JSON. */
  readonly fields?: Readonly<Record<string, unknown>>;
  /** The psql script, in place of one with the best fix of each finding. */
  readonly script?: () => string;
}

/** Prints a report on live databases in any format, and sets the exit status. */
export function printLiveReport(report: LiveReport, options: LiveReportOptions, additions: Additions = {}): void {
  const { findings, failures, notice, unchecked } = report;
  const { format, maxWarnings } = options;
  const { above = [], below = [], script = () => liveScript(report) } = additions;
  const notices = [...(notice ? [notice.text] : []), ...unchecked];
  for (const text of notices) stderr().write(`replint: ${printable(text)}\n`);

  // A clean report must not pass for a comparison that never took place.
  const subject = `${unchecked.length > 0 ? 'what was checked of ' : ''}${report.subject}${notice ? ', each on its own' : ''}`;
  const outcome = {
    findings,
    failures,
    subject: printable(subject),
    isLive: true,
    fields: { notices, ...additions.fields },
  };
  const paragraph = (lines: readonly string[]): string => lines.map((line) => `${printable(line)}\n`).join('');
  if (format === 'psql') printReport(outcome, { format: 'github', maxWarnings }, () => print(script()));
  else if (format !== 'text') printReport(outcome, { format, maxWarnings });
  else printReport(outcome, { format, maxWarnings }, (text) => print(paragraph(above) + text + paragraph(below)));
}
