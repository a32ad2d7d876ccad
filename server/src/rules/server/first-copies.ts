import type { Column } from '../../catalog/model/objects';
import { quoteQualified } from '../../postgres/quote';
import { columnsSent } from '../../replication/receivers';
import type { TableFlow } from '../../replication/topology';
import type { AuditEvidence, TableAccess } from './evidence';
import type { SubscribedTable } from './facts';
import type { Reader, ServerPair } from './pair-rule';

/** A table's first copy, by a role that cannot read all of it. */
export interface FirstCopy {
  readonly access: TableAccess;
  readonly flow: TableFlow;
  readonly reader: Reader;
  /** A table that awaits a refresh is pending too. */
  readonly copy: SubscribedTable['copy'];
}

export function limitedCopies({ publisher, links }: ServerPair, { access }: AuditEvidence): FirstCopy[] {
  const keyOf = (schema: string, name: string): string => quoteQualified(schema, name);
  return links.flatMap(({ subscription, flows }) => {
    const reader = publisher?.readers.find(({ name }) => name === subscription.name);
    const own = access.filter((each) => each.subscription === subscription.name);
    if (!reader || own.length === 0) return [];
    const limits = new Map(own.map((each) => [keyOf(each.schema, each.name), each]));
    const copies = new Map(reader.tables.map(({ schema, name, copy }) => [keyOf(schema, name), copy]));
    return flows.flatMap((flow) => {
      const key = keyOf(flow.table.schema.name, flow.table.name);
      const limit = limits.get(key);
      return limit ? [{ access: limit, flow, reader, copy: copies.get(key) ?? 'pending' }] : [];
    });
  });
}

/** The columns that a copy reads: those that are sent, and those of the filters. */
export function columnsCopied(flow: TableFlow): Column[] {
  return [
    ...new Set([...columnsSent(flow), ...flow.sources.flatMap(({ filter }) => [...(filter?.columns.values() ?? [])])]),
  ];
}

export function unreadableTables(pair: ServerPair, evidence: AuditEvidence): FirstCopy[] {
  return limitedCopies(pair, evidence).filter(
    ({ access, flow, copy }) =>
      copy === 'pending' &&
      (!access.mayUseSchema || columnsCopied(flow).some(({ name }) => access.unreadableColumns.includes(name))),
  );
}
