import { spawnSync } from 'node:child_process';
import { readFileSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv-draft-04';
import addFormats from 'ajv-formats';
import { describe, expect, test } from 'vitest';
import { version } from '../../package.json';
import { CLI, runCli, runCliOnFullDisk, tempProject } from '../support/cli';

const TABLE = 'CREATE TABLE t (id bigint PRIMARY KEY);\n';
const HAZARD = 'CREATE PUBLICATION p FOR TABLE t WHERE (abs(hashint8(id)) % 4 = 0);\n';
const WARNING = 'CREATE PUBLICATION p FOR TABLE t WHERE (id = NULL);\n';

function check(files: Record<string, string | Buffer>, ...args: string[]) {
  return runCli(['check', ...args], { cwd: tempProject(files) });
}
const findingsOf = (files: Record<string, string>, ...args: string[]) =>
  JSON.parse(check(files, '--format', 'json', ...args).stdout).findings;

test('the example project has both headline hazards', () => {
  const { status, stdout } = runCli(['check', 'examples/shop']);
  expect(status).toBe(1);
  expect(stdout).toMatch(/963809240.*all 4 subscriptions/);
  expect(stdout).toContain('identity-full-no-index');
  // The warning comes first, but the error matters more.
  expect(stdout).toContain('Read more with: replint explain filter-abs-overflow');
});

test('text has a code frame, and colour only where it is wanted', () => {
  const plain = runCli(['check', '-'], { input: HAZARD });
  expect(plain.stdout).toContain(`<stdin>:1:41: error filter-abs-overflow`);
  expect(plain.stdout).toContain(`    1 | ${HAZARD}      | ${' '.repeat(40)}${'^'.repeat(17)}\n`);
  expect(plain.stdout).not.toContain('\x1b');
  expect(runCli(['check', '-'], { input: HAZARD, env: { FORCE_COLOR: '1' } }).stdout).toContain('\x1b[31merror');
});

test("a file's text cannot steer the terminal", () => {
  const input = 'CREATE TABLE "a\x1b[2Jb" (n int); CREATE PUBLICATION p FOR ALL TABLES WITH ("\x1b]0;x\x07" = 1);';
  expect(runCli(['check', '-'], { input }).stdout).toMatch(/^[^\p{Cc}]*(\n[^\p{Cc}]*)+$/u);
});

test('JSON has the public fields, counted from 1', () => {
  const [finding] = findingsOf({ 'db ü/1_t.sql': TABLE, 'db ü/2_p.sql': `\uFEFF${HAZARD}` });
  expect(finding).toMatchObject({
    rule: 'filter-abs-overflow',
    severity: 'error',
    file: 'db ü/2_p.sql',
    line: 1,
    column: 41,
    endLine: 1,
    endColumn: 58,
    related: [],
  });
  expect(finding.fixes[0]).toMatchObject({ safe: true, edits: [{ line: 1, column: 57, text: '::bigint' }] });
});

test('SARIF is valid 2.1.0', () => {
  const schema = JSON.parse(
    readFileSync('node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json', 'utf8'),
  );
  const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);
  const files = {
    'db ü/1 #1.sql': `CREATE TABLE k (n int);\n${TABLE}${HAZARD}ALTER PUBLICATION p ADD TABLE k;`,
    'binary.sql': '\0',
  };
  const log = JSON.parse(check(files, '--format', 'sarif').stdout);
  expect(validate(log), JSON.stringify(validate.errors)).toBe(true);
  const [{ results, invocations, tool }] = log.runs;
  expect(results.map(({ ruleIndex }) => tool.driver.rules[ruleIndex].id)).toEqual([
    'filter-abs-overflow',
    'identity-missing',
  ]);
  expect(results[0].locations[0].physicalLocation.artifactLocation.uri).toBe('db%20%C3%BC/1%20%231.sql');
  expect(invocations[0].executionSuccessful).toBe(false);
});

test('GitHub annotations are one escaped line each', () => {
  const { stdout } = check({ 'a,b.sql': 'CREATE PUBLICATION p WITH ("100%\n::error::x" = 1);' }, '--format', 'github');
  expect(stdout).toMatch(/^::error file=a%2Cb.sql,line=1,endLine=2,title=invalid-option::.*100%25%0A::error::x.*\n$/);
});

describe('exit status', () => {
  test.each([
    [0, TABLE, []],
    [1, HAZARD, []],
    [0, WARNING, []],
    [0, WARNING, ['--max-warnings', '1']],
    [1, WARNING, ['--max-warnings', '0']],
    [1, WARNING, ['--pg-version', '14']],
    [1, 'CREATE TABLE k (n int);', ['--assume-published', 'public.*']],
    [0, 'CREATE TABLE k (n int);', ['--assume-published', 'other.*']],
  ])('is %i for %j with %j', (status, sql, args) => {
    expect(check({ 'a.sql': sql }, ...args).status).toBe(status);
  });

  test.each([
    [['check', 'missing'], {}, 'missing: no such file or directory'],
    [['check', '--fixx'], {}, "unknown option '--fixx'"],
    [['check', '--pg-version', '9'], {}, 'give 14 or later'],
    [['check', '--format', 'xml'], {}, 'text, json, sarif, github'],
    [['check', '--max-warnings', 'x'], {}, 'whole number'],
    [['check', '--config', 'other.json'], {}, 'other.json: no such file or directory'],
    [['check', '--since', 'HEAD'], {}, 'needs a git repository'],
    [['chek'], {}, 'Did you mean check?'],
    [['explain', 'split-gaps'], {}, 'Did you mean split-gap?'],
    [['check'], { 'replint.json': '{' }, 'replint.json:1:2: not valid JSON'],
    [['check'], { 'replint.json': '{\n  // Old.\n  "pgVersion": 9,\n}' }, 'replint.json:3:16: "pgVersion" must be'],
    [['check'], { 'replint.json': '{"rules": {"split-gaps": "off"}}' }, 'Did you mean split-gap?'],
  ])('is 2, with one line, for %j %j', (args, files, cause) => {
    const { status, stdout, stderr } = runCli(args, { cwd: tempProject({ 'a.sql': HAZARD, ...files }) });
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toMatch(/^replint: .*\n$/);
    expect(stderr).toContain(cause);
  });
});

