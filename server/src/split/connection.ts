import type { Subscription } from '../catalog/model/objects';
import { parseConninfo } from '../postgres/conninfo';
import { refuse } from './refusal';

export interface ChosenConnection {
  readonly text: string;
  /** `guessed`: nobody gave one, so it only names the publisher's node. */
  readonly caveat: 'password-removed' | 'guessed' | undefined;
}

const SECRET_KEYWORD = /password|secret|^scram_/;
// libpq ends a URI's password at its first @ or /, and takes the rest of it for the host or the database.
const STRAY_AT = /^postgres(?:ql)?:\/\/[^?]*[@/][^?]*@/;

/** The connection string that the user gave, else the replaced subscription's. It never holds a password. */
export function chooseConnection(
  given: string | undefined,
  old: Subscription | undefined,
  node: string,
): ChosenConnection {
  const command = old?.connection?.site.execution.statement.command;
  const text = given ?? (command?.kind === 'subscription' ? command.connection?.text : undefined) ?? '';
  const guess: ChosenConnection = { text: keywordList([['host', node]]), caveat: 'guessed' };
  if (text.trim() === '') return guess;

  // A migration tool will fill this in.
  if (/^\$\{[\w.:-]+\}$/.test(text)) return { text, caveat: undefined };

  const parsed = STRAY_AT.test(text)
    ? { error: 'an @ or / in a password must be percent-encoded' }
    : parseConninfo(text);
  if ('error' in parsed) {
    return given === undefined ? guess : refuse(`The connection string is not valid: ${parsed.error}.`);
  }
  const all = Object.entries(parsed.parameters);
  const open = all.filter(([keyword]) => !SECRET_KEYWORD.test(keyword));
  if (open.length === all.length) return { text, caveat: undefined };
  return { text: keywordList(open), caveat: 'password-removed' };
}

function keywordList(parameters: readonly [string, string][]): string {
  const quoted = (value: string): string =>
    /^[^\s'\\]+$/.test(value) ? value : `'${value.replace(/['\\]/g, '\\$&')}'`;
  return parameters.map(([keyword, value]) => `${keyword}=${quoted(value)}`).join(' ');
}
