import { type Catalog, displayName } from '../../catalog/model/catalog';
import { isPublishable } from '../../catalog/model/membership';
import { buildFixes } from '../../changes/change';
import { quoteName } from '../../postgres/quote';
import { publicationsByTable } from '../../replication/published';
import { assumedReceiver } from '../../replication/receivers';
import { findRowLookup, type RowLookup } from '../../replication/row-lookup';
import type { Topology } from '../../replication/topology';
import { blame } from '../blame';
import type { Report, Rule } from '../rule';
import { tableObject } from '../wording';
import { lostIndexOf, problemsOf, rowRemedies, rowReport, tablesOf, whoOf } from './row-reports';

export const identityFullNoIndex: Rule = {
  id: 'identity-full-no-index',
  severity: 'warning',
  summary:
    'Under REPLICA IDENTITY FULL the subscriber has no index that it can use, and scans the table for each change.',
  page: {
    problem: `
Under \`REPLICA IDENTITY FULL\` the subscriber gets the whole old row and has to find it. Without a usable index it reads
the table once for every changed row, so one UPDATE of many rows can keep it busy for hours. Nothing fails; lag grows.
Only the subscriber's indexes and version count:

| index on the subscriber | used from |
| --- | --- |
| its replica identity index, or a primary key that is not deferrable | any version |
| any other btree | 16 |
| hash | 17 |
| GiST on ranges, multiranges or \`inet_ops\` alone | 18 |
| GIN, BRIN, SP-GiST; a partial index; one that starts with an expression or a column that is not sent | never |

Where the files show no subscriber, one with the publisher's schema and version is assumed, unless the publication's
consumer is not PostgreSQL. For a table that no publication in the files has, the finding is a note.`,
    remedy: `
Give the table a primary key on both sides. From 16 a btree index will do, if few rows share a value of its columns: the
subscriber takes the first usable index, not the best. Index no column that can hold long values: a btree refuses more
than 2,704 bytes, and that row would stall the subscription. Avoid hash indexes, which miss rows with a NULL. If the
consumer is a connector that looks no rows up, list the publication under \`externalConsumers\` in replint.json.`,
    example: {
      bad: `
CREATE TABLE heartbeats (device_id bigint, seen_at timestamptz);
ALTER TABLE heartbeats REPLICA IDENTITY FULL;
CREATE PUBLICATION fleet FOR TABLE heartbeats;`,
      good: `
CREATE TABLE heartbeats (device_id bigint, seen_at timestamptz);
CREATE INDEX ON heartbeats (device_id, seen_at);
ALTER TABLE heartbeats REPLICA IDENTITY FULL;
CREATE PUBLICATION fleet FOR TABLE heartbeats;`,
    },
    manual: 'logical-replication-publication.html',
  },

  *check(topology) {
    for (const problem of problemsOf(topology, 'scan')) {
      const { receiver, fault } = problem;
      const message =
        `${whoOf(receiver)} will scan all of ${tablesOf(problem)} for each updated or deleted row: ` +
        `REPLICA IDENTITY FULL needs an index on the subscriber, and it has none that it can use.`;
      yield* rowReport(topology, problem, { message, help: adviceFor(fault, receiver.subscriber) });
    }
    for (const catalog of topology.catalogs) yield* reportUnpublished(topology, catalog);
  },
};

function adviceFor({ passedOver }: RowLookup & { kind: 'scan' }, { version }: Catalog): string {
  const reasons = passedOver
    .slice(0, 2)
    .map(({ index, reason }) => `Index ${quoteName(index.name)} is no help: ${reason}.`);
  const way =
    version >= 16
      ? "Give the subscriber's table a key that the publisher enforces too, or a btree index on short values that few rows share."
      : `Give the subscriber's table a key that the publisher enforces too: PostgreSQL ${version} uses no other index.`;
  return [way, ...reasons].join(' ');
}

/** FULL is only ever set for replication, so the publication is probably made elsewhere. */
function* reportUnpublished(topology: Topology, catalog: Catalog): Iterable<Report> {
  const published = topology.derive(publicationsByTable);
  const tables = catalog.tables().filter((table) => table.identity.form === 'full' && !published.has(table));
  if (tables.length === 0 || topology.links.some(({ home, publisher }) => home === catalog && publisher !== home))
    return;
  if (catalog.publications.values().some(({ name }) => topology.hasExternalConsumer(name))) return;
  if (topology.connectors.some(({ publisher }) => publisher === catalog)) return;

  for (const table of tables) {
    const { site: set } = table.identity;
    if (!set || !isPublishable(table) || table.isPartitioned) continue;
    const receiver = assumedReceiver(table, catalog);
    const lookup = findRowLookup(receiver);
    if (lookup.kind !== 'scan') continue;
    const { site, related } = blame(
      { site: set, message: 'REPLICA IDENTITY FULL is set here' },
      { site: lostIndexOf(receiver, table)?.site, message: 'Its usable index is dropped here' },
    );
    yield {
      at: site.span,
      message:
        `If ${displayName(table)} is published, a subscriber with the same schema on PostgreSQL ${catalog.version} ` +
        'will scan all of it for each updated or deleted row: it has REPLICA IDENTITY FULL and no usable index.',
      help: adviceFor(lookup, catalog),
      atMost: 'info',
      related,
      object: tableObject(table),
      fixes: () => buildFixes(topology, rowRemedies(topology, receiver, site)),
    };
  }
}
