import { listOf } from '../../base/wording';
import { type Catalog, columnList, displayName } from '../../catalog/model/catalog';
import type { Publication, PublicationTable, Subscription } from '../../catalog/model/objects';
import { filterOnOneLine } from '../../changes/publication-tables';
import { publishedActions } from '../../replication/published';
import { findLateArrival } from '../../replication/refresh-state';
import type { Link, TableFlow, Topology } from '../../replication/topology';
import { destinations } from '../wording';
import { allNamed, bullets, type Card, code, named, THROUGHPUT } from './markdown';
import { describeSplits } from './split';

const MAX_LISTINGS = 8;

// Without a config, two folders are reviewed together only in the layouts of docs/projects.md.
const JOIN_FOLDERS = 'is in another folder, name both folders under `nodes` in replint.json.';
export const NO_READER = `Replint sees no subscription that reads it. If one ${JOIN_FOLDERS}`;

export function publicationCard(publication: Publication, catalog: Catalog, topology: Topology): Card {
  const title = `**Publication** ${named(publication)} on ${code(catalog.node)}`;
  const manual = 'logical-replication-publication';
  if (publication.isDropped) return { blocks: [title, 'It no longer exists after all migrations.'], manual };

  const publicationTables = publication.publicationTables.values();
  const schemas = publication.schemas.values().map(({ schema }) => schema);
  const tables = new Set(topology.publishedTables(publication, catalog).map(({ sentAs }) => sentAs));
  const connectors = topology.connectorsOf(publication).map(({ connector }) => connector);
  const readers = destinations(topology.readersOf(publication), connectors, code);
  const actions =
    listOf(publishedActions(publication).map((action) => action.toUpperCase())) || 'only the initial copy';
  const members = bullets([
    publication.allTables && `All tables, later ones too (${tables.size} in the files)`,
    schemas.length > 0 && `All tables in ${allNamed(schemas)}, later ones too`,
    ...publicationTables.slice(0, MAX_LISTINGS).map(describePublicationTable),
    publicationTables.length > MAX_LISTINGS && `And ${publicationTables.length - MAX_LISTINGS} more`,
    !publication.membersKnown && 'Perhaps tables that the files do not show',
  ]);
  const blocks = [
    `${title}, after all migrations`,
    !publication.created && 'The files do not create it, so options that they do not set are taken to be the defaults.',
    members ? `It sends ${actions} of:` : `It has no table, and would send ${actions}.`,
    members,
    publication.viaRoot.value && "Partitions travel under their root's name.",
    publication.generatedColumns.value && 'Stored generated columns are sent too.',
    readers ? `Read by ${readers}.` : NO_READER,
    ...describeSplits(topology, ({ siblings }) =>
      siblings.some(({ flow }) => flow.sources.some((source) => source.publication === publication)),
    ),
  ];
  return { blocks, manual };
}

function describePublicationTable(publicationTable: PublicationTable): string {
  const columns = publicationTable.columns ? ` (${columnList(publicationTable.columns)})` : '';
  const filter = publicationTable.filter ? ` WHERE (${filterOnOneLine(publicationTable) ?? '…'})` : '';
  return code(displayName(publicationTable.table) + columns + filter);
}

export function subscriptionCard(subscription: Subscription, catalog: Catalog, topology: Topology): Card {
  const link = topology.links.find((each) => each.subscription === subscription);
  const where = link?.publisher === catalog ? '' : ` on ${code(catalog.node)}`;
  const title = `**Subscription** ${named(subscription)}${where}`;
  const manual = 'logical-replication-subscription';
  if (!link) return { blocks: [title, 'It no longer exists after all migrations.'], manual };

  const { enabled, slot, publications } = subscription;
  const options = Object.entries(subscription.options).flatMap(([name, setting]) =>
    setting && name !== 'enabled' && name !== 'slot_name' ? code(`${name} = ${setting.value}`) : [],
  );
  const blocks = [
    `${title}, after all migrations`,
    !subscription.created && 'The files do not create it, so only what they change is known.',
    bullets([
      publications.length > 0 &&
        `Reads ${allNamed(publications)}${link.publisher ? ` on ${code(link.publisher.node)}` : ', from a publisher that the files do not show'}.`,
      ...describeTables(link, topology),
      enabled !== undefined && (enabled ? 'Enabled.' : '**Disabled.**'),
      slot !== undefined && (slot === null ? 'It has no slot.' : `Slot: ${code(slot)}.`),
      options.length > 0 && `Options: ${options.join(', ')}.`,
    ]),
    !link.publisher && `If the publisher's SQL ${JOIN_FOLDERS}`,
    ...describeSplits(topology, ({ siblings }) => siblings.some(({ flow }) => flow.link === link)),
  ];
  return { blocks, manual, guides: [THROUGHPUT] };
}

function describeTables({ flows }: Link, topology: Topology): (string | false)[] {
  const isLate = (flow: TableFlow): boolean => findLateArrival(topology, flow) !== undefined;
  const names = (some: readonly TableFlow[]): string => listOf(some.map(({ table }) => code(displayName(table))));
  const [pending, received] = [flows.filter(isLate), flows.filter((flow) => !isLate(flow))];
  const [ignored, unseen] = [pending.filter(({ target }) => target), pending.filter(({ target }) => !target)];
  return [
    received.length > 0 && `Receives ${names(received)}.`,
    ignored.length > 0 && `Ignores ${names(ignored)} until a REFRESH PUBLICATION.`,
    unseen.length > 0 &&
      `Needs a REFRESH PUBLICATION for ${names(unseen)}, which its files do not create. A change to a table that it lacks stalls it.`,
  ];
}
