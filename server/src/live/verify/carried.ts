import { groupBy } from '../../base/collections';
import { listOf } from '../../base/wording';
import { lineageOf } from '../../catalog/model/membership';
import { filterOnOneLine } from '../../changes/publication-tables';
import type { QualifiedName } from '../../postgres/database-object';
import { quoteName, quoteQualified } from '../../postgres/quote';
import type { Side } from '../../postgres/sides';
import { publishedActions } from '../../replication/published';
import type { Link, TableFlow } from '../../replication/topology';
import type { SubscriptionFacts } from '../../rules/server/facts';
import type { LiveServer } from '../../rules/server/pair-rule';
import type { DifferenceKind } from '../../rules/verify/rows-differ';

/** What the subscriber should have of one table, by all of its subscriptions to the publisher. */
export interface CarriedTable extends QualifiedName {
  /** The quoted name, with its schema. */
  readonly label: string;
  readonly flows: readonly TableFlow[];
  readonly subscriptions: readonly SubscriptionFacts[];
  /** The publisher's subscriptions that carry the table back. */
  readonly returning: readonly SubscriptionFacts[];
  /** The subscriptions that have not picked the table up. */
  readonly unrefreshed: readonly SubscriptionFacts[];
  readonly isBeingCopied: boolean;
  readonly filter: string | undefined;
  sends(column: { name: string; isGenerated: boolean }): boolean;
  /** The kinds of difference that the streams do not prevent, each with the reason. */
  readonly excused: Readonly<Partial<Record<DifferenceKind, string>>>;
}

const PREVENTED_BY = [
  ['missing', 'insert'],
  ['changed', 'update'],
  ['extra', 'delete'],
] as const;

export const labelOf = ({ schema, name }: QualifiedName): string => quoteQualified(schema, name);

/** In the order of their names. */
export function carriedTables({ subscriber }: Record<Side, LiveServer>, links: readonly Link[]): CarriedTable[] {
  const linked = new Set(links.map(({ subscription }) => subscription.name));
  const { subscriptions } = subscriber.facts;
  const [receivers, returners] = [byTable(subscriptions), byTable(subscriber.readers)];
  const copying = new Set(
    subscriptions.flatMap(({ tables }) => tables.filter(({ copy }) => copy === 'pending').map(labelOf)),
  );
  const otherFillers = fillersOf(
    subscriber,
    subscriptions.filter(({ name }) => !linked.has(name)),
  );
  const flowsByTable = groupBy(links.flatMap(({ flows }) => flows).filter(carriesRows), ({ table }) => table);
  const tables = [...flowsByTable].map(([{ schema, name }, flows]): CarriedTable => {
    const label = labelOf({ schema: schema.name, name });
    const own = subscriptions.filter((each) => flows.some(({ link }) => link.subscription.name === each.name));
    const returning = returners(label);
    const filter = filterOf(flows);
    const others = otherFillers(flows[0]);
    return {
      schema: schema.name,
      name,
      label,
      flows,
      subscriptions: own,
      returning,
      unrefreshed: own.filter((each) => !receivers(label).includes(each)),
      isBeingCopied: copying.has(label),
      filter,
      sends: (column) => flows.every((flow) => sends(flow, column)),
      excused: {
        ...(others.length > 0 && { extra: `${listOf(others.map(quoteName))} also fills the table` }),
        ...(returning.length > 0 && filter !== undefined && { extra: 'the subscriber has rows of its own' }),
        ...unpublishedActions(flows),
      },
    };
  });
  return tables.sort((a, b) => (a.label < b.label ? -1 : 1));
}

/** The model lets a root without partitions stand for its future ones. */
function carriesRows({ table, sources }: TableFlow): boolean {
  return !table.isPartitioned || sources.some(({ publication }) => publication.viaRoot.value);
}

function byTable(subscriptions: readonly SubscriptionFacts[]): (label: string) => SubscriptionFacts[] {
  const entries = subscriptions.flatMap((subscription) =>
    subscription.tables.map((table) => ({ subscription, table })),
  );
  const groups = groupBy(entries, ({ table }) => labelOf(table));
  return (label) => groups.get(label)?.map(({ subscription }) => subscription) ?? [];
}

/** Names those of the subscriptions that write to a flow's table, to a partition of it or to its root. */
function fillersOf(
  { catalog }: LiveServer,
  subscriptions: readonly SubscriptionFacts[],
): (flow: TableFlow) => string[] {
  const reach = subscriptions.map(({ name, tables }) => {
    const filled = tables.flatMap((table) => catalog.table(table.schema, table.name) ?? []);
    return { name, filled: new Set(filled), above: new Set(filled.flatMap(lineageOf)) };
  });
  return ({ target }) =>
    reach
      .filter(
        ({ filled, above }) => target && (above.has(target) || lineageOf(target).some((each) => filled.has(each))),
      )
      .map(({ name }) => name);
}

/** A row arrives if it passes the filter of any publication that sends inserts. */
function filterOf(flows: readonly TableFlow[]): string | undefined {
  const sources = flows.flatMap((flow) => flow.sources);
  const inserting = sources.filter(({ publication }) => publishedActions(publication).includes('insert'));
  const filters = (inserting.length > 0 ? inserting : sources).map(
    ({ filter, publicationTable }) => filter && publicationTable && filterOnOneLine(publicationTable),
  );
  return filters.every((filter) => filter !== undefined)
    ? filters.map((filter) => `(${filter})`).join(' OR ')
    : undefined;
}

function sends({ sources, publisher }: TableFlow, column: { name: string; isGenerated: boolean }): boolean {
  return sources.every(({ publication, publicationTable }) =>
    publicationTable?.columns
      ? publicationTable.columns.some(({ name }) => name === column.name)
      : !column.isGenerated || (publisher.version >= 18 && publication.generatedColumns.value),
  );
}

function unpublishedActions(flows: readonly TableFlow[]): CarriedTable['excused'] {
  const unpublished = PREVENTED_BY.filter(([, action]) =>
    flows.some(({ sources }) => !sources.some(({ publication }) => publishedActions(publication).includes(action))),
  );
  return Object.fromEntries(unpublished.map(([kind, action]) => [kind, `${action.toUpperCase()} is not published`]));
}
