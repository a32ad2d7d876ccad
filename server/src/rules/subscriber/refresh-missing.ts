import { capitalized, listOf } from '../../base/wording';
import { displayName } from '../../catalog/model/catalog';
import type { Site } from '../../catalog/model/objects';
import { buildFixes, isChange } from '../../changes/change';
import { refreshAll } from '../../changes/refresh';
import { quoteName } from '../../postgres/quote';
import { mentionsOn } from '../../replication/history-queries';
import { findLateArrival } from '../../replication/refresh-state';
import { publicationsAfterSlot } from '../../replication/slots';
import type { Link, Topology } from '../../replication/topology';
import { blame, type Cause } from '../blame';
import type { Rule } from '../rule';
import { subscriptionObject, subscriptionOf } from '../wording';
import { lacksTarget } from './subscriber-missing-table';

export const refreshMissing: Rule = {
  id: 'refresh-missing',
  severity: 'warning',
  summary: 'A table joined a publication, and the subscription was not refreshed afterwards.',
  page: {
    problem: `
A subscription keeps its own list of tables, which it fetches when it is created or refreshed. Changes of any other table
are sent, and dropped without a word. That happens to a table that is added to the publication, created under
\`FOR ALL TABLES\` or in a published schema, or attached as a partition; and after \`refresh = false\` or \`connect = false\`.

A new column, a new filter, or a new partition under \`publish_via_partition_root\` needs no refresh. The rule speaks only
where the files fix the order of the statements on the two nodes.`,
    remedy: `
Run \`ALTER SUBSCRIPTION ... REFRESH PUBLICATION\` on the subscriber, outside a transaction. It copies the rows of each new
table; add \`WITH (copy_data = false)\` if the subscriber has them already.`,
    example: {
      bad: `
CREATE PUBLICATION everything FOR ALL TABLES;
-- replint-node reports
CREATE SUBSCRIPTION everything CONNECTION 'host=publisher' PUBLICATION everything;
-- replint-node publisher
CREATE TABLE coupons (code text PRIMARY KEY);
-- replint-node reports
CREATE TABLE coupons (code text PRIMARY KEY);`,
      good: `
CREATE PUBLICATION everything FOR ALL TABLES;
-- replint-node reports
CREATE SUBSCRIPTION everything CONNECTION 'host=publisher' PUBLICATION everything;
-- replint-node publisher
CREATE TABLE coupons (code text PRIMARY KEY);
-- replint-node reports
CREATE TABLE coupons (code text PRIMARY KEY);
ALTER SUBSCRIPTION everything REFRESH PUBLICATION;`,
    },
    manual: 'sql-altersubscription.html',
  },

  *check(topology) {
    for (const link of topology.links) {
      const { subscription } = link;
      const { refreshed, pickedUp, enabled } = subscription;
      // A dump makes its subscriptions this way, and leaves it to a person to start them.
      const isDormant = enabled === false && (pickedUp ? pickedUp.length === 0 : !refreshed);
      if (isDormant) continue;
      const tooLate = publicationsAfterSlot(link);
      const late = link.flows.flatMap((flow) => {
        const isOtherMistake = lacksTarget(flow) || flow.sources.every((s) => tooLate.includes(s.publication));
        const site = isOtherMistake ? undefined : findLateArrival(topology, flow);
        if (!site) return [];
        const name = displayName(flow.table);
        return { name, site, message: `${name} reaches the subscription from here on` };
      });
      const [first, ...others] = late;
      if (!first) continue;
      const { site, related } = blame(first, ...others, ...subscriptionCauses(topology, link));
      const why = refreshed && !pickedUp ? 'which joined after its last refresh' : 'which it has not picked up';
      yield {
        at: site.span,
        message: `${capitalized(subscriptionOf(link))} will silently drop all changes of ${listOf(late.map(({ name }) => name))}, ${why}.`,
        help: `Run ALTER SUBSCRIPTION ${quoteName(subscription.name)} REFRESH PUBLICATION on the subscriber.`,
        related,
        object: subscriptionObject(subscription),
        fixes: () => {
          const changes = refreshAll(topology, [link], site).map((part) =>
            isChange(part) ? { ...part, refresh: { latest: undefined } } : part,
          );
          const title = `Refresh ${subscriptionOf(link)}`;
          return changes.length > 0 ? buildFixes(topology, [{ title, safety: 'unsafe', changes }]) : [];
        },
      };
    }
  },
};

function subscriptionCauses(topology: Topology, { subscription, home }: Link): Cause[] {
  if (subscription.refreshed)
    return [{ site: subscription.refreshed, message: 'The subscription last fetches its tables here' }];
  let enabled: Site | undefined;
  for (const execution of mentionsOn(topology, home).subscriptions.get(subscription.name) ?? []) {
    const { command } = execution.statement;
    if (command.kind === 'subscription' && command.verb === 'enable')
      enabled = { execution, span: command.subscription.span };
  }
  return [{ site: enabled, message: 'The subscription is enabled here' }];
}
