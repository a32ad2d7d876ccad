import { execFileSync } from 'node:child_process';

const SETTINGS = ['user.name=test', 'user.email=test@example.com', 'protocol.file.allow=always'];

export function runGit(cwd: string, ...args: string[]): void {
  execFileSync('git', [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args], { cwd });
}

export function commitAll(cwd: string): void {
  runGit(cwd, 'add', '.');
  runGit(cwd, 'commit', '-qm', 'change');
}
