import { groupBy } from '../../base/collections';
import { listOf } from '../../base/wording';
import { displayName } from '../../catalog/model/catalog';
import type { Publication } from '../../catalog/model/objects';
import { buildFix, type Change } from '../../changes/change';
import type { Fix } from '../../changes/fix';
import { setPublicationOption } from '../../changes/options';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import { flowsOf, type Split, splitsOf } from '../../replication/splits';
import type { Topology } from '../../replication/topology';
import type { Rule } from '../rule';
import { HALVES, splitExample } from './examples';
import { located, placesOf, type SplitSite } from './places';

export const splitTruncate: Rule = {
  id: 'split-truncate',
  severity: 'warning',
  summary: "A subscription of a split applies TRUNCATE to the whole table, and wipes the others' newer rows.",
  page: {
    problem: `Row filters do not apply to TRUNCATE, and \`publish\` includes it by default. So each subscription of a split empties
the subscriber's whole table when it gets there. One that lags does so after the others have applied the rows that were
written next, and those rows are gone without an error.

Leaving \`truncate\` to just one of the subscriptions does not help, since that one can lag too.`,
    remedy: `Publish \`'insert, update, delete'\` in every publication of the split. To empty the table, use DELETE, or stop the
writers, let all the subscriptions catch up, and truncate both sides by hand.

Ignore the rule if the table is never truncated.`,
    example: {
      bad: splitExample('id bigint PRIMARY KEY', HALVES, ''),
      good: splitExample('id bigint PRIMARY KEY', HALVES),
    },
    manual: 'logical-replication-row-filter.html',
  },

  *check(topology) {
    const splits = topology.derive(splitsOf).map((split) => ({ split, publications: truncating(split) }));
    const culprits = ({ split, publications }: (typeof splits)[number]): string =>
      JSON.stringify([split.publisher.node, publications.map(({ name }) => name)]);
    for (const group of groupBy(splits, culprits).values()) {
      const [{ split, publications }] = group;
      if (publications.length === 0) continue;
      const tables = [...new Set(group.map((each) => each.split.table))];
      yield {
        ...located([...publications.flatMap(optionPlace), ...placesOf(flowsOf(split))], split.table),
        message:
          `TRUNCATE of ${listOf(tables.map(displayName))} ignores row filters: a subscription that lags empties ` +
          'the whole table after the others have applied newer rows, and those are lost.',
        help: `Leave truncate out of publish in ${listOf(publications.map(({ name }) => quoteName(name)))}.`,
        fixes: () => [dropTruncate(topology, publications, tables.length)],
      };
    }
  },
};

function truncating(split: Split): Publication[] {
  const publications = flowsOf(split).flatMap(({ sources }) => sources.map(({ publication }) => publication));
  // The options of a publication that is made elsewhere are not known until the files set them.
  return [...new Set(publications)].filter(
    ({ publish, created }) => publish.value.has('truncate') && (created ?? publish.source),
  );
}

function optionPlace({ name, publish: { source } }: Publication): SplitSite[] {
  return source
    ? [{ site: source.site, span: source.option.span, message: `${quoteName(name)} publishes truncate.` }]
    : [];
}

function dropTruncate(topology: Topology, publications: readonly Publication[], splitTables: number): Fix {
  const changes = publications.map((publication): Change => {
    const actions = [...publication.publish.value].filter((action) => action !== 'truncate');
    const why = 'from here on a TRUNCATE is not sent, and leaves the rows on the subscriber. Use DELETE instead.';
    return { ...setPublicationOption(publication, 'publish', quoteLiteral(actions.join(', ')), why), loss: 'skips' };
  });
  const hasOthers = publications.some(
    ({ publicationTables, schemas }) => publicationTables.values().length + schemas.values().length > splitTables,
  );
  const names = listOf(publications.map(({ name }) => quoteName(name)));
  const title = `Stop publishing TRUNCATE in ${names}${hasOthers ? ', for their other tables too' : ''}`;
  return buildFix(topology, title, 'unsafe', changes);
}
