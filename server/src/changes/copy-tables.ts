import { groupBy } from '../base/collections';
import { listOf } from '../base/wording';
import type { Catalog } from '../catalog/model/catalog';
import { leavesOf, publishedTablesOf } from '../catalog/model/membership';
import type { Subscription, Table } from '../catalog/model/objects';
import { quoteQualified } from '../postgres/quote';
import type { Link, TableFlow, Topology } from '../replication/topology';
import type { ChangeOrStep } from './change';
import { doStatement } from './plpgsql';
import { awaitCopy, copyAgain, type SubscriptionToCopy } from './remedies/copy-again';
import { forgetTables, refreshSteps, regclasses } from './remedies/forget-tables';
import { subscriptionOids } from './remedies/subscriptions';
import { isLossy, runStep, type Step } from './step';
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

function copyThroughSlots(
  topology: Topology,
  node: string,
  names: readonly string[],
  tables: readonly Table[],
): Step[] {
  const written = tables.map((table) => ({ schema: givenSchemaOf(topology, node, table), name: table.name }));
  const own = written.map(({ schema, name }) => quoteQualified(schema, name));
  return [
    runStep(
      node,
      checkSql(names, own),
      `The steps from here on copy ${listOf(own)} again. This one stops if that would do harm.`,
    ),
    ...forgetTables(node, names, written),
    ...refreshSteps(node, names, '', 'Starts the copy.'),
    awaitCopy(node, names, false),
  ];
}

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
