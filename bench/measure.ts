import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export const CLI = join(import.meta.dirname, '..', 'dist', 'cli.js');

const SQUAWK = createRequire(import.meta.url).resolve(`@squawk-cli/${process.platform}-${process.arch}/bin/squawk`);
/** For `node --import`: prints the peak resident size, in kilobytes, to stderr. */
export const REPORT_PEAK = `data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))`;

/** An empty folder that goes when the benchmark ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'replint-bench-'));
  process.setMaxListeners(0).once('exit', () => rmSync(folder, { recursive: true }));
  return folder;
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;
}

/** The median of each measure. They run in turns, so that a busy moment slows all. */
export async function inTurns<const Measures extends (() => number | Promise<number>)[]>(
  turns: number,
  ...measures: Measures
) {
  const values = measures.map((): number[] => []);
  for (let turn = 0; turn < turns; turn++) {
    for (const [at, measure] of measures.entries()) values[at]!.push(await measure());
  }
  return values.map(median) as { [At in keyof Measures]: number };
}

/** Wall time in milliseconds. Both tools exit with 1 when they have findings. */
export function timeProcess(program: string, args: string[], cwd?: string) {
  const start = performance.now();
  const { status, stderr } = spawnSync(program, args, { cwd, stdio: ['ignore', 'ignore', 'pipe'], encoding: 'utf8' });
  if (status !== 0 && status !== 1) throw new Error(`${program} exited with ${status}: ${stderr}`);
  return { ms: performance.now() - start, stderr };
}

/** With JSON, its fastest reporter. Its default one takes several times as long. */
export function timeSquawk(files: string[]): number {
  return timeProcess(SQUAWK, ['--reporter', 'json', ...files]).ms;
}

export function timeCheck(folder: string, flags: string[] = [], cli = CLI): number {
  return timeProcess(process.execPath, [cli, 'check', '--format', 'json', ...flags, folder]).ms;
}

export function peakMegabytesOfCheck(folder: string, flags: string[] = []): number {
  const { stderr } = timeProcess(process.execPath, ['--import', REPORT_PEAK, CLI, 'check', ...flags, folder]);
  return Number(stderr.trimEnd().split('\n').at(-1)) / 1024;
}
