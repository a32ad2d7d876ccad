import { groupBy } from '../../base/collections';
import { listOf } from '../../base/wording';
import { ACTIONS } from '../../postgres/options';
import { quoteName, quoteQualified } from '../../postgres/quote';
import type { MappedGroup, MappedNode, MappedPublication, MappedStream, MappedTable } from '../../review/map';
import {
  describeIdentity,
  describeKey,
  describeMember,
  describeReceiver,
  describeSender,
} from '../../review/map-wording';
import type { TreeItem } from '../results';
import { folderItem, item } from './item';
import { connectorKey, ownerKey, type Problem } from './problems';

/** Hands out a node's problems by owner, and in the end those whose owner the tree does not show. */
class Problems {
  readonly #byOwner: Map<string | undefined, Problem[]>;
  readonly #shown = new Set<string | undefined>();

  constructor(problems: readonly Problem[]) {
    this.#byOwner = groupBy(problems, ({ owner }) => owner);
  }

  of(parentId: string, owners: readonly (string | undefined)[]): TreeItem[] {
    const problems = owners.flatMap((owner) => {
      this.#shown.add(owner);
      return this.#byOwner.get(owner) ?? [];
    });
    return problems.map(({ finding: { message, rule, span, severity } }, at) =>
      item({ id: `${parentId}/${at}`, kind: 'problem', label: message, description: rule, span, severity }),
    );
  }

  rest(parentId: string): TreeItem[] {
    return this.of(
      parentId,
      [...this.#byOwner.keys()].filter((owner) => !this.#shown.has(owner)),
    );
  }
}

/** The connectors that were matched with no history. */
export function unmatchedConnectorItems({ key, streams }: MappedGroup, all: readonly Problem[]): TreeItem[] {
  const unmatched = streams.filter(({ from }) => from === undefined);
  return connectorItems(key, unmatched, new Problems(all));
}

/** A node's publications, readers and tables after all migrations. */
export function nodeItem(node: MappedNode, { key, streams }: MappedGroup, all: readonly Problem[]): TreeItem {
  const { name, version, publications, tables } = node;
  const id = `${key}/node ${name}`;
  const problems = new Problems(all.filter((problem) => problem.node === name));
  const subscriptions = streams.filter(({ subscription }) => subscription !== undefined);
  const readers = streams.filter(({ from, subscription, connector }) => from === name && (subscription ?? connector));
  const tableItems = tables.map((table) => tableItem(`${id}/tables/${table.label}`, table, problems));
  const children = [
    ...publications.map((publication) => publicationItem(id, name, publication, readers, problems)),
    ...subscriptions
      .filter(({ from, to }) => (to ?? from) === name)
      .map((each) => subscriptionItem(id, each, problems)),
    ...connectorItems(id, readers, problems),
    ...folderItem(`${id}/tables`, 'Tables', tableItems),
    ...problems.rest(id),
  ];
  return item({ id, kind: 'node', label: name, description: `PostgreSQL ${version}`, children });
}

function tableItem(id: string, table: MappedTable, problems: Problems): TreeItem {
  const { label, span, partitionOf, isAssumedPublished } = table;
  const facts = [
    describeKey(table),
    describeIdentity(table),
    partitionOf && `partition of ${partitionOf}`,
    isAssumedPublished && 'assumed published',
  ];
  const children = problems.of(id, [ownerKey('table', label)]);
  return item({ id, kind: 'table', label, description: facts.filter(Boolean).join(', '), span, children });
}

function publicationItem(
  parentId: string,
  node: string,
  publication: MappedPublication,
  streams: readonly MappedStream[],
  problems: Problems,
): TreeItem {
  const { name, span, tables } = publication;
  const label = quoteName(name);
  const id = `${parentId}/publication ${label}`;
  const members = tables.map((member) => {
    const memberId = `${id}/table ${member.label}`;
    return item({
      id: memberId,
      kind: 'table',
      label: member.label,
      description: describeMember(member),
      span: member.span,
      target: { table: quoteQualified(member.schema, member.name), path: member.span.file.path, from: node },
      children: problems.of(memberId, [ownerKey('member', name, member.label), ownerKey('table', member.label)]),
    });
  });
  const readers = streams.filter(({ publications }) => publications.includes(name));
  const children = [...problems.of(id, [ownerKey('publication', name)]), ...members];
  return item({
    id,
    kind: 'publication',
    label,
    description: describePublication(publication, readers),
    span,
    children,
  });
}

/** A side bar is narrow, so the readers come first and the default actions go unsaid. */
function describePublication({ actions, isComplete }: MappedPublication, readers: readonly MappedStream[]): string {
  const places = [...groupBy(readers, ({ to }) => to)].map(([to, streams]) => {
    const names = listOf(
      streams.map((each) => (each.subscription ? quoteName(each.subscription) : describeReceiver(each))),
    );
    return to === undefined ? names : `${names} on ${to}`;
  });
  const parts = [
    places.length > 0 && `→ ${places.join('; ')}`,
    actions.length < ACTIONS.length && `(${actions.join(', ') || 'publishes nothing'})`,
    !isComplete && '(may have more tables)',
  ];
  return parts.filter(Boolean).join(' ');
}

function connectorItems(parentId: string, streams: readonly MappedStream[], problems: Problems): TreeItem[] {
  return streams.flatMap(({ connector: label, publications, isEnabled, tables, span }, at) => {
    if (label === undefined) return [];
    const id = `${parentId}/connector ${at}`;
    const description = [...publications.map((name) => `← ${quoteName(name)}`), ...(isEnabled ? [] : ['stopped'])].join(
      ', ',
    );
    const children = [...problems.of(id, [connectorKey(span)]), ...carriedItems(id, tables)];
    return item({ id, kind: 'connector', label, description, span, children });
  });
}

function carriedItems(parentId: string, tables: readonly string[]): TreeItem[] {
  return tables.map((table) => item({ id: `${parentId}/table ${table}`, kind: 'table', label: table }));
}

function subscriptionItem(parentId: string, stream: MappedStream, problems: Problems): TreeItem {
  const { subscription = '', publications, to, isEnabled, tables, span } = stream;
  const label = quoteName(subscription);
  const id = `${parentId}/subscription ${label}`;
  const names = listOf(publications.map(quoteName));
  const source = names && `← ${names}${to === undefined ? '' : ` on ${describeSender(stream)}`}`;
  const description = [source, isEnabled === false && 'disabled'].filter(Boolean).join(', ');
  const children = [...problems.of(id, [ownerKey('subscription', subscription)]), ...carriedItems(id, tables)];
  return item({ id, kind: 'subscription', label, description, span, children });
}
