import type { Span } from '../../base/source';
import { capitalized, listOf } from '../../base/wording';
import { type Catalog, displayName } from '../../catalog/model/catalog';
import { isPublishable, leavesOf, lineageOf } from '../../catalog/model/membership';
import { latest, type Publication, type Table } from '../../catalog/model/objects';
import { effectiveIdentity } from '../../catalog/model/write-check';
import { connectorCandidates } from '../../catalog/replay/declared-sql';
import { buildFixes } from '../../changes/change';
import type { Fix } from '../../changes/fix';
import { addPublicationTable } from '../../changes/publication-tables';
import { quoteName } from '../../postgres/quote';
import type { Connector } from '../../project/consumers/connector';
import { foldCase } from '../../project/consumers/java-pattern';
import {
  bareName,
  captures,
  listedName,
  managerOf,
  publishes,
  showsAllTables,
  tablesMatching,
} from '../../replication/connector-tables';
import type { ConnectorLink, Topology } from '../../replication/topology';
import type { QualifiedName } from '../../sql/command';
import { split, statementsIn } from '../../sql/split';
import type { Report, Rule } from '../rule';
import { tableObject } from '../wording';
import { configFix, consumerOf, exampleConfig, includeEdits, plainName } from './wording';

const READS_FEED = ['publication.name=feed', 'publication.autocreate.mode=disabled', 'heartbeat.interval.ms=10000'];

export const consumerTableUnpublished: Rule = {
  id: 'consumer-table-unpublished',
  severity: 'error',
  summary: "A connector counts on a table that its publication lacks, so that table's changes never arrive.",
  page: {
    problem: `
A connector's lists choose among the changes that arrive. The publication decides which are sent. A table that is listed and
not published is read once by the snapshot, and then stays silent with no error. A signal table that is not published
takes no signals, and from PostgreSQL 15 a heartbeat query that writes to such a table moves the slot no further.

The rule judges the publication after the connector has applied \`publication.autocreate.mode\`. Under \`filtered\` each start
sets the publication to the connector's own tables, so two connectors that share one take away each other's.

It is silent for wildcards, for connectors without a list, and for a publication whose tables the files do not show.`,
    remedy: `
Add the table with \`ALTER PUBLICATION ... ADD TABLE\`, and have the connector take a snapshot of it if changes were missed.
Under \`filtered\`, extend the include list, or give each connector a publication of its own.`,
    example: {
      language: 'properties',
      deployed: `
CREATE TABLE orders (id bigint PRIMARY KEY);
CREATE TABLE refunds (id bigint PRIMARY KEY);
CREATE PUBLICATION feed FOR TABLE orders;`,
      bad: exampleConfig(...READS_FEED, 'table.include.list=public.orders,public.refunds'),
      good: exampleConfig(...READS_FEED, 'table.include.list=public.orders'),
    },
    manual: 'sql-alterpublication.html',
  },

  *check(topology) {
    for (const link of topology.connectors) {
      const { connector, publication } = link;
      if (connector.publication === undefined) continue;
      if (connector.mode !== 'filtered') yield* missingFromPublication(topology, link);
      // One that meets FOR ALL TABLES does not start, which is another rule's finding.
      else if (!publication?.allTables) yield* [...outsideFilter(topology, link), ...takenAway(link)];
    }
  },
};

/** A table that a connector counts on. */
interface Need {
  readonly at: Span;
  /** As the config has it. */
  readonly name: string;
  /** What the files have of that name. */
  readonly tables: readonly Table[];
  readonly purpose: 'capture' | 'signal' | 'heartbeat';
}

const OUTCOMES: Record<Need['purpose'], string> = {
  capture: 'will get no changes of',
  signal: 'will get no signals from',
  heartbeat: 'will never see its heartbeat query write to',
};

