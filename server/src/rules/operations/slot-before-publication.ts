import { textOf } from '../../base/source';
import type { Catalog } from '../../catalog/model/catalog';
import { type Execution, type Publication, runsBefore, type Site } from '../../catalog/model/objects';
import type { Fix } from '../../changes/fix';
import { insertAbove, insertBelow, removal } from '../../changes/placement';
import { quoteName } from '../../postgres/quote';
import { firstPublications, publicationsAfterSlot } from '../../replication/slots';
import type { Topology } from '../../replication/topology';
import { tokenize } from '../../sql/lexer';
import type { Report, Rule } from '../rule';
import { publicationObject, subscriptionOf } from '../wording';

export const slotBeforePublication: Rule = {
  id: 'slot-before-publication',
  severity: 'warning',
  summary: 'A slot has to decode WAL from a time when its publication did not exist.',
  page: {
    problem: `
Each change is decoded with the catalog as it was when the change was made. If anything is written after a \`pgoutput\`
slot is created and before its publication is, the publication does not exist for that change. Up to 17 the walsender
fails with \`publication "p" does not exist\`, although you can see it, and never gets past that point. 18 skips the change.

The same gap opens when a migration creates a connector's slot and leaves the publication to the connector, and when a
publication that a subscription reads is dropped and created again in two transactions.`,
    remedy: `
Create the publication first, and the slot or subscription after it. Change a publication with \`ALTER PUBLICATION\`, or
drop and create it in one transaction. A slot that is already stuck has to be advanced past the gap with
\`pg_replication_slot_advance\`, which loses the changes up to there, or be made anew with a fresh copy.`,
    example: {
      bad: `
CREATE TABLE jobs (id bigint PRIMARY KEY);
SELECT pg_create_logical_replication_slot('worker', 'pgoutput');
CREATE PUBLICATION worker FOR TABLE jobs;`,
      good: `
CREATE TABLE jobs (id bigint PRIMARY KEY);
CREATE PUBLICATION worker FOR TABLE jobs;
SELECT pg_create_logical_replication_slot('worker', 'pgoutput');`,
    },
    manual: 'logical-replication-subscription.html',
  },

  *check(topology) {
    const reported = new Set<Publication>();
    for (const catalog of topology.catalogs) {
      for (const gap of [
        ...afterSlots(topology, catalog),
        ...afterSubscriptions(topology, catalog),
        ...afterDrops(topology, catalog),
      ]) {
        if (!reported.has(gap.publication)) yield reportOf(gap, catalog);
        reported.add(gap.publication);
      }
    }
  },
};

/** A stretch of WAL that a slot decodes without its publication. */
interface UnpublishedWal {
  readonly publication: Publication;
  readonly from: Site;
  readonly until: Site;
  /** What happens at `from`, as a clause. */
  readonly start: string;
  readonly help: string;
  readonly fixes?: () => Fix[];
}

function reportOf({ publication, from, until, start, help, fixes }: UnpublishedWal, { version }: Catalog): Report {
  const outcome =
    version >= 18 ? 'Any write in between is silently lost' : 'One write in between stalls the slot for good';
  const name = quoteName(publication.name);
  return {
    at: until.span,
    message: `Publication ${name} is created after ${start}. ${outcome}.`,
    help,
    related: [{ span: from.span, message: 'From here on the slot has no such publication.' }],
    object: publicationObject(publication),
    fixes,
  };
}

