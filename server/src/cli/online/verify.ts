import { printable } from '../../base/printable';
import { formatShare } from '../../base/units';
import type { Progress } from '../../live/pair';
import { type Verification, verifyServers } from '../../live/verify/verify';
import { rethrowNamingSide, type SideOptions, targetsOf } from '../connections';
import { openProject } from '../open-project';
import { stderr } from '../streams';
import { readConfig } from './config';
import { interruption } from './interruption';
import { type LiveReportOptions, printLiveReport } from './report';

export interface VerifyFlags extends LiveReportOptions, SideOptions {
  readonly table?: string[];
  readonly jobs: number;
  readonly timeout: number;
  readonly showValues?: boolean;
  readonly config?: string;
}

const BAR_WIDTH = 20;

export async function verify(flags: VerifyFlags): Promise<void> {
  // The parser loads while the servers answer.
  const [, verification] = await Promise.all([openProject([], {}), compare(flags)]);
  const { summary, tables, isInterrupted } = verification;
  printLiveReport(verification, flags, { above: [...summary, ''], fields: { tables, interrupted: isInterrupted } });
}

async function compare(flags: VerifyFlags): Promise<Verification> {
  const { table: tables, jobs, timeout: timeoutSeconds, showValues } = flags;
  const signal = interruption(new Error('Interrupted before any row was compared.'));
  const options = { tables, jobs, timeoutSeconds, showValues, signal, config: readConfig([], flags) };
  try {
    return await verifyServers(targetsOf(flags), { ...options, onProgress: (progress) => showLine(barOf(progress)) });
  } catch (error) {
    return rethrowNamingSide(error);
  } finally {
    showLine('');
  }
}

function barOf({ message, done = 0, total }: Progress): string {
  if (total === undefined) return message;
  const bar = '#'.repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, '.');
  return `[${bar}] ${formatShare(done / total)} ${printable(message)} (Ctrl+C reports now)`;
}

/** A line that wrapped could not be written over. */
function showLine(text: string): void {
  if (stderr().isTTY) stderr().write(`\r\x1b[K${text.slice(0, (stderr().columns || Infinity) - 1)}`);
}
