// Every step here looks at the state that it finds, so the steps fit a split that stopped anywhere, and can be repeated.
import { displayName } from '../catalog/model/catalog';
import type { PublicationTable } from '../catalog/model/objects';
import { doBlock, doStatement, when } from '../changes/plpgsql';
import { tableSql } from '../changes/publication-tables';
import { runStep, type Step, waitStep } from '../changes/step';
import { FLUSH_WAL } from '../changes/waits';
import { quoteLiteral, quoteName } from '../postgres/quote';
import { compareEntries, isPublisher, rolledBack } from './checks/publisher';
import { isSubscriber } from './checks/subscriber';
import { refreshIsHarmless } from './checks/trial-subscriptions';
import { type Design, filterOf } from './design';
import type { Way } from './names';
import type { OldSubscription } from './route';
import { literals, LOCK_TIMEOUT, publishedAs, regclass, stopAtAny, subscriptionsNamed } from './sql';

type Ways = Pick<Design, 'publisher' | 'node' | 'table' | 'old' | 'ways'>;

/** How a table gets from `ways`, which are dropped, to the subscription `old`. */
export interface Merge extends Ways {
  readonly old: OldSubscription;
  /** How the publications of `old` will list the table. */
  readonly entries: readonly (Pick<PublicationTable, 'publication' | 'columns'> & { filter: string | undefined })[];
  /** How the plan takes it to be listed before the merge. */
  readonly publicationTables: readonly PublicationTable[];
}

const PUBLISHES = '(pubinsert OR pubupdate OR pubdelete)';

export function undoSteps(design: Design): Step[] {
  const { publisher, node, table, old, publicationTables } = design;
  if (!old) {
    const why = `Drop the new subscriptions and their slots. ${displayName(table)} is no longer replicated, and the rows that were copied stay.`;
    return [...checks(design), runStep(node, dropSubscriptions(design), why), dropPublications(design)];
  }
  const entries = publicationTables.map((entry) => ({ ...entry, filter: filterOf(entry) }));
  const merge = { ...design, old, entries };
  const name = quoteName(old.name);
  const alter = `ALTER SUBSCRIPTION ${name}`;
  return [
    ...checks(design, [refreshIsHarmless(design, old)]),
    waitStep(
      publisher.node,
      awaitSlots(design.ways, `${havePublished(design)} AND NOT ${haveTable(design)}`),
      `If an earlier undo stopped after handing the table back, wait for the new subscriptions before ${name} may run.`,
    ),
    runStep(node, `${alter} ENABLE;`, `Enable ${name}, in case an earlier undo left it disabled.`),
    runStep(
      publisher.node,
      listWithoutRows(merge),
      `If the table was handed over, list it again with a filter that passes no row, so that ${name} can pick it up.`,
    ),
    waitStep(
      publisher.node,
      awaitSlots([old], haveTable(design)),
      `If the table was handed over, wait until ${name} has applied what came before that.`,
    ),
    runStep(
      node,
      `${alter} REFRESH PUBLICATION WITH (copy_data = false);\n${enableWays(design)}`,
      `Let ${name} pick up the table, whose rows are here already, and start any new subscription that has not run yet.`,
    ),
    ...handBack(merge),
  ];
}

export function mergeSteps(merge: Merge): Step[] {
  return [
    ...checks(merge, [], rolledBack(compareEntries(merge.publicationTables, haveTable(merge)))),
    ...handBack(merge),
  ];
}

function checks(split: Ways, ofSubscriber: readonly string[] = [], ofPublisher: readonly string[] = []): Step[] {
  const { publisher, node, table, ways } = split;
  const problem = (kind: string): string =>
    `A ${kind} that this would drop has more than ${displayName(table)}. Move the rest to another one first.`;
  const busySubscriptions = `SELECT subname FROM ${subscriptionsOf(ways)}
  AND oid IN (SELECT srsubid FROM pg_subscription_rel WHERE srrelid <> ${regclass(table)})`;
  const busyPublications = `SELECT DISTINCT pubname FROM pg_publication_tables WHERE pubname IN (${publicationsOf(ways)})
  AND (schemaname, tablename) <> (${literals([table.schema.name, table.name])})`;
  const onSubscriber = doBlock([isSubscriber(split), stopAtAny(busySubscriptions, problem('subscription'))]);
  const onPublisher = doBlock([isPublisher(split), stopAtAny(busyPublications, problem('publication'))]);
  return [
    runStep(node, [onSubscriber, ...ofSubscriber].join('\n'), 'Check the subscriber. This changes nothing.'),
    runStep(publisher.node, [onPublisher, ...ofPublisher].join('\n'), 'Check the publisher. This changes nothing.'),
  ];
}

