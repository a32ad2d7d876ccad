import { parseConninfo } from '../postgres/conninfo';
import { quoteLiteral } from '../postgres/quote';
import { refuse } from './refusal';
import type { ServerKnowledge } from './request';
import type { OldSubscription } from './route';
import { subscriptionsNamed } from './sql';

/**
 * How the new subscriptions reach the publisher. A text never holds a password. `guessed` only names the publisher's
 * node, `own` is how Replint reached it, and `copied` is read from a subscription as the script runs.
 */
export type ChosenConnection =
  | {
      readonly origin: 'written' | 'password-removed' | 'guessed' | 'own';
      readonly text: string;
      /** The script takes CONNECTION_VARIABLE instead, if that is set. */
      readonly isReplaceable?: boolean;
    }
  | { readonly origin: 'copied'; readonly subscription: string };

/** The subscriptions of a role that is no superuser need a password in the string itself, and no script holds one. */
export const CONNECTION_VARIABLE = 'REPLINT_CONNECTION';

const SECRET_KEYWORD = /password|secret|^scram_/;
// libpq ends a URI's password at its first @ or /, and takes the rest of it for the host or the database.
const STRAY_AT = /^postgres(?:ql)?:\/\/[^?]*[@/][^?]*@/;
const PLACEHOLDER = /\$\{[\w.:-]+\}/;

/** The connection string that the user gave, else the replaced subscription's. */
export function chooseConnection(
  given: string | undefined,
  old: OldSubscription | undefined,
  node: string,
  servers: ServerKnowledge | undefined,
): ChosenConnection {
  const isReplaceable = servers?.isSuperuser === false;
  if (given?.trim()) {
    const open = withoutPassword(given);
    if ('problem' in open) refuse(open.problem, { lacks: { field: 'connection' } });
    return { origin: open.text === given ? 'written' : 'password-removed', text: open.text, isReplaceable };
  }
  if (servers) {
    return servers.connectedSubscription === undefined
      ? { origin: 'own', text: servers.publisherAddress, isReplaceable }
      : { origin: 'copied', subscription: old?.name ?? servers.connectedSubscription };
  }
  if (!old) return { origin: 'guessed', text: keywordList([['host', node]]) };

  const command = old.subscription?.connection?.site.execution.statement.command;
  const text = (command?.kind === 'subscription' ? command.connection?.text : undefined) ?? '';
  const open = withoutPassword(text);
  const isWhole = text.trim() !== '' && !PLACEHOLDER.test(text) && 'text' in open && open.text === text;
  return isWhole ? { origin: 'written', text } : { origin: 'copied', subscription: old.name };
}

/** Lines for psql that put the string into `:'replint_conninfo'`. Undefined where it is a plain literal. */
export function readConninfo(connection: ChosenConnection): string | undefined {
  if (connection.origin === 'copied')
    return `SELECT subconninfo AS replint_conninfo FROM ${subscriptionsNamed(connection.subscription)} \\gset`;
  if (!connection.isReplaceable) return undefined;
  return `SELECT ${quoteLiteral(connection.text)} AS replint_conninfo \\gset\n\\getenv replint_conninfo ${CONNECTION_VARIABLE}`;
}

/** A connection string as it may be shown. One that holds no secret stays as it is. */
export function withoutPassword(text: string): { text: string } | { problem: string } {
  // A tool will fill this in.
  if (PLACEHOLDER.exec(text)?.[0] === text) return { text };
  const parsed = STRAY_AT.test(text)
    ? { error: 'an @ or / in a password must be percent-encoded' }
    : parseConninfo(text);
  if ('error' in parsed) {
    return { problem: `The connection string is not valid: ${parsed.error}. Write it as for psql.` };
  }
  const all = Object.entries(parsed.parameters);
  const open = all.filter(([keyword]) => !SECRET_KEYWORD.test(keyword));
  return { text: open.length === all.length ? text : keywordList(open) };
}

function keywordList(parameters: readonly [string, string][]): string {
  const quoted = (value: string): string =>
    /^[^\s'\\]+$/.test(value) ? value : `'${value.replace(/['\\]/g, '\\$&')}'`;
  return parameters.map(([keyword, value]) => `${keyword}=${quoted(value)}`).join(' ');
}
