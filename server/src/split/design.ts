import { encloses } from '../base/source';
import { listOf } from '../base/wording';
import { columnList, displayName } from '../catalog/model/catalog';
import type { Column, PublicationTable, Subscription } from '../catalog/model/objects';
import { filterOnOneLine } from '../changes/publication-tables';
import { type Action, ACTIONS } from '../postgres/options';
import { quoteLiteral, quoteName } from '../postgres/quote';
import { publishedActions } from '../replication/published';
import type { Finding } from '../review/finding';
import { chooseKey, type SplitKey } from './buckets';
import { chooseConnection, type ChosenConnection } from './connection';
import { nameWays, type Way } from './names';
import { refuse } from './refusal';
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
  request: { ways: number; connection?: string },
  findings: readonly Finding[],
): Design {
  const { topology, publisher, table } = subject;
  const { publicationTables, old, subscriber } = route;
  const oddNode = [publisher.node, route.node].find((node) => !/^[^\s\p{Cc}]+$/u.test(node));
  if (oddNode !== undefined) refuse(`${JSON.stringify(oddNode)} is not a name for a node: a directive takes one word.`);
  refuseOldVersions(subject, route);
  refuseFaults(publicationTables, findings);
  const [model] = publicationTables;
  const actions = (model ? publishedActions(model.publication) : ACTIONS).filter((action) => action !== 'truncate');
  if (actions.length === 0)
    refuse(`No INSERT, UPDATE or DELETE of ${displayName(table)} is published, so there is nothing to split.`);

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
    connection: chooseConnection(request.connection, old?.subscription, publisher.node),
    options: keptOptions(old?.subscription),
  };
}

function refuseOldVersions({ topology, publisher }: TableToSplit, { subscriber, node }: Route): void {
  if (publisher.version < FIRST_WITH_FILTERS) {
    refuse(`A split needs row filters, which came with PostgreSQL 15, and the publisher runs ${publisher.version}.`);
  }
  const version = subscriber?.version ?? topology.deployment.plan.options.versionOf(node);
  if (version < FIRST_WITH_FILTERS) {
    refuse(
      `The subscriber runs PostgreSQL ${version}, whose initial copy ignores row filters: each subscription would copy every row. A split needs 15.`,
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
      refuse(`Fix ${fault.rule} on ${displayName(table)} in ${quoteName(publication.name)} first. ${fault.message}`);
  }
  const shapes = publicationTables.map(({ publication, columns }) =>
    [publishedActions(publication), columnList(columns ?? []), publication.generatedColumns.value].join(' '),
  );
  if (new Set(shapes).size > 1) {
    const names = publicationTables.map(({ publication }) => quoteName(publication.name));
    refuse(`${listOf(names)} send this table with different actions or columns, which one set of filters cannot keep.`);
  }
}

/** A subscription gets the rows that pass the filter of any of its publications. */
function keptFilter(publicationTables: readonly PublicationTable[]): string | undefined {
  if (publicationTables.length === 0 || publicationTables.some(({ filter }) => !filter)) return undefined;
  const conditions = publicationTables.map(
    (publicationTable) =>
      filterOnOneLine(publicationTable) ??
      refuse(
        `The row filter in ${quoteName(publicationTable.publication.name)} is built by EXECUTE, so it cannot be carried over.`,
      ),
  );
  return conditions.length > 1 ? conditions.map((condition) => `(${condition})`).join(' OR ') : conditions[0];
}

function keptOptions(subscription: Subscription | undefined): string[] {
  return Object.entries(subscription?.options ?? {}).flatMap(([name, setting]) =>
    setting && !OWN_OPTIONS.has(name) ? `${name} = ${optionValue(setting.value)}` : [],
  );
}

function optionValue(value: string): string {
  return /^(?:true|false)$/.test(value) || quoteName(value) === value ? value : quoteLiteral(value);
}
