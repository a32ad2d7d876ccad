import type { Subscription } from '../../catalog/model';
import { parseConninfo } from '../../sql/conninfo';
import { mayHoldSecret } from '../../sql/secrets';
import { refuse } from './refusal';

export interface Connection {
  readonly text: string;
  /** `guessed`: nobody gave one, so it only names the publisher's node. */
  readonly caveat: 'password-removed' | 'guessed' | undefined;
}

const SECRET_KEYWORD = /password|secret|^scram_/;

/** The one that the user gave, else that of the subscription that is replaced. It never holds a password. */
export function chooseConnection(given: string | undefined, old: Subscription | undefined, node: string): Connection {
  const command = old?.connection?.site.step.statement.command;
  const text = given ?? (command?.kind === 'subscription' ? command.connection?.text : undefined) ?? '';
  const guess: Connection = { text: keywordList([['host', node]]), caveat: 'guessed' };
  if (text.trim() === '') return guess;

  const parsed = parseConninfo(text);
  if ('error' in parsed) {
    // A migration tool will fill in its placeholder.
    if (/^\$\{[\w.:-]+\}$/.test(text) && !mayHoldSecret(text)) return { text, caveat: undefined };
    return given === undefined ? guess : refuse(`The connection string is not valid: ${parsed.error}.`);
  }
  const all = Object.entries(parsed.parameters);
  const open = all.filter(([keyword]) => !SECRET_KEYWORD.test(keyword));
  if (open.length === all.length) return { text, caveat: undefined };
  // libpq ends a URI's password at its first @ or /, and takes the rest of it for the host or the database.
  if (/^postgres(?:ql)?:\/\/[^@]*@[^?]*@/.test(text)) {
    return given === undefined
      ? guess
      : refuse('The connection URI has a second @. Write it as %40, or leave the password out.');
  }
  return { text: keywordList(open), caveat: 'password-removed' };
}

function keywordList(parameters: readonly [string, string][]): string {
  const quoted = (value: string): string =>
    /^[^\s'\\]+$/.test(value) ? value : `'${value.replace(/['\\]/g, '\\$&')}'`;
  return parameters.map(([keyword, value]) => `${keyword}=${quoted(value)}`).join(' ');
}
