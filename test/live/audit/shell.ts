import { execFile } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'vitest';
import { CLI, tempProject } from '../../support/cli';

/** The `sh` blocks of a page in docs. */
export function printedCommands(page: string): string[] {
  const text = readFileSync(join(import.meta.dirname, '../../../docs', page), 'utf8');
  return [...text.matchAll(/^```sh\n([^]*?)^```$/gm)].map((match) => match[1]!);
}

/** A folder with `files`, in which `type` runs commands with replint and the programs in `bin`. Prompts get Enter. */
export function openShell(bin: string, variables: Record<string, string>, files: Record<string, string> = {}) {
  const cwd = tempProject({ ...files, 'bin/replint': `#!/bin/sh\nexec '${process.execPath}' '${CLI}' "$@"\n` });
  chmodSync(join(cwd, 'bin/replint'), 0o755);
  const env = {
    ...process.env,
    ...variables,
    PSQLRC: 'absent',
    PATH: [join(cwd, 'bin'), bin, process.env.PATH].join(delimiter),
  };

  /** With `+e`, only the last command's status counts. */
  async function type(commands: string | undefined, status = 0, flag: '-e' | '+e' = '-e'): Promise<string> {
    const result = await new Promise<{ status: number | null; output: string }>((resolve) => {
      const shell = execFile('bash', [flag, '-c', commands!], { cwd, env }, (_, stdout, stderr) =>
        resolve({ status: shell.exitCode, output: stdout + stderr }),
      );
      shell.stdin!.on('error', () => {}).end('\n'.repeat(9));
    });
    expect(result.status, `${commands}\n${result.output}`).toBe(status);
    return result.output;
  }
  return { cwd, type };
}
