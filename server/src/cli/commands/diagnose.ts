import { type Command, InvalidArgumentError, Option } from 'commander';
import { publisherFlag, refuseUnknownOption, subscriberFlag } from '../connections';
import type { DiagnoseOptions } from '../online/diagnose';

export function addDiagnoseCommand(program: Command): void {
  program
    .command('diagnose')
    .description('sample running servers and name what limits each replication stream')
    .addOption(publisherFlag())
    .addOption(subscriberFlag())
    .option('--duration <seconds>', 'how long to sample', parseSeconds, 10)
    .addOption(
      new Option('--format <format>', 'how to print; psql prints the steps as one script')
        .choices(['text', 'json', 'markdown', 'psql', 'prometheus'])
        .default('text'),
    )
    .option('--remedy <name>', 'with --format psql: print this remedy in place of the recommended ones')
    .option('--stream <name>', 'with --format psql: print only the steps for this subscription or slot')
    .option('--record <file>', 'also save the samples')
    .addOption(
      new Option('--replay <file>', 'diagnose a recording, with no server').conflicts([
        'publisher',
        'subscriber',
        'duration',
        'record',
        'probe',
      ]),
    )
    .option('--probe', "decode a temporary copy of each stalled slot, to get the walsender's own error")
    // Commander would repeat a stray argument, which here is likely to hold a password.
    .allowExcessArguments()
    .allowUnknownOption()
    .action(async (options: DiagnoseOptions, command: Command) => {
      refuseUnknownOption(command);
      if (command.args.length > 0) {
        throw new Error(
          'diagnose takes no arguments. Put a connection string, in quotes, after --publisher or --subscriber.',
        );
      }
      const { diagnose } = await import('../online');
      await diagnose(options);
    });
}

function parseSeconds(text: string): number {
  const seconds = Number(text);
  if (!(seconds > 0)) throw new InvalidArgumentError('Give a number of seconds above 0.');
  return Math.ceil(seconds);
}
