import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { nextVersion } from '../../server/src/changes/migration-version';
import { mergeFiles, newMigration } from '../../server/src/changes/new-migration';
import { createFiles } from '../../server/src/disk/write';
import { asNumbers } from '../../server/src/project/tools/order';
import { tempProject } from '../support/cli';
import { reviewOnDisk } from '../support/projects';

type Files = Record<string, string>;

const NOW = new Date('2030-06-07T08:09:10Z');
const BLOCK = 'DO $$\nBEGIN\n  CREATE TABLE vans (id int);\nEND\n$$;';
const REFRESH = 'ALTER SUBSCRIPTION feed REFRESH PUBLICATION;';
const GOOSE = '-- +goose Up\n';
const empty = (...names: string[]): Files => Object.fromEntries(names.map((name) => [name, '']));
const changelog = (body: string) => ({ 'db/changelog.xml': `<databaseChangeLog>\n  ${body}\n</databaseChangeLog>\n` });
const JOURNAL = { 'db/meta/_journal.json': '{"entries":[{"idx":0,"when":1,"tag":"0000_a"}]}', 'db/0000_a.sql': '' };
const SQITCH = { 'sqitch.plan': 'zoo 2026-01-01T10:00:00Z Ann <ann@example.com>\n', 'deploy/zoo.sql': '' };

function historyIn(folder: string) {
  const histories = reviewOnDisk(folder).topologies.flatMap(({ deployment }) => deployment.plan.histories);
  return histories.find((history) => history.folder !== undefined)!;
}

/** Writes a migration, and gives the files that were added to the end of the history. */
function write(files: Files, sql: string) {
  const folder = tempProject(files);
  const before = historyIn(folder);
  const created = newMigration(before, 'x', sql, NOW);
  createFiles(created);
  const added = historyIn(folder)
    .scripts.slice(before.scripts.length)
    .map(({ file }) => file);
  expect(added.map(({ path }) => path)).toEqual(
    created.filter(({ isMigration }) => isMigration).map(({ path }) => path),
  );
  return {
    folder,
    names: added.map(({ path }) => relative(folder, path)),
    texts: added.map(({ text }) => text),
    created,
  };
}

test.each<[string, Files]>([
  ['db/V1.4.3__x.sql', empty('db/V1.4.2__a.sql')],
  ['db/V1_4_10__x.sql', empty('db/V1_4_9__a.sql')],
  ['db/V2026.12.20.2__x.sql', empty('db/V2026.12.20.1__a.sql')],
  ['db/V2030.06.07.08.09__x.sql', empty('db/V2026.12.20.23.59__a.sql')],
  ['db/V20300607_0809__x.sql', empty('db/V20261220_1200__a.sql')],
  ['db/V6__x.sql', empty('db/B5__a.sql')],
  ['db/V3__x.sql', empty('db/V2__2fa.sql')],
  ['db/2030-06-07-x.sql', empty('db/2024-02-20-a.sql')],
  ['db/2030-06-07-x.sql', empty('db/2024-02-20-2fa.sql')],
  ['db/2030-06-07-zoo_x.sql', empty('db/2030-06-07-zoo.sql')],
  ['db/2030_06_07_080910_x.sql', empty('db/2024_02_20_120000_a.sql')],
  ['db/20310101000000_x.sql', { 'db/20301231235959_a.sql': GOOSE }],
  ['db/2030/20300607_x.sql', empty('db/2023/20230101_a.sql', 'db/2024/20240101_a.sql')],
  ['db/1.2.4-x.sql', empty('db/1.2.3-a.sql')],
  ['db/008_x.sql', empty('db/007_2024_prices.sql')],
  ['db/Script0013 - x.sql', empty('db/Script0012 - a.sql')],
  ['db/004_x.sql', { 'db/002_a.sql': GOOSE, 'db/003_data.go': '' }],
  ['db/V4__x.sql', empty('db/V2__a.sql', 'db/V3__Fill.java')],
  ['src/resources/db/V4__x.sql', empty('src/resources/db/V2__a.sql', 'src/java/db/V3__Fill.java')],
  ['db/4_x.sql', { ...empty('db/2_a.sql', 'db/3_seed.sql'), 'replint.json': '{"exclude": ["db/3_*"]}' }],
  ['db/2_x_up.sql', empty('db/1_a_up.sql', 'db/1_a_down.sql')],
  ['db/m/9_a_x.sql', { ...changelog('<includeAll path="m" relativeToChangelogFile="true"/>'), 'db/m/9_a.sql': '' }],
  ['db/m/10_x.sql', { ...changelog('<include file="m/9_a.sql" relativeToChangelogFile="true"/>'), 'db/m/9_a.sql': '' }],
  ['db/x.sql', { 'db/changelog.yaml': 'databaseChangeLog:\n- include:\n    file: zoo.sql\n', 'db/zoo.sql': '' }],
  ['db/x.sql', { 'db/changelog.json': '{"databaseChangeLog": [{"include": {"file": "zoo.sql"}}]}', 'db/zoo.sql': '' }],
  [
    'db/v1.10/changelog-0002_x.sql',
    {
      ...changelog('<includeAll path="v1.9"/><includeAll path="v1.10"/>'),
      ...empty('db/v1.9/changelog-0007.sql', 'db/v1.10/changelog-0001.sql'),
    },
  ],
  ['db/0001_x.sql', JOURNAL],
  ['drizzle/20300607080910_x/migration.sql', empty('drizzle/20240101000000_a/migration.sql')],
  ['deploy/x.sql', SQITCH],
  ['default/10.sql', { 'default/9.sql': '-- !Ups\n' }],
  ['db/010.do.x.sql', empty('db/009.do.sql', 'db/009.undo.sql')],
])('the next migration is %s', (name, files) => {
  expect(write(files, BLOCK).names).toEqual([name]);
});

