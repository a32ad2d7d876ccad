import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SourceFile } from '../../server/src/base/source';
import { editBytes } from '../../server/src/cli/fix-files';
import { runCli, runCliOnFullDisk, tempProject } from '../support/cli';

const HAZARD = 'CREATE PUBLICATION p FOR TABLE t WHERE (abs(hashint8(id)) % 4 = 0);';
const FIXED = HAZARD.replace('(id))', '(id)::bigint)');

test('keeps a byte-order mark, line ends, bytes that are not UTF-8, the mode and a link', () => {
  const around = (sql: string) =>
    Buffer.concat([
      Buffer.from('\uFEFF-- 😀\r\n'),
      Buffer.from(`-- caf\xe9 \xf0\x9f\r\n${sql}\r\n-- \xff\n`, 'latin1'),
    ]);
  const cwd = tempProject({ 'store/a.txt': around(HAZARD) });
  chmodSync(join(cwd, 'store/a.txt'), 0o640);
  symlinkSync('store/a.txt', join(cwd, 'a.sql'));
  expect(runCli(['check', '--fix'], { cwd })).toMatchObject({ status: 0, stderr: 'Fixed 1 file.\n' });
  expect(readFileSync(join(cwd, 'store/a.txt'))).toEqual(around(FIXED));
  expect(statSync(join(cwd, 'store/a.txt')).mode & 0o777).toBe(0o640);
  expect(lstatSync(join(cwd, 'a.sql')).isSymbolicLink()).toBe(true);
  expect(readdirSync(join(cwd, 'store'))).toEqual(['a.txt']);
});

test.each(['little', 'big'])('keeps %s-endian UTF-16, in a file and on standard input', (order) => {
  const saved = (sql: string) => {
    const bytes = Buffer.from(`\uFEFF-- 😀 \uD800 é\r\n${sql}\r\n`, 'utf16le');
    return order === 'big' ? bytes.swap16() : bytes;
  };
  const cwd = tempProject({ 'a.sql': saved(HAZARD) });
  expect(runCliOnFullDisk(['check', '--fix', '-'], cwd, '< a.sql > piped.txt').status).toBe(0);
  expect(runCli(['check', '--fix'], { cwd })).toMatchObject({ status: 0, stderr: 'Fixed 1 file.\n' });
  expect(['a.sql', 'piped.txt'].map((name) => readFileSync(join(cwd, name)))).toEqual([saved(FIXED), saved(FIXED)]);
});

test('goes on to what a fix uncovers, and leaves unsafe fixes and other files alone', () => {
  const keyless = 'CREATE TABLE k (n int);\nCREATE PUBLICATION q FOR TABLE k WITH (publsh = insert);\n';
  const other = HAZARD.replace(' p ', ' o ');
  const cwd = tempProject({ '1_a.sql': other, '2_b.sql': keyless + HAZARD.replace(/\((abs.*0)\)/, '$1') });
  expect(runCli(['check', '--fix', '2_b.sql'], { cwd }).status).toBe(1);
  expect(readFileSync(join(cwd, '2_b.sql'), 'utf8')).toBe(keyless + FIXED);
  expect(readFileSync(join(cwd, '1_a.sql'), 'utf8')).toBe(other);
});

test('a write that ends short leaves the file whole, and exits with 2', () => {
  const text = `${HAZARD}\n${'-- padding\n'.repeat(2500)}`;
  const cwd = tempProject({ 'a.sql': text });
  const { status, stderr } = runCliOnFullDisk(['check', '--fix'], cwd);
  expect([status, stderr]).toEqual([
    2,
    'replint: a.sql: not reviewed: its fixes could not be written: file too large\n',
  ]);
  expect(readFileSync(join(cwd, 'a.sql'), 'utf8')).toBe(text);
  expect(readdirSync(cwd)).toEqual(['a.sql']);

  const printed = runCliOnFullDisk(['check', '--fix', '-'], cwd, '< a.sql > fixed.txt');
  expect([printed.status, printed.stderr]).toEqual([2, 'replint: cannot write to standard output: file too large\n']);
});

test('prints fixed standard input', () => {
  expect(runCli(['check', '--fix', '-'], { input: HAZARD })).toMatchObject({ status: 0, stdout: FIXED });
});

test('an edit changes its own bytes and no other', () => {
  const bytes = fc.uint8Array({ maxLength: 12 }).map((array) => Buffer.from(array));
  fc.assert(
    fc.property(bytes, bytes, fc.constantFrom('', 'é', '😀'), (before, after, near) => {
      const whole = (middle: string) => Buffer.concat([before, Buffer.from(`<<${near}${middle}${near}>>`), after]);
      const file = new SourceFile('a.sql', whole('old').toString());
      const start = file.text.indexOf(`<<${near}old`) + 2 + near.length;
      expect(editBytes(whole('old'), file.text, [{ span: { file, start, end: start + 3 }, text: 'né' }])).toEqual(
        whole('né'),
      );
    }),
    { numRuns: 500 },
  );
});
