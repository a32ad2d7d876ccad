import type { Refusal, RefusalKind } from '../../catalog/events';
import type { Topology } from '../../replication/topology';
import type { Report } from '../rule';

export function refusalsOf({ deployment }: Topology, kind: RefusalKind): Refusal[] {
  return deployment.remarks.filter((remark): remark is Refusal => remark.kind === 'refusal' && remark.of === kind);
}

/** Quotes the server's own error. */
export function toReport({ site, error, detail, advice, related, repairs = [] }: Refusal): Report {
  return {
    at: site.span,
    message: `PostgreSQL refuses this statement: ${error}${detail ? `. ${detail}` : ''}`,
    help: advice,
    related,
    fixes: () => repairs.map(({ title, isSafe, edits }) => ({ title, safety: isSafe ? 'safe' : 'unsafe', edits })),
  };
}

export function refusalReports(topology: Topology, kind: RefusalKind): Report[] {
  return refusalsOf(topology, kind).map(toReport);
}
