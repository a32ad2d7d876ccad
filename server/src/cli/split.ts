import type { Command } from 'commander';

export function addSplitCommand(program: Command): void {
  program.command('split');
}
