import type { Refusal, RefusalKind } from '../../catalog/model/notes';
import type { Topology } from '../../replication/topology';
import type { Report } from '../rule';

export function refusalsOf({ deployment }: Topology, kind: RefusalKind): Refusal[] {
  return deployment.notes.filter((note): note is Refusal => note.kind === 'refusal' && note.of === kind);
}

/** Quotes the server's own error. */
export function toReport({
  site,
  error,
  refusedBy = 'PostgreSQL',
  detail,
  advice,
  related,
  fixes = [],
}: Refusal): Report {
  return {
    at: site.span,
    message: `${refusedBy} refuses this statement: ${error}${detail ? `. ${detail}` : ''}`,
    help: advice,
    related,
    fixes: () => fixes,
  };
}

export function refusalReports(topology: Topology, kind: RefusalKind): Report[] {
  return refusalsOf(topology, kind).map(toReport);
}
