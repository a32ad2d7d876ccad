import type { Command } from 'commander';

/** For a command that allows unknown options only because commander's complaint would repeat `--flag=password`. */
export function refuseUnknownOption(command: Command): void {
  const [flag] = command.args.flatMap((argument) => /^--?\w[\w-]*/.exec(argument) ?? []);
  if (flag) throw new Error(`unknown option '${flag}'; see replint ${command.name()} --help`);
}
