import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';

const folder = mkdtempSync(join(tmpdir(), 'replint-grammar-'));
afterAll(() => rmSync(folder, { recursive: true }));

const HOSTS = ['source.sql', 'source.pgsql', 'source.plpgsql.postgres'];

/** Writes a grammar to inject ours into, which knows only comments and strings. */
function hostGrammar(scopeName: string): string {
  const patterns = [
    { name: 'comment.line.double-dash.sql', match: '--.*' },
    { name: 'string.quoted.single.sql', begin: "'", end: "'" },
  ];
  const path = join(folder, `${scopeName}.json`);
  writeFileSync(path, JSON.stringify({ scopeName, patterns }));
  return path;
}

test.each(HOSTS)('colours replication SQL in %s', (host) => {
  const sample = join(folder, 'sample.scopes');
  writeFileSync(sample, readFileSync('test/syntaxes/replication.scopes', 'utf8').replace('source.sql', host));
  const grammars = HOSTS.flatMap((each) => ['-g', hostGrammar(each)]);
  const runner = 'node_modules/vscode-tmgrammar-test/dist/unit.js';
  const { status, stdout, stderr } = spawnSync(process.execPath, [runner, ...grammars, sample], { encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toContain('sample.scopes');
});
