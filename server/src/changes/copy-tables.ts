import { groupBy } from '../base/collections';
import { listOf } from '../base/wording';
import type { Catalog } from '../catalog/model/catalog';
import { leavesOf, publishedTablesOf } from '../catalog/model/membership';
import type { Subscription, Table } from '../catalog/model/objects';
import { quoteLiteral, quoteName, quoteQualified } from '../postgres/quote';
import type { Link, TableFlow, Topology } from '../replication/topology';
import type { ChangeOrStep } from './change';
import { doBlock, doStatement } from './plpgsql';
import { awaitCopy, copyAgain, type SubscriptionToCopy } from './remedies/copy-again';
import { emptyTables } from './remedies/empty-tables';
import { alterSubscriptions, enableSubscriptions, stopSubscriptions, subscriptionOids } from './remedies/subscriptions';
import { isLossy, lossyStep, runStep, type Step } from './step';
import { givenSchemaOf } from './written-names';

/** A table of the publisher, and a subscription that gets it or is about to. */
type Route = Pick<TableFlow, 'link' | 'table'>;

interface CopyOptions {
  /** Changes to the subscriber's tables that their present rows might break. */
  readonly whileEmpty?: readonly ChangeOrStep[];
  /** The walsender cannot get past some WAL, so the slots have to go, and every table with them. */
  readonly isSlotStuck?: boolean;
  /** The publications that a subscription reads once the fix has changed them. */
  readonly publications?: ReadonlyMap<Subscription, readonly string[]>;
}

/**
 * Steps that bring the subscribers' rows of these tables up to date, where a fix alone mends only later changes.
 * A subscriber that is disabled, has no name, or passes a table on gets none.
 */
export function copyTablesAgain(
  topology: Topology,
  routes: readonly Route[],
  options: CopyOptions = {},
): ChangeOrStep[] {
  const { whileEmpty = [] } = options;
  const bySubscriber = groupBy(routes, ({ link }) => link.home);
  const steps = [...bySubscriber].flatMap(([subscriber, own]): ChangeOrStep[] => {
    const changes = whileEmpty.filter(({ node }) => node === subscriber.node);
    const needsNewSlots = options.isSlotStuck === true || own.some(({ link }) => isTwoPhase(link.subscription));
    const { links, tables } = needsNewSlots ? withAllTables(topology, own) : withSiblings(topology, own);
    const [first] = links;
    const canCopy =
      links.every((link) => link.publisher !== subscriber && link.subscription.enabled !== false) &&
      (!needsNewSlots || links.every((link) => link.publisher === first?.publisher && link.subscription.slot)) &&
      !tables.some((table) => isPassedOn(subscriber, table));
    if (!canCopy || !first?.publisher) return changes;
    const names = links.map(({ subscription }) => subscription.name);
    const copy = needsNewSlots
      ? copyAgain(
          links.map((link) => toCopy(link, options)),
          { publisher: first.publisher.node, subscriber: subscriber.node },
        )
      : copyThroughSlots(topology, subscriber.node, names, tables);
    const emptied = copy.findLastIndex(isLossy) + 1;
    return [...copy.slice(0, emptied), ...changes, ...copy.slice(emptied)];
  });
  return [...whileEmpty.filter(({ node }) => !routes.some(({ link }) => link.home.node === node)), ...steps];
}

/** The flows that carry the rows of these tables, under whatever name. */
export function flowsOfTables(topology: Topology, tables: readonly Table[]): TableFlow[] {
  return topology.flows.filter(({ table, leaves }) =>
    [table, ...leaves.map((leaf) => leaf.table)].some((each) => tables.includes(each)),
  );
}

interface CopyScope {
  readonly links: readonly Link[];
  readonly tables: readonly Table[];
}

const nameOf = ({ schema, name }: Table): string => quoteQualified(schema.name, name);

/** Emptying a table takes the rows of every subscription that fills it. */
function withSiblings(topology: Topology, routes: readonly [Route, ...Route[]]): CopyScope {
  const tables = new Map(routes.map(({ table }) => [nameOf(table), table]));
  const siblings = topology.flows.filter(
    ({ link, table }) => link.home === routes[0].link.home && tables.has(nameOf(table)),
  );
  return { links: [...new Set([...routes, ...siblings].map(({ link }) => link))], tables: [...tables.values()] };
}

