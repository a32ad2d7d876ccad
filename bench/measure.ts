import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { join } from 'node:path';

export const CLI = join(import.meta.dirname, '..', 'dist', 'cli.js');

const SQUAWK = createRequire(import.meta.url).resolve(`@squawk-cli/${process.platform}-${process.arch}/bin/squawk`);
/** For `node --import`: prints the peak resident size, in kilobytes, to stderr. */
export const REPORT_PEAK = `data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))`;

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)]!;
}

/** Wall time in milliseconds. Both tools exit with 1 when they have findings. */
function timeProcess(program: string, args: string[], cwd?: string) {
  const start = performance.now();
  const { status, stderr } = spawnSync(program, args, { cwd, stdio: ['ignore', 'ignore', 'pipe'], encoding: 'utf8' });
  if (status !== 0 && status !== 1) throw new Error(`${program} exited with ${status}: ${stderr}`);
  return { ms: performance.now() - start, stderr };
}

/** With JSON, its fastest reporter. Its default one takes several times as long. */
export function timeSquawk(files: string[]): number {
  return timeProcess(SQUAWK, ['--reporter', 'json', ...files]).ms;
}

export function timeCheck(folder: string): number {
  return timeProcess(process.execPath, [CLI, 'check', '--format', 'json', folder]).ms;
}

export function peakMegabytesOfCheck(folder: string): number {
  return Number(timeProcess(process.execPath, ['--import', REPORT_PEAK, CLI, 'check', folder]).stderr) / 1024;
}
