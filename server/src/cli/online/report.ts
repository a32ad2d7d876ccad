import { groupBy } from '../../base/collections';
import { printable } from '../../base/printable';
import type { Step } from '../../changes/step';
import { type LiveReport, liveScript } from '../../live/report';
import { describeObject } from '../../postgres/database-object';
import type { LiveFormat } from '../connections';
import { printReport } from '../report';
import { print, stderr } from '../streams';

export interface LiveReportOptions {
  readonly format: LiveFormat;
  readonly maxWarnings?: number;
  readonly remedy?: string;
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
  const { format, maxWarnings, remedy } = options;
  const { above = [], below = [], script: wholeScript = () => liveScript(report) } = additions;
  const script = (): string => (remedy === undefined ? wholeScript() : liveScript(report, stepsOfFix(report, remedy)));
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
  if (format === 'psql' || remedy !== undefined)
    printReport(outcome, { format: 'github', maxWarnings }, () => print(script()));
  else if (format !== 'text') printReport(outcome, { format, maxWarnings });
  else printReport(outcome, { format, maxWarnings }, (text) => print(paragraph(above) + text + paragraph(below)));
}

/** The one fix with these words in its title or its object's name. A few words must not drop every idle slot. */
function stepsOfFix({ findings }: LiveReport, words: string): readonly Step[] {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
  const fits = (name: string): boolean => wordsOf(words).every((word) => wordsOf(name).includes(word));
  const offers = findings.flatMap((finding) =>
    finding.fixes().flatMap(({ title, migration }) => {
      const name = finding.object ? `${title} (${describeObject(finding.object)})` : title;
      return migration && fits(name) ? { name, steps: migration } : [];
    }),
  );
  const [chosen, ...others] = [...groupBy(offers, ({ steps }) => JSON.stringify(steps)).values()].map(
    ([first]) => first,
  );
  if (!chosen) throw new Error('--remedy fits the title of no fix. --format text shows them.');
  if (others.length > 0) {
    const names = [chosen, ...others].map(({ name }) => name).join('; ');
    throw new Error(printable(`--remedy fits several fixes, so add a word or a name: ${names}`));
  }
  return chosen.steps;
}
