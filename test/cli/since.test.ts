import { execFileSync } from 'node:child_process';
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, tempProject, writeFiles } from '../support/cli';

const OLD_HAZARD = 'CREATE PUBLICATION old FOR TABLE elsewhere WHERE (abs(hashint8(id)) % 4 = 0);\n';

function repository() {
  const cwd = tempProject({
    'db/1_tables.sql': `CREATE TABLE t (id int);\n${OLD_HAZARD}`,
    'db/2_key.sql': 'ALTER TABLE t ADD PRIMARY KEY (id);',
    'db/3_publish.sql': 'CREATE PUBLICATION p FOR TABLE t;',
  });
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd });
  const commit = () => (git('add', '.'), git('commit', '-qm', 'change'));
  git('init', '-qb', 'main');
  commit();
  git('checkout', '-qb', 'work');
  const since = () =>
    JSON.parse(runCli(['check', '--since', 'main', '--format', 'json'], { cwd }).stdout).findings.map(
      ({ rule, file }) => `${rule} ${file}`,
    );
  return { cwd, commit, since };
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
  expect(since()).toEqual(['identity-missing db/4_drop.sql']);
  commit();
  expect(since()).toEqual(['identity-missing db/4_drop.sql']);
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
