import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Cluster } from './postgres';

/** Starts psql on a file with this text, in `folder`. `urls` are by variable. */
export function startPsql(
  cluster: Cluster,
  url: string,
  folder: string,
  text: string,
  urls: Record<string, string> = {},
) {
  writeFileSync(join(folder, 'steps.sql'), text);
  const variables = Object.entries(urls).flatMap(([name, value]) => ['-v', `${name}=${value}`]);
  let finish: (result: { status: number | null; stdout: string; stderr: string }) => void;
  const ended = new Promise<Parameters<typeof finish>[0]>((resolve) => (finish = resolve));
  const args = ['-X', url, ...variables, '-f', 'steps.sql'];
  const psql = execFile(join(cluster.bin, 'psql'), args, { cwd: folder, maxBuffer: Infinity }, (_, stdout, stderr) =>
    finish({ status: psql.exitCode, stdout, stderr }),
  );
  // A script that stops early leaves its answers unread.
  psql.stdin!.on('error', () => {});
  return { psql, ended };
}

/** Runs a `--format psql` script as its first line says to. `urls` are by variable; `input` answers its prompts. */
export function runPsqlScript(cluster: Cluster, script: string, urls: Record<string, string>, input = '') {
  const folder = mkdtempSync(join(tmpdir(), 'replint-script-'));
  const { psql, ended } = startPsql(cluster, cluster.url(), folder, script, urls);
  psql.stdin!.end(input);
  return ended.finally(() => rmSync(folder, { recursive: true }));
}
