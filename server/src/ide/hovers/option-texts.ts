import { type Guide, THROUGHPUT } from './markdown';

/** What an option does, and what goes wrong with it, on one version. */
interface OptionText {
  readonly effect: string;
  readonly trap: string;
  readonly guide?: Guide;
}

export type OptionTexts = Readonly<Record<string, (version: number) => OptionText>>;

export const PUBLICATION_TEXTS: OptionTexts = {
  publish: (version) => ({
    effect:
      'Which of `insert`, `update`, `delete` and `truncate` pgoutput sends. The others are still decoded, and then dropped.',
    trap:
      'With `update` or `delete`, a table that has no replica identity refuses those statements on the publisher, ' +
      'even while nobody subscribes. The initial copy ignores this option.' +
      (version >= 15
        ? ' An UPDATE that crosses a row filter is sent as an INSERT or a DELETE even if those are left out.'
        : ''),
    guide: THROUGHPUT,
  }),
  publish_via_partition_root: (version) => ({
    effect:
      `When true, a partition's changes travel under the name${version >= 15 ? ', row filter and column list' : ''} of its topmost ` +
      'published ancestor, so the subscriber may be partitioned differently, or not at all. When false, it needs a table ' +
      'for each partition, and a refresh for each new one.',
    trap:
      'When true, a TRUNCATE of a single partition is not sent. Either way each partition needs a replica identity of its own, ' +
      'and one apply worker applies them all.',
    guide: THROUGHPUT,
  }),
  publish_generated_columns: () => ({
    effect:
      'With `stored`, stored generated columns are sent like any other. A column list outranks this; virtual ones are never sent.',
    trap:
      'The subscriber must then have them as ordinary columns. With `none`, a generated column in the replica identity ' +
      '(under FULL, any) that no column list names makes UPDATE and DELETE fail on the publisher.',
  }),
};

export const SUBSCRIPTION_TEXTS: OptionTexts = {
  connect: () => ({
    effect:
      'With `false` the command contacts nobody, so it can run in a transaction. `create_slot`, `enabled` and `copy_data` become false too.',
    trap: 'The subscription then knows no table. Create its slot, ENABLE it and REFRESH PUBLICATION, or it applies nothing.',
  }),
  create_slot: () => ({
    effect:
      'Sends `CREATE_REPLICATION_SLOT … LOGICAL pgoutput`. From then on the publisher keeps all WAL that the subscriber has not confirmed.',
    trap:
      "It cannot run in a transaction, and waits for the publisher's open write transactions. " +
      'If both databases are in one cluster it waits for itself for ever: create the slot first and pass `false`.',
  }),
  enabled: () => ({
    effect: 'Starts the apply worker, which sends `START_REPLICATION` for the slot.',
    trap: "A disabled subscription's slot keeps WAL until the publisher's disk fills or `max_slot_wal_keep_size` gives the slot up.",
  }),
  copy_data: (version) => ({
    effect:
      'Each table that is new to the subscription is first copied with `COPY`, by a sync worker with a slot of its own.',
    trap:
      'The copy ignores `publish` and does not empty the table, so rows that are already there collide. With `false`, existing rows never arrive.' +
      (version < 15 ? ' On this version the copy also ignores row filters and column lists.' : ''),
  }),
  slot_name: () => ({
    effect:
      "The publisher's slot to stream from: up to 63 of `a-z`, `0-9` and `_`, unique in the publisher's whole cluster. `NONE` lets go of it.",
    trap: 'Changing it neither renames nor drops a slot. After `NONE`, DROP SUBSCRIPTION leaves the slot behind, holding WAL.',
  }),
  synchronous_commit: () => ({
    effect:
      'Whether the apply worker waits for its own commits. `off` loses nothing: the publisher is told only what is flushed, and sends the rest again after a crash.',
    trap: 'Any other value makes the one apply worker wait for the disk on every transaction. It pays only if the subscriber is a synchronous standby of the publisher, or has its own.',
    guide: THROUGHPUT,
  }),
  binary: (version) => ({
    effect: `Values travel in each type's send format, which saves printing and parsing them. ${version >= 16 ? 'The initial copy does too, from a publisher of 16 or later.' : 'The initial copy is still text.'}`,
    trap: 'Types must then match exactly: `integer` into `bigint` works as text, and stalls the subscription in binary.',
    guide: THROUGHPUT,
  }),
  streaming: (version) => ({
    effect:
      'With `off`, a transaction that outgrows `logical_decoding_work_mem` spills to disk on the publisher and is sent after it commits. ' +
      'With `on` it is sent in pieces while it runs, and waits in files on the subscriber. ' +
      'With `parallel`, from 16 on both sides, an extra worker applies it as it arrives.',
    trap:
      (version >= 16 ? '`parallel`' : 'Streaming') +
      ' only helps transactions large enough to be streamed. Small ones are still applied by one worker, one after another.',
    guide: THROUGHPUT,
  }),
  two_phase: () => ({
    effect:
      'A prepared transaction is sent at PREPARE and prepared on the subscriber too, in place of arriving whole at COMMIT PREPARED.',
    trap: 'The subscriber needs `max_prepared_transactions` above 0. It takes effect once every table is copied, and from then on a refresh needs `copy_data = false`.',
  }),
  disable_on_error: () => ({
    effect:
      'An error disables the subscription. Otherwise the worker starts again every few seconds and meets the same change.',
    trap: "A walsender's error on a change counts too, but an apply worker that cannot connect or start its stream keeps trying. Nothing enables the subscription again, and its slot keeps WAL in the meantime.",
  }),
  origin: () => ({
    effect:
      'With `none` the walsender leaves out changes that themselves arrived by replication, which breaks a loop between two nodes. `any` sends them on.',
    trap: 'A two-way pair needs `none` on both sides. In a chain, `none` withholds what the middle node received. The initial copy takes every row, whatever its origin.',
  }),
  password_required: () => ({
    effect:
      'An owner who is not a superuser must authenticate with a password, and it must be in the connection string.',
    trap: 'A password file does not count. The option is ignored while a superuser owns the subscription, and only a superuser can turn it off.',
  }),
  run_as_owner: () => ({
    effect: "With `true`, changes are applied as the subscription's owner. With `false`, as the owner of each table.",
    trap: "With `true`, whoever owns a table can run code as the subscription's owner, through a trigger.",
  }),
  failover: () => ({
    effect:
      "Marks the slot to be copied to the publisher's standbys, so that the subscription can go on after a promotion.",
    trap: 'A standby copies the slot only while `sync_replication_slots` is on there, or each time that it runs `pg_sync_replication_slots()`. Without `synchronized_standby_slots` on the primary, the subscriber can get ahead of the standby.',
  }),
  refresh: () => ({
    effect: "Fetches the publications' tables at once, as REFRESH PUBLICATION does.",
    trap: 'With `true` the subscription must be enabled, and the command cannot run in a transaction. With `false`, changes to new tables are dropped until a refresh, and one to a table that the subscriber lacks stalls the subscription.',
  }),
  lsn: () => ({
    effect:
      "The apply worker skips the one transaction that finishes at this position. The subscriber's log names it in the error's context; `NONE` takes it back.",
    trap: 'Every change of that transaction is lost, not only the one that failed. It does not get past an error in the walsender, such as a row filter that raises.',
  }),
};

