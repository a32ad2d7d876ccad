// After a switch, the old publisher follows the new one, so that the application can go back with no row lost.
import { listOf } from '../../base/wording';
import { displayName, findColumn, sqlName } from '../../catalog/model/catalog';
import { leavesOf } from '../../catalog/model/membership';
import type { Column, Table } from '../../catalog/model/objects';
import { effectiveIdentity, keyColumnsOf, primaryKeyOf } from '../../catalog/model/write-check';
import { quoteLiteral } from '../../postgres/quote';
import { lacksEquality } from '../../replication/column-types';
import { doBlock, when } from '../plpgsql';
import { runStep, type Step } from '../step';
import { fromSql } from './row-sets';
import { createSlotSql } from './slots';
import { alterSubscriptions, subscriptionOids } from './subscriptions';

export interface StreamBack {
  /** For its publication, subscription and slot. It needs no quotes. */
  readonly name: string;
  /** The subscriber's tables. */
  readonly tables: readonly Table[];
  /** How the publisher reaches the subscriber, with no password. */
  readonly connection: string;
}

/** Whether the subscriber's table can be published to the `old` one without stalling that, or refusing updates itself. */
export function canStreamBack(table: Table, old: Table, version: number): boolean {
  const sent = table.columns.filter(({ generated }) => !generated);
  const isTaken = ({ name }: Column): boolean =>
    findColumn(old, name) !== undefined && !findColumn(old, name)?.generated;
  const identity = effectiveIdentity(table);
  const isFull = identity.kind !== 'key' || needsFull(table);
  const identityColumns = isFull ? table.columns : identity.columns;
  if (!sent.every(isTaken) || (version >= 18 && identityColumns.some(({ generated }) => generated))) return false;
  return leavesOf(old).every((leaf) => {
    const oldIdentity = effectiveIdentity(leaf);
    const key = oldIdentity.kind === 'key' ? oldIdentity.index : primaryKeyOf(leaf);
    if (!key) return isFull && !sent.some(({ type }) => lacksEquality(type));
    return keyColumnsOf(key).every(({ name }) => identityColumns.some((column) => column.name === name));
  });
}

/** All that can fail is done before the pause. The slot comes later, or it would send back what the old stream brings. */
export function prepareStreamBack({ name, tables, connection }: StreamBack): Step[] {
  const publish = `CREATE PUBLICATION ${name} FOR TABLE ${tables.map(fromSql).join(', ')} WITH (publish_via_partition_root = true);`;
  const clearAttempt = when(
    `EXISTS (${subscriptionOids([name])} AND NOT subenabled)`,
    alterSubscriptions([name], 'SET (slot_name = NONE)'),
    `DROP SUBSCRIPTION ${name};`,
  );
  const subscribe = `CREATE SUBSCRIPTION ${name} CONNECTION ${quoteLiteral(connection)} PUBLICATION ${name}
  WITH (enabled = false, create_slot = false, copy_data = false);`;
  return [
    ...giveIdentities(tables),
    runStep(
      'subscriber',
      `DROP PUBLICATION IF EXISTS ${name};\n${publish}`,
      'Publishes the tables for the stream back.',
    ),
    runStep(
      'publisher',
      `${doBlock([clearAttempt])}\n${subscribe}`,
      "Prepares the stream back, and so proves that this server can log in there. It takes a password from its own system user's .pgpass, unless you add one.",
    ),
  ];
}

/** Once published, a table without an identity refuses UPDATE and DELETE. A root and its partitions must agree on FULL. */
function giveIdentities(tables: readonly Table[]): Step[] {
  const lacking = tables
    .filter(needsFull)
    .flatMap(family)
    .filter(({ identity }) => identity.form !== 'full');
  if (lacking.length === 0) return [];
  const sql = lacking.map((table) => `ALTER TABLE ONLY ${sqlName(table)} REPLICA IDENTITY FULL;`).join('\n');
  return [
    runStep(
      'subscriber',
      sql,
      `Without an identity, ${listOf(lacking.map(displayName))} would refuse updates once published.`,
    ),
  ];
}

/** For when the old stream is gone and nothing has written to the subscriber yet. */
export function startStreamBack({ name }: StreamBack): Step[] {
  const slot = createSlotSql({ slot: name, hasFailover: false, isTwoPhase: false });
  return [
    runStep(
      'subscriber',
      slot,
      'Keeps every change from here on for the stream back. It waits for transactions that are open on this server.',
    ),
    runStep('publisher', alterSubscriptions([name], 'ENABLE'), 'From now on the old server follows the new one.'),
  ];
}

function family(table: Table): Table[] {
  return [...new Set([table, ...leavesOf(table)])].filter(({ kind }) => kind === 'table');
}

function needsFull(table: Table): boolean {
  return family(table).some((each) => effectiveIdentity(each).kind !== 'key');
}
