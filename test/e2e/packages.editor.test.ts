import { execFileSync, spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { Client } from '../lsp/client';
import { ABS, KEYED } from '../lsp/sql';
import { EditorServer, packagedExtension } from '../support/editor-server';

const home = mkdtempSync(join(tmpdir(), 'replint-packages-'));
afterAll(() => rmSync(home, { recursive: true }));

function run(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' });
}

/** Installs the package in a project of its own, and returns the path of its command. */
function install(name: string, spec: string): string {
  const project = join(home, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  run(project, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', spec);
  return join(project, 'node_modules', '.bin', 'replint');
}

/** Reviews a file on the command line and over LSP. */
async function expectMainJob(cli: string) {
  const client = await Client.start({ 'orders.sql': KEYED + ABS }, undefined, cli);
  const replint = (...args: string[]) =>
    spawnSync(process.execPath, [cli, ...args], { cwd: client.folder, encoding: 'utf8' });

  const { status, stdout } = replint('check', '--format', 'json');
  expect(JSON.parse(stdout).findings).toMatchObject([{ rule: 'filter-abs-overflow', line: 2 }]);
  expect(status).toBe(1);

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

test('the tarball from npm pack runs outside the checkout', async () => {
  const tarball = run('.', 'npm', 'pack', '--silent', '--pack-destination', home).trim();
  await expectMainJob(install('from-tarball', join(home, tarball)));
  expect(existsSync(join(home, 'from-tarball/node_modules/replint/CHANGELOG.md'))).toBe(true);
});

// npm installs all the development tools before it builds, which takes long with a cold cache.
test('a git URL runs outside the checkout', { timeout: 600_000 }, async () => {
  // A repository of its own has the files as they are now, committed or not.
  const repository = join(home, 'repository');
  const unwanted = new Set(['.git', 'node_modules', 'dist', 'test-output']);
  cpSync('.', repository, { recursive: true, filter: (path) => !unwanted.has(basename(path)) });
  run(repository, 'git', 'init');
  run(repository, 'git', 'add', '.');
  run(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'Copy');
  await expectMainJob(install('from-git', `git+${pathToFileURL(repository).href}`));
});

test('the .vsix is small, has every file that its manifest names, and runs outside the checkout', async () => {
  expect(statSync(packagedExtension()).size).toBeLessThan(3_000_000);
  const { extensions } = new EditorServer(home);
  const installed = join(
    extensions,
    readdirSync(extensions).find((name) => name.startsWith('replint.'))!,
  );
  const named = readFileSync(join(installed, 'package.json'), 'utf8').match(
    /(?<=")(?:\.\/)?(?:dist|media|schemas|syntaxes)\/[^"]+/g,
  );
  expect(named?.filter((path) => !existsSync(join(installed, path)))).toEqual([]);
  await expectMainJob(join(installed, 'dist', 'cli.js'));

  const pages = readdirSync(installed, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.md'));
  expect(pages.map((path) => path.toLowerCase())).toEqual(expect.arrayContaining(['readme.md', 'changelog.md']));
  const brokenLinks = pages.flatMap((page) =>
    [...readFileSync(join(installed, page), 'utf8').matchAll(/\]\((?!https?:|#)([^)#]+)/g)]
      .filter(([, target]) => !existsSync(join(installed, dirname(page), target)))
      .map(([, target]) => `${page}: ${target}`),
  );
  expect(brokenLinks).toEqual([]);
});
