import type { Command } from 'commander';
import { CONNECTION_HELP, refuseUnknownOption, targetOf } from '../connections';
import { print } from '../streams';

export function addPullCommand(program: Command): void {
  program
    .command('pull')
    .description("print a database's replication-relevant schema as SQL")
    .argument('<url>', CONNECTION_HELP)
    // Commander would repeat a stray argument, which here is likely to hold a password.
    .allowExcessArguments()
    .allowUnknownOption()
    .action(async (url: string, _options: unknown, command: Command) => {
      refuseUnknownOption(command);
      if (command.args.length > 1) throw new Error('pull takes one connection string. Put it in quotes.');
      const { pull } = await import('../online');
      print(await pull(targetOf(url)));
    });
}
