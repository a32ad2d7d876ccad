import { basename, dirname, isAbsolute, join } from 'node:path';
import { type Catalog, displayName, sqlName } from '../catalog/catalog';
import type { Coverage } from '../catalog/membership';
import type { Publication } from '../catalog/model';
import { groupBy } from '../replication/published';
import type { Link, Topology } from '../replication/topology';
import type { Finding } from '../review/finding';
import type { Review } from '../review/workspace';
import type { Severity } from '../rules/rule';
import { quoteName } from '../sql/quote';
import { encloses, touches } from '../sql/source';
import { stepsByFile } from './cursor';
import { mentionsByFile } from './objects';
import type { TreeItem } from './results';
import { actionsOf, columnNames, counted, filterOnOneLine, listed } from './wording';

const SEVERITIES: readonly Severity[] = ['error', 'warning', 'info'];

/** Each finding stands under one thing: a listing, a table, a publication, a subscription, or else its node's name. */
type Problems = Map<unknown, Finding[]>;

/** Nodes with their publications and subscriptions after all migrations. Projects without either are left out. */
export function tree(review: Review): TreeItem[] {
  const findings = groupBy(review.findings, ({ span }) => review.topologiesOf(span.file.path)[0]);
  const projects = review.topologies.flatMap((topology) => {
    const id = topology.deployment.plan.key;
    const problems = groupBy(findings.get(topology) ?? [], (finding) => ownerOf(finding, topology));
    const nodes = topology.catalogs.flatMap((catalog) =>
      nodeItem(`${id}/${catalog.node}`, catalog, topology, problems),
    );
    return nodes.length > 0 ? item({ id, kind: 'project', label: labelOf(topology), children: nodes }) : [];
  });
  return projects.length === 1 ? projects.flatMap(({ children }) => children) : projects;
}

function labelOf({ deployment }: Topology): string {
  const [history] = deployment.plan.histories;
  const path = history?.folder ?? history?.scripts[0]?.file.path ?? '';
  return isAbsolute(path) ? join(basename(dirname(path)), basename(path)) : path;
}

function ownerOf({ span }: Finding, topology: Topology): unknown {
  const step = topology
    .derive(stepsByFile)
    .get(span.file)
    ?.findLast(({ statement }) => touches(statement.span, span.start));
  if (!step) return topology.catalogs[0]?.node;
  const named = (topology.derive(mentionsByFile).get(span.file) ?? []).filter((each) =>
    encloses(step.statement.span, each.span),
  );
  const { kind } = step.statement.command;
  const subject = named.find(
    (each) => each.kind === (kind === 'publication' || kind === 'subscription' ? kind : 'table'),
  );
  if (subject?.kind !== 'publication') return subject?.object ?? step.node;
  return subject.object.listings.values().find(({ item: written }) => encloses(written.span, span)) ?? subject.object;
}

function nodeItem(id: string, catalog: Catalog, topology: Topology, problems: Problems): TreeItem[] {
  const shown = new Set<unknown>();
  const under = (parent: string, ...owners: unknown[]): TreeItem[] =>
    owners
      .flatMap((owner) => (shown.add(owner), problems.get(owner) ?? []))
      .map((each, at) => problemItem(`${parent}/${at}`, each));

  const publications = catalog.publications.values().map((publication) => {
    const own = `${id}/publication ${quoteName(publication.name)}`;
    const tables = [...groupBy(topology.coverages(publication, catalog), ({ sentAs }) => sentAs)].map(
      ([table, leaves]) => {
        const tableId = `${own}/${sqlName(table)}`;
        const owners = new Set([leaves[0].listing, table, ...leaves.map((leaf) => leaf.table)]);
        return tableItem(tableId, leaves[0], catalog, under(tableId, ...owners));
      },
    );
    const description = describePublication(publication, topology.readersOf(publication));
    const children = [...under(own, publication), ...tables];
    return item({
      id: own,
      kind: 'publication',
      label: quoteName(publication.name),
      description,
      span: (publication.created ?? publication.named).span,
      children,
    });
  });
  const subscriptions = topology.links
    .filter(({ home }) => home === catalog)
    .map((link) => {
      const { name, created, named } = link.subscription;
      const own = `${id}/subscription ${quoteName(name)}`;
      const children = under(own, link.subscription);
      return item({
        id: own,
        kind: 'subscription',
        label: quoteName(name),
        description: describeLink(link),
        span: (created ?? named).span,
        children,
      });
    });
  if (publications.length + subscriptions.length === 0) return [];

  const isHere = ({ span }: Finding): boolean =>
    (topology
      .derive(stepsByFile)
      .get(span.file)
      ?.findLast(({ statement }) => statement.span.start <= span.start)?.node ?? topology.catalogs[0]?.node) ===
    catalog.node;
  const others = [...problems].flatMap(([owner, findings]) => (shown.has(owner) ? [] : findings.filter(isHere)));
  const children = [...publications, ...subscriptions, ...others.map((each, at) => problemItem(`${id}/${at}`, each))];
  return [item({ id, kind: 'node', label: catalog.node, description: `PostgreSQL ${catalog.version}`, children })];
}

function tableItem(
  id: string,
  { sentAs, listing, filter, site }: Coverage,
  { node }: Catalog,
  children: TreeItem[],
): TreeItem {
  const { span } = listing?.site ?? sentAs.created ?? site;
  const parts = [
    listing?.columns && `(${columnNames(listing.columns)})`,
    listing && filter && `WHERE ${filterOnOneLine(listing) ?? '…'}`,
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

function describePublication(publication: Publication, readers: readonly Link[]): string {
  const actions = actionsOf(publication).join(', ') || 'publishes nothing';
  return readers.length > 0 ? `${actions} → ${counted(readers.length, 'subscription')}` : actions;
}

function describeLink({ subscription, publisher, home }: Link): string {
  const names = listed(
    subscription.publications.map(({ name }) => quoteName(name)),
    4,
  );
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
