// What the sampler reads from servers. Recordings store exactly this, so a new field must be optional.
// Log sequence numbers are byte offsets, and times are milliseconds since 1970.
import * as v from 'valibot';
import { maybeNumber, maybeText, number, type PublisherFacts, type SubscriberFacts, table } from './facts';

/** Evidence that the server refused to give. */
const unread = v.object({ what: v.string(), reason: v.string() });

/** How many looks found a process in each wait event, or `Running`, or `Hidden`. In the others it was absent. */
const waits = v.record(v.string(), number);

const blocker = v.object({
  pid: number,
  user: maybeText,
  application: maybeText,
  state: maybeText,
  transactionSeconds: maybeNumber,
  transactionStart: v.optional(maybeNumber),
  /** `rows`: it has changed rows. `maybe`: it has a transaction id, which DDL takes but so does an exclusive lock. */
  writes: v.optional(v.picklist(['rows', 'maybe', 'none'])),
  /** A prepared transaction's identifier. */
  gid: v.optional(maybeText),
});

const process = v.object({
  pid: number,
  /** Tells a process from a later one with the same pid. */
  startedAt: maybeNumber,
  /** Nanoseconds on a core, and nanoseconds waiting for one. */
  schedstat: v.nullable(v.tuple([number, number])),
  blockers: v.array(blocker),
  copy: v.nullable(v.object({ rows: number, bytes: number, totalRows: maybeNumber, table: v.nullable(table) })),
});

const slot = v.object({
  name: v.string(),
  database: v.string(),
  plugin: v.string(),
  /** Why it can never be read again. */
  invalidation: maybeText,
  isFailoverCopy: v.boolean(),
  inactiveSince: maybeNumber,
  restartLsn: maybeNumber,
  confirmedLsn: maybeNumber,
  safeWalBytes: maybeNumber,
  spillBytes: maybeNumber,
  streamBytes: maybeNumber,
  transactions: maybeNumber,
  sender: v.nullable(v.object({ ...process.entries, state: maybeText, sentLsn: maybeNumber })),
  waits,
});

const wal = v.object({
  directoryBytes: maybeNumber,
  limitBytes: maybeNumber,
  usualBytes: maybeNumber,
  isCompressed: v.nullable(v.boolean()),
  averageRate: maybeNumber,
  slots: v.pipe(
    v.array(
      v.object({
        name: v.string(),
        database: maybeText,
        isActive: v.boolean(),
        isFailoverCopy: v.boolean(),
        retainedBytes: number,
        lagBytes: maybeNumber,
        headroomBytes: maybeNumber,
      }),
    ),
    v.readonly(),
  ),
  transaction: v.nullable(
    v.object({
      pid: maybeNumber,
      gid: maybeText,
      database: maybeText,
      user: maybeText,
      application: maybeText,
      state: maybeText,
      startedAt: maybeNumber,
      seconds: maybeNumber,
    }),
  ),
  archiver: v.nullable(
    v.object({ waitingBytes: maybeNumber, fault: v.nullable(v.picklist(['failing', 'unset', 'silent'])) }),
  ),
});

/** Many samples share one object of facts, which the reader of a recording checks once. */
const checkedBefore = <Facts>(): v.GenericSchema<Facts> => v.custom<Facts>((facts) => facts !== undefined);

const publisherSample = v.object({
  facts: checkedBefore<PublisherFacts>(),
  unread: v.optional(v.array(unread)),
  /** The server's own clock. */
  clock: number,
  looks: number,
  /** Client backends that were running, summed over the looks. */
  runningClients: number,
  walLsn: maybeNumber,
  /** On a standby, WAL that it has received and not yet replayed. */
  unreplayedBytes: maybeNumber,
  slots: v.array(slot),
  wal: v.optional(wal),
});

