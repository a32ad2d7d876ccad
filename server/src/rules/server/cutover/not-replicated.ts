import { plural } from '../../../base/wording';
import { displayName } from '../../../catalog/model/catalog';
import { effectiveIdentity } from '../../../catalog/model/write-check';
import type { Fix } from '../../../changes/fix';
import { awaitCopy } from '../../../changes/remedies/copy-again';
import { copyLargeObjects } from '../../../changes/remedies/large-objects';
import { awaitLinks, fromSql, refreshView } from '../../../changes/remedies/row-sets';
import { alterSubscriptions } from '../../../changes/remedies/subscriptions';
import { copyRows } from '../../../changes/remedies/transfer';
import { runStep, type Step } from '../../../changes/step';
import { ACTIONS } from '../../../postgres/options';
import { quoteName, quoteQualified } from '../../../postgres/quote';
import type { Link } from '../../../replication/topology';
import { ownSlots, type PairRule, type ServerPair, stepsFix } from '../pair-rule';
import type { ComparedTable, CutoverEvidence } from './evidence';

export const notReplicated: PairRule<CutoverEvidence> = {
  id: 'not-replicated',
  severity: 'error',
  summary: 'The publisher has data that no stream carries, and the subscriber does not have it.',
  page: {
    problem: `A stream carries only the rows of the permanent tables that its subscription has picked up. These stay
behind, with no error:

- a table that is unlogged, is in none of the subscribed publications, or awaits a refresh;
- what a row filter, a column list or \`publish\` leaves out, and the old rows of a table that is still empty after
  \`copy_data = false\`;
- large objects;
- the rows of a materialized view.

\`replint cutover\` compares such tables and large objects on both sides, so one that is empty or has been copied by hand
is no finding. \`replint audit --assume-published\` warns of unlogged tables, large objects and materialized views
beforehand.`,
    remedy: `Publish a table and refresh, which takes no pause. Make an unlogged table logged first. Copy the rest once
writes have stopped: the steps do that through a file, as a superuser. Refresh materialized views last.`,
    manual: 'logical-replication-restrictions.html',
  },

  *check(pair, evidence) {
    const { tables, largeObjects, unfilledViews, writes } = evidence;
    for (const compared of tables.filter(({ differs }) => differs)) {
      const { table, rows, reason, subscriberHasRows } = compared;
      const state = !rows ? 'has no such table' : subscriberHasRows ? 'has other rows' : 'lacks its rows';
      const copy = rows &&
        !writes.isWritten && [...awaitLinks(compared.flows.map(({ link }) => link)), ...copyRows([rows])];
      yield {
        side: 'publisher',
        object: { kind: 'table', schema: table.schema.name, name: table.name },
        message: `${displayName(table)} ${REASONS[reason]}, and the subscriber ${reason === 'filtered' && rows ? 'differs in those' : state}.`,
        help: rows
          ? 'Have a stream carry it, or copy it once writes have stopped.'
          : 'Create it on the subscriber first.',
        fixes: () => [
          ...streamFixes(compared, pair, evidence),
          ...(copy ? [stepsFix('Copy its rows, with writes stopped', copy)] : []),
        ],
      };
    }
    if (largeObjects && largeObjects.differing > 0) {
      const { differing, onSubscriber } = largeObjects;
      yield {
        side: 'publisher',
        object: { kind: 'table', schema: 'pg_catalog', name: 'pg_largeobject' },
        message: `No stream carries large objects, and the subscriber lacks ${plural(differing, 'large object')} or has other content there.`,
        help: 'Copy them once writes have stopped.',
        fixes: () => [stepsFix('Copy the large objects', copyLargeObjects(onSubscriber > 0))],
      };
    }
    for (const view of unfilledViews) {
      yield {
        side: 'subscriber',
        object: { kind: 'materialized view', ...view },
        message: `Materialized view ${quoteQualified(view.schema, view.name)} is filled on the publisher, but not on the subscriber.`,
        help: 'Refresh it there once its tables have their rows.',
        fixes: () => [stepsFix('Refresh it', [refreshView(view)])],
      };
    }
  },
};

const REASONS: Record<ComparedTable['reason'], string> = {
  unlogged: 'is unlogged, so no stream carries it',
  unpublished: 'is in no publication that the subscriber reads',
  unrefreshed: 'is published, but no subscription has picked it up',
  actions: 'is published without some of INSERT, UPDATE and DELETE',
  columns: 'is published without some of its columns',
  filtered: 'has rows that no row filter lets through',
  uncopied: 'was subscribed to without a copy',
};

/** A refresh copies every table that awaits one, so each of those must exist and be empty on the subscriber. */
function streamFixes(compared: ComparedTable, { links, publisher }: ServerPair, { tables }: CutoverEvidence): Fix[] {
  const isFresh = ({ rows, subscriberHasRows }: ComparedTable): boolean => rows !== undefined && !subscriberHasRows;
  const canRefresh = (link: Link): boolean =>
    publisher?.readers.some(
      ({ name, enabled, isTwoPhase }) => name === link.subscription.name && enabled && !isTwoPhase,
    ) === true &&
    tables.every(
      (each) => each.reason !== 'unrefreshed' || isFresh(each) || !each.flows.some((flow) => flow.link === link),
    );
  const refresh = (names: string[]): Step[] => [
    runStep(
      'subscriber',
      alterSubscriptions(names, 'REFRESH PUBLICATION'),
      'Copies the new tables while the application writes.',
    ),
    awaitCopy('subscriber', names, false),
  ];
  const { table, reason, flows } = compared;
  if (!isFresh(compared)) return [];
  if (reason === 'unrefreshed') {
    const own = flows.map(({ link }) => link);
    return own.every(canRefresh)
      ? [stepsFix('Refresh the subscription', refresh(own.map(({ subscription }) => subscription.name)))]
      : [];
  }

  // Publishing a table without a key would make its updates fail. Another reader of the publication might lack the table.
  const [link, ...others] = links;
  const publication = link?.publications.find(
    ({ publish, allTables }) => !allTables && publish.value.size === ACTIONS.length,
  );
  const hasKeys = !table.isPartitioned && effectiveIdentity(table).kind === 'key';
  const isSoleReader = others.length === 0 && publisher !== undefined && ownSlots(publisher).length === 1;
  if (reason !== 'unpublished' || !link || !publication || !hasKeys || !isSoleReader || !canRefresh(link)) return [];
  const add = `ALTER PUBLICATION ${quoteName(publication.name)} ADD TABLE ${fromSql(table)};`;
  return [
    stepsFix('Publish it', [
      runStep('publisher', add, 'Has the stream carry it.'),
      ...refresh([link.subscription.name]),
    ]),
  ];
}