export const PGOUTPUT_TEXTS: OptionTexts = {
  proto_version: (version) => ({
    effect: `The message format. This server speaks up to ${Math.min(version - 12, 4)}: 2 adds streaming (from 14), 3 two-phase commit (15) and 4 parallel apply (16).`,
    trap: "A higher number turns nothing on by itself. pgoutput's output is binary, so only the `_binary_changes` functions can return it.",
  }),
  publication_names: (version) => ({
    effect: `The publications to send, separated by commas. Names fold to lower case unless they are in double quotes.${version >= 15 ? ' Their row filters are ORed.' : ''}`,
    trap:
      'Each change is judged by the publications as they were when it was written. One that did not exist yet ' +
      (version >= 18
        ? 'is skipped, and its changes are lost.'
        : 'raises `publication "…" does not exist`, on every retry.'),
  }),
  binary: () => ({
    effect:
      "Column values come in each type's send format, not as text. The messages around them are binary either way.",
    trap: 'A type without a send function still comes as text, so a reader must look at the marker before each value.',
  }),
  messages: () => ({
    effect: 'Also sends what `pg_logical_emit_message` wrote to the WAL.',
    trap: 'Publications do not select them: every message of the database is sent. A non-transactional one is sent even if its transaction rolls back.',
  }),
  streaming: () => ({
    effect:
      'A transaction that outgrows `logical_decoding_work_mem` is sent in pieces before it commits, in place of spilling to disk. It needs `proto_version` 2. ' +
      '`parallel` (from 16) needs 4, and adds the position and time of an abort.',
    trap: 'The reader must hold the pieces back, or undo them on an abort. It only helps transactions large enough to be streamed, and decoding stays in one process.',
    guide: THROUGHPUT,
  }),
  two_phase: () => ({
    effect: 'A prepared transaction is sent at PREPARE, and its commit or rollback later. It needs `proto_version` 3.',
    trap: 'Asking once, even in a peek, turns two-phase decoding on for the slot and leaves it on.',
  }),
  origin: () => ({
    effect: 'With `none`, changes that carry a replication origin are left out. `any` sends them.',
    trap: 'On a node that is itself a subscriber, `none` hides everything that it received.',
  }),
};
