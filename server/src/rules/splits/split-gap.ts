import { displayName } from '../../catalog/model/catalog';
import type { Publication } from '../../catalog/model/objects';
import { neverPasses } from '../../replication/filters/compare';
import type { GapSearch, LostRows } from '../../replication/filters/gap';
import { signedLosses } from '../../replication/filters/remainders';
import { filtersInEffect } from '../../replication/filters/row-filter';
import { flowsOf, gapOf, type Split, splitsOf } from '../../replication/splits';
import type { Link, Topology } from '../../replication/topology';
import type { Rule } from '../rule';
import { refusalsOf } from '../statements/refusals';
import { splitExample } from './examples';
import { gapFix } from './gap-fix';
import { located, placesOf } from './places';

export const splitGap: Rule = {
  id: 'split-gap',
  severity: 'error',
  summary: 'The filters that spread a table over subscriptions leave some rows to none of them.',
  page: {
    problem: `A row that passes no filter never reaches the subscriber, and nothing reports it. The rule looks at subscriptions
of one database that receive the same table from one publisher, and speaks when their filters are plainly meant to
cover it:

- **Buckets:** they test one expression of few values, such as \`hash & 3\` or a Boolean, and name more than half of them.
- **Ranges:** they bound one value, and together are open at both ends.
- **A catch-all:** one of them is negative, such as \`<>\` or \`NOT IN\`.

The lost row is a bucket that nobody names, a boundary or a hole between ranges, a value that the catch-all excludes and
nobody takes, or NULL, which passes neither \`= 'eu'\` nor \`<> 'eu'\`. Lists of chosen values, and ranges with a closed
outer end, are taken to be deliberate.`,
    remedy: `Let one filter take the missing rows, or add a publication and a subscription for them. For NULL, add
\`OR region IS NULL\` to one filter, or make the column \`NOT NULL\`.

A changed filter applies only to later changes. The fix's steps therefore copy the table again.`,
    example: {
      bad: splitExample('id bigint PRIMARY KEY', ['id < 5000000', 'id > 5000000']),
      good: splitExample('id bigint PRIMARY KEY', ['id < 5000000', 'id >= 5000000']),
    },
    manual: 'logical-replication-row-filter.html',
  },

  *check(topology) {
    for (const split of topology.derive(splitsOf)) {
      const gap = gapOf(split);
      if (typeof gap !== 'object' || !gap.plan || isExplained(split, gap, topology) || mayHaveMore(split, topology))
        continue;
      const { plan, row = 'no filter is true' } = gap;
      const { table, siblings } = split;
      const nobody =
        siblings.length === 2 ? 'neither of its subscriptions' : `none of its ${siblings.length} subscriptions`;
      yield {
        ...located(placesOf(flowsOf(split)), table),
        message: `Rows of ${displayName(table)} where ${row} reach ${nobody}, and no error shows it.`,
        help: gap.witness.valueOf(plan.subject) === null ? NULL_HELP : HELP[plan.kind],
        fixes: () => gapFix(topology, split, plan, gap.losesNull),
      };
    }
  },
};

const NULL_HELP = 'A comparison with NULL is never true. Add an IS NULL arm to one filter.';

const HELP: Record<GapSearch['kind'], string> = {
  buckets: 'Add a publication and a subscription for the missing bucket, or let one filter take it.',
  ranges: 'Let each range start where the one before it ends, as in < 100 and >= 100.',
  'catch-all': 'Let some filter take each value that the catch-all excludes.',
};

/** Whether the subscriber reads a publication of that server whose tables the files do not show. */
function mayHaveMore({ siblings, publisher, table }: Split, topology: Topology): boolean {
  const own = siblings[0]?.flow.link;
  const hostsOf = ({ subscription }: Link): string | undefined => subscription.connection?.hosts.join();
  return topology.derive(linksWithUnseenTables).some((link) => {
    const isSameRoute =
      link.home === own?.home && (link.publisher ? link.publisher === publisher : hostsOf(link) === hostsOf(own));
    const isSeen = (publication: Publication): boolean =>
      publication.membersKnown || table.publicationTables.get(publication) !== undefined;
    return isSameRoute && (lacksPublications(link) || !link.publications.every(isSeen));
  });
}

function lacksPublications({ subscription, publications }: Link): boolean {
  return !subscription.publicationsKnown || publications.length < subscription.publications.length;
}

function linksWithUnseenTables({ links }: Topology): Link[] {
  return links.filter((link) => lacksPublications(link) || link.publications.some(({ membersKnown }) => !membersKnown));
}

/** A filter that is refused, never matches or forgets the negative remainders has a finding of its own. */
function isExplained({ table, siblings }: Split, { witness }: LostRows, topology: Topology): boolean {
  if (siblings.some(({ filters }) => filters.some(neverPasses))) return true;
  const isRefused = refusalsOf(topology, 'filter').some(
    ({ statement: { command } }) =>
      command.kind === 'publication' &&
      command.items.some((item) => item.kind === 'table' && item.table.name === table.name),
  );
  if (isRefused) return true;
  const onTable = topology.derive(filtersInEffect).get(table) ?? [];
  return signedLosses(onTable.map(({ filter }) => filter))
    .flat()
    .some(({ remainder }) => BigInt(witness.valueOf(remainder.formula) ?? 0n) < 0n);
}
