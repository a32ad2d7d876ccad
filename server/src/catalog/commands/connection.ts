import { type Span, textOf } from '../../base/source';
import { parseConninfo } from '../../postgres/conninfo';
import type { SubscriptionCommand } from '../../sql/command';
import { hasPlaceholder } from '../../sql/placeholders';
import { Refused } from '../model/notes';
import type { Subscription } from '../model/objects';
import type { Scope } from './scope';

type ConnectionClause = NonNullable<SubscriptionCommand['connection']>;

// What people and tools put where a value will go: $NAME, <name>, %s, %(name)s, :name, stars and dots.
const STAND_IN = /\$\(?[A-Z_][A-Z\d_]+\b|<[^>]+>|%\(\w+\)s|%[sIL]\b|^:[a-z_]+$|^\*{3,}$|^\.{3}$|\u2026/;
const PASSWORD_CLAUSES = [
  /(?<=:\/\/[^\s:@/']*):[^\s@']+(?=@)/,
  /(?<=[?&])password=[^&']*&|[?&]password=[^&']*(?=')/,
  /(?<=^\w?')password\s*=\s*(?:''[^']*''|[^\s'\\]+)(?=\s|'$)\s*|\s+password\s*=\s*(?:''[^']*''|[^\s'\\]+)(?=\s|'$)/,
];

const isStandIn = (text: string): boolean => hasPlaceholder(text) || STAND_IN.test(text);

/** Placeholders may hold spaces, which would end a value. */
const parse = (text: string): ReturnType<typeof parseConninfo> =>
  parseConninfo(text.replace(/\{\{.*?\}\}|<[^<>]+>|%\(\w+\)s|%[sIL]\b/g, '${x}'));

/** A password is a mistake of its own, whether or not the statement is accepted. */
export function notePassword(scope: Scope, { text, span }: ConnectionClause): void {
  const conninfo = parse(text);
  const password = 'parameters' in conninfo ? conninfo.parameters.password : undefined;
  if (password && !isStandIn(password))
    scope.log.notes.push({ kind: 'password', site: scope.site(span), secret: clauseOfPassword(span) });
}

function clauseOfPassword(literal: Span): Span | undefined {
  const match = PASSWORD_CLAUSES.map((pattern) => pattern.exec(textOf(literal))).find((found) => found !== null);
  return (
    match && {
      file: literal.file,
      start: literal.start + match.index,
      end: literal.start + match.index + match[0].length,
    }
  );
}

export function readConnection(scope: Scope, { text, span }: ConnectionClause): Subscription['connection'] {
  const conninfo = parse(text);
  if ('error' in conninfo && !isStandIn(text)) {
    throw new Refused('subscription', 'syntax_error', span, `invalid connection string syntax: ${conninfo.error}`, {
      advice: "Write it as 'host=... dbname=... user=...' or as 'postgresql://user@host/dbname'.",
    });
  }
  const { host, hostaddr, port, dbname } = 'parameters' in conninfo ? conninfo.parameters : {};
  return { hosts: (host ?? hostaddr)?.split(',') ?? [], port, database: dbname, site: scope.site(span) };
}
