// What the keys of a connector and of an operator's resources do to the server.
import type { Consumer } from '../../project/consumers/config-file';

export interface KeyText {
  /** The value that holds where the key is missing. */
  readonly fallback?: string;
  readonly effect: string;
  readonly trap?: string;
  /** The words that the key takes, with what each does. */
  readonly values?: Readonly<Record<string, string>>;
  /** A page of PostgreSQL's manual. */
  readonly manual: string;
  /** Whether the key shapes the SQL that the consumer sends. */
  readonly showsSql?: boolean;
}

const PUBLICATION = 'logical-replication-publication';
const SLOTS = 'logicaldecoding-explanation';
const PATTERNS =
  'Its entries are regular expressions, separated by commas, that must match the whole name in any letter case.';

const listText = (what: string, name: string, effect: 'keeps' | 'discards', trap: string): KeyText => ({
  effect: `The ${what} whose changes the connector ${effect}, as ${name}. ${PATTERNS}`,
  trap,
  manual: PUBLICATION,
  showsSql: what !== 'columns',
});

const NARROWS_NOTHING =
  'The list changes the publication only under `publication.autocreate.mode=filtered`. Otherwise the server sends ' +
  'just what the publication has, and each table in it needs a replica identity, listed or not.';
const STILL_SENT =
  'The server still sends every column. To keep one on the server, give the publication a column list.';

const CONNECTOR_TEXTS: Readonly<Record<string, KeyText>> = {
  'connector.class': {
    effect:
      "Debezium's connector for PostgreSQL. It takes a snapshot of the tables, and then reads their changes from a replication slot.",
    trap: 'The slot keeps WAL for as long as the connector is down, and outlives a connector that is deleted.',
    manual: SLOTS,
    showsSql: true,
  },
  'plugin.name': {
    fallback: 'decoderbufs',
    effect: 'The output plugin with which the slot is created.',
    values: {
      pgoutput: 'Built into PostgreSQL. It sends what a publication has.',
      decoderbufs: 'Must be installed on the server. It decodes every table, and no publication is created or read.',
    },
    trap: 'A slot keeps the plugin that it was created with.',
    manual: SLOTS,
    showsSql: true,
  },
  'slot.name': {
    fallback: 'debezium',
    effect:
      'The replication slot, which remembers how far the connector has read. A missing one is created, after the publication.',
    trap:
      'The name is unique across all databases of a server. A second reader is refused, and two that take turns each ' +
      'lose changes. A new name leaves the old slot behind, where it keeps WAL until it is dropped.',
    manual: SLOTS,
  },
  'slot.drop.on.stop': {
    fallback: 'false',
    effect: 'When true, an orderly stop drops the slot.',
    trap: 'What is written until the next start then never reaches the connector.',
    manual: SLOTS,
  },
  'slot.failover': {
    fallback: 'false',
    effect:
      'When true, the slot is created so that standbys can keep a copy of it. It needs Debezium 3.0.5 and PostgreSQL 17.',
    trap: 'It counts only when the slot is created, and the standby needs `sync_replication_slots`.',
    manual: SLOTS,
  },
  'publication.name': {
    fallback: 'dbz_publication',
    effect: 'The publication that `pgoutput` reads, and that `publication.autocreate.mode` may create or change.',
    trap: 'The name is sent unquoted: capitals are folded, and a hyphen is a syntax error.',
    manual: PUBLICATION,
    showsSql: true,
  },
  'publication.autocreate.mode': {
    fallback: 'all_tables',
    effect: 'What the connector does to the publication at every start.',
    values: {
      all_tables:
        'Creates a missing one FOR ALL TABLES, whatever the lists say. Each table then needs a replica identity.',
      filtered:
        'Creates it for the captured tables, or runs SET TABLE, which discards its other tables, row filters and column lists.',
      no_tables: 'Creates a missing one empty, for migrations to fill.',
      disabled: 'Changes nothing, and fails if it is missing.',
    },
    trap: 'A published table without a replica identity refuses UPDATE and DELETE, even while the connector is down.',
    manual: PUBLICATION,
    showsSql: true,
  },
  'publish.via.partition.root': {
    fallback: 'false',
    effect:
      "When true, the publication is created so that a partition's changes carry the name of its root. It needs Debezium 3.2.",
    trap: 'A publication that exists is not changed. The table lists must match the name that arrives.',
    manual: 'sql-createpublication',
    showsSql: true,
  },
  'replica.identity.autoset.values': {
    effect:
      'At every start, sets the replica identity of captured tables. An entry is a pattern, a colon, and `FULL`, `DEFAULT`, `NOTHING` or `INDEX name`.',
    trap: 'It overrides what a migration set, and the role must own the table. Names are sent unquoted, so one in mixed case fails.',
    manual: 'sql-altertable',
    showsSql: true,
  },
  'skipped.operations': {
    fallback: 't',
    effect:
      'The changes that the connector discards: `c` for INSERT, `u` for UPDATE, `d` for DELETE and `t` for TRUNCATE, or `none`.',
    trap:
      'Only from Debezium 3.6 does a value narrow what a new publication sends. One that sends UPDATE or DELETE ' +
      'needs replica identities, whatever is skipped.',
    manual: 'sql-createpublication',
    showsSql: true,
  },
  'heartbeat.interval.ms': {
    fallback: '0',
    effect: 'When positive, the connector reports its position this often, and runs `heartbeat.action.query`.',
    trap: 'Without it, a connector whose own tables are quiet confirms nothing, and its slot keeps all the WAL of the server.',
    manual: SLOTS,
  },
  'heartbeat.action.query': {
    effect: 'SQL that the connector runs at each heartbeat, so that it has a change to confirm.',
    trap: 'It runs only under a positive `heartbeat.interval.ms`, and the table that it writes must be in the publication.',
    manual: SLOTS,
  },
  'signal.data.collection': {
    effect: 'The table through which the connector is told to take a snapshot. It is captured without being listed.',
    trap: 'A signal arrives only if the publication has this table.',
    manual: PUBLICATION,
  },
  'snapshot.mode': {
    fallback: 'initial',
    effect: 'When the connector reads the rows that are there already, with a SELECT of each captured table.',
    values: {
      initial: 'At its first start, and then it streams.',
      always: 'At every start, and then it streams.',
      when_needed: 'When it has no position, or the server no longer has that position.',
      no_data: 'Never. It only streams.',
      initial_only: 'At its first start. It never streams, and creates no publication.',
    },
    trap: 'Row security hides rows from that SELECT without an error, while streaming sends them all.',
    manual: SLOTS,
  },
  'database.user': {
    effect: 'The role needs REPLICATION, and SELECT on the captured tables for a snapshot.',
    trap: 'Only a superuser can create a publication FOR ALL TABLES, and only their owner one for named tables.',
    manual: 'logical-replication-security',
  },
  'database.dbname': {
    effect: 'The one database whose changes the slot decodes.',
    trap: 'The slot keeps the WAL of all databases of the server, so a quiet database beside a busy one needs a heartbeat.',
    manual: SLOTS,
  },
  'table.include.list': listText('tables', '`schema.table`', 'keeps', NARROWS_NOTHING),
  'table.exclude.list': listText('tables', '`schema.table`', 'discards', NARROWS_NOTHING),
  'schema.include.list': listText('schemas', 'names', 'keeps', NARROWS_NOTHING),
  'schema.exclude.list': listText('schemas', 'names', 'discards', NARROWS_NOTHING),
  'column.include.list': listText('columns', '`schema.table.column`', 'keeps', STILL_SENT),
  'column.exclude.list': listText('columns', '`schema.table.column`', 'discards', STILL_SENT),
};