function handBack(merge: Merge): Step[] {
  const { publisher, node, old, ways } = merge;
  const name = quoteName(old.name);
  return [
    runStep(
      node,
      `ALTER SUBSCRIPTION ${name} DISABLE;`,
      `Stop ${name} for the next steps, so that it cannot overtake the other subscriptions. If one of those steps fails, run all of this again.`,
    ),
    runStep(
      publisher.node,
      switchBack(merge),
      `Hand the table to ${name}. Writers wait for this transaction, which gives up if it cannot lock the table in 5 s.`,
    ),
    waitStep(
      publisher.node,
      awaitSlots(ways, havePublished(merge)),
      'Wait until the other subscriptions have applied their backlog. Going on sooner loses it.',
    ),
    runStep(
      node,
      `ALTER SUBSCRIPTION ${name} ENABLE;\n${dropSubscriptions(merge)}`,
      `Start ${name}, and drop the other subscriptions with their slots.`,
    ),
    dropPublications(merge),
  ];
}

function listWithoutRows(merge: Merge): string {
  const { table, entries } = merge;
  const additions = entries.map(({ publication, columns }) =>
    when(
      `NOT EXISTS (SELECT FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid
    WHERE pubname = ${quoteLiteral(publication.name)} AND prrelid = ${regclass(table)})`,
      `ALTER PUBLICATION ${quoteName(publication.name)} ADD TABLE ${publishedAs(table, columns, 'false')};`,
    ),
  );
  return doBlock([LOCK_TIMEOUT, when(haveTable(merge), ...additions)]);
}

function enableWays({ ways }: Ways): string {
  return doBlock(
    ways.map(({ subscription }) =>
      when(
        `EXISTS (SELECT FROM ${subscriptionsNamed(subscription)})`,
        `ALTER SUBSCRIPTION ${quoteName(subscription)} ENABLE;`,
      ),
    ),
  );
}

/** The ways keep their actions, by which a later step knows that they may have a backlog. */
function switchBack(merge: Merge): string {
  const { table, old, entries, ways } = merge;
  const drop = (publication: string): string =>
    `ALTER PUBLICATION ${quoteName(publication)} DROP TABLE ${tableSql(table)};`;
  const changes = [
    ...ways.map(({ publication }) => drop(publication)),
    ...entries.flatMap(({ publication, columns, filter }) => [
      drop(publication.name),
      `ALTER PUBLICATION ${quoteName(publication.name)} ADD TABLE ${publishedAs(table, columns, filter)};`,
    ]),
  ];
  // A filter may hold a line break, so these statements are not indented line by line.
  return doStatement(`BEGIN
  IF ${haveTable(merge)} THEN
    WHILE (SELECT active FROM pg_replication_slots WHERE slot_name = ${quoteLiteral(old.slot)}) LOOP
      PERFORM pg_sleep(0.1);
    END LOOP;
    ${[LOCK_TIMEOUT, `LOCK TABLE ${tableSql(table)} IN SHARE MODE;`, ...changes].join('\n    ')}
  END IF;
END`);
}

function awaitSlots(readers: readonly { slot: string }[], condition: string): string {
  const wait = doStatement(`DECLARE
  written pg_lsn := pg_current_wal_insert_lsn();
BEGIN
  WHILE ${condition}
    AND EXISTS (SELECT FROM pg_replication_slots
      WHERE slot_name IN (${literals(readers.map(({ slot }) => slot))}) AND confirmed_flush_lsn < written)
  LOOP
    PERFORM pg_sleep(0.1);
  END LOOP;
END`);
  return `${FLUSH_WAL}\n${wait}`;
}

function dropSubscriptions({ ways }: Ways): string {
  return ways.map(({ subscription }) => `DROP SUBSCRIPTION IF EXISTS ${quoteName(subscription)};`).join('\n');
}

function dropPublications({ publisher, ways }: Ways): Step {
  const names = ways.map(({ publication }) => quoteName(publication)).join(', ');
  return runStep(publisher.node, `DROP PUBLICATION IF EXISTS ${names};`, 'Drop their publications.');
}

/** Whether the hand-over took place, so that the ways have had changes to send. */
function havePublished({ ways }: Ways): string {
  return `EXISTS (SELECT FROM pg_publication WHERE pubname IN (${publicationsOf(ways)}) AND ${PUBLISHES})`;
}

/** Whether the ways are the ones that send the table now. */
function haveTable({ ways }: Ways): string {
  return `EXISTS (SELECT FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid
    WHERE pubname IN (${publicationsOf(ways)}) AND ${PUBLISHES})`;
}

function publicationsOf(ways: readonly Way[]): string {
  return literals(ways.map(({ publication }) => publication));
}

function subscriptionsOf(ways: readonly Way[]): string {
  return subscriptionsNamed(...ways.map(({ subscription }) => subscription));
}