function withAllTables(topology: Topology, routes: readonly [Route, ...Route[]]): CopyScope {
  const scope = withSiblings(topology, routes);
  const others = scope.links.flatMap(({ flows }) => flows).filter(({ table }) => !scope.tables.includes(table));
  const isComplete = others.every(({ table }) => scope.tables.some((each) => nameOf(each) === nameOf(table)));
  return isComplete ? scope : withAllTables(topology, [...routes, ...others]);
}

function isPassedOn(subscriber: Catalog, { schema, name }: Table): boolean {
  const target = subscriber.table(schema.name, name);
  return target !== undefined && leavesOf(target).some((leaf) => publishedTablesOf(leaf, subscriber).length > 0);
}

export function isTwoPhase({ options }: Subscription): boolean {
  return options.two_phase?.value === 'true';
}

function toCopy({ subscription }: Link, { publications }: CopyOptions): SubscriptionToCopy {
  const { name, slot, options } = subscription;
  return {
    name,
    slot: slot ?? name,
    publications: publications?.get(subscription) ?? subscription.publications.map((each) => each.name),
    isTwoPhase: isTwoPhase(subscription),
    hasFailover: options.failover?.value === 'true',
  };
}

/**
 * A refresh copies only tables that are new to a subscription, which knows them by oid. So an empty table stands in for
 * each during one refresh. No publication changes, so other subscribers and other tables are not disturbed.
 */
function copyThroughSlots(
  topology: Topology,
  node: string,
  names: readonly string[],
  tables: readonly Table[],
): Step[] {
  const swaps = tables.map((table, at) => {
    const schema = givenSchemaOf(topology, node, table);
    const asideName = `replint_aside_${at + 1}`;
    const [own, aside] = [quoteQualified(schema, table.name), quoteQualified(schema, asideName)];
    return {
      own,
      out: [`ALTER TABLE ${own} RENAME TO ${asideName};`, `CREATE TABLE ${own} (LIKE ${aside} INCLUDING ALL);`],
      back: [`DROP TABLE ${own};`, `ALTER TABLE ${aside} RENAME TO ${quoteName(table.name)};`],
    };
  });
  const own = swaps.map((swap) => swap.own);
  const refresh = (options: string, why: string): Step[] =>
    names.map((name) => runStep(node, alterSubscriptions([name], `REFRESH PUBLICATION${options}`), why));
  return [
    runStep(
      node,
      checkSql(names, own),
      `The steps from here on copy ${listOf(own)} again. This one stops if that would do harm.`,
    ),
    ...refresh('', 'Picks up any table that awaits its first copy, which the next refresh would mark as copied.'),
    runStep(
      node,
      doBlock(swaps.flatMap(({ out }) => out)),
      'Puts an empty stand-in in place of each table. Readers see it from now on.',
    ),
    ...refresh(' WITH (copy_data = false)', 'The subscription takes the stand-in, and forgets the table itself.'),
    ...stopSubscriptions(names, 'A running worker would still take the table to be copied already.', node),
    runStep(
      node,
      doBlock(swaps.flatMap(({ back }) => back)),
      'Puts each table back, with its grants, views and triggers.',
    ),
    lossyStep(
      'destroys',
      node,
      emptyTables(`DECLARE\n  tables oid[] := ${regclasses(own)};`),
      `empties ${listOf(own)} for the new copy. Rows and values that only the subscriber has are gone for good.`,
    ),
    ...enableSubscriptions(names, node),
    ...refresh('', 'Starts the copy.'),
    awaitCopy(node, names, false),
  ];
}

const regclasses = (tables: readonly string[]): string => `ARRAY[${tables.map(quoteLiteral).join(', ')}]::regclass[]`;

function checkSql(names: readonly string[], tables: readonly string[]): string {
  return doStatement(`DECLARE
  tables regclass[] := ${regclasses(tables)};
  family oid[] := tables::oid[] || ARRAY(SELECT relid::oid FROM unnest(tables) t, pg_partition_tree(t));
BEGIN
  IF EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = ANY (family) AND srsubid NOT IN (${subscriptionOids(names)})) THEN
    RAISE 'Another subscription also fills %, and its rows would not come back.', tables;
  END IF;
  IF EXISTS (SELECT FROM pg_publication_tables WHERE format('%I.%I', schemaname, tablename)::regclass = ANY (family)) THEN
    RAISE 'This database publishes % in turn, so a new copy would reach its readers too.', tables;
  END IF;
END`);
}
