import { groupBy } from '../../base/collections';
import { textOf } from '../../base/source';
import { type Catalog, displayName } from '../../catalog/model/catalog';
import { asPublishedBy, type PublishedTable } from '../../catalog/model/membership';
import { latest, type PublicationTable, type Site } from '../../catalog/model/objects';
import { buildFix } from '../../changes/change';
import { copyTablesAgain, flowsOfTables } from '../../changes/copy-tables';
import type { Fix } from '../../changes/fix';
import { changePublicationTable } from '../../changes/publication-tables';
import { quoteName } from '../../postgres/quote';
import { filtersOf } from '../../replication/filters/compare';
import { isBypassed, rowFilterOf } from '../../replication/filters/row-filter';
import { sendsOldRows } from '../../replication/published';
import type { Link, TableFlow, Topology } from '../../replication/topology';
import type { Report, Rule } from '../rule';
import { publicationTableObject } from '../wording';

export const filterOverridden: Rule = {
  id: 'filter-overridden',
  severity: 'warning',
  summary: 'A row filter has no effect, so the rows that it should hold back are sent.',
  page: {
    problem: `The server accepts these filters and then sends every row:

- The same publication also has the table's schema, through \`TABLES IN SCHEMA\`.
- A subscription also names a publication that has the table without a filter, by name, schema or \`ALL TABLES\`. Its
  filters are ORed. The initial copy ignores \`publish\`, so even a publication of \`truncate\` alone makes it copy every row.
- The filter is on a partition whose ancestor is published with \`publish_via_partition_root\`. Only the ancestor's
  filter counts then.

A publication that the subscription does not name has no effect on it.`,
    remedy: `List the schema's tables one by one, give the table the same filter in the other publication, or move the filter to
the published ancestor. Rows that have already been sent stay on the subscriber until the table is copied again.

If every row is wanted, remove the filter: it still makes UPDATE and DELETE fail when it reads a column outside the
replica identity.`,
    example: {
      bad: `CREATE SCHEMA hr;
CREATE TABLE hr.staff (region text, id int, PRIMARY KEY (region, id));
CREATE TABLE hr.teams (id int PRIMARY KEY);
CREATE PUBLICATION eu FOR TABLES IN SCHEMA hr, TABLE hr.staff WHERE (region = 'eu');`,
      good: `CREATE SCHEMA hr;
CREATE TABLE hr.staff (region text, id int, PRIMARY KEY (region, id));
CREATE TABLE hr.teams (id int PRIMARY KEY);
CREATE PUBLICATION eu FOR TABLE hr.teams, hr.staff WHERE (region = 'eu');`,
    },
    manual: 'logical-replication-row-filter.html',
  },

  *check(topology) {
    const overrides = [...withinPublications(topology), ...topology.flows.flatMap(withinSubscription)];
    for (const group of groupBy(overrides, ({ publicationTable }) => publicationTable).values())
      yield report(group, topology);
  },
};

interface Override {
  readonly publicationTable: PublicationTable;
  /** Ends a sentence that begins "The filter has no effect". */
  readonly reason: string;
  readonly help: string;
  /** What else brings it about. */
  readonly causes: readonly { site: Site | undefined; message: string }[];
  /** Where it takes a subscription: that, and how its other publication has the table. */
  readonly through?: { link: Link; unfiltered: PublishedTable; isCopyOnly: boolean };
}

function* withinPublications({ catalogs }: Topology): Iterable<Override> {
  for (const catalog of catalogs) {
    for (const publication of catalog.publications.values()) {
      for (const publicationTable of publication.publicationTables.values()) {
        const { filter, table } = publicationTable;
        if (!filter || !isBypassed(publicationTable)) continue;
        const publishedTable = asPublishedBy(publication, table);
        if (publishedTable && publishedTable.sentAs !== table) {
          if (!repeats(publishedTable, publicationTable, catalog))
            yield underAncestor(publicationTable, publishedTable);
          continue;
        }
        const schema = quoteName(table.schema.name);
        yield {
          publicationTable,
          reason: `: the publication also has all of schema ${schema}, so every row is sent`,
          help: "List the schema's other tables by name instead.",
          causes: [
            { site: publication.schemas.get(table.schema)?.site, message: `Schema ${schema} is published here.` },
            { site: table.placed === table.created ? undefined : table.placed, message: 'The table is moved here.' },
          ],
        };
      }
    }
  }
}

/** Whether the ancestor's filter is the partition's own over again. */
function repeats(ancestor: PublishedTable, { filter, table }: PublicationTable, catalog: Catalog): boolean {
  const key = filter && rowFilterOf(filter, table, catalog).formula.key;
  return filtersOf([ancestor], catalog)?.[0]?.formula.key === key;
}

function underAncestor(publicationTable: PublicationTable, { sentAs, publication, site }: PublishedTable): Override {
  const root = displayName(sentAs);
  return {
    publicationTable,
    reason: `: publication ${quoteName(publication.name)} sends its rows as ${root}, and only a filter on ${root} counts`,
    help: `Put the filter on ${root}.`,
    causes: [
      { site, message: `${root} is published here.` },
      { site: publication.viaRoot.source?.site, message: 'Partitions are published through their root.' },
    ],
  };
}

