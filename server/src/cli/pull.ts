import type { Command } from 'commander';

export function addPullCommand(program: Command): void {
  program
    .command('pull')
    .description("print a database's replication-relevant schema as SQL")
    .argument('<url>', 'the database, as a URL or a libpq connection string')
    .action(async (url: string) => {
      const { pull } = await import('../live/audit/pull');
      process.stdout.write(await pull({ text: url }));
    });
}
