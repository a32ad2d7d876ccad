import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Cluster } from './postgres';

/** Runs a `--format psql` script as its first line says to. `urls` are by variable; `input` answers its prompts. */
export function runPsqlScript(cluster: Cluster, script: string, urls: Record<string, string>, input = '') {
  const folder = mkdtempSync(join(tmpdir(), 'replint-script-'));
  const file = join(folder, 'steps.sql');
  writeFileSync(file, script);
  const variables = Object.entries(urls).flatMap(([name, url]) => ['-v', `${name}=${url}`]);
  return new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) => {
    const args = ['-X', cluster.url(), ...variables, '-f', file];
    const psql = execFile(join(cluster.bin, 'psql'), args, (_, stdout, stderr) => {
      rmSync(folder, { recursive: true });
      resolve({ status: psql.exitCode, stdout, stderr });
    });
    // A script that stops early leaves its answers unread.
    psql.stdin!.on('error', () => {}).end(input);
  });
}
