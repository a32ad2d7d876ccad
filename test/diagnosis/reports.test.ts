import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { formatBytes, formatDuration } from '../../server/src/base/units';
import { cpuHelperSql } from '../../server/src/diagnosis/cpu-helper';
import { REMEDY_IDS, VERDICTS } from '../../server/src/diagnosis/diagnosis';
import { readRecording, writeRecording } from '../../server/src/diagnosis/recording';
import { jsonReport } from '../../server/src/diagnosis/report/json';
import { markdownReport } from '../../server/src/diagnosis/report/markdown';
import { prometheusReport } from '../../server/src/diagnosis/report/prometheus';
import { textReport } from '../../server/src/diagnosis/report/text';
import { conclude } from '../../server/src/diagnosis/tracker';
import { onlySide } from '../live/expectations';
import { stored, takesOf, VERSIONS } from '../live/stored';
import { runCli, tempProject } from '../support/cli';

const EXAMPLE = 'examples/recordings/example.replint-recording';
const plain = (width = Infinity) => ({ width, paint: (_, text: string) => text });

describe('a recording', () => {
  const recording = takesOf('apply-blocked').postgres;
  const text = writeRecording(recording);

  test('reads back the same, also with a byte-order mark and CRLF', () => {
    expect(readRecording(`\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(recording);
  });

  test.each([
    ['', 'not valid JSON'],
    [text.slice(0, 2000), 'cut short'],
    ['{"streams":[]}', 'not a Replint recording'],
    [text.replace('"version":1,', '"version":2,'), 'format version 2'],
    [text.replace('"looks":', '"looked":'), 'damaged at samples.0.publisher.looks'],
  ])('is refused with a reason (%#)', (damaged, reason) => expect(() => readRecording(damaged)).toThrow(reason));

  test('with any values changed is either refused or reported on', () => {
    const texts = stored(18).map(({ takes }) => writeRecording(takes.postgres));
    const value = fc.constantFrom('0', '-1', '1e300', '0.5', 'null', '""', '"constructor"', '[]', '{}', 'true');
    let reported = 0;
    fc.assert(
      fc.property(
        fc.constantFrom(...texts),
        fc.nat(),
        value,
        fc.boolean(),
        (original, at, replacement, isEverywhere) => {
          const fields = [...original.matchAll(/("[\w:]+":)("[^"]*"|[\w.-]+)/g)];
          const { 0: field, 1: key, index } = fields[at % fields.length]!;
          const changed = isEverywhere
            ? original.replace(new RegExp(`${key}("[^"]*"|[\\w.-]+)`, 'g'), key + replacement)
            : original.slice(0, index) + key + replacement + original.slice(index + field.length);
          let parsed;
          try {
            parsed = readRecording(changed);
          } catch (error) {
            expect(error.message).toMatch(/^This (is not a Replint )?recording/);
            return;
          }
          const tick = conclude(parsed);
          expect(
            textReport(tick, plain()) + markdownReport(tick) + jsonReport(tick) + prometheusReport(tick),
          ).not.toMatch(/NaN|undefined/);
          reported++;
        },
      ),
      { numRuns: 400 },
    );
    expect(reported).toBeGreaterThan(50);
  });
});