function needsOf({ deployment }: Topology, { connector, publisher }: ConnectorLink): Need[] {
  const listed = [
    ...(connector.list('table', 'include')?.patterns ?? []).map((pattern) => ({
      pattern,
      purpose: 'capture' as const,
    })),
    ...connector.signalTables.map((pattern) => ({ pattern, purpose: 'signal' as const })),
  ].flatMap(({ pattern, purpose }): Need | [] => {
    const { literal: name, span: at } = pattern;
    return name?.includes('.')
      ? { at, name, purpose, tables: publisher ? tablesMatching(pattern, publisher) : [] }
      : [];
  });
  // 14 sends a transaction that has no published change too, and that moves the slot on.
  const version = publisher?.version ?? deployment.plan.options.versionOf('');
  const written = (version > 14 ? heartbeatTargets(connector) : []).map((table): Need => ({
    at: table.span,
    name: table.schema === undefined ? table.name : `${table.schema}.${table.name}`,
    tables: publisher ? tablesNamed(table, publisher) : [],
    purpose: 'heartbeat',
  }));
  return [...listed, ...written];
}

function heartbeatTargets({ hasHeartbeat, settings }: Connector): QualifiedName[] {
  const { contents, value } = settings.get('heartbeat.action.query') ?? {};
  if (!hasHeartbeat || !contents || value === undefined || /pg_logical_emit_message/i.test(value)) return [];
  const written = statementsIn(split(contents)).flatMap(({ command }) =>
    command.kind === 'change-rows' ? command.table : [],
  );
  return [...new Map(written.map((table) => [`${table.schema}.${table.name}`, table])).values()];
}

/** The connector's role has a search path of its own, so a name without a schema may mean any. */
function tablesNamed({ schema, name }: QualifiedName, catalog: Catalog): Table[] {
  return connectorCandidates(catalog).filter(
    (table) => table.name === name && (schema ?? table.schema.name) === table.schema.name,
  );
}

function messageOf(connector: Connector, { name, purpose }: Need, reason: string): string {
  return `${capitalized(consumerOf(connector))} ${OUTCOMES[purpose]} ${name}, because ${reason}.`;
}

function* missingFromPublication(topology: Topology, link: ConnectorLink): Iterable<Report> {
  const { connector, publisher, publication } = link;
  if (!publisher || !publication?.membersKnown) return;
  const manager = managerOf(topology, publication);
  const lacksUnseen = ({ name, purpose }: Need): boolean =>
    !publisher.broadPublications.get(publication) &&
    // An entry that names no table at all is another rule's finding.
    (purpose !== 'capture' || !showsAllTables(topology, publisher)) &&
    !publication.publicationTables
      .values()
      .some(({ table }) => table.isPartitioned || foldCase(table.name) === bareName(name));
  for (const need of needsOf(topology, link)) {
    const [table] = need.tables;
    if (table ? need.tables.some((each) => publishes(publication, each)) : !lacksUnseen(need)) continue;
    const isUnlogged = table !== undefined && !isPublishable(table);
    const reason = isUnlogged
      ? 'an unlogged table cannot be published'
      : `publication ${quoteName(publication.name)} does not have that table`;
    yield {
      at: need.at,
      message: messageOf(connector, need, reason),
      help: isUnlogged ? 'Make it an ordinary table with ALTER TABLE ... SET LOGGED.' : helpFor(publication, manager),
      related: [{ span: publication.named.span, message: 'The publication is made here.' }],
      object: table && tableObject(table),
      fixes: () => (table && !isUnlogged && !manager ? addTable(topology, publication, table) : []),
    };
  }
}

function helpFor({ created }: Publication, manager: ReturnType<typeof managerOf>): string {
  if (!manager)
    return 'Add it with ALTER PUBLICATION ... ADD TABLE. Changes from before then need a snapshot of the table.';
  if (manager.kind !== 'connector') return "Add it to the Publication resource's target.objects.";
  return manager.mode === 'filtered' || created?.span.file !== manager.file
    ? `Each start of ${consumerOf(manager)} sets the publication to its own tables. Give this connector another publication.`
    : 'The connector creates the publication empty. Create it in a migration, with its tables.';
}

