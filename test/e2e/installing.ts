import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { afterAll, expect } from 'vitest';
import { Client } from '../lsp/client';
import { ABS, KEYED } from '../lsp/sql';

export const home = mkdtempSync(join(tmpdir(), 'replint-packages-'));
afterAll(() => rmSync(home, { recursive: true }));

export function run(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' });
}

/** Installs the package in a project of its own, and returns the path of its command. */
export function install(name: string, spec: string): string {
  const project = join(home, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  run(project, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', spec);
  return join(project, 'node_modules', '.bin', 'replint');
}

/** Reviews a file on the command line and over LSP. */
export async function expectMainJob(cli: string) {
  const client = await Client.start({ 'orders.sql': KEYED + ABS }, undefined, cli);
  const replint = (...args: string[]) =>
    spawnSync(process.execPath, [cli, ...args], { cwd: client.folder, encoding: 'utf8' });

  const { status, stdout } = replint('check', '--format', 'json');
  expect(JSON.parse(stdout).findings).toMatchObject([{ rule: 'filter-abs-overflow', line: 2 }]);
  expect(status).toBe(1);

  const rails = join(client.folder, 'rails');
  cpSync('test/projects/code/rails-join-table', rails, { recursive: true });
  expect(JSON.parse(replint('check', '--format', 'json', rails).stdout).findings).toContainEqual(
    expect.objectContaining({ rule: 'identity-missing' }),
  );

  const [{ codeDescription }] = await client.diagnostics('orders.sql');
  const page = new URL(codeDescription!.href);
  expect(page.href).toContain(basename(home));
  expect(readFileSync(page, 'utf8')).toContain('# filter-abs-overflow');

  const notices = readFileSync(new URL('../../dist/THIRD-PARTY-NOTICES.txt', page), 'utf8');
  for (const part of [
    'libpg_query',
    'PostgreSQL Global Development Group',
    'commander',
    'vscode-jsonrpc',
    'pg-protocol',
  ]) {
    expect(notices).toContain(part);
  }
  for (const bundle of ['online.js', 'pg.js']) expect(existsSync(new URL(`../../dist/${bundle}`, page))).toBe(true);
}
