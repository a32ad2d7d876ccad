import type { PublishedTable } from '../catalog/model/membership';
import type { Connector } from '../project/consumers/connector';
import { captures } from '../replication/connector-tables';
import type { Topology } from '../replication/topology';

/** The connectors that are sent one of these, and are not known to discard it. */
export function connectorsKeeping(publishedTables: readonly PublishedTable[], topology: Topology): Connector[] {
  const connectors = publishedTables.flatMap(({ publication, sentAs }) =>
    topology
      .connectorsOf(publication)
      .map(({ connector }) => connector)
      .filter((connector) => captures(connector, sentAs) !== false),
  );
  return [...new Set(connectors)];
}
