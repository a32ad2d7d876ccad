import { symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { findFiles, isIgnored } from '../../server/src/disk/discover';
import { tempProject } from '../support/cli';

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
