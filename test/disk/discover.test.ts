import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { findFiles, isIgnored } from '../../server/src/disk/discover';
import { tempProject } from '../support/cli';
import { runGit } from '../support/git';

const found = (root: string, start = '') =>
  findFiles(join(root, start))
    .paths.map((path) => relative(root, path))
    .sort();

const KEPT = ['db/1_a.SQL', 'db/keep.local.sql', 'db/meta/_journal.json', 'replint.json'];
const IGNORED = ['build/a.sql', 'db/a.local.sql', 'node_modules/x/a.sql', 'scratch.sql'];
const project = () =>
  tempProject({
    ...Object.fromEntries([...KEPT, ...IGNORED, 'notes.md'].map((name) => [name, ''])),
    '.git/info/exclude': 'scratch.sql',
    '.gitignore': 'build/\r\n*.local.sql\r\n',
    'db/.gitignore': '!keep.local.sql',
  });

test('finds SQL and support files, less those that git ignores', () => {
  const root = project();
  expect(found(root)).toEqual(KEPT);
  expect([...KEPT, ...IGNORED].filter((name) => isIgnored(join(root, name), root))).toEqual(IGNORED);
});

test('an ignore file above the folder counts, unless it ignores that very folder', () => {
  const root = project();
  expect(found(root, 'db')).toEqual(KEPT.slice(0, 3));
  expect(found(root, 'build')).toEqual(['build/a.sql']);
});

test('a folder is read once, under its own name, however many links lead to it', () => {
  const root = tempProject({ 'db/1_a.sql': '' });
  symlinkSync(root, join(root, 'db', 'loop'));
  symlinkSync(join(root, 'db'), join(root, 'alias'));
  symlinkSync(join(root, 'self'), join(root, 'self'));
  symlinkSync(join(root, 'nowhere'), join(root, 'dangling'));
  expect(found(root)).toEqual(['db/1_a.sql']);
  expect(findFiles(root).failures).toEqual([]);
});

test('a file that git tracks is read, whatever pattern matches it or its folder', () => {
  const names = ['build/kept.sql', 'build/other.sql', 'db/1_a.sql', 'db/2_b.sql'];
  const root = tempProject({ ...Object.fromEntries(names.map((name) => [name, ''])), '.gitignore': '*.sql\nbuild' });
  runGit(root, 'init', '-q');
  runGit(root, 'add', '-f', 'build/kept.sql', 'db/1_a.sql');
  expect(found(root)).toEqual(['build/kept.sql', 'db/1_a.sql']);
  expect(found(root, 'db')).toEqual(['db/1_a.sql']);
  expect(names.filter((name) => !isIgnored(join(root, name), root))).toEqual(found(root));
});

test('the patterns of a repository do not reach into its submodule', () => {
  const root = tempProject({ '.gitignore': '*.sql', 'a.sql': '', 'schema/.git': '', 'schema/a.sql': '' });
  expect(found(root)).toEqual(['schema/a.sql']);
});

test("editors' droppings and numbered code that lies beside no SQL are passed over", () => {
  const droppings = ['db/._1_a.sql', 'db/.#1_a.sql', 'db/1_a_REMOTE_4711.sql', '.history/db/1_a_20260101.sql'];
  const kept = ['.db/1_a.sql', 'db/1_a.sql', 'db/2_data.go'];
  const root = tempProject(Object.fromEntries([...droppings, ...kept, 'pages/404.page.js'].map((name) => [name, ''])));
  expect(found(root)).toEqual(kept);
  expect([...droppings, ...kept].filter((name) => isIgnored(join(root, name), root))).toEqual(droppings);
});
