import {
  generateOperations,
  MASTER_CHANGELOG,
  sqlOf,
  writeHistory as spell,
  WRITERS,
} from '../test/project/code/generator';
import { fileName, writeHistory } from './history';
import { inTurns, peakMegabytesOfCheck, scratchFolder, timeCheck } from './measure';
import { report, reportRatio } from './report';

const MIGRATIONS = 1_000;
const CHANGES_EACH = 3;
const EVERY_TABLE = ['--assume-published', '*'];

function folderWith(files: Record<string, string>): string {
  const folder = scratchFolder();
  writeHistory(folder, 1, () => files);
  return folder;
}

/** One history, written in SQL and in a framework of each language. */
export async function benchCode(): Promise<void> {
  const operations = generateOperations('bench', MIGRATIONS * CHANGES_EACH).slice(0, MIGRATIONS * CHANGES_EACH);
  const inSql = scratchFolder();
  writeHistory(inSql, MIGRATIONS, (number) => ({
    [fileName(number)]: operations
      .slice(number * CHANGES_EACH, (number + 1) * CHANGES_EACH)
      .map((operation) => `${sqlOf(operation)};\n`)
      .join(''),
  }));
  for (const framework of ['rails', 'alembic', 'ecto', 'knex', 'typeorm', 'liquibase'] as const) {
    const files = spell(WRITERS[framework], operations, CHANGES_EACH);
    const inCode = folderWith(framework === 'liquibase' ? { ...files, ...MASTER_CHANGELOG } : files);
    const [code, sql] = await inTurns(
      7,
      () => timeCheck(inCode, EVERY_TABLE),
      () => timeCheck(inSql, EVERY_TABLE),
    );
    reportRatio(`cold check of 1,000 ${framework} migrations, against the same in SQL`, code, sql, 3);
    report(`peak memory of that check`, peakMegabytesOfCheck(inCode, EVERY_TABLE), ' MB', 400);
  }
}
