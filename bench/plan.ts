import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commitAll, runGit } from '../test/support/git';
import { writeHistory } from './history';
import { CLI, inTurns, scratchFolder, timeCheck, timeProcess } from './measure';
import { reportRatio } from './report';

const FILES = 1_000;
const MOST_TIMES_A_CHECK = 2;

/** A publisher's history of which a subscriber has run all but the last files, and a commit from before those. */
function writeProject(newFiles: number): string {
  const folder = scratchFolder();
  const [publisher, subscriber] = [join(folder, 'publisher'), join(folder, 'subscriber')];
  for (const side of [publisher, subscriber]) writeHistory(side, FILES - newFiles);
  writeFileSync(join(publisher, '00000_publish.sql'), 'CREATE PUBLICATION feed FOR ALL TABLES;\n');
  writeFileSync(
    join(subscriber, '99999_subscribe.sql'),
    "CREATE SUBSCRIPTION feed CONNECTION 'host=publisher' PUBLICATION feed;\n",
  );
  runGit(folder, 'init', '-q');
  commitAll(folder);
  writeHistory(publisher, FILES);
  return folder;
}

export async function benchPlan(): Promise<void> {
  for (const newFiles of [1, 100]) {
    const folder = writeProject(newFiles);
    const since = newFiles > 1 ? ['--since', 'HEAD'] : [];
    const [plan, check] = await inTurns(
      7,
      () => timeProcess(process.execPath, [CLI, 'plan', '--format', 'json', ...since], folder).ms,
      () => timeCheck(folder),
    );
    reportRatio(`plan of the last ${newFiles} of 1,000 files, against a check`, plan, check, MOST_TIMES_A_CHECK);
  }
}
