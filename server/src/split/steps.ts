import { displayName } from '../catalog/model/catalog';
import { doBlock } from '../changes/plpgsql';
import { tableSql } from '../changes/publication-tables';
import { runStep, type Step, waitStep } from '../changes/step';
import { awaitSlot } from '../changes/waits';
import type { Action } from '../postgres/options';
import { quoteLiteral, quoteName } from '../postgres/quote';
import { bucketOf } from './buckets';
import { checkPublisher, dropFromPublications, isPublisher } from './checks/publisher';
import { checkSubscriber, isSubscriber } from './checks/subscriber';
import { readConninfo } from './connection';
import { type Design, publicationOptions } from './design';
import { dropForeignKeys } from './foreign-keys';
import type { OldSubscription } from './route';
import { literals, LOCK_TIMEOUT, publishedAs, regclass, stopIf, subscriptionsNamed } from './sql';

/** With these, the server's log would get the copied connection string and its password. */
const LOGGING = { log_statement: 'none', log_min_duration_statement: '-1', log_min_error_statement: 'panic' };

export function splitSteps(design: Design): Step[] {
  return design.old ? handOver(design, design.old) : firstCopy(design);
}

function firstCopy(design: Design): Step[] {
  const { publisher, node, table, actions } = design;
  return [
    runStep(
      node,
      checkSubscriber(design),
      `Check the subscriber: it has room for the workers, it reaches the publisher, and ${displayName(table)} is empty and has no subscription. This changes nothing.`,
    ),
    runStep(
      publisher.node,
      checkPublisher(design),
      'Check the publisher: it has room for the slots, and the table is as planned. This changes nothing.',
    ),
    runStep(
      publisher.node,
      createPublications(design, actions),
      'Create one publication for each bucket. Every row passes at most one filter.',
    ),
    runStep(node, createSubscriptions(design, []), 'Each subscription copies its own rows, then streams them.'),
  ];
}

function handOver(design: Design, old: OldSubscription): Step[] {
  const { publisher, node } = design;
  const name = quoteName(old.name);
  return [
    runStep(
      node,
      checkSubscriber(design),
      `Check the subscriber: it has room for the workers, ${name} is as planned, and no other table awaits a refresh. This changes nothing.`,
    ),
    runStep(
      publisher.node,
      checkPublisher(design),
      'Check the publisher: it has room for the slots, the table has the planned row filter, columns and key, and nobody else would lose it. This changes nothing.',
    ),
    waitStep(node, awaitFirstCopy(design, old), `Wait until ${name} has finished copying the table.`),
    runStep(
      publisher.node,
      createPublications(design, []),
      'Create one publication for each bucket. They publish nothing yet.',
    ),
    runStep(
      node,
      createSubscriptions(design, ['copy_data = false', 'enabled = false']),
      'Create the subscriptions and their slots. The subscriber has the rows already, and these must not start yet.',
    ),
    runStep(
      publisher.node,
      switchOver(design, old),
      'Hand the table over. Writers wait for this transaction: without the lock, one that is open across it would lose its change. If the lock times out, go on from this step, or run the undo and start again.',
    ),
    waitStep(
      publisher.node,
      awaitSlot(old.slot),
      `Wait until ${name} has applied its whole backlog, up to the hand-over. Going on sooner leaves stale rows, with no error. If it is interrupted, run it again.`,
    ),
    runStep(
      node,
      start(design, old),
      `Start the new subscriptions, and let ${name} forget the table. If it has no table left, drop it once you no longer need the undo: its slot would go on decoding everything.`,
    ),
    ...dropForeignKeys(design),
  ];
}

function awaitFirstCopy({ table }: Design, { name }: OldSubscription): string {
  return doBlock([
    `WHILE EXISTS (SELECT FROM pg_subscription_rel WHERE srsubstate <> 'r' AND srrelid = ${regclass(table)}
  AND srsubid = (SELECT oid FROM ${subscriptionsNamed(name)}))
LOOP
  PERFORM pg_sleep(0.1);
END LOOP;`,
  ]);
}

function createPublications(design: Design, actions: readonly Action[]): string {
  const { table, ways, key, filter, columns, publicationTables } = design;
  const bucket = `${filter === undefined ? '' : `(${filter}) AND `}${bucketOf(key.columns, ways.length, filter)}`;
  const options = publicationOptions(table, publicationTables[0]?.publication, actions);
  const statements = ways.map(
    ({ publication }, at) =>
      `CREATE PUBLICATION ${publication} FOR TABLE ${publishedAs(table, columns, `${bucket} = ${at}`)} WITH (${options});`,
  );
  return ['BEGIN;', doBlock([isPublisher(design)]), ...statements, 'COMMIT;'].join('\n');
}

function createSubscriptions(design: Design, own: readonly string[]): string {
  const { ways, connection, options } = design;
  const all = [...own, ...options];
  const rest = all.length > 0 ? ` WITH (${all.join(', ')})` : '';
  const create = (conninfo: string): string[] =>
    ways.map(
      ({ publication, subscription }) =>
        `CREATE SUBSCRIPTION ${subscription} CONNECTION ${conninfo}\n  PUBLICATION ${publication}${rest};`,
    );
  const read = readConninfo(connection);
  const statements =
    connection.origin === 'copied'
      ? [
          read,
          '-- The connection string may hold a password, which has no place in the log.',
          ...Object.entries(LOGGING).map(([name, value]) => `SET ${name} = ${value};`),
          ...create(":'replint_conninfo'"),
          ...Object.keys(LOGGING).map((name) => `RESET ${name};`),
        ]
      : read === undefined
        ? create(quoteLiteral(connection.text))
        : [read, ...create(":'replint_conninfo'")];
  return [doBlock([isSubscriber(design)]), ...statements].join('\n');
}

function switchOver(design: Design, old: OldSubscription): string {
  const { table, ways, actions } = design;
  const slots = [old, ...ways].map(({ slot }) => slot);
  const found = `(SELECT count(*) FROM pg_replication_slots WHERE database = current_database() AND wal_status <> 'lost'
    AND slot_name IN (${literals(slots)}))`;
  const problem = 'A replication slot is missing or lost, so the hand-over would lose changes. Run the undo.';
  return [
    'BEGIN;',
    doBlock([stopIf(`${found} < ${slots.length}`, problem)]),
    LOCK_TIMEOUT,
    `LOCK TABLE ${tableSql(table)} IN SHARE MODE;`,
    ...dropFromPublications(design),
    ...ways.map(({ publication }) => `ALTER PUBLICATION ${publication} SET (publish = '${actions.join(', ')}');`),
    'COMMIT;',
  ].join('\n');
}

/** The refresh copies any table that was published since the check. The server refuses that under two-phase. */
function start({ ways }: Design, { name, subscription }: OldSubscription): string {
  const options = subscription?.options.two_phase?.value === 'true' ? ' WITH (copy_data = false)' : '';
  return [
    ...ways.map((way) => `ALTER SUBSCRIPTION ${way.subscription} ENABLE;`),
    `ALTER SUBSCRIPTION ${quoteName(name)} REFRESH PUBLICATION${options};`,
  ].join('\n');
}
