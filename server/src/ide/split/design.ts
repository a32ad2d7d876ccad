import { columnList, displayName } from '../../catalog/catalog';
import type { Action, Column, Listing, Subscription } from '../../catalog/model';
import { ACTIONS } from '../../catalog/options';
import type { Finding } from '../../review/finding';
import { listOf } from '../../rules/wording';
import { encloses } from '../../sql/source';
import { quoteLiteral, quoteName } from '../../sql/quote';
import { actionsOf, filterOnOneLine } from '../wording';
import { chooseKey, type SplitKey } from './buckets';
import { chooseConnection, type Connection } from './connection';
import { nameWays, type Way } from './names';
import { refuse } from './refusal';
import type { Route } from './route';
import type { Subject } from './table';

/** Every decision behind a script. */
export interface Design extends Subject, Route {
  readonly ways: readonly Way[];
  readonly key: SplitKey;
  /** The condition that rows must meet besides being in a bucket. */
  readonly filter: string | undefined;
  readonly columns: readonly Column[] | undefined;
  /** Never TRUNCATE, which ignores filters. */
  readonly actions: readonly Action[];
  readonly connection: Connection;
  /** Those of the old subscription that the new ones take over, as `name = value`. */
  readonly options: readonly string[];
}

const FIRST_WITH_FILTERS = 15;
const OWN_OPTIONS = new Set(['connect', 'create_slot', 'enabled', 'copy_data', 'slot_name']);

export function designSplit(
  subject: Subject,
  route: Route,
  request: { ways: number; connection?: string },
  findings: readonly Finding[],
): Design {
  const { topology, publisher, table } = subject;
  const { listings, old, subscriber } = route;
  const oddNode = [publisher.node, route.node].find((node) => !/^[^\s\p{Cc}]+$/u.test(node));
  if (oddNode !== undefined) refuse(`${JSON.stringify(oddNode)} is not a name for a node: a directive takes one word.`);
  refuseOldVersions(subject, route);
  refuseFaults(listings, findings);
  const [model] = listings;
  const actions = (model ? actionsOf(model.publication) : ACTIONS).filter((action) => action !== 'truncate');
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
    filter: keptFilter(listings),
    columns: model?.columns,
    actions,
    connection: chooseConnection(request.connection, old?.subscription, publisher.node),
    options: keptOptions(old?.subscription),
  };
}

function refuseOldVersions({ topology, publisher }: Subject, { subscriber, node }: Route): void {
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

/** What is wrong with a listing would be wrong with each copy of it. */
function refuseFaults(listings: readonly Listing[], findings: readonly Finding[]): void {
  for (const { publication, item, table } of listings) {
    const fault = findings.find(
      ({ rule, severity, span }) => encloses(item.span, span) && (severity === 'error' || rule.startsWith('filter-')),
    );
    if (fault)
      refuse(`Fix ${fault.rule} on ${displayName(table)} in ${quoteName(publication.name)} first. ${fault.message}`);
  }
  const shapes = listings.map(({ publication, columns }) =>
    [actionsOf(publication), columnList(columns ?? []), publication.generatedColumns.value].join(' '),
  );
  if (new Set(shapes).size > 1) {
    const names = listings.map(({ publication }) => quoteName(publication.name));
    refuse(`${listOf(names)} send this table with different actions or columns, which one set of filters cannot keep.`);
  }
}

/** A subscription gets the rows that pass the filter of any of its publications. */
function keptFilter(listings: readonly Listing[]): string | undefined {
  if (listings.length === 0 || listings.some(({ filter }) => !filter)) return undefined;
  const conditions = listings.map(
    (listing) =>
      filterOnOneLine(listing) ??
      refuse(
        `The row filter in ${quoteName(listing.publication.name)} is built by EXECUTE, so it cannot be carried over.`,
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
