import type { Catalog } from '../../catalog/model/catalog';
import type { Side } from '../../postgres/sides';
import type { Topology } from '../topology';
import { counterpart, type DatabaseInFiles } from './difference';

/**
 * The databases in the files that stand for a server, best first. A path may hold more: the other side, a dump, another
 * service's migrations. Migration folders count before loose scripts, and only what has something in common with it.
 */
export function describedAs(role: Side, server: Catalog, topologies: readonly Topology[]): DatabaseInFiles[] {
  const bestOfEach = topologies.flatMap((topology) =>
    byLikeness(
      topology.catalogs
        .filter((catalog) => canBe(role, catalog, topology))
        .map((catalog) => describe(catalog, topology)),
      role,
      server,
    ).slice(0, 1),
  );
  const ranked = byLikeness(bestOfEach, role, server);
  const related = ranked.filter(({ catalog }) => sharedNames(catalog, server) + sharedTables(catalog, server) > 0);
  const inFolders = related.filter(({ history }) => history);
  return [inFolders, related].find((group) => group.length > 0) ?? ranked.slice(0, 1);
}

/** What the files show a node to be: a cascade's middle is both, and a node with tables alone is what its name says. */
function rolesOf(catalog: Catalog, { links }: Topology): string[] {
  const publishes = catalog.publications.values().length > 0;
  const subscribes = links.some(({ home, publisher }) => home === catalog && publisher !== catalog);
  const shown = [...(publishes ? ['publisher'] : []), ...(subscribes ? ['subscriber'] : [])];
  return shown.length > 0 ? shown : ['publisher', 'subscriber'].filter((role) => role === catalog.node);
}

function canBe(role: Side, catalog: Catalog, topology: Topology): boolean {
  const roles = rolesOf(catalog, topology);
  return roles.length === 0 || roles.includes(role);
}

function describe(catalog: Catalog, topology: Topology): DatabaseInFiles {
  const { plan, executions } = topology.deployment;
  const folders = plan.histories.filter(({ folder }) => folder !== undefined);
  const history =
    folders.findLast(({ node }) => node === catalog.node) ??
    executions.findLast((execution) => execution.node === catalog.node && folders.includes(execution.history))?.history;
  return { catalog, topology, history };
}

function byLikeness(candidates: readonly DatabaseInFiles[], role: Side, server: Catalog): DatabaseInFiles[] {
  const scored = candidates.map((described) => {
    const { catalog, topology, history } = described;
    const score = [
      sharedNames(catalog, server),
      Number(catalog.node === role),
      Number(rolesOf(catalog, topology).includes(role)),
      sharedTables(catalog, server),
      Number(history !== undefined),
    ];
    return { described, score };
  });
  // The first entry in which two scores differ decides.
  return scored
    .sort((a, b) => b.score.map((points, at) => points - (a.score[at] ?? 0)).find(Boolean) ?? 0)
    .map(({ described }) => described);
}

function sharedNames({ publications, subscriptions }: Catalog, server: Catalog): number {
  return (
    publications.values().filter(({ name }) => server.publications.get(name)).length +
    subscriptions.values().filter(({ name }) => server.subscriptions.get(name)).length
  );
}

function sharedTables(catalog: Catalog, server: Catalog): number {
  return catalog.tables().filter((table) => counterpart(table, server)).length;
}