test('a version is followed by a later one of the same form', () => {
  const part = fc.nat(99_999).map(String);
  const dotted = fc.array(part, { minLength: 1, maxLength: 4 }).map((parts) => parts.join('.'));
  const dated = fc
    .tuple(
      fc.date({ min: new Date(0), max: new Date('2090-01-01'), noInvalidDate: true }),
      fc.constantFrom(10, 16, 19),
      fc.constantFrom('', '_', '-', '.'),
    )
    .map(([date, length, joint]) => date.toISOString().slice(0, length).replace(/\D/g, joint));
  fc.assert(
    fc.property(fc.oneof(dotted, dated), (last) => {
      const next = nextVersion(last, NOW, true);
      expect(next.replace(/\d+/g, '0')).toBe(last.replace(/\d+/g, '0'));
      expect(asNumbers(next) > asNumbers(last)).toBe(true);
    }),
  );
});

test.each<[string, Files, string]>([
  ['goose', { 'db/1_a.sql': GOOSE }, `-- +goose StatementBegin\n${BLOCK}\n-- +goose StatementEnd`],
  [
    'sql-migrate',
    { 'db/1_a.sql': '-- +migrate Up\n' },
    `-- +migrate StatementBegin\n${BLOCK}\n-- +migrate StatementEnd`,
  ],
  ['Drizzle', JOURNAL, BLOCK],
  ['Liquibase', { 'db/1_a.sql': '--liquibase formatted sql\n' }, 'splitStatements:false'],
  ['Play', { 'db/1.sql': '-- !Ups\n' }, BLOCK.replace(');', ');;')],
  ['MyBatis', { 'db/1_a.sql': '-- //@UNDO\n' }, `-- @DELIMITER ~~~\n${BLOCK}\n~~~`],
])('%s gets a DO block in one piece', (_, files, form) => {
  const { folder, texts } = write(files, `${BLOCK}\nCREATE PUBLICATION fleet FOR TABLE vans;`);
  expect(texts).toEqual([expect.stringContaining(form)]);
  expect(reviewOnDisk(folder).findings.map(({ rule }) => rule)).toEqual(['identity-missing']);
});

test.each<[string, Files]>([
  ['Prisma', empty('migrations/20240101000000_a/migration.sql')],
  ['golang-migrate', empty('db/1_a.up.sql', 'db/1_a.down.sql')],
  ['Drizzle', JOURNAL],
])('under %s, a refresh gets a migration of its own', (_, files) => {
  const { folder, texts } = write(files, `-- replint-ignore-file deploy-order\n${BLOCK}\n${REFRESH}`);
  expect(texts).toEqual([expect.stringContaining(BLOCK), expect.stringMatching(/replint-ignore-file[^]*REFRESH/)]);
  expect(reviewOnDisk(folder).findings.map(({ rule }) => rule)).not.toContain('subscription-in-transaction');
});

test('a tool that wraps every file gets no migration that it could not run', () => {
  expect(write({ 'db/1_a.sql': '-- //@UNDO\n' }, REFRESH).created).toEqual([]);
});

test('migrations that are written together follow each other, and the plan lists all', () => {
  const folder = tempProject(SQITCH);
  const history = historyIn(folder);
  const first = newMigration(history, 'x', BLOCK, NOW);
  createFiles(mergeFiles(first, newMigration(history, 'x', REFRESH, NOW, first)));
  expect(historyIn(folder).scripts.map(({ file }) => file.text.trim())).toEqual(['', BLOCK, REFRESH]);
});

test('a journal that changed meanwhile is kept, and nothing is written', () => {
  const folder = tempProject(JOURNAL);
  const created = newMigration(historyIn(folder), 'x', BLOCK, NOW);
  writeFileSync(join(folder, 'db/meta/_journal.json'), '{}');
  expect(() => createFiles(created)).toThrow('it changed since it was read');
  expect(readFileSync(join(folder, 'db/meta/_journal.json'), 'utf8')).toBe('{}');
  expect(historyIn(folder).scripts).toHaveLength(1);
});

test("atlas.sum gets a line for each migration, and an earlier one's stays", () => {
  const folder = tempProject(empty('db/1_a.sql', 'db/atlas.sum'));
  const linesAfter = (sql: string) => {
    createFiles(newMigration(historyIn(folder), 'x', sql, NOW));
    return readFileSync(join(folder, 'db/atlas.sum'), 'utf8').trimEnd().split('\n').slice(1);
  };
  const first = linesAfter(BLOCK);
  expect(first[0]).toBe(`1_a.sql h1:${createHash('sha256').update('1_a.sql').digest('base64')}`);
  expect(linesAfter(REFRESH)).toEqual([...first, expect.stringMatching(/^3_x\.sql h1:\S{44}$/)]);
});
