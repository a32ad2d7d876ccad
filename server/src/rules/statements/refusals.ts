import type { Refusal, RefusalKind } from '../../catalog/model/notes';
import type { Topology } from '../../replication/topology';
import { consumerOf } from '../consumers/wording';
import type { Report } from '../rule';

export function refusalsOf({ deployment }: Topology, kind: RefusalKind): Refusal[] {
  return deployment.notes.filter((note): note is Refusal => note.kind === 'refusal' && note.of === kind);
}

/** Quotes the server's own error. */
export function toReport({ deployment }: Topology, refusal: Refusal): Report {
  const { site, statement, error, refusedBy = 'PostgreSQL', detail, advice, related, fixes = [] } = refusal;
  const sender = deployment.senderOf(site.execution);
  const head = statement.text.split(' ', 2).join(' ');
  const what = sender
    ? `the ${head} that ${sender.kind === 'connector' ? consumerOf(sender) : 'the operator'} sends`
    : 'this statement';
  return {
    at: site.span,
    message: `${refusedBy} refuses ${what}: ${error}${detail ? `. ${detail}` : ''}`,
    help: sender?.kind === 'connector' ? adviceForConnector(refusal) : advice,
    related,
    fixes: () => fixes,
  };
}

function adviceForConnector({ of, error, advice }: Refusal): string | undefined {
  if (of === 'syntax') return 'Debezium sends names unquoted. Use only lower-case letters, digits and underscores.';
  if (error.includes('FOR ALL TABLES'))
    return 'The mode filtered cannot change such a publication. Use the mode disabled, or another publication.name.';
  return error.startsWith('cannot add relation') ? "Leave that table out of the connector's lists." : advice;
}

export function refusalReports(topology: Topology, kind: RefusalKind): Report[] {
  return refusalsOf(topology, kind).map((refusal) => toReport(topology, refusal));
}
