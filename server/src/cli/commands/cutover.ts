import type { Command } from 'commander';
import { CONNECTION_HELP, liveFormatFlag, refuseUnknownOption, remedyFlag } from '../connections';
import { configFlag, maxWarningsFlag } from '../flags';
import type { CutoverFlags } from '../online/cutover';

export function addCutoverCommand(program: Command): void {
  program
    .command('cutover')
    .description('say whether the subscriber can take over, and print the steps of the switch')
    .option('--publisher <url>', CONNECTION_HELP)
    .option('--subscriber <url>', 'likewise')
    .option(
      '--back-connection <url>',
      'how the publisher reaches the subscriber, for the stream back; by default as --subscriber',
    )
    .addOption(configFlag())
    .addOption(liveFormatFlag())
    .addOption(remedyFlag())
    .addOption(maxWarningsFlag())
    // Commander would repeat a stray argument, which here is likely to hold a password.
    .allowExcessArguments()
    .allowUnknownOption()
    .action(async (flags: CutoverFlags, command: Command) => {
      refuseUnknownOption(command);
      if (command.args.length > 0 || flags.publisher === undefined || flags.subscriber === undefined) {
        throw new Error('Give --publisher URL and --subscriber URL, each in quotes.');
      }
      const { cutover } = await import('../online');
      await cutover(flags);
    });
}
