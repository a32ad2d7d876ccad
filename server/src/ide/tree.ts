import { isAbsolute, sep } from 'node:path';
import { unescape } from 'node:querystring';
import { groupBy } from '../base/collections';
import { encloses, type SourceFile, touches } from '../base/source';
import { listOf } from '../base/wording';
import { type Catalog, columnList, displayName, sqlName } from '../catalog/model/catalog';
import type { PublishedTable } from '../catalog/model/membership';
import type { Execution, Publication, Reference } from '../catalog/model/objects';
import { filterOnOneLine } from '../changes/publication-tables';
import { ACTIONS } from '../postgres/options';
import { quoteName } from '../postgres/quote';
import { publishedActions } from '../replication/published';
import type { Link, Topology } from '../replication/topology';
import type { Finding } from '../review/finding';
import type { Review } from '../review/workspace';
import type { Severity } from '../rules/rule';
import type { TreeItem } from './results';
import { destinations } from './wording';

const SEVERITIES: readonly Severity[] = ['error', 'warning', 'info'];

/** A finding and the item that it stands under: a published table, a table, a publication or a subscription. */
interface Problem {
  readonly finding: Finding;
  readonly node: string | undefined;
  readonly owner: object | undefined;
}

/** Nodes with their publications and subscriptions after all migrations. Projects without either are left out. */
export function tree(review: Review): TreeItem[] {
  const findings = groupBy(review.findings, ({ span }) => review.topologiesOf(span.file.path)[0]);
  const projects = review.topologies.flatMap((topology) => {
    const id = topology.deployment.plan.key;
    const problems = (findings.get(topology) ?? []).map((finding) => placeProblem(finding, topology));
    const nodes = topology.catalogs.flatMap((catalog) =>
      nodeItem(`${id}/${catalog.node}`, catalog, topology, problems),
    );
    return nodes.length > 0 ? { id, path: pathOf(topology), nodes } : [];
  });
  if (projects.length === 1) return projects.flatMap(({ nodes }) => nodes);
  const paths = projects.map(({ path }) => path);
  return projects.map(({ id, path, nodes }) =>
    item({ id, kind: 'project', label: labelOf(path, paths), children: nodes }),
  );
}

function pathOf({ deployment }: Topology): string {
  const [history] = deployment.plan.histories;
  return history?.folder ?? history?.scripts[0]?.file.path ?? '';
}

