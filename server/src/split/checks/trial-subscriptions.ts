// One node cannot query the other. But a subscription without a slot, made in a transaction that is rolled back,
// shows the subscriber which tables the publisher offers, and that the connection string works.
import { displayName } from '../../catalog/model/catalog';
import type { Table } from '../../catalog/model/objects';
import { doBlock, when } from '../../changes/plpgsql';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import { type ChosenConnection, readConninfo } from '../connection';
import type { Design } from '../design';
import type { OldSubscription } from '../route';
import { literals, regclass, stopAtAny, stopIf, subscriptionsNamed, withRelatives } from '../sql';
import { FROM_SERVERS } from './advice';

const [ALL, OTHERS] = ['replint_trial', 'replint_trial_others'];

export function connectionWorks({ connection }: Design): string {
  return rolledBack(connection, [tryToSubscribe(ALL, connection, quoteLiteral(ALL))]);
}

/** No other table awaits a refresh, and only the planned publications bring this one. */
export function publicationsAsPlanned(design: Design, old: OldSubscription): string {
  const { table, connection, publicationTables } = design;
  const planned = literals(publicationTables.map(({ publication }) => publication.name));
  const others = publicationList(old, ` WHERE name NOT IN (${planned})`);
  return rolledBack(connection, [
    ...noneAwaitsRefresh(table, old, connection),
    stopIf(
      `${regclass(table)} NOT IN (${tablesOf(ALL)})`,
      `The connection string leads to a database that does not publish ${displayName(table)} to ${quoteName(old.name)}. ${FROM_SERVERS}`,
    ),
    when(`${others} IS NOT NULL`, tryToSubscribe(OTHERS, connection, others)),
    stopIf(
      `EXISTS (${tablesOf(OTHERS)}\n    AND srrelid IN ${withRelatives(table)})`,
      `${quoteName(old.name)} also gets ${displayName(table)} through a publication that this script does not know. ${FROM_SERVERS}`,
    ),
  ]);
}

/** The first of those checks alone, for a refresh that copies nothing. */
export function refreshIsHarmless({ table, connection }: Design, old: OldSubscription): string {
  return rolledBack(connection, noneAwaitsRefresh(table, old, connection));
}

function noneAwaitsRefresh(table: Table, old: OldSubscription, connection: ChosenConnection): string[] {
  const name = quoteName(old.name);
  return [
    tryToSubscribe(ALL, connection, publicationList(old)),
    stopAtAny(
      `${tablesOf(ALL)}\nEXCEPT ${tablesOf(old.name)}\nEXCEPT SELECT ${regclass(table)}`,
      `Other tables await a refresh of ${name}. Run ALTER SUBSCRIPTION ${name} REFRESH PUBLICATION first, which copies them.`,
    ),
  ];
}

function tablesOf(subscription: string): string {
  return `SELECT srrelid::regclass FROM pg_subscription_rel\n  WHERE srsubid = (SELECT oid FROM ${subscriptionsNamed(subscription)})`;
}

function publicationList({ name }: OldSubscription, condition = ''): string {
  return `(SELECT string_agg(quote_ident(name), ', ') FROM unnest(
    (SELECT subpublications FROM ${subscriptionsNamed(name)})) AS name${condition})`;
}

/** `publications` is an SQL expression. The handler drops the error's context, which would repeat a password. */
function tryToSubscribe(name: string, connection: ChosenConnection, publications: string): string {
  const conninfo =
    connection.origin === 'copied'
      ? `(SELECT subconninfo FROM ${subscriptionsNamed(connection.subscription)})`
      : connection.isReplaceable
        ? `current_setting('replint.conninfo')`
        : quoteLiteral(connection.text);
  return `BEGIN
  EXECUTE format('CREATE SUBSCRIPTION ${name} CONNECTION %L PUBLICATION %s'
    ' WITH (enabled = false, create_slot = false, slot_name = NONE)',
    ${conninfo},
    ${publications});
EXCEPTION WHEN OTHERS THEN
  RAISE EXCEPTION 'A trial subscription failed: %', SQLERRM
    USING HINT = 'Mend that, or plan the split with another connection string.';
END;`;
}

function rolledBack(connection: ChosenConnection, statements: readonly string[]): string {
  const forCopy = [
    stopIf(
      "current_setting('is_superuser') = 'off'",
      'Only a superuser can copy the connection string of a subscription. Plan the split with one of your own.',
    ),
    // The context of a warning would bring the password into the server's log.
    'SET LOCAL log_error_verbosity = terse;',
  ];
  const block = doBlock([...(connection.origin === 'copied' ? forCopy : []), ...statements]);
  // psql puts no variable into a DO block.
  const read = connection.origin === 'copied' ? undefined : readConninfo(connection);
  const handIn = read === undefined ? [] : [read, "SET LOCAL replint.conninfo = :'replint_conninfo';"];
  return ['BEGIN;', 'SET LOCAL client_min_messages = error;', ...handIn, block, 'ROLLBACK;'].join('\n');
}
