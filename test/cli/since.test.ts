import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, tempProject, writeFiles } from '../support/cli';
import { commitAll, runGit } from '../support/git';

const OLD_HAZARD = 'CREATE PUBLICATION old FOR TABLE elsewhere WHERE (abs(hashint8(id)) % 4 = 0);\n';

const KEYLESS = 'CREATE TABLE k (id int);\n';
const PUBLISHED = `${KEYLESS}CREATE PUBLICATION k FOR TABLE k;\n`;
const HISTORY = {
  'db/1_tables.sql': `CREATE TABLE t (id int);\n${OLD_HAZARD}`,
  'db/2_key.sql': 'ALTER TABLE t ADD PRIMARY KEY (id);',
  'db/3_publish.sql': 'CREATE PUBLICATION p FOR TABLE t;',
};

function repository(files: Record<string, string | Buffer> = HISTORY, prepare?: (cwd: string) => void) {
  const cwd = tempProject(files);
  runGit(cwd, 'init', '-qb', 'main');
  prepare?.(cwd);
  commitAll(cwd);
  runGit(cwd, 'checkout', '-qb', 'work');
  const since = (...paths: string[]): string[] =>
    JSON.parse(runCli(['check', ...paths, '--since', 'main', '--format', 'json'], { cwd }).stdout).findings.map(
      ({ rule, file }: Record<string, string>) => `${rule} ${file}`,
    );
  return { cwd, commit: () => commitAll(cwd), since };
}

test('old findings stay quiet, even when they move', () => {
  const { cwd, since } = repository();
  writeFiles(cwd, { 'db/1_tables.sql': `-- A note.\nCREATE TABLE t (id int);\n${OLD_HAZARD}` });
  expect(since()).toEqual([]);
  renameSync(join(cwd, 'db/1_tables.sql'), join(cwd, 'db/1_schema.sql'));
  expect(since()).toEqual([]);
});

test('a new migration is judged on the whole history, committed or not', () => {
  const { cwd, commit, since } = repository();
  writeFiles(cwd, { 'db/4_drop.sql': 'ALTER TABLE t DROP CONSTRAINT t_pkey;' });
  const found = ['deploy-needs-steps db/4_drop.sql', 'identity-missing db/4_drop.sql'];
  expect(since()).toEqual(found);
  commit();
  expect(since()).toEqual(found);
});

test('what a change causes in an unchanged file is reported', () => {
  const { cwd, since } = repository();
  rmSync(join(cwd, 'db/2_key.sql'));
  expect(since()).toEqual(['identity-missing db/3_publish.sql']);
});

test('an unknown ref, even one that looks like a flag, is named', () => {
  const { status, stderr } = runCli(['check', '--since=--output=x'], { cwd: repository().cwd });
  expect([status, stderr]).toEqual([2, 'replint: --since: git knows no commit "--output=x"\n']);
});

test.each<[string, Record<string, string>, Record<string, string>]>([
  ['a new assumePublished', {}, { 'replint.json': '{"assumePublished": ["*"]}' }],
  [
    'an exclusion that went',
    { 'replint.json': '{"assumePublished": ["*"], "exclude": ["db"]}' },
    { 'replint.json': '{"assumePublished": ["*"]}' },
  ],
  [
    'a higher severity',
    { 'replint.json': '{"assumePublished": ["*"], "rules": {"identity-missing": "info"}}' },
    { 'replint.json': '{"assumePublished": ["*"]}' },
  ],
  [
    "a tool's own file",
    {
      'replint.json': '{"assumePublished": ["*"]}',
      'db/2_key.sql': 'ALTER TABLE k ADD PRIMARY KEY (id);',
      'db/meta/_journal.json': '{"entries": [{"tag": "1_k"}, {"tag": "2_key"}]}',
    },
    { 'db/meta/_journal.json': '{"entries": [{"tag": "1_k"}]}' },
  ],
])('a hazard that comes from %s is new', (_, before, after) => {
  const { cwd, since } = repository({ 'db/1_k.sql': KEYLESS, ...before });
  writeFiles(cwd, after);
  expect(since()).toEqual(['identity-missing db/1_k.sql']);
});

test('a submodule is compared with the commit that it was at', () => {
  const { cwd: origin } = repository();
  const { cwd, commit, since } = repository({ 'notes.md': '' }, (root) =>
    runGit(root, 'submodule', 'add', '-q', origin, 'schema'),
  );
  expect(since()).toEqual([]);
  rmSync(join(cwd, 'schema/db/2_key.sql'));
  expect(since()).toEqual(['identity-missing schema/db/3_publish.sql']);
  commitAll(join(cwd, 'schema'));
  commit();
  expect(since('schema/db')).toEqual(['identity-missing schema/db/3_publish.sql']);
});

test('a linked folder is compared with what the link led to', () => {
  const files = { ...HISTORY, 'next/1_k.sql': PUBLISHED, 'app/notes.md': '' };
  const { cwd, since } = repository(files, (root) => symlinkSync('../db', join(root, 'app/m')));
  expect(since('app')).toEqual([]);
  rmSync(join(cwd, 'db/2_key.sql'));
  expect(since('app')).toEqual(['identity-missing app/m/3_publish.sql']);
  rmSync(join(cwd, 'app/m'));
  symlinkSync('../next', join(cwd, 'app/m'));
  expect(since('app/m')).toEqual(['identity-missing app/m/1_k.sql']);
});

test('all is new in a folder that git knows nothing of, and after the commit before a first push', () => {
  const outside = tempProject({ '1_k.sql': PUBLISHED });
  const { cwd, since } = repository(HISTORY, (root) => symlinkSync(outside, join(root, 'vendor')));
  expect(since()).toEqual(['identity-missing vendor/1_k.sql']);
  expect(runCli(['check', 'db', '--since', '0'.repeat(40)], { cwd }).stdout).toContain('filter-abs-overflow');
});

test('the former text of a UTF-16 file is read as such', () => {
  const saved = (sql: string) => Buffer.from(`\uFEFF${sql}`, 'utf16le');
  const { cwd, since } = repository({ 'dump.sql': saved(OLD_HAZARD) });
  writeFiles(cwd, { 'dump.sql': saved(OLD_HAZARD + PUBLISHED) });
  expect(since()).toEqual(['identity-missing dump.sql']);
});

test('annotations have the path from the top of the repository, from any folder and through a link', () => {
  const { cwd } = repository({ ...HISTORY, 'app/notes.md': '' }, (root) => symlinkSync('../db', join(root, 'app/m')));
  const report = (folder: string, format: string) =>
    runCli(['check', '--format', format], { cwd: join(cwd, folder) }).stdout;
  for (const folder of ['db', 'app']) expect(report(folder, 'github')).toContain('::error file=db/1_tables.sql,');
  const [{ results, tool }] = JSON.parse(report('db', 'sarif')).runs;
  expect(results[0].locations[0].physicalLocation.artifactLocation.uri).toBe('db/1_tables.sql');
  expect(
    tool.driver.rules.filter(({ fullDescription }: { fullDescription?: { text: string } }) => !fullDescription?.text),
  ).toEqual([]);
});

test('a branch that is compared with itself says so', () => {
  expect(runCli(['check', '--since', 'main'], { cwd: repository().cwd }).stdout).toContain('none changed since main');
});
