import { expect, test } from 'vitest';
import { runCli, tempProject } from '../support/cli';

const KEYLESS = 'CREATE TABLE t (id int NOT NULL); CREATE PUBLICATION p FOR TABLE t;';
const script = (input: string, ...more: string[]) => runCli(['check', '-', '--format', 'psql', ...more], { input });

test('a clean file has nothing to run', () => {
  expect(script('CREATE TABLE t (id int);')).toMatchObject({ status: 0, stdout: '-- There is nothing to run.\n' });
});

test.for([
  ['has no steps', 'CREATE PUBLICATION p FOR TABEL t;', 'syntax-error at <stdin>:1. It has no steps'],
  [
    'holds a variable',
    KEYLESS.replaceAll('TABLE t', 'TABLE ${schema}.t'),
    'identity-missing at <stdin>:1. Its steps hold a variable',
  ],
  [
    'would undo another',
    'CREATE TABLE t (a int, b int, PRIMARY KEY (a, b)); CREATE PUBLICATION p FOR TABLE t WHERE (abs(a) > abs(b));',
    'filter-abs-overflow at <stdin>:1. Its steps would undo',
  ],
])('a finding whose fix %s is named', ([, sql, words]) => {
  expect(script(sql!)).toMatchObject({ status: 1, stdout: expect.stringContaining(`\n-- Not mended: ${words}`) });
});

test('unrelated histories get no script together, but one each', () => {
  const cwd = tempProject({ 'billing/migrations/001_start.sql': KEYLESS, 'shop/migrations/001_start.sql': KEYLESS });
  const together = runCli(['check', '--format', 'psql'], { cwd });
  expect(together).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining('each have a node publisher'),
  });
  expect(runCli(['check', 'shop', '--format', 'psql'], { cwd }).stdout).toContain(
    'ALTER TABLE t ADD PRIMARY KEY (id);',
  );
});

test('--fix does not go with it', () => {
  const cwd = tempProject({ 'a.sql': KEYLESS });
  expect(runCli(['check', '--fix', '--format', 'psql'], { cwd })).toMatchObject({ status: 2, stdout: '' });
});
