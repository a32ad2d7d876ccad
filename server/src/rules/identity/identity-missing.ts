import { groupBy } from '../../base/collections';
import { type Catalog, displayName } from '../../catalog/model/catalog';
import { isPublishable, lineageOf } from '../../catalog/model/membership';
import type { Publication, Table } from '../../catalog/model/objects';
import { effectiveIdentity, primaryKeyOf, type WriteBlock } from '../../catalog/model/write-check';
import { buildFixes, type Remedy } from '../../changes/change';
import { identityRemedies } from '../../changes/identity';
import { setPublicationOption } from '../../changes/options';
import { quoteName } from '../../postgres/quote';
import type { Connector } from '../../project/consumers/connector';
import { publicationsByTable, sendsOldRows } from '../../replication/published';
import type { Topology } from '../../replication/topology';
import { type Blame, blame, publishedCause } from '../blame';
import type { Report, Rule } from '../rule';
import { tableObject, tableOrPartitions } from '../wording';
import { blockCauses, type Blocked, identityCauses, lostKeyOf, reportBlocked, rootOf } from './blocked';

export const identityMissing: Rule = {
  id: 'identity-missing',
  severity: 'error',
  summary: 'A table whose UPDATE or DELETE is published has no replica identity, so those writes fail.',
  page: {
    problem: `
The replica identity is the set of columns by which a subscriber tells which row changed: by default the primary key.
PostgreSQL lets you publish a table that has none. From then on it refuses each UPDATE and DELETE of that table, even
when nothing subscribes: \`cannot update table "t" because it does not have a replica identity and publishes updates\`.

A unique index is no identity until it is chosen as one, and a deferrable primary key never is. Partitions and
inheritance children do not take over their parent's setting. Once the chosen index is dropped, nothing steps in. A
partition also loses an identity index that it has from its parent when the type or expression of one of the index's
columns changes.

The rule judges the state after the last migration, and a migration's own UPDATE or DELETE where it stands, with
whatever that sets off through foreign keys. It also covers the tables in \`assumePublished\`, for publications that are made outside the files.`,
    remedy: `
Add a primary key, or choose a unique index on NOT NULL columns with \`REPLICA IDENTITY USING INDEX\`. Failing that,
\`REPLICA IDENTITY FULL\` sends the whole old row; the subscriber then needs an index to find it. A table that is only
ever appended to can go in a publication \`WITH (publish = 'insert')\`.`,
    example: {
      bad: `
CREATE TABLE preferences (account_id bigint NOT NULL, theme text);
CREATE PUBLICATION app FOR TABLE preferences;`,
      good: `
CREATE TABLE preferences (account_id bigint PRIMARY KEY, theme text);
CREATE PUBLICATION app FOR TABLE preferences;`,
    },
    manual: 'logical-replication-publication.html',
  },

  *check(topology) {
    yield* reportBlocked(topology, ['no-identity'], (blocked) => {
      const { catalog, root, tables, blocks } = blocked;
      const last = blocks.reduce((a, b) =>
        b.publishedTable.site.execution.order > a.publishedTable.site.execution.order ? b : a,
      );
      const { publishedTable } = last;
      const sender = topology.deployment.senderOf(publishedTable.site.execution);
      const connector = sender?.kind === 'connector' ? sender : undefined;
      const causes = connector
        ? blameTable(last, connector)
        : blame(publishedCause(publishedTable), ...blockCauses(last));
      const maker = connector ? `, ${connectorsPart(connector, publishedTable.publication)}` : '';
      return {
        blame: causes,
        reason: `${lackOf(root, tables)} and ${isOrAre(tables)} in publication ${quoteName(publishedTable.publication.name)}${maker}`,
        help: adviceFor(publishedTable.table),
        remedies: () => [
          ...identityRemedies(topology, catalog, tables, causes.site),
          ...insertsOnly(topology, blocked),
        ],
      };
    });
    if (topology.deployment.plan.options.assumesPublished) {
      for (const catalog of topology.catalogs) yield* reportAssumed(topology, catalog);
    }
  },
};

/** A connector publishes anew at each start, so the migration that leaves a table without an identity is at fault. */
function blameTable(block: WriteBlock, connector: Connector): Blame {
  const { site, sentAs } = block.publishedTable;
  const [first, ...others] = identityCauses(block.publishedTable.table).flatMap((cause) =>
    cause.site ? { ...cause, site: cause.site } : [],
  );
  const own = first ? blame(first, ...others) : { site, related: [] };
  const message = `Connector ${connector.label} publishes ${displayName(sentAs)} when it starts.`;
  return first ? { ...own, related: [...own.related, { span: site.span, message }] } : own;
}

