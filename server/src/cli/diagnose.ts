import { type Command, InvalidArgumentError, Option } from 'commander';
import type { DiagnoseOptions } from './diagnose-run';

export function addDiagnoseCommand(program: Command): void {
  program
    .command('diagnose')
    .description('sample running servers and name what limits each replication stream')
    .option('--publisher <url>', 'a URL or keyword string, as for psql')
    .option('--subscriber <url>', 'likewise; give either side or both')
    .option('--duration <seconds>', 'how long to sample', parseSeconds, 10)
    .addOption(new Option('--format <format>', 'how to print').choices(['text', 'json', 'markdown']).default('text'))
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
    .action(async (options: DiagnoseOptions, { args: [stray] }: Command) => {
      if (stray !== undefined) throw new Error(describeStray(stray));
      const { diagnose } = await import('./diagnose-run');
      await diagnose(options);
    });
}

function describeStray(argument: string): string {
  const flag = /^--?[\w-]+/.exec(argument)?.[0];
  return flag
    ? `unknown option '${flag}'; see replint diagnose --help`
    : 'diagnose takes no arguments. Put a connection string, in quotes, after --publisher or --subscriber.';
}

function parseSeconds(text: string): number {
  const seconds = Number(text);
  if (!(seconds > 0)) throw new InvalidArgumentError('Give a number of seconds above 0.');
  return Math.ceil(seconds);
}
