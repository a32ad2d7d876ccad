import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { BASELINE, baselineCli } from './baseline';
import { writeHistory } from './history';
import { inTurns, peakMegabytesOfCheck, scratchFolder, timeCheck, timeSquawk } from './measure';
import { report, reportRatio } from './report';

const EVERY_TABLE = ['--assume-published', '*'];

/** A cold check of a folder with every table published, which makes Replint replay and judge all of it. */
export async function benchFolder(name: string, folder: string): Promise<void> {
  // Squawk gets only what runs going up, though Replint has to tell the rest apart.
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => /(?<!\bdown|_down)\.sql$/.test(path))
    .map((path) => join(folder, path));
  const baseline = baselineCli();
  const [ours, before, squawk] = await inTurns(
    21,
    () => timeCheck(folder, EVERY_TABLE),
    () => timeCheck(folder, EVERY_TABLE, baseline),
    () => timeSquawk(files),
  );
  reportRatio(`cold check of ${name}, against ${BASELINE}`, ours, before, 1);
  reportRatio(`cold check of ${name}, against Squawk`, ours, squawk);
}

export async function benchCheck(): Promise<void> {
  const [small, large] = [scratchFolder(), scratchFolder()];
  writeHistory(small, 1_000);
  writeHistory(large, 10_000);
  await benchFolder('1,000 files', small);
  report('peak memory of check, 1,000 files', peakMegabytesOfCheck(small, EVERY_TABLE), ' MB', 250);
  report('peak memory of check, 10,000 files', peakMegabytesOfCheck(large, EVERY_TABLE), ' MB', 1024);
}
