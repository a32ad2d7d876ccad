import { columnList, displayName } from '../../catalog/model/catalog';
import { doBlock, when } from '../../changes/plpgsql';
import { tableSql } from '../../changes/publication-tables';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import { type Design, needs } from '../design';
import type { OldSubscription } from '../route';
import { literals, regclass, stopAtAny, stopIf, subscriptionsNamed, withPartitions, withRelatives } from '../sql';
import { FROM_SERVERS, NAME_IN_USE } from './advice';
import { subscriberHasRoom } from './room';
import { connectionWorks, publicationsAsPlanned } from './trial-subscriptions';

/** The options that decide which rows arrive, and whether they go on arriving. */
const VITAL_OPTIONS = [
  { name: 'origin', column: 'suborigin', usual: 'any', since: 16 },
  { name: 'run_as_owner', column: 'subrunasowner', usual: 'false', since: 16 },
  { name: 'failover', column: 'subfailover', usual: 'false', since: 17 },
];

/** SQL that changes nothing, and fails unless the subscriber is as the plan takes it to be. */
export function checkSubscriber(design: Design): string {
  const { old, ways } = design;
  const names = subscriptionsNamed(...ways.map(({ subscription }) => subscription));
  const checks = [
    isSubscriber(design),
    ...(old ? asPlanned(design, old) : readyToCopy(design)),
    stopAtAny(`SELECT subname FROM ${names}`, NAME_IN_USE),
    ...subscriberHasRoom(needs(design)),
    ...(design.actions.some((action) => action !== 'insert') ? [keysStayTogether(design)] : []),
  ];
  return [doBlock(checks), old ? publicationsAsPlanned(design, old) : connectionWorks(design)].join('\n');
}

/** A PL/pgSQL statement that fails on another node. */
export function isSubscriber({ node, table, old }: Pick<Design, 'node' | 'table' | 'old'>): string {
  return old
    ? stopIf(
        `NOT EXISTS (SELECT FROM ${subscriptionsNamed(old.name)})`,
        `This is not ${node}: it has no subscription ${quoteName(old.name)}.`,
      )
    : stopIf(`${regclass(table)} IS NULL`, `This is not ${node}: it has no table ${displayName(table)}.`);
}

function asPlanned({ table, publicationTables }: Design, { name, slot, subscription }: OldSubscription): string[] {
  const publications = literals(publicationTables.map(({ publication }) => publication.name));
  const exists = (condition: string): string =>
    `EXISTS (SELECT FROM ${subscriptionsNamed(name)}\n    AND ${condition})`;
  const stream = `subenabled AND subslotname = ${quoteLiteral(slot)} AND subpublications @> ARRAY[${publications}]
    AND oid IN (SELECT srsubid FROM pg_subscription_rel WHERE srrelid = ${regclass(table)})`;
  return [
    stopIf(
      `NOT ${exists(stream)}`,
      `No enabled subscription ${quoteName(name)} receives ${displayName(table)} through the slot and publications that this script expects. ${FROM_SERVERS}`,
    ),
    // PL/pgSQL looks for a column only when it gets there.
    ...VITAL_OPTIONS.map(({ name: option, column, usual, since }) =>
      when(
        `current_setting('server_version_num')::int >= ${since}0000`,
        stopIf(
          exists(`lower(${column}::text) <> ${quoteLiteral(subscription?.options[option]?.value ?? usual)}`),
          `The option ${option} of ${quoteName(name)} is not as this script expects. ${FROM_SERVERS}`,
        ),
      ),
    ),
  ];
}

function readyToCopy({ table, node }: Design): string[] {
  const name = displayName(table);
  return [
    stopAtAny(
      `SELECT subname FROM pg_subscription JOIN pg_subscription_rel ON srsubid = oid\nWHERE srrelid IN ${withRelatives(table)}`,
      `A subscription already receives ${name}. Name it when you plan the split, to get a hand-over.`,
    ),
    stopIf(
      `EXISTS (SELECT FROM ${tableSql(table)})`,
      `${name} has rows here, and the copy needs it empty. If this really is ${node}, move them away first.`,
    ),
    stopIf(
      "current_setting('max_sync_workers_per_subscription') = '0'",
      'max_sync_workers_per_subscription is 0, so nothing can be copied. Raise it and reload.',
    ),
  ];
}

/** The planner asks the same of the keys that it knows. */
function keysStayTogether({ table, key }: Design): string {
  return stopAtAny(
    `SELECT indexrelid::regclass FROM pg_index
WHERE (indisunique OR indisexclusion) AND indimmediate
  AND indrelid IN ${withPartitions(table)}
  AND NOT ARRAY[${literals(key.columns.map(({ name }) => name))}] <@ ARRAY(
    SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1]))`,
    `A unique key of ${displayName(table)} does not include (${columnList(key.columns)}), so the new subscriptions could stall on it. ${FROM_SERVERS}`,
  );
}