function withinSubscription(flow: TableFlow): Override[] {
  const { link, table, sources, leaves, publisher } = flow;
  if (leaves.length < 2) return [];
  const open = sources.filter((source) => !source.filter);
  if (open.length === 0 && leaves.every(({ sentAs }) => sentAs === table)) return [];
  const { subscription } = link;
  const name = quoteName(subscription.name);
  const copies = subscription.options.copy_data?.value !== 'false';
  return leaves.flatMap((publishedTable): Override | [] => {
    const { publicationTable, publication, filter, sentAs } = publishedTable;
    if (!publicationTable || !filter) return [];
    const sharesAction = (other: PublishedTable): boolean =>
      [...other.publication.publish.value].some(
        (action) => action !== 'truncate' && publication.publish.value.has(action),
      );
    const named = (other: PublishedTable): Override['causes'] =>
      subscription.publications
        .filter((each) => each.name === publication.name || each.name === other.publication.name)
        .map(({ site }) => ({ site, message: `Subscription ${name} names this publication.` }));
    if (sentAs !== table) {
      const ancestor = sources.find(
        (source) => (copies || sharesAction(source)) && !repeats(source, publicationTable, publisher),
      );
      if (!ancestor) return [];
      const override = underAncestor(publicationTable, ancestor);
      return {
        ...override,
        reason: ` for subscription ${name}${override.reason}`,
        causes: [...override.causes, ...named(ancestor)],
      };
    }

    const unfiltered = open.find(sharesAction) ?? (copies ? open[0] : undefined);
    if (!unfiltered) return [];
    const other = quoteName(unfiltered.publication.name);
    const isCopyOnly = !sharesAction(unfiltered);
    const scope = `${isCopyOnly ? 'on the initial copy of' : 'for'} subscription ${name}`;
    return {
      publicationTable,
      reason: ` ${scope}, which also gets every row through publication ${other}`,
      help: `Give the table a filter in ${other} too, or take it out of there.`,
      causes: [
        { site: unfiltered.site, message: `Publication ${other} has the table without a filter.` },
        ...named(unfiltered),
      ],
      through: { link, unfiltered, isCopyOnly },
    };
  });
}

function report(overrides: readonly [Override, ...Override[]], topology: Topology): Report {
  const [{ publicationTable, reason, help, causes }] = overrides;
  const own = {
    site: publicationTable.site,
    span: publicationTable.item.filter?.span ?? publicationTable.site.span,
    message: 'The filter.',
  };
  const places = [own, ...causes.flatMap(({ site, message }) => (site ? { site, span: site.span, message } : []))];
  const last = latest(own.site, ...places.map(({ site }) => site));
  const at = places.find(({ site }) => site === last) ?? own;
  const filter = `The filter on ${displayName(publicationTable.table)} in publication ${quoteName(publicationTable.publication.name)}`;
  return {
    at: at.span,
    message: `${filter} has no effect${reason}.`,
    help,
    related: places.filter((place) => place !== at).map(({ span, message }) => ({ span, message })),
    object: publicationTableObject(publicationTable),
    fixes: () => [...copyFilter(overrides, topology), ...removeFilter(overrides, topology)],
  };
}

function copyFilter(overrides: readonly [Override, ...Override[]], topology: Topology): Fix[] {
  const [{ publicationTable, through }] = overrides;
  const { filter, site, publication } = publicationTable;
  const target = through?.unfiltered.publicationTable;
  if (!through || !target || target.filter || isBypassed(target) || !filter || site.execution.statement.isDynamic)
    return [];
  const flow = through.link.flows.find(({ table }) => table === publicationTable.table);
  const isOnlyCause =
    flow?.sources.filter((source) => !source.filter).length === 1 &&
    overrides.every((each) => each.through?.unfiltered.publicationTable === target);
  const affectsOthers = topology.readersOf(target.publication).some((link) => !link.publications.includes(publication));
  // A filter that only ever met inserts may read columns outside the identity.
  const mayBlock = sendsOldRows(through.unfiltered) && !sendsOldRows({ ...through.unfiltered, publication });
  const isRenamed = [...filter.columns].some(([name, column]) => name !== column.name);
  if (!isOnlyCause || affectsOthers || mayBlock || isRenamed) return [];
  const title = `Use the same filter in ${quoteName(target.publication.name)}`;
  const change = changePublicationTable(target, { filter: textOf(filter.expression.span) });
  const flows = flowsOfTables(topology, [target.table]).filter(({ link }) =>
    link.publications.includes(target.publication),
  );
  return [buildFix(topology, title, 'unsafe', [change, ...copyTablesAgain(topology, flows)])];
}

function removeFilter(overrides: readonly [Override, ...Override[]], topology: Topology): Fix[] {
  const [{ publicationTable }] = overrides;
  const overridden = new Set(overrides.flatMap(({ through }) => (through && !through.isCopyOnly ? through.link : [])));
  const isUseless =
    isBypassed(publicationTable) ||
    topology.readersOf(publicationTable.publication).every((link) => overridden.has(link));
  const title = 'Remove the filter, and keep sending every row';
  return isUseless
    ? [buildFix(topology, title, 'unsafe', [changePublicationTable(publicationTable, { filter: null })])]
    : [];
}
