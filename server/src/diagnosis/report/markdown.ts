import { printable } from '../../base/printable';
import type { Step } from '../../changes/step';
import { stepHeading } from '../../changes/step-text';
import { type Advice, type Diagnosis, type Tick, VERDICTS } from '../diagnosis';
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
  streamTitle,
} from './wording';

type Advise = (advice: readonly Advice[]) => string[];

export function markdownReport(tick: Tick): string {
  const { wal } = tick;
  const once = onceEach();
  const advise: Advise = (advice) => once(advice).flatMap(adviceBlocks);
  const blocks = [
    '# Replint diagnosis',
    `${tick.seconds} s of samples, ending ${new Date(tick.time).toISOString()}.`,
    list(tick.servers.map(describeServer)),
    ...tick.notices.filter(isAboutThePair).map(({ text }) => `**${escape(text)}**`),
    ...(wal
      ? ['## WAL', escape(wal.summary), list(otherHolders(wal)), ...section('### What to do', advise(wal.advice))]
      : []),
    ...groupByCause(tick.streams).flatMap((group) => groupBlocks(group, advise)),
    ...section('## Notes', advise(newNotices(tick))),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function groupBlocks(group: StreamGroup, advise: Advise): string[] {
  const [stream] = group;
  return [
    `## ${escape(groupTitle(group))}: ${VERDICTS[stream.verdict].title}`,
    escape(stream.summary),
    `Verdict \`${stream.verdict}\`, ${describeCertainty(stream)}.`,
    ...group.map((each) => figureTable(each, group.length > 1 ? streamTitle(each) : 'Figure')),
    ...section('### Evidence', [list(stream.evidence)]),
    ...section('### What to do', advise(stream.advice)),
    ...section('### What will not help', [list(stream.willNotHelp)]),
  ];
}

function figureTable({ figures }: Diagnosis, heading: string): string {
  const rows = describeFigures(figures).map(({ label, value }) => `| ${escape(label)} | ${escape(value)} |`);
  return rows.length > 0 ? [`| ${escape(heading)} | Value |`, '| --- | --- |', ...rows].join('\n') : '';
}

function section(heading: string, blocks: readonly string[]): string[] {
  return blocks.some(Boolean) ? [heading, ...blocks] : [];
}

function list(items: readonly string[]): string {
  return items.map((item) => `- ${escape(item)}`).join('\n');
}

function adviceBlocks({ text, remedy }: Advice): string[] {
  const marked = remedy && !remedy.isRecommended ? `${text} (Optional.)` : text;
  return [list([marked]), ...(remedy?.steps.flatMap(stepBlocks) ?? [])];
}

function stepBlocks(step: Step, at: number): string[] {
  const { sql = '', why } = step;
  const number = `  ${at + 1}. `;
  const longestRun = Math.max(2, ...(sql.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  const lines = [`${fence}sql`, ...sql.split('\n').map(printable), fence];
  const code = lines.map((line) => ' '.repeat(number.length) + line).join('\n');
  return [number + escape(`${stepHeading(step)}. ${why}`), sql && code];
}

/** An underscore inside a word is no markup, and names read better without a backslash there. */
function escape(text: string): string {
  return printable(text).replace(/[\\`*[\]<>|&~#$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?=\/\/)/gu, '\\$&');
}
