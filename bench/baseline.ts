import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

/** The first release, which no later one may be slower than. */
export const BASELINE = '7d21afe';

const ROOT = join(import.meta.dirname, '..');

/** The command line of that commit, built on first use. */
export function baselineCli(): string {
  const folder = join(ROOT, 'node_modules', '.cache', `replint-${BASELINE}`);
  const cli = join(folder, 'dist', 'cli.js');
  if (existsSync(cli)) return cli;
  mkdirSync(folder, { recursive: true });
  const archive = join(folder, 'source.tar');
  execFileSync('git', ['archive', '--output', archive, BASELINE], { cwd: ROOT });
  execFileSync('tar', ['-xf', archive], { cwd: folder });
  execFileSync('npm', ['run', '--silent', 'build'], { cwd: folder });
  return cli;
}