test('names from a server stay text in every report', () => {
  const hostile = JSON.stringify('x\u001b[2J\n# <img src=y> ``` [a](b) |').slice(1, -1);
  const text = writeRecording(takesOf('apply-seq-scan').postgres).replaceAll('apply_seq_scan', hostile);
  const blocked = writeRecording(takesOf('apply-blocked').postgres).replaceAll('nightly report', hostile);
  for (const tick of [text, blocked].map((one) => conclude(readRecording(one)))) {
    expect(textReport(tick, plain())).not.toContain('\u001b');
    const prose = markdownReport(tick).replace(/^ +(`{3,})sql\n[^]*?\n +\1$/gm, '');
    expect(prose).toContain('\\<img src=y\\> \\`\\`\\` \\[a\\](b) \\|');
    expect(prose).not.toMatch(/[^\\]<img|^# <|```/m);
  }
});

test('prose is wrapped to the terminal, and SQL is not', () => {
  const lines = textReport(conclude(readRecording(readFileSync(EXAMPLE, 'utf8'))), plain(90)).split('\n');
  const long = lines.filter((line) => line.length > 90);
  expect(long).toContainEqual(expect.stringMatching(/^ {9}ALTER PUBLICATION/));
  expect(long.filter((line) => !line.startsWith(' '.repeat(9)))).toEqual([]);
});

test('no line break parts a number from its unit', () => {
  const tick = conclude(readRecording(readFileSync(EXAMPLE, 'utf8')));
  for (let width = 60; width <= 110; width++) expect(textReport(tick, plain(width))).not.toMatch(/\d\n +([kM]?B|s)\b/);
});

test('figures are rounded as people read them', () => {
  expect([0, 1023, 1024, 10_239, 1024 ** 2 - 1, 5.5 * 1024 ** 3].map(formatBytes).join()).toBe(
    '0 B,1023 B,1.0 kB,10 kB,1.0 MB,5.5 GB',
  );
  expect([59, 600, 36_000, 864_000].map(formatDuration).join()).toBe('59 s,10 min,10 h,10 days');
});

describe('replint diagnose', () => {
  test('prints the documented JSON, worst first, and exits with 1', () => {
    const { status, stdout, stderr } = runCli(['diagnose', '--replay', EXAMPLE, '--format', 'json']);
    const { streams } = JSON.parse(stdout);
    expect([status, stderr, streams[0].verdict, streams.at(-1).verdict]).toEqual([1, '', 'walsender-error', 'healthy']);
    expect(Object.keys(streams[0]).join()).toBe(
      'slot,subscription,verdict,confidence,alternatives,evidence,advice,lagBytes,retainedBytes,headroomBytes,slotLostSeconds,skippedChanges,database,cause,steps,remedies',
    );
    expect(streams[0].advice).toContainEqual(expect.stringMatching(/^Will not help: /));
  });

  test("prints gauges for node_exporter's textfile collector, with every metric that the manual's alerts use", () => {
    const recording = takesOf('slot-inactive').postgres;
    const text = writeRecording(recording).replaceAll('apply_error_sub', JSON.stringify('a"b\\c\nd').slice(1, -1));
    const { stdout } = runCli(['diagnose', '--replay', 'run', '--format', 'prometheus'], {
      cwd: tempProject({ run: text }),
    });
    const series = stdout
      .trimEnd()
      .split('\n')
      .filter((line) => !/^# (HELP \w+ .+|TYPE \w+ gauge)$/.test(line));
    for (const line of series) expect(line).toMatch(/^replint_\w+\{(\w+="([^"\\]|\\["\\n])*",?)+\} [\d.]+$/);
    expect(new Set(series.map((line) => line.replace(/ \S+$/, ''))).size).toBe(series.length);
    expect(stdout).toContain('subscription="a\\"b\\\\c\\nd",verdict="apply-error",severity="error"} 1');
    const { figures } = conclude(recording).streams.find(({ slot }) => slot === 'slot_inactive_sub')!;
    const valueOf = (name: string) =>
      Number(RegExp(`^replint_stream_${name}_bytes.*slot_inactive_sub.* (\\d+)$`, 'm').exec(stdout)![1]);
    expect(['lag', 'retained_wal', 'headroom'].map(valueOf)).toEqual([
      figures.lagBytes,
      figures.retainedBytes,
      figures.headroomBytes,
    ]);

    const known = stdout + prometheusReport(conclude(readRecording(readFileSync(EXAMPLE, 'utf8'))));
    const alerts = readFileSync(join('docs', 'diagnose.md'), 'utf8').match(/(?<=expr: .*)replint_\w+/g)!;
    for (const name of alerts) expect(known).toContain(`# TYPE ${name} gauge`);
  });

  test('prints the steps of one stream or one remedy, and never picks among several', () => {
    const cwd = tempProject({ run: writeRecording(takesOf('slot-inactive').postgres) });
    const script = (...args: string[]) => runCli(['diagnose', '--replay', 'run', '--format', 'psql', ...args], { cwd });
    expect(script().stderr).toContain('apply_error_sub is apply-error, and has no steps');
    expect(script('--remedy', 'copy-again')).toMatchObject({
      status: 2,
      stdout: '',
      stderr: expect.stringContaining('--stream'),
    });
    expect(script('--remedy', 'add-index').stderr).toContain('is not offered now');
    const { stdout } = script('--stream', 'slot_inactive_sub', '--remedy', 'drop-subscription');
    expect(stdout.match(/^(DROP|ALTER) .*/gm)).toEqual(['DROP SUBSCRIPTION slot_inactive_sub;']);
  });

  // None of these gets as far as connecting.
  const server = ['--publisher', 'postgresql://ann:SECRET@127.0.0.1:port/db'];
  test.each([
    [[], 'Give --publisher URL'],
    [['postgresql://ann:SECRET@db'], 'after --publisher or --subscriber'],
    [['--publsher=postgresql://ann:SECRET@db'], "unknown option '--publsher'"],
    [server, 'the port is not a number'],
    [[...server, '--subscriber', ' '], 'is empty'],
    [[...server, '--duration', '0'], 'above 0'],
    [[...server, '--duration', '1e9'], 'at most 3600'],
    [[...server, '--record', 'missing/file'], 'cannot record to missing/file: no such file or directory\n'],
    [[...server, '--replay', 'notes.txt'], 'cannot be used with'],
    [['--subscriber', server[1], '--probe'], '--probe needs --publisher'],
    [[...server, '--remedy', 'copy-again'], 'need --format psql'],
    [[...server, '--format', 'psql', '--remedy', 'SECRET'], 'takes one of: buy-time'],
    [['--replay', 'notes.txt'], 'cannot replay notes.txt: This is not a Replint recording'],
  ])('refuses %j', (args, reason) => {
    const { status, stdout, stderr } = runCli(['diagnose', ...args], { cwd: tempProject({ 'notes.txt': 'SECRET' }) });
    expect([status, stdout]).toEqual([2, '']);
    expect(stderr).toContain(reason);
    expect(stderr).not.toContain('SECRET');
  });
});

test('no report points at a file of the project, or has SQL with a gap to fill', () => {
  const ticks = VERSIONS.flatMap(stored).flatMap(({ takes }) =>
    [takes.monitor, onlySide('publisher', takes.plain), onlySide('subscriber', takes.postgres)].map(conclude),
  );
  for (const tick of ticks) {
    expect(markdownReport(tick)).not.toMatch(/docs\/|not there|\/\*|from the log'/);
    for (const { verdict, alternatives } of tick.streams)
      if (verdict === 'not-confirming') expect(alternatives).toEqual(['apply-blocked', 'apply-seq-scan']);
  }
});

test('the manual lists every verdict and remedy, and the set-up SQL that Replint offers', () => {
  const manual = readFileSync(join('docs', 'diagnose.md'), 'utf8');
  for (const verdict of Object.keys(VERDICTS)) expect(manual).toContain(`| \`${verdict}\``);
  for (const id of REMEDY_IDS) expect(manual).toContain(`\`${id}\``);
  expect(manual).toContain(cpuHelperSql('watcher'));
});
