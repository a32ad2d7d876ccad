import { printable } from '../../base/printable';
import { plural } from '../../base/wording';
import type { Advice, Diagnosis, Tick, VerdictSeverity } from '../diagnosis';
import { describeFigures } from '../figures-text';
import { describeCertainty, describeServer, newNotices, sqlLines, streamTitle } from './wording';

type Style = 'bold' | 'red' | 'yellow' | 'cyan' | 'green';

interface Terminal {
  /** Infinity where the output is not a terminal, so that a sentence stays on one line for grep. */
  readonly width: number;
  paint(style: Style, text: string): string;
}

/** Any space but one before a unit, so that "88 MB" stays on one line. */
const BREAK = / (?!(?:[kMGT]?B|s|min|h|days)\b)/;

const COLOURS: Readonly<Record<VerdictSeverity, Style>> = {
  error: 'red',
  warning: 'yellow',
  info: 'cyan',
  ok: 'green',
};

export function textReport(tick: Tick, terminal: Terminal): string {
  const healthy = tick.streams.filter(({ verdict }) => verdict === 'healthy').length;
  // Where CPU times would change a verdict, its advice says how to get them.
  const notices = newNotices(tick)
    .filter(({ id }) => id !== 'cannot-see-cpu')
    .flatMap((notice) => adviceLines(notice, terminal));
  const blocks = [
    tick.servers.flatMap((server) => wrap(describeServer(server), '', terminal)),
    ...tick.streams.map((stream) => streamLines(stream, terminal)),
    section('Notes', notices, terminal),
    [`${healthy} of ${plural(tick.streams.length, 'stream')} healthy, from ${tick.seconds} s of samples.`],
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join('\n')}\n`)
    .join('\n');
}

function streamLines(stream: Diagnosis, terminal: Terminal): string[] {
  const figures = describeFigures(stream.figures).map(({ label, value }) => `${label}: ${value}`);
  const bullets = (items: readonly string[]): string[] => items.flatMap((item) => wrap(item, '  - ', terminal));
  const isPlain = stream.verdict === 'healthy' && stream.confidence === 'high' && stream.advice.length === 0;
  const verdict = terminal.paint(COLOURS[stream.severity], stream.verdict);
  return [
    `${terminal.paint('bold', printable(streamTitle(stream)))}: ${verdict} (${describeCertainty(stream)})`,
    ...wrap(stream.summary, '  ', terminal),
    ...(figures.length > 0 ? wrap(`${figures.join('. ')}.`, '  ', terminal) : []),
    ...section('  Evidence', isPlain ? [] : bullets(stream.evidence), terminal),
    ...section(
      '  What to do',
      stream.advice.flatMap((advice) => adviceLines(advice, terminal)),
      terminal,
    ),
    ...section('  What will not help', bullets(stream.willNotHelp), terminal),
  ];
}

function section(heading: string, lines: readonly string[], terminal: Terminal): string[] {
  return lines.length > 0 ? [terminal.paint('bold', heading), ...lines] : [];
}

/** SQL is never wrapped, so that it can be copied. */
function adviceLines(advice: Advice, terminal: Terminal): string[] {
  const code = sqlLines(advice).map((line) => `      ${terminal.paint('cyan', printable(line))}`);
  return [...wrap(advice.text, '  - ', terminal), ...code];
}

function wrap(text: string, lead: string, { width }: Terminal): string[] {
  const lines: string[] = [];
  for (const word of printable(text).split(BREAK)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push((last === undefined ? lead : ' '.repeat(lead.length)) + word);
  }
  return lines;
}
