import type { Command } from 'commander';

export function addPullCommand(program: Command): void {
  program.command('pull');
}
