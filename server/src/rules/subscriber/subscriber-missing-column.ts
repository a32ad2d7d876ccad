import { capitalized, listOf } from '../../base/wording';
import { displayName, findColumn, sqlName } from '../../catalog/model/catalog';
import { type Column, latest, type Site } from '../../catalog/model/objects';
import { buildFixes, type ChangeOrStep, type Remedy } from '../../changes/change';
import { acceptColumns } from '../../changes/columns';
import { copyTablesAgain } from '../../changes/copy-tables';
import { oldValuesOf, sendOldValues } from '../../changes/old-values';
import { runStep, type Step, waitStep } from '../../changes/step';
import { onSubscriber, whereOf } from '../../changes/subscriber';
import { awaitSlot } from '../../changes/waits';
import { quoteName } from '../../postgres/quote';
import { lossOfColumn, renamedApart, renamesOf } from '../../replication/history-queries';
import { columnsSent } from '../../replication/receivers';
import type { Topology } from '../../replication/topology';
import { blame, type Cause, createdCause, ON_SUBSCRIBER, publishedCause, subscribedCause } from '../blame';
import type { Rule } from '../rule';
import { named, subscriptionOf, tableObject } from '../wording';
import { columnFaults, type KnownReceiver } from './column-faults';

export const subscriberMissingColumn: Rule = {
  id: 'subscriber-missing-column',
  severity: 'error',
  summary: 'A published column does not exist on the subscriber, or is generated there.',
  page: {
    problem: `
Columns are matched by name, and a new one is sent at once, without a refresh. If the subscriber's table lacks a
published column, or generates it, the next change of that table fails with \`logical replication target relation "s.t"
is missing replicated column\`, and the whole subscription stalls. The subscriber may have more columns, in any order.`,
    remedy: `
Add or rename the column on the subscriber; a stalled subscription then carries on by itself. To avoid the stall, run
such migrations on subscribers first. From 15 a column list keeps a column off the wire.

\`ADD COLUMN\` sends nothing for the rows that are there, so give the subscriber's column the same default. A default that
is computed, such as \`now()\`, gives other values there. The fix's steps then send them with an UPDATE, or copy the table.`,
    example: {
      bad: `
CREATE TABLE venues (id int PRIMARY KEY, city text);
CREATE PUBLICATION events FOR TABLE venues;
-- replint-node reports
CREATE TABLE venues (id int PRIMARY KEY);
CREATE SUBSCRIPTION events CONNECTION 'host=publisher' PUBLICATION events;`,
      good: `
CREATE TABLE venues (id int PRIMARY KEY, city text);
CREATE PUBLICATION events FOR TABLE venues;
-- replint-node reports
CREATE TABLE venues (id int PRIMARY KEY, city text);
CREATE SUBSCRIPTION events CONNECTION 'host=publisher' PUBLICATION events;`,
    },
    manual: 'logical-replication-subscription.html',
  },

  *check(topology) {
    for (const { receiver, source, faults: missing } of columnFaults(topology, missingColumns, ({ name }) => name)) {
      const { link, target } = receiver;
      const { site, related } = blame(
        publishedCause(source),
        ...missing.flatMap((column) => columnCauses(topology, receiver, column)),
        createdCause(target, ON_SUBSCRIBER),
        subscribedCause(link, source),
      );
      const generated = missing.filter(({ name }) => findColumn(target, name));
      const lack =
        generated.length === 0 ? 'lacks' : generated.length === missing.length ? 'generates' : 'lacks or generates';
      yield {
        at: site.span,
        message:
          `${capitalized(subscriptionOf(link))} will stall at the first change of ${displayName(target)}: the ` +
          `publisher sends ${named('column', missing)}, which the subscriber ${lack}.`,
        help: adviceFor(renamedApart(topology, receiver)),
        related,
        object: tableObject(target),
        fixes: () => buildFixes(topology, remedies(topology, receiver, missing, site)),
      };
    }
  },
};

function missingColumns(receiver: KnownReceiver): Column[] {
  const { target } = receiver;
  const own = new Map(target.columns.map((column) => [column.name, column]));
  return columnsSent(receiver).filter(({ name }) => (own.has(name) ? own.get(name)?.generated : target.columnsKnown));
}

/** The help text. After a rename it must not suggest a new column, which would leave the old values behind. */
function adviceFor(renamed: ReadonlyMap<Column, Column>): string {
  return renamed.size > 0
    ? `Rename ${listRenames([...renamed])} on the subscriber, so that the column keeps its values.`
    : 'Give the subscriber a plain column of the same name and default, before the publisher gets it.';
}