const ofPublication = (effect: string, trap?: string): KeyText => ({
  effect,
  trap,
  manual: PUBLICATION,
  showsSql: true,
});
const ofSubscription = (effect: string, trap?: string): KeyText => ({
  effect,
  trap,
  manual: 'logical-replication-subscription',
  showsSql: true,
});

const NEEDS_IDENTITY = 'Each of them then refuses UPDATE and DELETE unless it has a replica identity.';

/** By their paths below `spec`, without the positions in lists. */
const RESOURCE_TEXTS: Readonly<Record<'publication' | 'subscription', Readonly<Record<string, KeyText>>>> = {
  publication: {
    name: ofPublication(
      "The publication's name in PostgreSQL, in this letter case. The operator creates it, or alters one that exists.",
    ),
    dbname: ofPublication('The database in which the publication is created. It has only the tables of that database.'),
    'target.allTables': ofPublication('When true, the publication has every table, later ones too.', NEEDS_IDENTITY),
    'target.objects': ofPublication(
      'The tables and schemas of the publication.',
      'On a publication that exists the operator runs SET, which drops any table that a migration added.',
    ),
    'target.objects.tablesInSchema': ofPublication(
      'Publishes every table of this schema, later ones too. It needs PostgreSQL 15.',
      NEEDS_IDENTITY,
    ),
    'target.objects.table.name': ofPublication(
      'Publishes this table, whose name keeps its letter case.',
      'It then refuses UPDATE and DELETE unless it has a replica identity.',
    ),
    'target.objects.table.schema': ofPublication("The table's schema. Without it, the search path decides."),
    'target.objects.table.only': ofPublication('When true, the tables that inherit from this one are left out.'),
    'target.objects.table.columns': ofPublication(
      'Sends only these columns. It needs PostgreSQL 15.',
      'A list that lacks a column of the replica identity makes UPDATE and DELETE fail on the publisher.',
    ),
    parameters: ofPublication('The options of CREATE PUBLICATION … WITH.'),
  },
  subscription: {
    name: ofSubscription(
      "The subscription's name in PostgreSQL, and by default that of its slot on the publisher.",
      "A slot's name is unique across all databases of the publisher.",
    ),
    dbname: ofSubscription('The database that gets the rows.', 'Its tables must exist first: DDL is not replicated.'),
    publicationName: ofSubscription(
      'The publication to read on the publisher.',
      'A table that is published later is not copied until a REFRESH PUBLICATION.',
    ),
    publicationDBName: ofSubscription("The publisher's database, in place of the one in the external cluster's entry."),
    externalClusterName: ofSubscription(
      "The entry of the Cluster's `externalClusters` that says how to reach the publisher.",
    ),
    parameters: ofSubscription('The options of CREATE SUBSCRIPTION … WITH.'),
  },
};

export function keyTextOf({ kind }: Consumer, key: string): KeyText | undefined {
  const [texts, name] =
    kind === 'connector'
      ? [CONNECTOR_TEXTS, key.replace('.whitelist', '.include.list').replace('.blacklist', '.exclude.list')]
      : [RESOURCE_TEXTS[kind], /^spec\.(.*)/.exec(key)?.[1]?.replace(/\.\d+/g, '') ?? ''];
  return Object.hasOwn(texts, name) ? texts[name] : undefined;
}
