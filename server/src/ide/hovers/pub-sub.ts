import { type Catalog, columnList, displayName } from '../../catalog/catalog';
import type { Listing, Publication, Subscription } from '../../catalog/model';
import { findLateArrival } from '../../replication/picked-up';
import type { Link, Stream, Topology } from '../../replication/topology';
import { listOf } from '../../rules/wording';
import { destinations } from '../flows';
import { actionsOf, filterOnOneLine } from '../wording';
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

  const listings = publication.listings.values();
  const schemas = publication.schemas.values().map(({ schema }) => schema);
  const tables = new Set(topology.coverages(publication, catalog).map(({ sentAs }) => sentAs));
  const readers = topology.readersOf(publication);
  const actions = listOf(actionsOf(publication).map((action) => action.toUpperCase())) || 'only the initial copy';
  const members = bullets([
    publication.allTables && `All tables, later ones too (${tables.size} in the files)`,
    schemas.length > 0 && `All tables in ${allNamed(schemas)}, later ones too`,
    ...listings.slice(0, MAX_LISTINGS).map(describeListing),
    listings.length > MAX_LISTINGS && `And ${listings.length - MAX_LISTINGS} more`,
    !publication.membersKnown && 'Perhaps tables that the files do not show',
  ]);
  const blocks = [
    `${title}, after all migrations`,
    !publication.created && 'The files do not create it, so options that they do not set are taken to be the defaults.',
    members ? `It sends ${actions} of:` : `It has no table, and would send ${actions}.`,
    members,
    publication.viaRoot.value && "Partitions travel under their root's name.",
    publication.generatedColumns.value && 'Stored generated columns are sent too.',
    readers.length > 0 ? `Read by ${destinations(readers, code)}.` : NO_READER,
    ...describeSplits(topology, ({ siblings }) =>
      siblings.some(({ stream }) => stream.sources.some((source) => source.publication === publication)),
    ),
  ];
  return { blocks, manual };
}

function describeListing(listing: Listing): string {
  const columns = listing.columns ? ` (${columnList(listing.columns)})` : '';
  const filter = listing.filter ? ` WHERE (${filterOnOneLine(listing) ?? '…'})` : '';
  return code(displayName(listing.table) + columns + filter);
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
    ...describeSplits(topology, ({ siblings }) => siblings.some(({ stream }) => stream.link === link)),
  ];
  return { blocks, manual, guides: [THROUGHPUT] };
}

function describeTables({ streams }: Link, topology: Topology): (string | false)[] {
  const isLate = (stream: Stream): boolean => findLateArrival(topology, stream) !== undefined;
  const names = (some: readonly Stream[]): string => listOf(some.map(({ table }) => code(displayName(table))));
  const [pending, received] = [streams.filter(isLate), streams.filter((stream) => !isLate(stream))];
  return [
    received.length > 0 && `Receives ${names(received)}.`,
    pending.length > 0 && `Ignores ${names(pending)} until a REFRESH PUBLICATION.`,
  ];
}
