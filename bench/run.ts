// `npm run bench [PART...]` prints each measure beside its target. It needs Linux, for the servers' memory and CPU.
import { mkdtempSync, rmSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { measureAudit } from './audit';
import { startEditing } from './editing';
import { measureGrowth } from './growth';
import { VARIANTS, writeHistory } from './history';
import { median, peakMegabytesOfCheck, timeCheck, timeSquawk } from './measure';
import { MAX_SAMPLER_SHARE, measureSamplerCost } from './sampler';

const folder = mkdtempSync(join(tmpdir(), 'replint-bench-'));
const [small, large] = [join(folder, 'small'), join(folder, 'large')];
const files = writeHistory(small, 1_000);
const manyFiles = writeHistory(large, 10_000);

function report(measure: string, value: number, unit: string, target?: number, detail = ''): void {
  const figure = (number: number): string =>
    `${number >= 100 ? Math.round(number) : Number(number.toPrecision(3))}${unit}`;
  const verdict = target === undefined ? '|' : `${figure(target)} | ${value <= target ? 'met' : 'missed'}`;
  console.log(`| ${measure} | ${figure(value)}${detail && ` (${detail})`} | ${verdict} |`);
}

/** Gives our time. The two run in turns, so that a busy moment slows both. */
function reportColdCheck(measure: string, paths: string[], target?: number): number {
  const pairs = Array.from({ length: 31 }, () => [timeCheck(dirname(paths[0]!)), timeSquawk(paths)] as const);
  const [ours, squawk] = [median(pairs.map(([ms]) => ms)), median(pairs.map(([, ms]) => ms))];
  report(measure, ours / squawk, 'x', target, `${ours.toFixed(0)} ms and ${squawk.toFixed(0)} ms`);
  return ours;
}

async function repeat(count: number, measure: () => number | Promise<number>): Promise<number> {
  const values = [];
  for (let run = 0; run < count; run++) values.push(await measure());
  return median(values);
}

const PARTS: Record<string, () => Promise<void>> = {
  async check() {
    const ours = reportColdCheck('cold check, against Squawk', files, 2.5);
    for (const [name, textOf] of Object.entries(VARIANTS))
      reportColdCheck(`the same with ${name}`, writeHistory(join(folder, name), 1_000, textOf));
    report('cold check, 10,000 files against 1,000', (await repeat(3, () => timeCheck(large))) / ours, 'x', 11);
    report('peak memory of check, 1,000 files', peakMegabytesOfCheck(small), ' MB', 250);
    report('peak memory of check, 10,000 files', peakMegabytesOfCheck(large), ' MB', 1024);
  },
  async editing() {
    const editor = await startEditing(small);
    const [first, newest] = [files[0]!, files.at(-1)!];
    await repeat(2, () => editor.edit(newest));
    await editor.askForSymbols();
    for (const [name, path, target] of [
      ['newest', newest, 1 / 8],
      ['first', first, 1 / 2],
    ] as const) {
      const [ours, squawk] = [await repeat(40, () => editor.edit(path)), await repeat(5, () => timeSquawk(files))];
      report(`edit in the ${name} file, against Squawk`, ours / squawk, 'x', target, `${ours.toFixed(0)} ms`);
    }
    const before = editor.megabytes('VmRSS');
    for (let edit = 1; edit <= 2_000; edit++) await editor.edit(edit % 20 === 0 ? first : newest);
    report(
      'memory of the language server after 2,000 edits, against before',
      editor.megabytes('VmRSS') / before,
      'x',
      1.1,
    );
    report('peak memory of the language server, 1,000 files', editor.megabytes('VmHWM'), ' MB', 250);
    editor.stop();

    const crowded = await startEditing(large);
    await crowded.edit(manyFiles.at(-1)!);
    await crowded.askForSymbols();
    await repeat(10, () => crowded.edit(manyFiles[0]!));
    report('peak memory of the language server, 10,000 files', crowded.megabytes('VmHWM'), ' MB', 1024);
    crowded.stop();
  },
  async growth() {
    // Growth with the square would be 100x.
    for (const [name, ratio] of Object.entries(await measureGrowth())) report(`ten times ${name}`, ratio, 'x', 15);
  },
  async sampler() {
    const cost = await measureSamplerCost();
    for (const side of ['publisher', 'subscriber'] as const) {
      report(`sampling 20 slots, share of a core on the ${side}`, 100 * cost[side], '%', 100 * MAX_SAMPLER_SHARE);
    }
  },
  async audit() {
    const [few, many] = await measureAudit();
    for (const command of ['pull', 'audit'] as const) {
      report(`${command}, 10,000 tables against 1,000`, many![command].seconds / few![command].seconds, 'x', 10);
      report(`peak memory of ${command}, 10,000 tables`, many![command].megabytes, ' MB', 500);
    }
  },
};

async function main(chosen: string[]): Promise<void> {
  const unknown = chosen.find((name) => !(name in PARTS));
  if (unknown) throw new Error(`There is no part "${unknown}". Choose from ${Object.keys(PARTS).join(', ')}.`);
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}\n`);
  console.log('| measure | result | target | |\n| --- | --- | --- | --- |');
  for (const name of chosen) await PARTS[name]!();
}

void main(process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)).finally(() =>
  rmSync(folder, { recursive: true }),
);