function connectorsPart({ label }: Connector, { allTables }: Publication): string {
  return allTables
    ? `which connector ${label} creates FOR ALL TABLES, whatever it captures`
    : `whose tables connector ${label} sets`;
}

function* reportAssumed(topology: Topology, catalog: Catalog): Iterable<Report> {
  const onlySubscribes = catalog.publications.values().length === 0 && catalog.subscriptions.values().length > 0;
  if (onlySubscribes) return;
  const published = topology.derive(publicationsByTable);
  const keyless = catalog
    .tables()
    .filter((table) => isPublishable(table) && !table.isPartitioned && effectiveIdentity(table).kind === 'none')
    .filter((table) => !published.get(table)?.publishedTables.some(sendsOldRows))
    .filter((table) => isAssumedPublished(topology, table));
  for (const [root, tables] of groupBy(keyless, rootOf)) {
    const table = tables.at(-1) ?? tables[0];
    const [first, ...others] = identityCauses(table).flatMap(({ site, message }) => (site ? [{ site, message }] : []));
    if (!first) continue;
    const { site, related } = blame(first, ...others);
    const reason = `${lackOf(root, tables)} and ${isOrAre(tables)} published according to assumePublished`;
    yield {
      at: site.span,
      message: `Every UPDATE and DELETE will fail on the publisher, because ${reason}.`,
      help: adviceFor(table),
      related,
      object: tableObject(root),
      fixes: () => buildFixes(topology, identityRemedies(topology, catalog, tables, site)),
    };
  }
}

function isAssumedPublished({ deployment }: Topology, table: Table): boolean {
  return lineageOf(table).some(({ schema, name }) => deployment.plan.options.isAssumedPublished(schema.name, name));
}

function isOrAre(tables: readonly Table[]): string {
  return tables.length > 1 ? 'are' : 'is';
}

function lackOf(root: Table, tables: readonly Table[]): string {
  return `${tableOrPartitions(root, tables)} ${tables.length > 1 ? 'have' : 'has'} no replica identity`;
}

function adviceFor(table: Table): string {
  const { form } = table.identity;
  const parent = table.partitionOf?.parent ?? table.parents[0];
  const ways = 'choose a unique index with REPLICA IDENTITY USING INDEX, or set REPLICA IDENTITY FULL.';
  if (form === 'nothing') return `REPLICA IDENTITY NOTHING turns it off. Use DEFAULT with a primary key, ${ways}`;
  if (lostKeyOf(table)?.isRebuilt)
    return "When a column's type or expression changes, the indexes that partitions have from their parent are built anew, and are no longer their identity. Set REPLICA IDENTITY USING INDEX again on each partition, in the same transaction.";
  if (form === 'index')
    return `Its identity index was dropped, and no other steps in by itself. Use DEFAULT with a primary key, ${ways}`;
  if (primaryKeyOf(table)) return `A deferrable primary key does not count. Make it immediate, ${ways}`;
  const inherited = parent && effectiveIdentity(parent).kind !== 'none';
  const note = inherited ? `The identity of ${displayName(parent)} is not passed on. ` : '';
  return `${note}A replica identity is the key by which subscribers tell which row changed. Add a primary key, ${ways}`;
}

/** Only where the publication has nothing else that would lose its updates. */
function insertsOnly(topology: Topology, { catalog, root, blocks }: Blocked): Remedy[] {
  const { publication } = blocks[0].publishedTable;
  const isAlone =
    publication.membersKnown &&
    !catalog.broadPublications.get(publication) &&
    blocks.every(({ publishedTable }) => publishedTable.publication === publication) &&
    topology
      .publishedTables(publication, catalog)
      .every(({ table }) => rootOf(table) === root && !isAssumedPublished(topology, table));
  const kept = [...publication.publish.value].filter((action) => action === 'insert' || action === 'truncate');
  if (!isAlone || kept.length === 0) return [];
  const title = `Stop publishing UPDATE and DELETE in ${quoteName(publication.name)}`;
  const why = 'updates and deletes then succeed, and never reach a subscriber.';
  const change = setPublicationOption(publication, 'publish', `'${kept.join(', ')}'`, why);
  return [{ title, safety: 'unsafe', changes: [{ ...change, loss: 'skips' }] }];
}
