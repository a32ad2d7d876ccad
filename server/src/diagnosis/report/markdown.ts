import { printable } from '../../base/printable';
import { type Advice, type Diagnosis, type Tick, VERDICTS } from '../diagnosis';
import { describeFigures } from '../figures-text';
import { describeCertainty, describeServer, newNotices, sqlLines, streamTitle } from './wording';

export function markdownReport(tick: Tick): string {
  const blocks = [
    '# Replint diagnosis',
    `${tick.seconds} s of samples, ending ${new Date(tick.time).toISOString()}.`,
    list(tick.servers.map(describeServer)),
    ...tick.streams.flatMap(streamBlocks),
    ...section('## Notes', newNotices(tick).flatMap(adviceBlocks)),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function streamBlocks(stream: Diagnosis): string[] {
  const rows = describeFigures(stream.figures).map(({ label, value }) => `| ${escape(label)} | ${escape(value)} |`);
  return [
    `## ${escape(streamTitle(stream))}: ${VERDICTS[stream.verdict].title}`,
    escape(stream.summary),
    `Verdict \`${stream.verdict}\`, ${describeCertainty(stream)}.`,
    rows.length > 0 ? ['| Figure | Value |', '| --- | --- |', ...rows].join('\n') : '',
    ...section('### Evidence', [list(stream.evidence)]),
    ...section('### What to do', stream.advice.flatMap(adviceBlocks)),
    ...section('### What will not help', [list(stream.willNotHelp)]),
  ];
}

function section(heading: string, blocks: readonly string[]): string[] {
  return blocks.some(Boolean) ? [heading, ...blocks] : [];
}

function list(items: readonly string[]): string {
  return items.map((item) => `- ${escape(item)}`).join('\n');
}

function adviceBlocks(advice: Advice): string[] {
  const { text, sql } = advice;
  if (!sql) return [list([text])];
  const longestRun = Math.max(2, ...(sql.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  const lines = [`${fence}sql`, ...sqlLines(advice).map(printable), fence];
  return [list([text]), lines.map((line) => `  ${line}`).join('\n')];
}

/** An underscore inside a word is no markup, and names read better without a backslash there. */
function escape(text: string): string {
  return printable(text).replace(/[\\`*[\]<>|&~#$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?=\/\/)/gu, '\\$&');
}