test.each<[string, Record<string, string>, string[], string]>([
  ['a folder without SQL', { 'notes.md': '' }, [], 'no file to review'],
  [
    'a folder whose SQL is excluded',
    { 'a.sql': HAZARD, 'replint.json': '{"exclude":["*.sql"]}' },
    [],
    'no file to review',
  ],
  ['empty input', {}, ['-'], 'standard input is empty'],
])('%s does not pass', (_, files, args, cause) => {
  const { status, stdout, stderr } = runCli(['check', ...args], { cwd: tempProject(files), input: ' \n' });
  expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining(cause)]);
});

test.each(['> report.txt', '> /dev/full'])('a report that cannot be written whole is exit 2: %s', (redirection) => {
  const cwd = tempProject({ 'a.sql': 'CREATE PUBLICATION p WITH (colour = 1);\n'.repeat(200) });
  const { status, stderr } = runCliOnFullDisk(['check'], cwd, redirection);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/^replint: cannot write to standard output: .*\n$/)]);
});

test('one file is reviewed within its history, and alone reported on', () => {
  const files = {
    'db/1_t.sql': `CREATE TABLE k (n int);\n${HAZARD}`,
    'db/2_p.sql': 'ALTER PUBLICATION p ADD TABLE k;',
  };
  expect(findingsOf(files, 'db/2_p.sql').filter(({ severity }) => severity === 'error')).toMatchObject([
    { rule: 'identity-missing', file: 'db/2_p.sql' },
  ]);
});

test('--config takes the place of the nearest replint.json, and a flag outranks both', () => {
  const files = {
    'a.sql': HAZARD,
    'replint.json': '{"rules": {"filter-abs-overflow": "info"}}',
    'ci/strict.json': '{"pgVersion": 14}',
  };
  expect(findingsOf(files)).toMatchObject([{ rule: 'filter-abs-overflow', severity: 'info' }]);
  expect(findingsOf(files, '--config', 'ci/strict.json')).toMatchObject([{ rule: 'unsupported-in-version' }]);
  expect(findingsOf(files, '--config', 'ci/strict.json', '--pg-version', '15')).toMatchObject([
    { severity: 'error', rule: 'filter-abs-overflow' },
  ]);
});

test('a file that cannot be reviewed is named, never counts as clean, and stops no other', () => {
  const cwd = tempProject({
    'good.sql': HAZARD,
    'utf16.sql': Buffer.from(TABLE, 'utf16le'),
    'huge.sql': '',
  });
  truncateSync(join(cwd, 'huge.sql'), 501 * 2 ** 20);
  symlinkSync('nowhere.sql', join(cwd, 'dangling.sql'));
  symlinkSync('loop.sql', join(cwd, 'loop.sql'));
  symlinkSync('.', join(cwd, 'again'));
  const { status, stdout, stderr } = runCli(['check'], { cwd });
  expect(status).toBe(2);
  expect(stdout.match(/error filter-abs-overflow/g)).toHaveLength(1);
  expect(stderr.trim().split('\n').sort()).toEqual([
    'replint: dangling.sql: not reviewed: no such file or directory',
    'replint: huge.sql: not reviewed: larger than the limit of 500 MB for a file',
    'replint: loop.sql: not reviewed: too many symbolic links encountered',
    expect.stringContaining('utf16.sql: not reviewed: not UTF-8 text'),
  ]);
});

test('a reader that leaves early gets no stack trace', () => {
  const cwd = tempProject({ 'a.sql': 'CREATE PUBLICATION p WITH (colour = 1);\n'.repeat(2000) });
  const { stdout, stderr } = spawnSync('sh', ['-c', '"$0" "$1" check | head -n 1', process.execPath, CLI], {
    cwd,
    encoding: 'utf8',
  });
  expect([stdout, stderr]).toEqual(['a.sql:1:28: error invalid-option\n', '']);
});

test('a reader of standard error that has left does not change the exit status', () => {
  const cwd = tempProject({ 'a.sql': '\0' });
  const script = '{ "$0" "$1" check 2>&1 >/dev/null; echo $? >&3; } 3>&2 | true';
  expect(spawnSync('sh', ['-c', script, process.execPath, CLI], { cwd, encoding: 'utf8' }).stderr).toBe('2\n');
});

test('--help, --version and explain', () => {
  expect(runCli(['--version'])).toMatchObject({ status: 0, stdout: `${version}\n` });
  expect(runCli(['--help'])).toMatchObject({ status: 0, stdout: expect.stringMatching(/check[^]*diagnose[^]*lsp/) });
  expect(runCli(['explain', 'filter-abs-overflow']).stdout).toContain('963809240');
  expect(runCli(['explain']).stdout).toMatch(/^ {2}split-gap +error /m);
});

test('carets stand under the fault after wide characters and joined emoji', () => {
  const { stdout } = runCli(['check', '-'], { input: '/* Ａ，한👨‍👩‍👧 */ CREATE PUBLICATION p WITH (nope);' });
  const lead = '/* 12345678 */ CREATE PUBLICATION p WITH (';
  expect(stdout).toContain(`| ${' '.repeat(lead.length)}^^^^\n`);
});
