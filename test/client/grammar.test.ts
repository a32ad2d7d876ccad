import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { PUBLICATION_OPTIONS, SUBSCRIPTION_COMMAND_OPTIONS } from '../../server/src/postgres/options';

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

function expectScopes(text: string) {
  const sample = join(folder, 'sample.scopes');
  writeFileSync(sample, text);
  const grammars = HOSTS.flatMap((each) => ['-g', hostGrammar(each)]);
  const runner = 'node_modules/vscode-tmgrammar-test/dist/unit.js';
  const { status, stdout, stderr } = spawnSync(process.execPath, [runner, ...grammars, sample], { encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toContain('sample.scopes');
}

test.each(HOSTS)('colours replication SQL in %s', (host) => {
  expectScopes(readFileSync('test/client/replication.scopes', 'utf8').replace('source.sql', host));
});

test('colours every option that the rules know', () => {
  const lines = [PUBLICATION_OPTIONS, ...Object.values(SUBSCRIPTION_COMMAND_OPTIONS)]
    .flat()
    .map(({ name }) => `   ${name},\n-- ${'^'.repeat(name.length)} support.type.property-name.option.replint\n`);
  expectScopes(`-- SYNTAX TEST "source.sql"\nALTER SUBSCRIPTION s SET (\n${lines.join('')}`);
});
