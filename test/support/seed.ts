import { spawnSync } from 'node:child_process';

function seedOfCommit(): number {
  const { status, stdout } = spawnSync('git', ['rev-parse', 'HEAD'], { encoding: 'utf8' });
  // An unpacked archive has no commit.
  return status === 0 ? parseInt(stdout.slice(0, 7), 16) : 0;
}

/** Seeds every random choice in the tests, so that each commit tries other inputs. REPLINT_SEED repeats a run. */
export const SEED = Number(process.env.REPLINT_SEED ?? seedOfCommit());