/** Publishing a table without an identity would make its updates fail, and a subscription would get the table too. */
function addTable(topology: Topology, publication: Publication, table: Table): Fix[] {
  const blocksWrites = leavesOf(table).some((leaf) => effectiveIdentity(leaf).kind === 'none');
  const needsIdentity = publication.publish.value.has('update') || publication.publish.value.has('delete');
  if ((blocksWrites && needsIdentity) || topology.readersOf(publication).length > 0) return [];
  const after = latest(
    publication.named,
    table.created,
    ...publication.publicationTables.values().map(({ site }) => site),
  );
  const title = `Add ${displayName(table)} to publication ${quoteName(publication.name)}`;
  return buildFixes(topology, [{ title, safety: 'unsafe', changes: [addPublicationTable(publication, table, after)] }]);
}

/** Under `filtered` the lists alone tell what is published, so this needs no history. */
function* outsideFilter(topology: Topology, link: ConnectorLink): Iterable<Report> {
  const { connector } = link;
  const listsNamesake = (name: string): boolean =>
    connector
      .list('table', 'include')
      ?.patterns.some(({ literal }) => !literal || bareName(literal) === bareName(name)) ?? true;
  for (const need of needsOf(topology, link)) {
    const { at, name, tables } = need;
    const qualified = tables[0] ? listedName(tables[0]) : name.includes('.') ? name : `public.${name}`;
    const [schema = '', table = ''] = qualified.split('.').slice(-2);
    const isOutside =
      tables.length > 0
        ? tables
            .flatMap((each) => [...lineageOf(each), ...leavesOf(each)])
            .every((each) => captures(connector, each) === false)
        : need.purpose === 'heartbeat' &&
          connector.captures(schema, table) === false &&
          (name === qualified || !listsNamesake(name));
    if (!isOutside) continue;
    const passesSchemas = connector.passes('schema', schema) === true;
    yield {
      at,
      message: messageOf(connector, need, 'under the mode filtered it publishes only the tables that it captures'),
      help: `Its ${passesSchemas ? 'table' : 'schema'} lists leave ${qualified} out. Extend them.`,
      object: tables[0] && tableObject(tables[0]),
      fixes: () => configFix(`Capture ${qualified}`, passesSchemas ? includeEdits(connector, [qualified]) : undefined),
    };
  }
}

function takenAway({ connector, companions }: ConnectorLink): Report[] {
  const { database, publication = '' } = connector;
  const own = connector.list('table', 'include')?.patterns ?? [];
  const reports = companions.flatMap((other): Report | [] => {
    const isRival = other.kind === 'connector' && other.mode === 'filtered' && !other.isStopped && !connector.isStopped;
    if (!isRival || database === undefined || other.database !== database || other.publication !== publication)
      return [];
    const lost = own.filter(({ literal = '' }) => {
      const [schema = '', table] = literal.split('.');
      return table !== undefined && other.captures(schema, table) === false;
    });
    if (!lost[0]) return [];
    const name = `${plainName(connector.label)}_publication`;
    return {
      at: lost[0].span,
      message:
        `${capitalized(consumerOf(connector))} will get no changes of ${listOf(lost.map(({ literal = '' }) => literal))} once ` +
        `${consumerOf(other)} has started, because each sets publication ${quoteName(publication)} to its own tables.`,
      help: 'Give each its own publication.name. One that has run needs a new slot and snapshot too, as a slot cannot read a publication that is younger than its position.',
      related: [{ span: other.span, message: 'This is the other connector.' }],
      fixes: () => configFix(`Use publication ${name}`, connector.settings.set({ 'publication.name': name })),
    };
  });
  return reports.slice(0, 1);
}
