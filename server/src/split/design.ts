import { encloses } from '../base/source';
import { listOf } from '../base/wording';
import { columnList, displayName } from '../catalog/model/catalog';
import type { Column, Publication, PublicationTable, Subscription, Table } from '../catalog/model/objects';
import { filterOnOneLine } from '../changes/publication-tables';
import { type Action, ACTIONS } from '../postgres/options';
import { quoteLiteral, quoteName } from '../postgres/quote';
import { publishedActions } from '../replication/published';
import type { Finding } from '../review/finding';
import { chooseKey, type SplitKey } from './buckets';
import type { ChosenConnection } from './connection';
import { nameWays, type Way } from './names';
import { refuse, refuseUnseen } from './refusal';
import type { Route } from './route';
import type { TableToSplit } from './table';

/** Every decision behind a script. */
export interface Design extends TableToSplit, Route {
  readonly ways: readonly Way[];
  readonly key: SplitKey;
  /** The condition that rows must meet besides being in a bucket. */
  readonly filter: string | undefined;
  readonly columns: readonly Column[] | undefined;
  /** Never TRUNCATE, which ignores filters. */
  readonly actions: readonly Action[];
  readonly connection: ChosenConnection;
  /** The options that the new subscriptions take over from the old one, as `name = value`. */
  readonly options: readonly string[];
}

const FIRST_WITH_FILTERS = 15;
const OWN_OPTIONS = new Set(['connect', 'create_slot', 'enabled', 'copy_data', 'slot_name']);

export function designSplit(
  subject: TableToSplit,
  route: Route,
  request: { ways: number; connection: ChosenConnection },
  findings: readonly Finding[],
): Design {
  const { topology, publisher, table } = subject;
  const { publicationTables, old, subscriber } = route;
  const oddNode = [publisher.node, route.node].find((node) => !/^[^\s\p{Cc}]+$/u.test(node));
  if (oddNode !== undefined)
    refuse(`${JSON.stringify(oddNode)} is not a name for a node: a directive takes one word. Choose another.`);
  refuseOldVersions(subject, route);
  refuseFaults(publicationTables, findings);
  refuseMixedShapes(publicationTables);
  const [model] = publicationTables;
  const actions = (model ? publishedActions(model.publication) : ACTIONS).filter((action) => action !== 'truncate');
  if (actions.length === 0)
    refuse(
      `No INSERT, UPDATE or DELETE of ${displayName(table)} is published, so there is nothing to split. Publish one of them first.`,
    );

  const target = subscriber?.table(table.schema.name, table.name);
  if (subscriber?.lacksTable(table.schema.name, table.name)) {
    refuse(`The node ${quoteName(route.node)} has no table ${displayName(table)}. Create it there first.`);
  }
  const changesRows = actions.some((action) => action !== 'insert');
  return {
    ...subject,
    ...route,
    ways: nameWays(topology, table, request.ways, old ? [old.name, old.slot] : []),
    key: chooseKey(table, publisher, changesRows ? (target?.indexesKnown ? target : table) : undefined),
    filter: keptFilter(publicationTables),
    columns: model?.columns,
    actions,
    connection: request.connection,
    options: keptOptions(old?.subscription),
  };
}

/** How many more slots, walsenders and workers the split takes. A first copy needs one besides. */
export function needs({ ways, old }: Design): number {
  return ways.length + (old ? 0 : 1);
}

/** The options of a publication that sends these actions, and otherwise sends the table as `model` does. */
export function publicationOptions(table: Table, model: Publication | undefined, actions: readonly Action[]): string {
  return [
    `publish = '${actions.filter((action) => action !== 'truncate').join(', ')}'`,
    ...(table.isPartitioned ? ['publish_via_partition_root = true'] : []),
    ...(model?.generatedColumns.value ? ['publish_generated_columns = stored'] : []),
  ].join(', ');
}

function refuseOldVersions({ topology, publisher }: TableToSplit, { subscriber, node }: Route): void {
  if (publisher.version < FIRST_WITH_FILTERS) {
    refuse(
      `A split needs row filters, which came with PostgreSQL 15, and the publisher runs ${publisher.version}. Upgrade it first.`,
    );
  }
  const version = subscriber?.version ?? topology.deployment.plan.options.versionOf(node);
  if (version < FIRST_WITH_FILTERS) {
    refuse(
      `The subscriber runs PostgreSQL ${version}, whose initial copy ignores row filters: each subscription would copy every row. Upgrade it to 15 or later first.`,
    );
  }
}

/** What is wrong with the table's filter or column list would be wrong in each new publication. */
function refuseFaults(publicationTables: readonly PublicationTable[], findings: readonly Finding[]): void {
  for (const { publication, item, table } of publicationTables) {
    const fault = findings.find(
      ({ rule, severity, span }) => encloses(item.span, span) && (severity === 'error' || rule.startsWith('filter-')),
    );
    if (fault)
      refuse(`${fault.message} Fix ${fault.rule} on ${displayName(table)} in ${quoteName(publication.name)} first.`);
  }
}

export function refuseMixedShapes(publicationTables: readonly PublicationTable[]): void {
  const shapes = publicationTables.map(({ publication, columns }) =>
    [publishedActions(publication), columnList(columns ?? []), publication.generatedColumns.value].join(' '),
  );
  if (new Set(shapes).size > 1) {
    const names = publicationTables.map(({ publication }) => quoteName(publication.name));
    refuse(
      `${listOf(names)} send this table with different actions or columns, which one set of filters cannot keep. Make them agree first.`,
    );
  }
}

/** A subscription gets the rows that pass the filter of any of its publications. */
export function keptFilter(publicationTables: readonly PublicationTable[]): string | undefined {
  const conditions = publicationTables.flatMap((publicationTable) => filterOf(publicationTable) ?? []);
  if (conditions.length < publicationTables.length) return undefined;
  return conditions.length > 1 ? conditions.map((condition) => `(${condition})`).join(' OR ') : conditions[0];
}

export function filterOf(publicationTable: PublicationTable): string | undefined {
  const reason = `The row filter in ${quoteName(publicationTable.publication.name)} is built by EXECUTE, so it cannot be carried over.`;
  return publicationTable.filter && (filterOnOneLine(publicationTable) ?? refuseUnseen(reason, 'Write it out'));
}

function keptOptions(subscription: Subscription | undefined): string[] {
  return Object.entries(subscription?.options ?? {}).flatMap(([name, setting]) =>
    setting && !OWN_OPTIONS.has(name) ? `${name} = ${optionValue(setting.value)}` : [],
  );
}

function optionValue(value: string): string {
  return /^(?:true|false)$/.test(value) || quoteName(value) === value ? value : quoteLiteral(value);
}
