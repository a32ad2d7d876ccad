// No view shows which row is in the way of a change. A trigger that fires only for replication finds it, and keeps it.
import { listOf } from '../../base/wording';
import { dollarQuoted, doStatement, when } from '../../changes/plpgsql';
import { enableSubscriptions, subscriptionOids } from '../../changes/remedies/subscriptions';
import { runStep, type Step, waitStep } from '../../changes/step';
import { quoteLiteral, quoteName, quoteQualified } from '../../postgres/quote';
import type { PublisherFacts, SubscriberFacts, UniqueKey } from '../facts';
import { formatTable } from '../figures-text';
import type { SampledSubscription } from '../samples';
import { only, type TablePair } from './refill-set';

export const ROWS_SET_ASIDE = 'replint.rows_set_aside';
/** Unlike a table, a sequence keeps what a failing transaction wrote. 1 stands for a row set aside, more for a key. */
const LAST_CONFLICT = 'replint.last_conflict';
const STILL_FAILS = `RAISE 'It still fails, for a reason that the subscriber''s log names. Mend that, and go on from this step.';`;

interface Situation {
  readonly publisher: PublisherFacts;
  readonly subscriber: SubscriberFacts;
  readonly subscription: SampledSubscription;
  readonly tables: readonly TablePair[];
  /** It is the first copy that fails. */
  readonly isCopy: boolean;
}

/** A key on which two of the publisher's own rows can collide, so that neither may be moved. */
interface StrictKey {
  readonly pair: TablePair;
  readonly key: UniqueKey;
}

export function setRowsAside(situation: Situation): Step[] {
  const { subscriber, subscription, tables, isCopy } = situation;
  const strict = tables.flatMap((pair) =>
    pair.target.keys.filter((key) => isStrict(pair, key)).map((key) => ({ pair, key })),
  );
  const owners = [...new Set(tables.map(({ target }) => quoteName(target.owner)))].join(', ');
  const ifStrict = <Item>(...items: Item[]): Item[] => (strict.length > 0 ? items : []);
  const enable = subscription.disablesOnError ? enableSubscriptions([subscription.name]) : [];
  const patience = 60 + 2 * Math.ceil(subscriber.retrySeconds);
  const install = [
    'CREATE SCHEMA IF NOT EXISTS replint;',
    // FOR ALL TABLES leaves out an unlogged table. Any other would stall this database's own subscribers.
    `CREATE ${subscriber.publishesAllTables ? 'UNLOGGED ' : ''}TABLE IF NOT EXISTS ${ROWS_SET_ASIDE} (at timestamptz DEFAULT now(), table_name text, old_row json);`,
    `GRANT USAGE ON SCHEMA replint TO ${owners};`,
    `GRANT INSERT ON ${ROWS_SET_ASIDE} TO ${owners};`,
    ...ifStrict(
      `DROP SEQUENCE IF EXISTS ${LAST_CONFLICT};`,
      `CREATE SEQUENCE ${LAST_CONFLICT};`,
      `GRANT UPDATE ON ${LAST_CONFLICT} TO ${owners};`,
    ),
    ...tables.map((pair) => triggerSql(situation, pair, strict)),
  ];
  const remove = [
    ...tables.map((pair) => `DROP FUNCTION ${functionOf(situation, pair)} CASCADE;`),
    ...ifStrict(`DROP SEQUENCE ${LAST_CONFLICT};`),
  ];
  return [
    runStep(
      'subscriber',
      `BEGIN;\n${install.join('\n')}\nCOMMIT;`,
      `From now on, a local row that is in the way of a replicated one is moved to ${ROWS_SET_ASIDE}. Nothing is lost.`,
    ),
    ...enable,
    ...ifStrict(
      runStep(
        'subscriber',
        relaxSql(strict, patience),
        `Waits for the next attempt. Only if that collides on ${listOf(strict.map(({ key }) => quoteName(key.name)))}, which the publisher's rows need not keep to, a plain index takes that key's place.`,
      ),
      ...enable,
    ),
    isCopy
      ? waitStep('subscriber', awaitCopySql(subscription, patience), 'Ends when every table has been copied.')
      : waitStep('publisher', awaitBacklogSql(situation, patience), 'Ends when the backlog has been applied.'),
    runStep('subscriber', remove.join('\n'), 'Removes the trigger.'),
    runStep(
      'subscriber',
      `SELECT * FROM ${ROWS_SET_ASIDE} ORDER BY at DESC LIMIT 20;`,
      'Shows the latest rows that were set aside. Find out what wrote them, or the conflict comes back.',
    ),
  ];
}

/** The apply worker finds rows by the identity, so that stays. Siblings can overtake each other on any other key. */
function isStrict({ source, target }: TablePair, key: UniqueKey): boolean {
  if (key.isIdentity && source.keys.some(({ isIdentity }) => isIdentity)) return false;
  const implies = (published: UniqueKey): boolean =>
    published.terms.every(({ sql }) => key.terms.some((term) => term.sql === sql)) &&
    [null, key.predicate].includes(published.predicate) &&
    (published.nullsMatch || published.namesEveryRow || !key.nullsMatch);
  return !source.keys.some(implies) || (target.subscriptions.length > 1 && !key.isIdentity);
}

function functionOf({ subscription, tables }: Situation, pair: TablePair): string {
  return `replint.set_aside_${subscription.oid}_${tables.indexOf(pair) + 1}()`;
}

