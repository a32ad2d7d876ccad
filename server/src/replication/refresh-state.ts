import { sqlName } from '../catalog/model/catalog';
import { lineageOf } from '../catalog/model/membership';
import { type Execution, latest, runsBefore, type Site, type Table } from '../catalog/model/objects';
import { quoteQualified } from '../postgres/quote';
import type { PublicationItem } from '../sql/command';
import { eventsOf, mentionsOn, namesTable } from './history-queries';
import type { Link, TableFlow, Topology } from './topology';

/** The statement after which a table reached a subscription that has not fetched its tables since, if there is one. */
export function findLateArrival(topology: Topology, flow: TableFlow): Site | undefined {
  const { link, target, table } = flow;
  const { refreshed, pickedUp, publications } = link.subscription;
  const arrivals = flow.sources.map(({ since, publication }) => {
    const taken = publications.find(({ name }) => name === publication.name)?.site;
    // SET TABLE may only repeat what a publication made elsewhere already had.
    const { command } = since.execution.statement;
    const mayBeOlder = !publication.created && command.kind === 'publication' && command.verb === 'set';
    const causes = [mayBeOlder ? undefined : since, taken];
    if (!refreshed || pickedUp) return latest(since, taken);
    return latest(...causes.filter((site) => site && runsBefore(refreshed, site)));
  });
  const [first] = arrivals.toSorted((a, b) => (a?.execution.order ?? -1) - (b?.execution.order ?? -1));
  if (pickedUp) return topology.derive(pickedUpNames).get(link)?.has(sqlName(table)) ? undefined : first;
  if (!refreshed) return first;

  // A subscription holds on to the subscriber's table, so a new one is unknown to it whatever the publisher did.
  const made = link.subscriber === link.home && target !== table ? target?.created : undefined;
  if (made?.execution.history === refreshed.execution.history && runsBefore(refreshed, made))
    return latest(made, first);
  return first && !wasReceived(topology, flow, refreshed.execution) ? first : undefined;
}

function pickedUpNames({ links }: Topology): Map<Link, Set<string>> {
  const namesOf = ({ subscription }: Link): Set<string> =>
    new Set(subscription.pickedUp?.map(([schema, name]) => quoteQualified(schema, name)));
  return new Map(links.map((link) => [link, namesOf(link)]));
}

/** A table that leaves its publications and comes back between two refreshes stays picked up. */
function wasReceived(topology: Topology, { link, publisher, table, sources }: TableFlow, refresh: Execution): boolean {
  const isEarlier = (site: Site | undefined): boolean => !site || site.execution.order < refresh.order;
  const turnedToRoot = sources.some(({ publication: { viaRoot, created } }) => {
    const set = viaRoot.source?.site;
    return table.isPartitioned && !isEarlier(set) && set?.execution !== created?.execution;
  });
  if (turnedToRoot) return false;

  const mentions = mentionsOn(topology, publisher);
  const lineage = lineageOf(table);
  const detached = lineage.findIndex(({ partitionOf }) => !isEarlier(partitionOf?.site));
  const names = (detached < 0 ? lineage : lineage.slice(0, detached + 1)).flatMap((member) => {
    const renamed = eventsOf(topology, member, 'table-renamed').find(({ site }) => !isEarlier(site));
    const namesake = mentions.creations.get(member.name)?.some((site) => isEarlier(site) && isNamesake(site, member));
    const existed = isEarlier(renamed ? member.created : member.placed);
    const now = { schema: member.schema.name, name: member.name, existed: namesake === true || (!renamed && existed) };
    return renamed ? [now, { schema: renamed.schema, name: renamed.name, existed }] : [now];
  });
  const forebears = forebearsOf(table);
  const covers = (item: PublicationItem, execution: Execution): boolean => {
    if (item.kind === 'schema')
      return names.some(({ schema, existed }) => existed && (item.schema ?? schema) === schema);
    // A parent brings the inheritance children that it has at that moment.
    const parents = item.only || (table.created?.execution.order ?? 0) > execution.order ? [] : forebears;
    return (
      names.some(({ schema, name }) => namesTable(item, schema, name)) ||
      parents.some(({ schema, name }) => namesTable(item, schema.name, name))
    );
  };

  return publicationsAt(topology, link, refresh).some((publication) => {
    let isCovered = false;
    for (const { execution, command } of mentions.publications.get(publication) ?? []) {
      const { verb, allTables, items } = command;
      const hits = allTables ? names.some(({ existed }) => existed) : items.some((item) => covers(item, execution));
      const replaces = verb === 'create' || verb === 'set';
      // A later DROP shows that the table was there, even if no file added it.
      if (execution.order > refresh.order && (hits || replaces)) return isCovered || verb === 'drop';
      if (replaces) isCovered = hits;
      else if (hits) isCovered = verb === 'add';
    }
    return isCovered;
  });
}

function forebearsOf(table: Table): Table[] {
  const forebears = new Set(table.parents);
  for (const { parents } of forebears) for (const parent of parents) forebears.add(parent);
  return [...forebears];
}

function isNamesake({ execution }: Site, table: Table): boolean {
  const { command } = execution.statement;
  const schema = command.kind === 'create-table' ? command.table.schema : undefined;
  return execution !== table.created?.execution && (schema ?? table.schema.name) === table.schema.name;
}

/** The publications that a subscription named once this statement had run. */
function publicationsAt(topology: Topology, { subscription, home }: Link, until: Execution): string[] {
  const older = subscription.publications
    .filter(({ site }) => site.execution.order <= until.order)
    .map(({ name }) => name);
  let names: string[] = [];
  for (const { order, statement } of mentionsOn(topology, home).subscriptions.get(subscription.name) ?? []) {
    if (order > until.order || statement.command.kind !== 'subscription') break;
    const { verb, publications } = statement.command;
    const given = publications.map(({ name }) => name);
    if (verb === 'create' || verb === 'set') names = given;
    else names = verb === 'drop' ? names.filter((name) => !given.includes(name)) : [...names, ...given];
  }
  return [...older, ...names];
}
