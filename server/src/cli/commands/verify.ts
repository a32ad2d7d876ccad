import { type Command, InvalidArgumentError } from 'commander';
import { DEFAULT_JOBS, DEFAULT_TIMEOUT_SECONDS, MAX_JOBS } from '../../live/verify/defaults';
import { liveFormatFlag, publisherFlag, refuseUnknownOption, remedyFlag } from '../connections';
import { configFlag, maxWarningsFlag } from '../flags';
import type { VerifyFlags } from '../online/verify';

const DAY_SECONDS = 86_400;

export function addVerifyCommand(program: Command): void {
  program
    .command('verify')
    .description("say whether the subscriber has the publisher's rows")
    .addOption(publisherFlag().makeOptionMandatory())
    .requiredOption('--subscriber <url>', 'likewise')
    .option(
      '--table <glob>',
      'compare only these tables, such as orders or sales.*; may be repeated',
      (glob, globs: string[] | undefined) => [...(globs ?? []), glob],
    )
    .option('--jobs <n>', 'how many queries run at once on each server', upTo(MAX_JOBS), DEFAULT_JOBS)
    .option(
      '--timeout <seconds>',
      'how long a query may take, and a stream may stand still',
      upTo(DAY_SECONDS),
      DEFAULT_TIMEOUT_SECONDS,
    )
    .option('--show-values', 'show the values of the first rows that differ, and not only their keys')
    .addOption(configFlag())
    .addOption(liveFormatFlag())
    .addOption(remedyFlag())
    .addOption(maxWarningsFlag())
    .allowUnknownOption()
    .allowExcessArguments()
    .action(async (flags: VerifyFlags, command: Command) => {
      refuseUnknownOption(command);
      if (command.args.length > 0) throw new Error('verify takes no argument. Name a table with --table.');
      const { verify } = await import('../online');
      await verify(flags);
    });
}

function upTo(most: number): (text: string) => number {
  return (text) => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
  };
}
