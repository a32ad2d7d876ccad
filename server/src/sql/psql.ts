import { parseConninfo } from '../postgres/conninfo';
import type { Command } from './command';

/** A backslash command: its name and its arguments, unquoted. */
export interface MetaCommand {
  name: string;
  args: string[];
}

export function readMetaCommand(line: string): MetaCommand {
  const [, name = '', rest = ''] = /^\\(\w*)(.*)$/.exec(line) ?? [];
  const args = [...rest.replace(/;\s*$/, '').matchAll(/'((?:[^']|'')*)'|"([^"]*)"|\S+/g)];
  return { name, args: args.map(([all, single, double]) => single?.replaceAll("''", "'") ?? double ?? all) };
}

/** What it does to the replay, if anything. */
export function commandOf({ name, args }: MetaCommand): Command | undefined {
  if (['i', 'ir', 'include', 'include_relative'].includes(name)) return { kind: 'include', path: args[0] ?? '' };
  if (name !== 'c' && name !== 'connect') return undefined;
  const target = args.find((arg) => !arg.startsWith('-reuse-previous')) ?? '-';
  const conninfo = /=|:\/\//.test(target) ? parseConninfo(target) : { parameters: { dbname: target } };
  const database = 'error' in conninfo ? undefined : conninfo.parameters.dbname;
  return database === undefined || database === '-' ? undefined : { kind: 'connect', database };
}