const worker = v.object({
  ...process.entries,
  role: v.picklist(['leader', 'parallel', 'sync']),
  tableOid: maybeNumber,
  receivedLsn: maybeNumber,
  /** How long the last message took to arrive, by two different clocks. */
  transitSeconds: maybeNumber,
  waits,
});

/** The counts are those since the previous sample. */
const tableActivity = v.object({
  table,
  /** The subscribed table, if this is one of its partitions. */
  partitionOf: v.optional(table),
  seqScans: number,
  rowsScanned: number,
  inserts: number,
  updatesAndDeletes: number,
  /** Inserts that added no live row. */
  failedInserts: number,
  rows: number,
  /** Whether this version's apply worker can find a row through an index. */
  isIndexed: v.boolean(),
  hasFullIdentity: v.boolean(),
  /** An apply worker's lock on it. */
  lock: v.nullable(v.picklist(['held', 'awaited'])),
});

const subscription = v.object({
  oid: number,
  name: v.string(),
  slotName: maybeText,
  publications: v.array(v.string()),
  isEnabled: v.boolean(),
  disablesOnError: v.boolean(),
  isStreaming: v.boolean(),
  isParallel: v.optional(v.boolean()),
  isTwoPhase: v.optional(v.boolean()),
  hasFailover: v.optional(v.boolean()),
  /** `origin = none`. */
  wantsLocalOnly: v.optional(v.boolean()),
  synchronousCommit: v.string(),
  applyErrors: maybeNumber,
  syncErrors: maybeNumber,
  conflicts: v.nullable(v.record(v.string(), number)),
  unreadyCount: number,
  /** The first of the tables whose initial copy has not ended, with their `srsubstate`. */
  unready: v.array(v.object({ oid: number, table, state: v.string() })),
  workers: v.array(worker),
  /** The leader's, whichever process that was. */
  waits,
  /** The few tables on which most happened. */
  tables: v.array(tableActivity),
});

const subscriberSample = v.object({
  facts: checkedBefore<SubscriberFacts>(),
  unread: v.optional(v.array(unread)),
  clock: number,
  looks: number,
  /** Logical replication workers of all databases. */
  workerCount: number,
  /** Transactions rolled back in this database. An apply error adds one, and an error sent by the publisher need not. */
  rollbacks: v.optional(maybeNumber),
  subscriptions: v.array(subscription),
});

const bySide = v.object({ publisher: v.optional(v.string()), subscriber: v.optional(v.string()) });

/** One second. A side that is watched and missing here is a gap, and `problems` says why. */
export const sample = v.object({
  time: v.pipe(number, v.minValue(0), v.maxValue(8.64e15)),
  followsPause: v.optional(v.boolean()),
  publisher: v.optional(publisherSample),
  subscriber: v.optional(subscriberSample),
  problems: v.optional(bySide),
  /** The address of a side that has a problem, and so no label. */
  addresses: v.optional(bySide),
  /** The kind of each problem, such as `password`. */
  faults: v.optional(bySide),
});

export const probe = v.object({
  slot: v.string(),
  /** `failed`: decoding raised `message`. `inconclusive`: `message` says why nothing was learnt. */
  outcome: v.picklist(['failed', 'clean', 'inconclusive']),
  message: maybeText,
});

export type Unread = v.InferOutput<typeof unread>;
export type Waits = v.InferOutput<typeof waits>;
export type SampledBlocker = v.InferOutput<typeof blocker>;
export type Process = v.InferOutput<typeof process>;
export type Slot = v.InferOutput<typeof slot>;
export type Worker = v.InferOutput<typeof worker>;
export type TableActivity = v.InferOutput<typeof tableActivity>;
export type SampledSubscription = v.InferOutput<typeof subscription>;
export type PublisherSample = v.InferOutput<typeof publisherSample>;
export type SubscriberSample = v.InferOutput<typeof subscriberSample>;
export type Sample = v.InferOutput<typeof sample>;
export type Probe = v.InferOutput<typeof probe>;
