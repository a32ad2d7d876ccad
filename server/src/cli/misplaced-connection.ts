import { existsSync } from 'node:fs';
import type { Command } from 'commander';

// `user:secret@host`, with or without a scheme, and `password=secret`, however it is misspelt.
const MAY_HOLD_PASSWORD = /:[^]*@|pas[\w%]{0,6}(?:rd|wd)\s*=|[a-z]:\/\//i;

/**
 * Refuses a connection string that stands where none belongs, before a complaint about a path, an option or a command
 * can repeat it. A command takes one in an argument named `url`, or after a flag whose value is named so.
 */
export function refuseMisplacedConnection(program: Command, args: readonly string[]): void {
  const command = program.commands.find((each) => each.name() === args[0]);
  const flags = command?.options.flatMap(({ flags: usage, long }) => (usage.endsWith('<url>') && long) || []) ?? [];
  const takesArgument = command?.registeredArguments.some((argument) => argument.name() === 'url');
  const isInPlace = (argument: string, at: number): boolean =>
    (takesArgument === true && !argument.startsWith('-')) ||
    flags.some((flag) => args[at - 1] === flag || argument.startsWith(`${flag}=`));
  const misplaced = args.findIndex(
    (argument, at) => MAY_HOLD_PASSWORD.test(argument) && !isInPlace(argument, at) && !existsSync(argument),
  );
  if (misplaced < 0) return;
  const flag = /^--[\w-]+(?==)/.exec(args[misplaced] ?? '')?.[0];
  if (flag && !command?.options.some(({ long }) => long === flag)) throw new Error(`unknown option '${flag}'`);
  const advice =
    flags.length > 0
      ? `Put a connection string, in quotes, after ${flags.join(' or ')}.`
      : 'To review a live database, run: replint audit --publisher URL';
  throw new Error(`argument ${misplaced + 1} looks like a connection string, and none belongs there. ${advice}`);
}
