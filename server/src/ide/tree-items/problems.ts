import { groupBy } from '../../base/collections';
import { encloses, type SourceFile, type Span, touches } from '../../base/source';
import { displayName } from '../../catalog/model/catalog';
import type { Execution, Reference } from '../../catalog/model/objects';
import type { Topology } from '../../replication/topology';
import type { Finding } from '../../review/finding';
import type { Review } from '../../review/workspace';

export interface Problem {
  readonly finding: Finding;
  readonly project: string | undefined;
  readonly node: string | undefined;
  /** The `ownerKey` of what its statement is about. */
  readonly owner: string | undefined;
}

/** A member is named by its publication and then its table. */
export function ownerKey(
  kind: 'table' | 'publication' | 'subscription' | 'member' | 'connector',
  ...names: string[]
): string {
  return [kind, ...names].join('\0');
}

/** Two connectors may have one name, so the place of the class tells them apart. */
export function connectorKey({ file, start }: Span): string {
  return ownerKey('connector', file.path, String(start));
}

/** Each finding with the object that it is about, by the key of its project. */
export function placeProblems(review: Review): Map<string | undefined, Problem[]> {
  const problems = review.findings.map((finding) => {
    const { file } = finding.span;
    const topology =
      review.topologiesOf(file.path)[0] ?? review.topologies.find((each) => each.derive(executionsByFile).has(file));
    return { finding, project: topology?.deployment.plan.key, ...placeOf(finding, topology) };
  });
  return groupBy(problems, ({ project }) => project);
}

function executionsByFile({ deployment }: Topology): Map<SourceFile, Execution[]> {
  return groupBy(deployment.executions, ({ statement }) => statement.span.file);
}

function referencesByExecution({ deployment }: Topology): Map<Execution, Reference[]> {
  return groupBy(deployment.references, ({ execution }) => execution);
}

function placeOf({ span }: Finding, topology: Topology | undefined): Pick<Problem, 'node' | 'owner'> {
  const inFile = topology?.allConnectors.filter(({ connector }) => connector.file === span.file) ?? [];
  const link =
    inFile.find(({ connector }) =>
      [...connector.settings.entries.values()].some((entry) => encloses(entry.span, span)),
    ) ?? inFile[0];
  if (link) return { node: link.publisher?.node, owner: connectorKey(link.connector.span) };
  const execution = topology
    ?.derive(executionsByFile)
    .get(span.file)
    ?.findLast(({ statement }) => touches(statement.span, span.start));
  if (!topology || !execution) return { node: topology?.catalogs[0]?.node, owner: undefined };
  const { node, statement } = execution;
  const { kind } = statement.command;
  const wanted = kind === 'publication' || kind === 'subscription' ? kind : 'table';
  const subject = topology
    .derive(referencesByExecution)
    .get(execution)
    ?.find((each) => each.kind === wanted);
  if (subject?.kind === 'table') return { node, owner: ownerKey('table', displayName(subject.object)) };
  if (subject?.kind === 'subscription') return { node, owner: ownerKey('subscription', subject.object.name) };
  if (subject?.kind !== 'publication') return { node, owner: undefined };
  const { name, publicationTables } = subject.object;
  const member = publicationTables.values().find(({ item }) => encloses(item.span, span));
  return { node, owner: member ? ownerKey('member', name, displayName(member.table)) : ownerKey('publication', name) };
}
