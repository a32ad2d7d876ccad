import { reviewText } from '../server/src/review/workspace';
import { loadParser } from '../server/src/sql/parser';
import { fileName, KEYLESS_TABLES, migration, type Shape, writeHistory } from './history';
import { inTurns, median, scratchFolder, timeCheck } from './measure';
import { report, reportRatio } from './report';

// Growth with the square would be 100x.
const MOST_GROWTH = 12;

const times = (count: number, part: (at: number) => string, separator = '\n') =>
  Array.from({ length: count }, (_, at) => part(at)).join(separator);
const bothSides = (schema: string, publication: string) =>
  `${schema}\n${publication}\n-- replint-node subscriber\n${schema}\nCREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;`;

let filters = 0;

const SCRIPTS: Record<string, (size: number) => string> = {
  "one table's partitions": (size) =>
    bothSides(
      `CREATE TABLE t (id int PRIMARY KEY) PARTITION BY LIST (id);\n${times(size, (at) => `CREATE TABLE t_${at} PARTITION OF t FOR VALUES IN (${at});`)}`,
      'CREATE PUBLICATION p FOR TABLE t;',
    ),
  "one publication's tables": (size) =>
    bothSides(
      times(size, (at) => `CREATE TABLE t_${at} (id int PRIMARY KEY);`),
      `CREATE PUBLICATION p;\n${times(size, (at) => `ALTER PUBLICATION p ADD TABLE t_${at};`)}`,
    ),
  "one FOR TABLE list's tables": (size) =>
    bothSides(
      times(size, (at) => `CREATE TABLE t_${at} (id int PRIMARY KEY);`),
      `CREATE PUBLICATION p FOR TABLE ${times(size, (at) => `t_${at}`, ', ')};`,
    ),
  // Each is another filter, since the analysis of one that was seen before is skipped.
  "one filter's terms": (size) =>
    bothSides(
      'CREATE TABLE t (id int PRIMARY KEY);',
      `CREATE PUBLICATION p FOR TABLE t WHERE (id = -${++filters} OR ${times(size, (at) => `id = ${2 * at}`, ' OR ')});`,
    ),
  "one file's length": (size) => times(size / 4, migration),
};

const HISTORIES: Record<string, Shape | undefined> = {
  'the files': undefined,
  'the keyless tables under FOR ALL TABLES': KEYLESS_TABLES,
  'the _up and _down pairs': (number) => ({
    [fileName(number, '_up.sql')]: migration(number),
    [fileName(number, '_down.sql')]: `DROP TABLE IF EXISTS orders_${number};\n`,
  }),
  "the files in Flyway's subfolders": (number) => ({
    [`migration/part_${number % 50}/V${number}__change.sql`]: migration(number),
  }),
  'the files that end in \\ir': (number) => ({
    [fileName(number)]: `${migration(number)}\\ir ../grants/${number}.sql\n`,
  }),
  'the files that end in a loop over all tables': (number) => ({
    [fileName(number)]: `${migration(number)}DO $$ DECLARE r record; BEGIN FOR r IN SELECT tablename FROM pg_tables LOOP
  EXECUTE format('ALTER TABLE %I REPLICA IDENTITY FULL', r.tablename); END LOOP; END $$;\n`,
  }),
};

/** The time of a review in this process, as the mean of `runs` new texts. */
function timeReviews(write: () => string, runs: number): number {
  const texts = Array.from({ length: runs }, write);
  const start = performance.now();
  for (const sql of texts) {
    const [failure] = reviewText(sql).failures;
    if (failure) throw new Error(failure.message);
  }
  return (performance.now() - start) / runs;
}

export async function benchGrowth(): Promise<void> {
  for (const [name, shape] of Object.entries(HISTORIES)) {
    const [large, small] = [scratchFolder(), scratchFolder()];
    writeHistory(large, 10_000, shape);
    writeHistory(small, 1_000, shape);
    const [slow, quick] = await inTurns(
      3,
      () => timeCheck(large),
      () => timeCheck(small),
    );
    reportRatio(`ten times ${name}`, slow, quick, MOST_GROWTH);
  }

  await loadParser();
  for (const [name, script] of Object.entries(SCRIPTS)) {
    // The small size runs ten times over, so that a quiet moment on the machine favours neither.
    const ratio = (): number => timeReviews(() => script(20_000), 1) / timeReviews(() => script(2_000), 10);
    report(`ten times ${name}`, median([ratio(), ratio(), ratio()]), 'x', MOST_GROWTH);
  }
}
