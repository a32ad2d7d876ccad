import { listOf } from '../base/wording';
import type { Catalog } from '../catalog/model/catalog';
import { quoteLiteral, quoteName } from '../postgres/quote';
import type { Topology } from '../replication/topology';
import { hasPlaceholder } from '../sql/placeholders';
import type { NodeCheck } from './psql-script';
import type { Step } from './step';

const MOST_NAMES = 4;

/** Checks for the nodes of some steps, by what the files have put on each. */
export function nodeChecksFor(topology: Topology, steps: readonly Step[]): NodeCheck[] {
  const nodes = new Set(steps.map(({ node }) => node));
  return topology.catalogs.filter(({ node }) => nodes.has(node)).flatMap((catalog) => checksOf(topology, catalog));
}

function checksOf({ links }: Topology, catalog: Catalog): NodeCheck[] {
  // One of several is enough, since a guard may have skipped some, and the newest may not be deployed yet.
  const hasAny = (noun: string, source: string, objects: readonly { name: string }[]): NodeCheck[] => {
    const names = objects.flatMap(({ name }) => (hasPlaceholder(name) ? [] : name)).slice(0, MOST_NAMES);
    const condition = `EXISTS (SELECT FROM ${source} IN (${names.map(quoteLiteral).join(', ')}))`;
    const otherwise = `it lacks ${noun} ${listOf(names.map(quoteName))}`;
    return names.length > 0 ? [{ node: catalog.node, condition, otherwise }] : [];
  };
  // A subscription that stands beside its own publication runs on another database.
  const subscriptions = links.filter(({ home, publisher }) => home === catalog && publisher !== home);
  const checks = [
    ...hasAny('publication', 'pg_publication WHERE pubname', catalog.publications.values()),
    ...hasAny(
      'subscription',
      'pg_subscription JOIN pg_database d ON d.oid = subdbid WHERE datname = current_database() AND subname',
      subscriptions.map(({ subscription }) => subscription),
    ),
  ];
  return checks.length > 0 ? checks : hasAny('table', 'pg_class WHERE relname', catalog.tables());
}
