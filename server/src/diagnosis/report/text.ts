import { printable } from '../../base/printable';
import { plural } from '../../base/wording';
import type { Step } from '../../changes/step';
import { isShort, outlineOf, stepHeading } from '../../changes/step-text';
import type { Advice, Diagnosis, Remedy, Tick, VerdictSeverity, WalReport } from '../diagnosis';
import { describeFigures } from '../figures-text';
import { groupByCause, type StreamGroup } from '../groups';
import {
  describeCertainty,
  describeServer,
  groupTitle,
  isAboutThePair,
  newNotices,
  onceEach,
  otherHolders,
  scriptCommand,
  streamTitle,
} from './wording';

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
  const { servers, streams, wal, seconds } = tick;
  const healthy = streams.filter(({ verdict }) => verdict === 'healthy').length;
  const once = onceEach();
  const advise = (advice: readonly Advice[]): string[] => once(advice).flatMap((each) => adviceLines(each, terminal));
  const isWalFirst = wal?.severity === 'warning';
  const walBlock = (): string[] => (wal ? walLines(wal, advise, terminal) : []);
  const blocks = [
    servers.flatMap((server) => wrap(describeServer(server), '', terminal)),
    tick.notices
      .filter(isAboutThePair)
      .flatMap(({ text }) => wrap(text, '', terminal).map((line) => terminal.paint('yellow', line))),
    isWalFirst ? walBlock() : [],
    ...groupByCause(streams).map((group) => groupLines(group, advise, terminal)),
    isWalFirst ? [] : walBlock(),
    // Where CPU times would change a verdict, its advice says how to get them.
    section('Notes', advise(newNotices(tick).filter(({ id }) => id !== 'cannot-see-cpu')), terminal),
    [
      `${healthy} of ${plural(streams.length, 'stream')} healthy${isWalFirst ? ', and the WAL needs attention' : ''}, from ${seconds} s of samples.`,
    ],
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join('\n')}\n`)
    .join('\n');
}

type Advise = (advice: readonly Advice[]) => string[];

function walLines(wal: WalReport, advise: Advise, terminal: Terminal): string[] {
  const state = wal.severity === 'warning' ? `: ${terminal.paint('yellow', 'needs attention')}` : '';
  return [
    `${terminal.paint('bold', 'WAL')}${state}`,
    ...[wal.summary, ...otherHolders(wal)].flatMap((text) => wrap(text, '  ', terminal)),
    ...section('  What to do', advise(wal.advice), terminal),
  ];
}

function groupLines(group: StreamGroup, advise: Advise, terminal: Terminal): string[] {
  const [stream] = group;
  const bullets = (items: readonly string[]): string[] => items.flatMap((item) => wrap(item, '  - ', terminal));
  const figureLines = (each: Diagnosis): string[] => {
    const figures = describeFigures(each.figures).map(({ label, value }) => `${label}: ${value}.`);
    const words = [...(group.length > 1 ? [`${streamTitle(each)}.`] : []), ...figures];
    return words.length > 0 ? wrap(words.join(' '), '  ', terminal) : [];
  };
  const isPlain = stream.verdict === 'healthy' && stream.confidence === 'high' && stream.advice.length === 0;
  const verdict = terminal.paint(COLOURS[stream.severity], stream.verdict);
  return [
    `${terminal.paint('bold', printable(groupTitle(group)))}: ${verdict} (${describeCertainty(stream)})`,
    ...wrap(stream.summary, '  ', terminal),
    ...group.flatMap(figureLines),
    ...section('  Evidence', isPlain ? [] : bullets(stream.evidence), terminal),
    ...section('  What to do', advise(stream.advice), terminal),
    ...section('  What will not help', bullets(stream.willNotHelp), terminal),
  ];
}

function section(heading: string, lines: readonly string[], terminal: Terminal): string[] {
  return lines.length > 0 ? [terminal.paint('bold', heading), ...lines] : [];
}

function adviceLines({ text, remedy }: Advice, terminal: Terminal): string[] {
  const mark = remedy?.isRecommended && !isShort(remedy) ? 'Recommended: ' : '';
  return [...wrap(mark + text, '  - ', terminal), ...(remedy ? remedyLines(remedy, terminal) : [])];
}

/** A long remedy shows its outline if it is recommended, and otherwise only how to get it. SQL is never wrapped. */
function remedyLines(remedy: Remedy, terminal: Terminal): string[] {
  const { steps, isRecommended } = remedy;
  const entry = (number: string, text: string, step?: Step): string[] => [
    ...wrap(text, `    ${number}. `, terminal),
    ...(step?.sql?.split('\n') ?? []).map((line) => `         ${terminal.paint('cyan', printable(line))}`),
  ];
  if (isShort(remedy))
    return steps.flatMap((step, at) => entry(`${at + 1}`, `${stepHeading(step)}. ${step.why}`, step));

  // The first step may be the repair of a filter, which a reader wants to see.
  const [shown] = steps
    .slice(0, 1)
    .filter((step) => !step.sql?.startsWith('DO ') && isShort({ steps: [step], isRecommended: false }));
  const outline = outlineOf(steps).flatMap(({ number, text }) =>
    entry(number, text, number === '1' ? shown : undefined),
  );
  const pointer = `${scriptCommand(remedy)} prints ${isRecommended ? 'these steps with all their SQL' : 'the steps'}, as one script.`;
  return [...(isRecommended ? outline : []), ...wrap(pointer, '    ', terminal)];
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