function* afterSlots(topology: Topology, catalog: Catalog): Iterable<UnpublishedWal> {
  for (const event of catalog.events) {
    if (event.kind !== 'slot-created' || event.plugin !== 'pgoutput') continue;
    const { slot, site: from } = event;
    const isDropped = catalog.events.some(
      (other) => other.kind === 'slot-dropped' && (other.slot ?? slot) === slot && runsBefore(from, other.site),
    );
    if (isDropped) continue;
    const readers = topology.links.filter(
      (link) => link.publisher === catalog && slot && link.subscription.slot === slot,
    );
    const connectors = topology.connectors.filter(
      (link) => link.publisher === catalog && slot && link.connector.slot === slot,
    );
    const read = [...readers.flatMap(firstPublications), ...connectors.flatMap(({ publication }) => publication ?? [])];
    const isGuess = readers.length + connectors.length === 0;
    for (const publication of isGuess ? firstPublicationOf(catalog, from) : read) {
      const until = publication.created;
      if (until?.execution.history !== from.execution.history || !runsBefore(from, until)) continue;
      const sender = topology.deployment.senderOf(until.execution);
      // A connector with another slot tells nothing about this one.
      if (isGuess && sender?.kind === 'connector') continue;
      const help = sender
        ? 'Create the publication in a migration, before the slot.'
        : 'Create the publication first, then the slot.';
      const start = slot === undefined ? 'the slot that will read it' : `slot ${quoteName(slot)}`;
      const fixes = (): Fix[] => moveAbove(topology, until.execution, from.execution);
      yield { publication, from, until, start, help, fixes };
    }
  }
}

/** Nothing if the node may have had some publication when the slot was made. */
function firstPublicationOf({ events, publications, unfollowed }: Catalog, slot: Site): Publication[] {
  const first = events.find((event) => event.kind === 'publication-created');
  const mayHaveOthers =
    publications.values().some(({ created }) => !created) || (unfollowed && runsBefore(unfollowed, slot));
  const live = first?.publication.isDropped ? publications.get(first.publication.name) : first?.publication;
  return first && live && !mayHaveOthers && runsBefore(slot, first.site) ? [live] : [];
}

function* afterSubscriptions(topology: Topology, catalog: Catalog): Iterable<UnpublishedWal> {
  for (const link of topology.links.filter(({ publisher }) => publisher === catalog)) {
    for (const publication of publicationsAfterSlot(link)) {
      yield {
        publication,
        from: link.subscription.created ?? link.subscription.named,
        until: publication.created ?? publication.named,
        start: `${subscriptionOf(link)} and its slot`,
        help: 'Create the publication first. A subscription that comes first also finds no tables until it is refreshed.',
      };
    }
  }
}

function* afterDrops(topology: Topology, catalog: Catalog): Iterable<UnpublishedWal> {
  const drops = new Map(
    catalog.events.filter((event) => event.kind === 'publication-gone').map(({ name, site }) => [name, site]),
  );
  for (const [name, from] of drops) {
    const publication = catalog.publications.get(name);
    if (!publication || publication.named.execution.transaction === from.execution.transaction) continue;
    const until = publication.named;
    const reader = topology
      .readersOf(publication)
      .find(({ subscription }) =>
        subscription.publications.some((each) => each.name === name && runsBefore(each.site, from)),
      );
    if (!reader) continue;
    yield {
      publication,
      from,
      until,
      start: `it was dropped in another transaction, while ${subscriptionOf(reader)} reads it`,
      help: 'Use ALTER PUBLICATION, or drop and create it in one transaction.',
      fixes: () => inOneTransaction(from.execution, until.execution),
    };
  }
}

function moveAbove(topology: Topology, create: Execution, slot: Execution): Fix[] {
  // Only rows may change in between: DDL could be what the publication needs.
  const between = topology.deployment.executions.filter(({ order }) => order > slot.order && order < create.order);
  const isMovable =
    !create.within &&
    !slot.within &&
    create.statement.span.file === slot.statement.span.file &&
    between.every(({ statement }) => ['change-rows', 'other', 'calls'].includes(statement.command.kind));
  if (!isMovable) return [];
  const sql = textOf(create.statement.span).replace(/;?$/, ';').replace(/\r\n?/g, '\n');
  const edits = [insertAbove(slot.statement, sql), removal(create.statement)];
  return [{ title: 'Create the publication before the slot', safety: 'unsafe', edits }];
}

function inOneTransaction(drop: Execution, create: Execution): Fix[] {
  const { file, end } = drop.statement.span;
  const next = create.statement.span;
  const areNeighbours = next.file === file && tokenize(file.text, end, next.start).length === 0;
  if (!areNeighbours || drop.within || create.within) return [];
  const edits = [insertAbove(drop.statement, 'BEGIN;'), ...insertBelow(create.statement, 'COMMIT;')];
  return [{ title: 'Drop and create the publication in one transaction', safety: 'safe', edits }];
}
