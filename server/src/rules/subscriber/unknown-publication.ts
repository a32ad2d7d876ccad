import { distance } from 'fastest-levenshtein';
import { capitalized } from '../../base/wording';
import type { Catalog } from '../../catalog/model/catalog';
import { latest, type Publication, runsBefore, type Site } from '../../catalog/model/objects';
import { buildFixes, type Change, type ChangeOrStep, laterIfOrdered, type Remedy } from '../../changes/change';
import { copyTablesAgain } from '../../changes/copy-tables';
import { quoteName } from '../../postgres/quote';
import type { ConnectorLink, Link, Topology } from '../../replication/topology';
import { hasPlaceholder } from '../../sql/placeholders';
import { blame } from '../blame';
import { configFix, consumerOf } from '../consumers/wording';
import type { Report, Rule } from '../rule';
import { subscriptionObject, subscriptionOf } from '../wording';

export const unknownPublication: Rule = {
  id: 'unknown-publication',
  severity: 'warning',
  summary: 'A subscription or a connector names a publication that its publisher does not have.',
  page: {
    problem: `
A subscription can be created for a publication that does not exist, and a publication can be dropped or renamed while
one reads it. Up to 17 the walsender then fails at the next change with \`publication "p" does not exist\`, which stops the
subscription's other publications too. 18 skips the missing one, and its changes are lost.

The rule speaks when the files drop or rename the publication, or when the name is within two letters of one that
nobody reads. It treats a connector with \`publication.autocreate.mode=disabled\` alike, which fails at its start.`,
    remedy: `
Correct the name with \`ALTER SUBSCRIPTION ... SET PUBLICATION\`, or take it out with \`DROP PUBLICATION\` before it is
dropped on the publisher. Creating the publication afterwards does not free a stalled subscription, because WAL is decoded
with the catalog of its time. Where changes were lost, the fix's steps copy the tables again.`,
    example: {
      bad: `
CREATE TABLE trips (id int PRIMARY KEY);
CREATE PUBLICATION trips_feed FOR TABLE trips;
-- replint-node reports
CREATE TABLE trips (id int PRIMARY KEY);
CREATE SUBSCRIPTION trips CONNECTION 'host=publisher' PUBLICATION trip_feed;`,
      good: `
CREATE TABLE trips (id int PRIMARY KEY);
CREATE PUBLICATION trips_feed FOR TABLE trips;
-- replint-node reports
CREATE TABLE trips (id int PRIMARY KEY);
CREATE SUBSCRIPTION trips CONNECTION 'host=publisher' PUBLICATION trips_feed;`,
    },
    manual: 'sql-createsubscription.html',
  },

  *check(topology) {
    yield* topology.connectors.flatMap((link) => reportOnConnector(topology, link));
    for (const link of topology.links) {
      const { publisher, subscription } = link;
      if (!publisher) continue;
      for (const { name, site: taken } of subscription.publications) {
        const absence = absenceOf(topology, publisher, name);
        if (!absence) continue;
        const { gone, renamed, meant, guess } = absence;

        const { site, related } = blame(
          { site: taken, message: 'The subscription names it here' },
          { site: gone, message: `The publication is ${renamed ? 'renamed' : 'dropped'} here`, isRoot: true },
        );
        const outcome =
          publisher.version >= 18 ? 'will silently get nothing from' : 'will stall at the next change: it reads';
        yield {
          at: site.span,
          message:
            `${capitalized(subscriptionOf(link))} ${outcome} publication ${quoteName(name)}, which does not exist on ` +
            `${publisher.node}.${guess}`,
          help: meant
            ? 'Use the same name on both sides.'
            : gone
              ? 'Take it out of the subscription before it is dropped.'
              : 'Point the subscription at a publication that exists, or create this one.',
          related,
          object: subscriptionObject(subscription),
          fixes: () => {
            // The operator would undo what a migration does to its subscription.
            const resource = topology.deployment.senderOf(taken.execution);
            if (resource) {
              const edits = meant && resource.settings.set({ 'spec.publicationName': meant.name });
              return configFix(`Subscribe to ${meant?.name}`, edits);
            }
            return buildFixes(
              topology,
              remedies(topology, link, name, taken, meant ?? onlyUnread(topology, publisher), site),
            );
          },
        };
      }
    }
  },
};

interface Absence {
  /** The statement that drops or renames it. */
  readonly gone: Site | undefined;
  readonly renamed: Publication | undefined;
  readonly meant: Publication | undefined;
  /** A sentence about `meant`, with its leading space, or nothing. */
  readonly guess: string;
}

/** Undefined where a publication of this name exists, or may. */
function absenceOf(topology: Topology, publisher: Catalog, name: string): Absence | undefined {
  if (publisher.publications.get(name) || hasPlaceholder(name)) return undefined;
  const gone = publisher.events
    .filter((event) => event.kind === 'publication-gone')
    .findLast((event) => event.name === name);
  const renamed = gone?.publication?.isDropped ? undefined : gone?.publication;
  const meant = renamed ?? (gone ? undefined : nearMiss(topology, publisher, name));
  if (!publisher.lacksPublication(name) && (!meant || publisher.unfollowed)) return undefined;
  const guess = meant && (renamed ? ` It is now ${quoteName(meant.name)}.` : ` Did you mean ${quoteName(meant.name)}?`);
  return { gone: gone?.site, renamed, meant, guess: guess ?? '' };
}

