import type { Command } from 'commander';
import { refuseUnknownOption } from './stray';

export function addPullCommand(program: Command): void {
  program
    .command('pull')
    .description("print a database's replication-relevant schema as SQL")
    .argument('<url>', 'a URL or keyword string, as for psql')
    // Commander would repeat a stray argument, which here is likely to hold a password.
    .allowExcessArguments()
    .allowUnknownOption()
    .action(async (url: string, _options: unknown, command: Command) => {
      refuseUnknownOption(command);
      if (command.args.length > 1) throw new Error('pull takes one connection string. Put it in quotes.');
      if (url === '') throw new Error('The connection string is empty. Is its variable set?');
      const { pull } = await import('../live/audit/pull');
      process.stdout.write(await pull({ text: url }));
    });
}