function listRenames(renamed: readonly [sent: Column, own: Column][]): string {
  return listOf(renamed.map(([sent, own]) => `${quoteName(own.name)} to ${quoteName(sent.name)}`));
}

function columnCauses(topology: Topology, { table, target }: KnownReceiver, column: Column): Cause[] {
  const name = quoteName(column.name);
  return [
    {
      site: latest(column.created, renamesOf(topology, table, column).at(-1)?.site),
      message: `The publisher gets ${name} here`,
    },
    { site: findColumn(target, column.name)?.changed, message: `The subscriber generates ${name} here`, isRoot: true },
    { site: lossOfColumn(topology, target, column.name), message: `The subscriber loses ${name} here`, isRoot: true },
  ];
}

function remedies(topology: Topology, receiver: KnownReceiver, missing: readonly Column[], site: Site): Remedy[] {
  const { target, subscriber, link } = receiver;
  const renamed = target.partitionOf ? [] : [...renamedApart(topology, receiver)];
  const added = missing.filter((column) => !renamed.some(([sent]) => sent === column));
  const additions = acceptColumns(topology, receiver, added, site);
  if (!additions) return [];
  const renames = renamed.map(([sent, own]) => {
    const sql = `ALTER TABLE ${sqlName(target)} RENAME COLUMN ${quoteName(own.name)} TO ${quoteName(sent.name)};`;
    // Later statements may still use the former name.
    const execution = topology.deployment.executions.findLast(
      ({ node, statement: { command } }) =>
        node === subscriber.node && 'table' in command && command.table.name === target.name,
    );
    const lastUse = execution && subscriber === link.home ? { execution, span: execution.statement.span } : undefined;
    return onSubscriber(receiver, { sql, why: 'Columns are matched by name. This one keeps its values.' }, site, [
      own.changed,
      lastUse,
    ]);
  });
  const steps = [
    ...(renamed.length > 0 ? [`rename ${listRenames(renamed)}`] : []),
    ...(added.length > 0 ? [`add ${named('column', added)}`] : []),
  ];
  const title = `${capitalized(steps.join(' and '))} in ${displayName(target)}${whereOf(receiver)}`;
  const changes = [...renames, ...additions];
  return waysToOldValues(topology, receiver, added).map(({ note, steps: following }) => ({
    title: title + note,
    safety: 'unsafe',
    changes: [...changes, ...following, ...notNullOnceEqual(receiver, added)],
  }));
}

/** What makes the rows that the subscriber already has equal in the new columns, best first. */
function waysToOldValues(
  topology: Topology,
  receiver: KnownReceiver,
  added: readonly Column[],
): { note: string; steps: ChangeOrStep[] }[] {
  const values = added.map((column) => [column, oldValuesOf(topology, receiver, column)] as const);
  const doubtful = new Map(values.filter(([, { areEqual }]) => areEqual !== true));
  const nothing = { note: '', steps: [] };
  if (doubtful.size === 0) return [nothing];
  const update = sendOldValues(receiver, doubtful);
  if (update) return [{ note: ' (if deployed, then send the values of older rows)', steps: [update] }];
  const steps = copyTablesAgain(topology, [receiver]);
  if (values.some(([, { areEqual }]) => areEqual === false))
    return [{ note: ' (if deployed, then copy the table again)', steps }];
  const copy = { note: ', and copy the table again (needed if the column was added with another default)', steps };
  return steps.length > 0 ? [nothing, copy] : [nothing];
}

/** A catalog does not show since when a column is NOT NULL, so changes with a NULL may still be on their way. */
function notNullOnceEqual({ publisher, subscriber, target, link }: KnownReceiver, added: readonly Column[]): Step[] {
  const { slot, enabled } = link.subscription;
  const actions = added.flatMap(({ name, notNull }) => (notNull ? `ALTER COLUMN ${quoteName(name)} SET NOT NULL` : []));
  if (!publisher.isSnapshot || actions.length === 0 || !slot || enabled === false) return [];
  return [
    waitStep(publisher.node, awaitSlot(slot), 'Ends when the subscriber has applied every change made so far.'),
    runStep(subscriber.node, `ALTER TABLE ${sqlName(target)} ${actions.join(', ')};`, 'No NULL is left or on its way.'),
  ];
}
