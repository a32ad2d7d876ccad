import { displayName } from '../catalog/model/catalog';
import type { PublicationTable } from '../catalog/model/objects';
import { quoteName } from '../postgres/quote';
import { publishedActions } from '../replication/published';
import { splitCoverageOf, splitsOf } from '../replication/splits';
import type { TableFlow } from '../replication/topology';
import { keptFilter, refuseMixedShapes } from './design';
import type { Way } from './names';
import { refuse } from './refusal';
import { publicationTablesOf, refuseOtherReaders, subscriberNode } from './route';
import type { TableToSplit } from './table';
import type { Merge } from './undo';

interface Sibling {
  readonly way: Way;
  readonly publicationTable: PublicationTable;
  /** The subscription has no other table, so it can go. */
  readonly isDedicated: boolean;
}

/** Decides how a table that is split already, by whatever filters, gets back to one of its subscriptions. */
export function designMerge(subject: TableToSplit, flows: readonly TableFlow[]): Merge {
  const { table, publisher, topology } = subject;
  const siblings = flows.map((flow) => siblingOf(subject, flow));
  const [keeper, ...others] = siblings.toSorted((a, b) => Number(a.isDedicated) - Number(b.isDedicated));
  const [busy] = others.filter(({ isDedicated }) => !isDedicated);
  if (!keeper || !flows[0] || busy) {
    refuse(
      `A merge drops all but one subscription of ${displayName(table)}, and several have other tables too. Move those to one subscription first.`,
    );
  }
  const publicationTables = siblings.map(({ publicationTable }) => publicationTable);
  refuseMixedShapes(publicationTables);
  const split = topology.derive(splitsOf).find((each) => each.siblings.some(({ flow }) => flow === flows[0]));
  const filter = split && splitCoverageOf(split).isComplete ? undefined : keptFilter(publicationTables);
  return {
    publisher,
    table,
    node: subscriberNode(flows[0]),
    old: { name: keeper.way.subscription, slot: keeper.way.slot, subscription: undefined },
    entries: [{ ...keeper.publicationTable, filter }],
    ways: others.map(({ way }) => way),
    publicationTables,
  };
}

function siblingOf(subject: TableToSplit, flow: TableFlow): Sibling {
  const { subscription, flows } = flow.link;
  const name = quoteName(subscription.name);
  const publicationTables = publicationTablesOf(subject, flow.leaves);
  const [publicationTable] = publicationTables;
  if (!publicationTable || publicationTables.length > 1) {
    refuse(`${name} gets ${displayName(subject.table)} through several publications. Leave it in one of them first.`);
  }
  const { publication } = publicationTable;
  if (subscription.enabled === false || publishedActions(publication).length === 0) {
    refuse(
      `${name} is not running. If a split stopped partway, run the undo that came with its script; else enable ${name} first.`,
    );
  }
  refuseOtherReaders(subject, publicationTables, flow);
  return {
    way: {
      publication: publication.name,
      subscription: subscription.name,
      slot: subscription.slot ?? subscription.name,
    },
    publicationTable,
    isDedicated: flows.length === 1,
  };
}