/** True for the other rows that have the new row's key. */
function collides({ terms, predicate, nullsMatch }: UniqueKey): string {
  const sameAs = (row: 'NEW' | 'OLD'): string => {
    const of = (sql: string): string => `(SELECT ${sql} FROM (SELECT ${row}.*) AS given)`;
    const equalities = terms.map(({ sql, column, equals }) => {
      const value = column === null ? of(sql) : `${row}.${sql}`;
      return `((${sql}) ${equals} ${value}${nullsMatch ? ` OR (${sql}) IS NULL AND ${value} IS NULL` : ''})`;
    });
    return [...equalities, ...(predicate === null ? [] : [`(${predicate})`, of(predicate)])].join(' AND ');
  };
  return `${sameAs('NEW')} AND (TG_OP = 'INSERT' OR (${sameAs('OLD')}) IS NOT TRUE)`;
}

function triggerSql(situation: Situation, pair: TablePair, strict: readonly StrictKey[]): string {
  const { target } = pair;
  const name = formatTable(target);
  // Siblings of a split may each have one on the same table.
  const trigger = `replint_set_aside_${situation.subscription.oid}`;
  const note = (conflict: number): string => `PERFORM setval('${LAST_CONFLICT}', ${conflict});`;
  const statements = target.keys.flatMap((key) => {
    const at = strict.findIndex((each) => each.key === key);
    const rows = `FROM ${only(target)} AS local_row WHERE ${collides(key)}`;
    if (at >= 0) return [];
    return [
      `WITH gone AS (DELETE ${rows} RETURNING local_row.*)`,
      `INSERT INTO ${ROWS_SET_ASIDE} (table_name, old_row) SELECT ${quoteLiteral(name)}, to_json(gone.*) FROM gone;`,
      ...(strict.length > 0 ? [when('FOUND', note(1))] : []),
    ];
  });
  const watches = strict.flatMap(({ pair: owner, key }, at) =>
    owner === pair ? when(`EXISTS (SELECT FROM ${only(target)} WHERE ${collides(key)})`, note(at + 2)) : [],
  );
  const body = `#variable_conflict use_column\nBEGIN\n${[...statements, ...watches, 'RETURN NEW;'].join('\n').replace(/^/gm, '  ')}\nEND`;
  return `CREATE OR REPLACE FUNCTION ${functionOf(situation, pair)} RETURNS trigger LANGUAGE plpgsql AS ${dollarQuoted(body)};
CREATE OR REPLACE TRIGGER ${trigger} BEFORE INSERT OR UPDATE ON ${name} FOR EACH ROW EXECUTE FUNCTION ${functionOf(situation, pair)};
ALTER TABLE ${name} ENABLE REPLICA TRIGGER ${trigger};`;
}

function relaxSql(strict: readonly StrictKey[], patience: number): string {
  const replacements = strict.map(({ pair: { target }, key }, at) =>
    when(
      `(SELECT last_value FROM ${LAST_CONFLICT}) = ${at + 2}`,
      key.isConstraint
        ? `ALTER TABLE ${formatTable(target)} DROP CONSTRAINT ${quoteName(key.name)};`
        : `DROP INDEX ${quoteQualified(target.schema, key.name)};`,
      `CREATE INDEX ON ${formatTable(target)} (${key.terms.map(({ sql, column }) => (column === null ? `(${sql})` : sql)).join(', ')})${key.predicate === null ? '' : ` WHERE ${key.predicate}`};`,
    ),
  );
  return doStatement(`BEGIN
  FOR waited IN 1..${patience} LOOP
    EXIT WHEN (SELECT is_called FROM ${LAST_CONFLICT});
    PERFORM pg_sleep(1);
  END LOOP;
  PERFORM pg_sleep(1);
${replacements.join('\n').replace(/^/gm, '  ')}
END`);
}

/** A process that lasts is getting somewhere. `pid` is a query for it, and the wait fails once none has lasted for long. */
function awaitLastingSql(declarations: string, isDone: string, pid: string, patience: number): string {
  return doStatement(`DECLARE${declarations}
  previous int;
  lasted timestamptz := clock_timestamp();
BEGIN
  WHILE NOT ${isDone} LOOP
    previous := (${pid});
    PERFORM pg_sleep(0.5);
    IF previous = (${pid}) THEN
      lasted := clock_timestamp();
    ELSIF clock_timestamp() > lasted + interval '${patience} s' THEN
      ${STILL_FAILS}
    END IF;
  END LOOP;
END`);
}

function awaitBacklogSql({ publisher, subscription }: Situation, patience: number): string {
  const ofSlot = `FROM pg_replication_slots WHERE slot_name = ${quoteLiteral(subscription.slotName ?? '')}`;
  const end = publisher.isStandby ? 'pg_last_wal_replay_lsn()' : 'pg_current_wal_flush_lsn()';
  const isDone = `EXISTS (SELECT ${ofSlot} AND confirmed_flush_lsn >= written)`;
  return awaitLastingSql(`\n  written pg_lsn := ${end};`, isDone, `SELECT active_pid ${ofSlot}`, patience);
}

function awaitCopySql({ name }: SampledSubscription, patience: number): string {
  return awaitLastingSql(
    `\n  copying oid := (${subscriptionOids([name])});`,
    `(SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel WHERE srsubid = copying)`,
    'SELECT min(pid) FROM pg_stat_subscription WHERE subid = copying AND relid IS NOT NULL',
    patience,
  );
}
