// Runs each framework on a real server, and compares the catalog that it makes with the one that the review has.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { newMigration } from '../../../server/src/changes/new-migration';
import { createFiles } from '../../../server/src/disk/write';
import { tempProject } from '../../support/cli';
import { Cluster } from '../../support/postgres';
import { projectCases, reviewOnDisk } from '../../support/projects';
import { SEED } from '../../support/seed';
import type { Target } from '../real-tools/runners';
import { generateOperations, MASTER_CHANGELOG, writeHistory, WRITERS } from './generator';
import { RUNNERS } from './runners';
import { factsOf } from './support';

// These need a publisher, or a TypeScript compiler.
const NOT_RUN = /^(?:shell-separate-commands|typeorm-|kysely-)/;

const SERVER_FACTS = `
  WITH tables AS (
    SELECT c.*, c.oid::regclass::text AS name FROM pg_class c
    WHERE relkind = 'r' AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema'))
  SELECT name || ' has identity ' || relreplident::text AS fact FROM tables
  UNION ALL
  SELECT name || '.' || attname || ' is ' || coalesce(e.typname || '[]', t.typname) || CASE WHEN attnotnull THEN ' not null' ELSE '' END
  FROM tables JOIN pg_attribute ON attrelid = tables.oid AND attnum > 0 AND NOT attisdropped
    JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_type e ON e.typarray = t.oid
  UNION ALL
  SELECT name || ' has ' || CASE WHEN indisprimary THEN 'key ' ELSE 'unique ' END || i.relname || ' on ' ||
    (SELECT string_agg(attname, ',' ORDER BY n) FROM unnest(indkey) WITH ORDINALITY k (number, n) JOIN pg_attribute ON attrelid = tables.oid AND attnum = number)
  FROM tables JOIN pg_index ON indrelid = tables.oid AND indisunique JOIN pg_class i ON i.oid = indexrelid`;

let cluster: Cluster;
beforeAll(async () => void (cluster = await Cluster.start()));
afterAll(() => cluster.stop());

async function targetWith(files: Record<string, string>, copyOf?: string): Promise<Target> {
  const folder = tempProject(files);
  if (copyOf) cpSync(copyOf, folder, { recursive: true });
  return { folder, cluster, database: await cluster.createDatabase() };
}

async function runAndCompare(framework: string, target: Target) {
  await RUNNERS[framework]!(target);
  const ours = factsOf(reviewOnDisk(target.folder));
  // Django's settings choose the type of an id that no migration spells out.
  const openTypes = ours.flatMap((fact) => (framework === 'django' ? (/^(.*\.id is )\?/.exec(fact)?.[1] ?? []) : []));
  const theirs = (await cluster.query(SERVER_FACTS, target.database)).map(({ fact }: { fact?: string }) =>
    openTypes.some((start) => fact!.startsWith(start)) ? fact!.replace(/ is \w+/, ' is ?') : fact!,
  );
  expect(theirs.length).toBeGreaterThan(2);
  expect(ours).toEqual(theirs.sort());
}

describe.for(Object.keys(RUNNERS))('%s', (framework) => {
  const cases = projectCases('code').filter(({ name }) => name.startsWith(framework) && !NOT_RUN.test(name));
  test.for(cases)('the case $name', async ({ folder }) => runAndCompare(framework, await targetWith({}, folder)));

  test('a generated history', async () => {
    const operations = generateOperations(`${SEED} ${framework}`, 120);
    const files = writeHistory(WRITERS[framework as keyof typeof WRITERS], operations, 8);
    await runAndCompare(
      framework,
      await targetWith(framework === 'liquibase' ? { ...files, ...MASTER_CHANGELOG } : files),
    );
  });

  if (framework === 'shell') return;

  test('a tour of its calls, and then the migrations that Replint writes', async () => {
    const target = await targetWith({}, join(import.meta.dirname, '../../projects/tours', framework));
    await runAndCompare(framework, target);

    const awkward = 'a\\b "c" `d` ${e} #{f} :g ? %s {h} $1 é\nSQL';
    for (const sql of [
      `-- A comment.\nCREATE TABLE written (note text NOT NULL);\nINSERT INTO written VALUES ('${awkward}');`,
      'CREATE UNIQUE INDEX CONCURRENTLY written_note ON written (note);\nALTER TABLE written REPLICA IDENTITY USING INDEX written_note;',
    ]) {
      const history = reviewOnDisk(target.folder).topologies[0]!.deployment.plan.histories[0]!;
      createFiles(newMigration(history, 'Mend it', sql, new Date()));
      await runAndCompare(framework, target);
    }
    expect(await cluster.query('SELECT note FROM written', target.database)).toEqual([{ note: awkward }]);
    expect(factsOf(reviewOnDisk(target.folder))).toContain('written has identity i');
  });
});
