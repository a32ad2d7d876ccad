// What the commands that connect to servers share. No complaint here repeats an argument, which may hold a password.
import { type Command, Option } from 'commander';
import { SideError } from '../live/connection/error';
import type { Target, Targets } from '../live/connection/target';
import { FORMATS } from './report/reported';

export const CONNECTION_HELP = 'a URL or keyword string, as for psql';

export interface SideOptions {
  readonly publisher?: string;
  readonly subscriber?: string;
}

export const publisherFlag = (): Option => new Option('--publisher <url>', CONNECTION_HELP);

export const subscriberFlag = (): Option => new Option('--subscriber <url>', 'likewise; give either side or both');

const LIVE_FORMATS = [...FORMATS, 'psql'] as const;
export type LiveFormat = (typeof LIVE_FORMATS)[number];

export const liveFormatFlag = (): Option =>
  new Option('--format <format>', 'how to print the findings; psql prints their steps as one script')
    .choices(LIVE_FORMATS)
    .default('text');

export const remedyFlag = (): Option =>
  new Option('--remedy <words>', 'print only the fix whose title has these words, as a psql script');

/** For a command that allows unknown options only because commander's complaint would repeat `--flag=password`. */
export function refuseUnknownOption(command: Command): void {
  const [flag] = command.args.flatMap((argument) => /^--?\w[\w-]*/.exec(argument) ?? []);
  if (flag) throw new Error(`unknown option '${flag}'; see replint ${command.name()} --help`);
}

/** An unset shell variable must not lead to libpq's default server. */
export function targetOf(text: string): Target {
  if (text.trim() !== '') return { text };
  throw new Error(
    'A connection string is empty. Is its variable set? To use only the PG* variables, write postgresql://',
  );
}

export function targetsOf({ publisher, subscriber }: SideOptions): Targets {
  if (publisher === undefined && subscriber === undefined) {
    throw new Error('Give --publisher URL, --subscriber URL or both.');
  }
  return {
    publisher: publisher === undefined ? undefined : targetOf(publisher),
    subscriber: subscriber === undefined ? undefined : targetOf(subscriber),
  };
}

export function rethrowNamingSide(error: unknown): never {
  throw error instanceof SideError ? new Error(`${error.side}: ${error.message}`, { cause: error }) : error;
}
