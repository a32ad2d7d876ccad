import { groupBy } from '../../base/collections';
import { Memo } from '../../base/memo';
import { capitalized } from '../../base/wording';
import { type Catalog, displayName } from '../../catalog/model/catalog';
import type { Table } from '../../catalog/model/objects';
import { buildFixes } from '../../changes/change';
import { missingTableRemedies } from '../../changes/missing-table';
import { eventsOf, mentionsOn } from '../../replication/history-queries';
import { isForgotten } from '../../replication/forgotten-tables';
import type { Link, TableFlow } from '../../replication/topology';
import { blame, type Cause, fetchAfter, ON_SUBSCRIBER, publishedCause, subscribedCause } from '../blame';
import type { Rule } from '../rule';
import { subscriptionOf, tableObject } from '../wording';

export const subscriberMissingTable: Rule = {
  id: 'subscriber-missing-table',
  severity: 'error',
  summary: 'A published table does not exist on the subscriber, or is not a table there.',
  page: {
    problem: `
Logical replication sends no DDL, and matches tables by schema and name. If the subscriber lacks a published table, or
has a view of that name, creating or refreshing the subscription fails. If the table goes missing later, as after a
rename on one side, its first change stalls the whole subscription: \`logical replication target relation "s.t" does not
exist\`. Without \`publish_via_partition_root\` each partition is a table of its own.

The rule speaks only where the table is known to be absent: the subscriber's files drop, rename or move it, keep it
under a name that the publisher has given up, or create its schema and never the table. It is also known where they
create the other tables that they subscribe to: at least half of them, with no sign that any is made elsewhere.`,
    remedy: `
Create or rename the table on the subscriber. After creating one, run \`ALTER SUBSCRIPTION ... REFRESH PUBLICATION\`.`,
    example: {
      bad: `
CREATE SCHEMA sales;
CREATE TABLE sales.leads (id int PRIMARY KEY);
CREATE PUBLICATION sales FOR TABLE sales.leads;
-- replint-node reports
CREATE SCHEMA sales;
CREATE SUBSCRIPTION sales CONNECTION 'host=publisher' PUBLICATION sales;`,
      good: `
CREATE SCHEMA sales;
CREATE TABLE sales.leads (id int PRIMARY KEY);
CREATE PUBLICATION sales FOR TABLE sales.leads;
-- replint-node reports
CREATE SCHEMA sales;
CREATE TABLE sales.leads (id int PRIMARY KEY);
CREATE SUBSCRIPTION sales CONNECTION 'host=publisher' PUBLICATION sales;`,
    },
    manual: 'logical-replication-subscription.html',
  },

  *check(topology) {
    for (const ofNode of groupBy(topology.flows.filter(lacksTarget), ({ link }) => link.subscriber).values()) {
      for (const flows of groupBy(ofNode, ({ table }) => table).values()) {
        const [{ link, table, target, sources }] = flows;
        const [source] = sources;
        if (!source) continue;
        const removed = mentionsOn(topology, link.home).removals.get(table.name)?.at(-1);
        const causes: Cause[] = [
          { site: eventsOf(topology, table, 'table-renamed').at(-1)?.site, message: 'The table gets this name here' },
          { site: removed, message: 'The subscriber loses the table here', isRoot: true },
          { site: target?.created, message: `The name is taken${ON_SUBSCRIBER} here`, isRoot: true },
        ];
        const fault = blame(publishedCause(source), ...causes).site;
        const { site, related } = blame(publishedCause(source), ...causes, subscribedCause(link, source));
        const refused = fetchAfter(link, fault);
        const outcome = refused ? 'cannot be created or refreshed' : 'will stall';
        const lack = target ? `is a ${target.kind} on ${link.home.node}` : `does not exist on ${link.home.node}`;
        const viaRoot = table.partitionOf ? ', or publish its parent with publish_via_partition_root = true' : '';
        yield {
          at: site.span,
          message: `${capitalized(subscriptionOf(link))} ${outcome}: ${displayName(table)} is published, but ${lack}.`,
          help: `Replication sends no DDL. Give the subscriber a table of the same schema and name${viaRoot}.`,
          related,
          object: tableObject(table),
          fixes: () => buildFixes(topology, missingTableRemedies(topology, flows, site, removed), refused?.execution),
        };
      }
    }
  },
};

/** Whether the subscriber is known to have no table to apply the stream to. */
export function lacksTarget(flow: TableFlow): boolean {
  const { link, publisher, table, target } = flow;
  if (link.home === publisher) return false;
  if (target) return target.kind !== 'table';
  return (
    link.subscriber.lacksTable(table.schema.name, table.name) ||
    renamedOnPublisherAlone(link, publisher).has(table) ||
    isForgotten(flow)
  );
}

const leftBehind = new Memo<Set<Table>>();

/** The tables that the subscriber's files make, and keep, under a name which the publisher has given up. */
function renamedOnPublisherAlone(link: Link, publisher: Catalog): Set<Table> {
  const { subscriber } = link;
  return leftBehind.get(link, [], () => {
    const renames = publisher.events.filter((event) => event.kind === 'table-renamed');
    const isLeft = ({ schema, name, table }: (typeof renames)[number]): boolean => {
      const own = subscriber.table(schema, name);
      const mayBeFollowed = subscriber.mayHaveUnseenTable(table.name) || subscriber.unfollowedRemoval !== undefined;
      return own?.kind === 'table' && own.created !== undefined && !publisher.table(schema, name) && !mayBeFollowed;
    };
    return new Set(renames.filter(isLeft).map(({ table }) => table));
  });
}
