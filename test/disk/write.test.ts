import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createFiles, replaceFile } from '../../server/src/disk/write';
import { tempProject } from '../support/cli';

test('if one new file cannot be written, none is left, and nothing is overwritten', () => {
  const folder = tempProject({ 'taken.sql': 'mine' });
  const files = ['a.sql', 'new/up.sql', 'taken.sql'].map((name) => ({ path: join(folder, name), text: 'new' }));
  expect(() => createFiles(files)).toThrow(/^cannot write .*taken.sql: file already exists$/);
  expect(readdirSync(folder)).toEqual(['taken.sql']);
  expect(readFileSync(join(folder, 'taken.sql'), 'utf8')).toBe('mine');
});

test('a file is created or replaced, and no draft stays behind', () => {
  const folder = tempProject({});
  for (const text of ['first and long', 'second']) {
    replaceFile(join(folder, 'a'), text);
    expect(readFileSync(join(folder, 'a'), 'utf8')).toBe(text);
  }
  expect(readdirSync(folder)).toEqual(['a']);
});
