import type { Span } from '../base/source';
import { parseConninfo } from '../postgres/conninfo';
import type { Command, Statement } from './command';

/** A backslash command: its name and its arguments, unquoted. */
export interface MetaCommand {
  name: string;
  args: string[];
}

/** psql's `\if` and its kin, or the like in a template or in code. */
export interface Branch {
  readonly kind: 'branch';
  readonly word: 'if' | 'elif' | 'else' | 'endif';
  readonly span: Span;
  /** The argument of `\if` or `\elif`; undefined for a condition that only running it would decide. */
  readonly condition: string | undefined;
}

export function undecidedBranch(word: Branch['word'], span: Span): Branch {
  return { kind: 'branch', word, span, condition: undefined };
}

export function branchOf({ name: word, args }: MetaCommand, span: Span): Branch | undefined {
  const isBranch = word === 'if' || word === 'elif' || word === 'else' || word === 'endif';
  return isBranch ? { kind: 'branch', word, span, condition: args.join(' ') } : undefined;
}

export function readMetaCommand(line: string): MetaCommand {
  const [, name = '', rest = ''] = /^\\(\w*)(.*)$/.exec(line) ?? [];
  const args = [...rest.replace(/;\s*$/, '').matchAll(/'((?:[^']|'')*)'|"([^"]*)"|\S+/g)];
  return { name, args: args.map(([all, single, double]) => single?.replaceAll("''", "'") ?? double ?? all) };
}

/** What it does to the replay, if anything. */
export function commandOf({ name, args }: MetaCommand): Command | undefined {
  if (['i', 'ir', 'include', 'include_relative'].includes(name))
    return { kind: 'include', path: args[0] ?? '', isRelative: name === 'ir' || name === 'include_relative' };
  const [variable, ...parts] = name === 'prompt' ? args.slice(-1) : args;
  if (variable !== undefined && ['set', 'unset', 'getenv', 'prompt'].includes(name)) {
    // A value from the shell or from another variable is unknown.
    const isKnown = name === 'set' && !parts.some((part) => /^[`:]/.test(part));
    return {
      kind: 'set-variable',
      name: variable,
      value: name === 'unset' ? null : isKnown ? parts.join('') : undefined,
    };
  }
  if (name !== 'c' && name !== 'connect') return undefined;
  const target = args.find((arg) => !arg.startsWith('-reuse-previous')) ?? '-';
  const conninfo = /=|:\/\//.test(target) ? parseConninfo(target) : { parameters: { dbname: target } };
  const database = 'error' in conninfo ? undefined : conninfo.parameters.dbname;
  return database === undefined || database === '-' ? undefined : { kind: 'connect', database };
}

/** The files that a text may include, told at a glance. A line in a comment or a string counts too. */
export function includesIn(text: string): { path: string; isRelative: boolean }[] {
  if (!text.includes('\\i')) return [];
  return [...text.matchAll(/\\i(?:r|nclude|nclude_relative)?[ \t][^\r\n]*/g)].flatMap(([line]) => {
    const command = commandOf(readMetaCommand(line));
    return command?.kind === 'include' ? [command] : [];
  });
}

/** False for psql's own commands and a template's placeholders. */
export function isSentToServer({ text }: Statement): boolean {
  return !/^[\\{<]/.test(text);
}
