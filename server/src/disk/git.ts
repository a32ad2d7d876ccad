export function git(cwd: string, problem: string, ...args: string[]): string {
  // Loaded here, since it slows the start of every other run.
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const { status, stdout, error } = spawnSync('git', args, { cwd, encoding: 'utf8', maxBuffer: Infinity });
  if (error) throw new Error(`--since needs git: ${error.message}`);
  if (status !== 0) throw new Error(problem);
  return stdout;
}