/** The last two parts of the path, or as many as tell it from the others. A buffer that is no file goes by its URI. */
function labelOf(path: string, all: readonly string[]): string {
  if (!isAbsolute(path)) return unescape(path.replace(/^[\w-]+:\/*/, ''));
  const parts = path.split(sep).filter(Boolean);
  for (let count = 2; count < parts.length; count++) {
    const label = parts.slice(-count).join(sep);
    if (!all.some((other) => other !== path && other.endsWith(sep + label))) return label;
  }
  return parts.join(sep);
}

function stepsByFile({ deployment }: Topology): Map<SourceFile, Execution[]> {
  return groupBy(deployment.executions, ({ statement }) => statement.span.file);
}

function referencesByFile({ deployment }: Topology): Map<SourceFile, Reference[]> {
  return groupBy(deployment.references, ({ name }) => name.span.file);
}

function placeProblem(finding: Finding, topology: Topology): Problem {
  const { span } = finding;
  const execution = topology
    .derive(stepsByFile)
    .get(span.file)
    ?.findLast(({ statement }) => touches(statement.span, span.start));
  if (!execution) return { finding, node: topology.catalogs[0]?.node, owner: undefined };
  const { kind } = execution.statement.command;
  const wanted = kind === 'publication' || kind === 'subscription' ? kind : 'table';
  const subject = topology
    .derive(referencesByFile)
    .get(span.file)
    ?.find((each) => each.kind === wanted && each.execution === execution);
  const publicationTables = subject?.kind === 'publication' ? subject.object.publicationTables.values() : [];
  const publicationTable = publicationTables.find(({ item: written }) => encloses(written.span, span));
  return { finding, node: execution.node, owner: publicationTable ?? subject?.object };
}

/** Hands out a node's problems by owner, and in the end those whose owner the tree does not show. */
class Problems {
  readonly #byOwner: Map<object | undefined, Problem[]>;
  readonly #shown = new Set<object | undefined>();

  constructor(problems: readonly Problem[]) {
    this.#byOwner = groupBy(problems, ({ owner }) => owner);
  }

  of(parentId: string, owners: Iterable<object | undefined>): TreeItem[] {
    const problems = [...new Set(owners)].flatMap((owner) => {
      this.#shown.add(owner);
      return this.#byOwner.get(owner) ?? [];
    });
    return problems.map(({ finding }, at) => problemItem(`${parentId}/${at}`, finding));
  }

  rest(parentId: string): TreeItem[] {
    return this.of(
      parentId,
      [...this.#byOwner.keys()].filter((owner) => !this.#shown.has(owner)),
    );
  }
}

function nodeItem(id: string, catalog: Catalog, topology: Topology, all: readonly Problem[]): TreeItem[] {
  const { node, version } = catalog;
  const problems = new Problems(all.filter((problem) => problem.node === node));
  const members = [
    ...catalog.publications.values().map((each) => publicationItem(id, each, catalog, topology, problems)),
    ...topology.links.filter(({ home }) => home === catalog).map((link) => subscriptionItem(id, link, problems)),
  ];
  if (members.length === 0) return [];
  const children = [...members, ...problems.rest(id)];
  return [item({ id, kind: 'node', label: node, description: `PostgreSQL ${version}`, children })];
}

function publicationItem(
  parentId: string,
  publication: Publication,
  catalog: Catalog,
  topology: Topology,
  problems: Problems,
): TreeItem {
  const label = quoteName(publication.name);
  const id = `${parentId}/publication ${label}`;
  const tables = [...groupBy(topology.publishedTables(publication, catalog), ({ sentAs }) => sentAs)].map(
    ([table, leaves]) => {
      const tableId = `${id}/${sqlName(table)}`;
      const owners = leaves.flatMap((leaf) => [leaf.publicationTable ?? table, table, leaf.table]);
      return tableItem(tableId, leaves[0], catalog, problems.of(tableId, owners));
    },
  );
  const description = describePublication(publication, topology.readersOf(publication));
  const { span } = publication.created ?? publication.named;
  return item({
    id,
    kind: 'publication',
    label,
    description,
    span,
    children: [...problems.of(id, [publication]), ...tables],
  });
}

function subscriptionItem(parentId: string, link: Link, problems: Problems): TreeItem {
  const { subscription } = link;
  const label = quoteName(subscription.name);
  const id = `${parentId}/subscription ${label}`;
  const { span } = subscription.created ?? subscription.named;
  return item({
    id,
    kind: 'subscription',
    label,
    description: describeLink(link),
    span,
    children: problems.of(id, [subscription]),
  });
}

function tableItem(
  id: string,
  { sentAs, publicationTable, filter, site }: PublishedTable,
  { node }: Catalog,
  children: TreeItem[],
): TreeItem {
  const { span } = publicationTable?.site ?? sentAs.created ?? site;
  const parts = [
    publicationTable?.columns && `(${columnList(publicationTable.columns)})`,
    publicationTable && filter && `WHERE ${filterOnOneLine(publicationTable) ?? '…'}`,
  ];
  const target = { table: sqlName(sentAs), path: span.file.path, from: node };
  return item({
    id,
    kind: 'table',
    label: displayName(sentAs),
    description: parts.filter(Boolean).join(' '),
    span,
    target,
    children,
  });
}

/** A side bar is narrow, so the readers come first and the default actions go unsaid. */
function describePublication(publication: Publication, readers: readonly Link[]): string {
  const actions = publishedActions(publication);
  const parts = [
    readers.length > 0 && `→ ${destinations(readers, (name) => name)}`,
    actions.length < ACTIONS.length && `(${actions.join(', ') || 'publishes nothing'})`,
  ];
  return parts.filter(Boolean).join(' ');
}

function describeLink({ subscription, publisher, home }: Link): string {
  const names = listOf(subscription.publications.map(({ name }) => quoteName(name)));
  const from = publisher && publisher !== home ? ` on ${publisher.node}` : '';
  return [names && `← ${names}${from}`, subscription.enabled === false && 'disabled'].filter(Boolean).join(', ');
}

function problemItem(id: string, { message, rule, span, severity }: Finding): TreeItem {
  return { id, kind: 'problem', label: message, description: rule, span, severity, children: [] };
}

function item(parts: Pick<TreeItem, 'id' | 'kind' | 'label' | 'children'> & Partial<TreeItem>): TreeItem {
  const severity = SEVERITIES.find((each) => parts.children.some((child) => child.severity === each));
  return { description: '', span: undefined, severity, ...parts };
}