function reportOnConnector(topology: Topology, { connector, publisher }: ConnectorLink): Report[] {
  const { writtenPublication: name, settings } = connector;
  const absence = publisher && name && connector.mode === 'disabled' && absenceOf(topology, publisher, name);
  if (!absence) return [];
  const { gone, renamed, meant, guess } = absence;
  return [
    {
      at: settings.placeOf(settings.get('publication.name') ? 'publication.name' : 'publication.autocreate.mode'),
      message: `${capitalized(consumerOf(connector))} will not start: it reads publication ${name}, which does not exist and which it may not create.${guess}`,
      help: meant ? 'Use the same name in both places.' : 'Name a publication that exists, or create this one.',
      related: gone && [{ span: gone.span, message: `The publication is ${renamed ? 'renamed' : 'dropped'} here.` }],
      fixes: () =>
        configFix(`Read publication ${meant?.name}`, meant && settings.set({ 'publication.name': meant.name })),
    },
  ];
}

function nearMiss(topology: Topology, publisher: Catalog, name: string): Publication | undefined {
  const editsTo = (publication: Publication): number => distance(name.toLowerCase(), publication.name.toLowerCase());
  const isUnread = (publication: Publication): boolean =>
    topology.readersOf(publication).length === 0 &&
    topology.connectorsOf(publication).every(({ connector }) => connector.writtenPublication === name);
  return publisher.publications
    .values()
    .filter((publication) => isUnread(publication) && editsTo(publication) <= 2)
    .sort((a, b) => editsTo(a) - editsTo(b))[0];
}

/** A snapshot shows no rename, but a sole publication that nobody reads is what one would leave behind. */
function onlyUnread(topology: Topology, { isSnapshot, publications }: Catalog): Publication | undefined {
  const unread = publications.values().filter((publication) => topology.readersOf(publication).length === 0);
  return isSnapshot && unread.length === 1 ? unread[0] : undefined;
}

function remedies(
  topology: Topology,
  link: Link,
  name: string,
  taken: Site,
  meant: Publication | undefined,
  site: Site,
): Remedy[] {
  const { subscription, home } = link;
  const others = subscription.publications.map((each) => each.name).filter((each) => each !== name);
  const alter = (clause: string, why: string): Change => ({
    node: home.node,
    why,
    sql: `ALTER SUBSCRIPTION ${quoteName(subscription.name)} ${clause}${subscription.enabled === false ? ' WITH (refresh = false)' : ''};`,
    after: laterIfOrdered(latest(taken, ...subscription.publications.map((each) => each.site)), site),
    refresh: { latest: undefined },
  });
  if (!meant || others.includes(meant.name)) {
    const title = `Take ${quoteName(name)} out of the subscription`;
    return others.length > 0
      ? [
          {
            title,
            safety: 'unsafe',
            changes: [
              alter(
                `DROP PUBLICATION ${quoteName(name)}`,
                'The other publications flow again. Tables that only this one had keep their rows, and get no more.',
              ),
            ],
          },
        ]
      : [];
  }
  if (!subscription.publicationsKnown) return [];
  const isRewritable = !taken.execution.statement.isDynamic && !runsBefore(taken, meant.named);
  const inPlace = isRewritable ? [{ span: taken.span, text: quoteName(meant.name) }] : undefined;
  const names = [...others, meant.name];
  const why =
    'Reads the publication under the name that it has, and copies the tables that are new to the subscription.';
  const change = { ...alter(`SET PUBLICATION ${names.map(quoteName).join(', ')}`, why), inPlace };
  const changes = [change, ...makeUpForGap(topology, link, meant, taken, names)];
  return [{ title: `Subscribe to ${quoteName(meant.name)}`, safety: 'unsafe', changes }];
}

/** From 18 the changes of a missing publication were skipped. Before that a slot stays stuck on WAL older than the publication. */
function makeUpForGap(
  topology: Topology,
  link: Link,
  meant: Publication,
  taken: Site,
  names: string[],
): ChangeOrStep[] {
  const { publisher, subscription } = link;
  if (!publisher) return [];
  const routes = topology.publishedTables(meant, publisher).map(({ sentAs }) => ({ link, table: sentAs }));
  const hadTables =
    meant.named !== meant.created ||
    routes.some(({ table }) =>
      subscription.pickedUp?.some(([schema, name]) => schema === table.schema.name && name === table.name),
    );
  const isSlotStuck =
    publisher.version < 18 && meant.created !== undefined && runsBefore(taken, meant.created) === true;
  const needsCopy = isSlotStuck || (publisher.version >= 18 && hadTables);
  return needsCopy
    ? copyTablesAgain(topology, routes, { isSlotStuck, publications: new Map([[subscription, names]]) })
    : [];
}
