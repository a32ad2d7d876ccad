import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

export const CLI = join(import.meta.dirname, '..', '..', 'dist', 'cli.js');

interface RunOptions {
  cwd?: string;
  input?: string | Buffer;
  env?: Record<string, string | undefined>;
}

/** Runs the built command line, so `npm run build` has to come first. */
export function runCli(args: string[], { cwd, input, env }: RunOptions = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
    cwd,
    input,
    env: { ...process.env, FORCE_COLOR: undefined, NO_COLOR: undefined, ...env },
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  return { status, stdout, stderr };
}

/** Runs the command line where no file can grow past 8 kB, so that a write ends short as on a full disk. */
export function runCliOnFullDisk(args: string[], cwd: string, redirection = '') {
  const script = `ulimit -f 8; exec "$@" ${redirection}`;
  return spawnSync('bash', ['-c', script, 'bash', process.execPath, CLI, ...args], { cwd, encoding: 'utf8' });
}

export function writeFiles(folder: string, files: Record<string, string | Buffer>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** A folder with these files, which is removed when the running test ends. */
export function tempProject(files: Record<string, string | Buffer>): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'replint-project-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}
