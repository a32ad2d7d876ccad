// What the sampler reads from servers. Recordings store exactly this, so a change here must still read old ones.
// Log sequence numbers are byte offsets, and times are milliseconds since 1970.
import * as v from 'valibot';

const number = v.pipe(v.number(), v.finite());
const maybeNumber = v.nullable(number);
const maybeText = v.nullable(v.string());
const table = v.object({ schema: v.string(), name: v.string() });

/** How many looks found a process in each wait event, or `Running`, or `Hidden`. In the others it was absent. */
const waits = v.record(v.string(), number);

const blocker = v.object({
  pid: number,
  user: maybeText,
  application: maybeText,
  state: maybeText,
  transactionSeconds: maybeNumber,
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

const sessionFacts = {
  label: v.string(),
  version: number,
  user: v.string(),
  database: v.string(),
  seesWaits: v.boolean(),
  /** `unsupported`: the role may read it, but the system has no such file. */
  cpuSource: v.picklist(['direct', 'helper', 'denied', 'unsupported']),
};

const riskyFilter = v.object({
  publication: v.string(),
  table,
  rule: v.string(),
  message: v.string(),
  /** SQL that replaces the filter by one that passes the same rows and cannot fail. */
  repair: maybeText,
});

const publisherFacts = v.object({
  ...sessionFacts,
  walLevel: v.string(),
  decodingMemory: v.string(),
  publications: v.array(v.object({ name: v.string(), hasFilter: v.boolean() })),
  riskyFilters: v.array(riskyFilter),
  /** Tables with REPLICA IDENTITY FULL, each with the columns of its primary key if it has one. */
  fullIdentityTables: v.array(v.object({ ...table.entries, key: v.nullish(v.array(v.string())) })),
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

const publisherSample = v.object({
  facts: publisherFacts,
  /** The server's own clock. */
  clock: number,
  looks: number,
  /** Client backends that were running, summed over the looks. */
  runningClients: number,
  walLsn: number,
  /** On a standby, WAL that it has received and not yet replayed. */
  unreplayedBytes: maybeNumber,
  slots: v.array(slot),
});

const subscriberFacts = v.object({
  ...sessionFacts,
  retrySeconds: number,
  maxWorkers: number,
  /** Other databases that have subscriptions. */
  otherDatabases: v.array(v.string()),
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
  facts: subscriberFacts,
  clock: number,
  looks: number,
  /** Logical replication workers of all databases. */
  workerCount: number,
  subscriptions: v.array(subscription),
});

/** One second. A side that is watched and missing here is a gap, and `problems` says why. */
export const sample = v.object({
  time: v.pipe(number, v.minValue(0), v.maxValue(8.64e15)),
  followsPause: v.optional(v.boolean()),
  publisher: v.optional(publisherSample),
  subscriber: v.optional(subscriberSample),
  problems: v.optional(v.object({ publisher: v.optional(v.string()), subscriber: v.optional(v.string()) })),
});

export const probe = v.object({
  slot: v.string(),
  /** `failed`: decoding raised `message`. `inconclusive`: `message` says why nothing was learnt. */
  outcome: v.picklist(['failed', 'clean', 'inconclusive']),
  message: maybeText,
});

export interface Unread {
  readonly what: string;
  readonly reason: string;
}
export type Waits = v.InferOutput<typeof waits>;
export type Process = v.InferOutput<typeof process>;
export type RiskyFilter = v.InferOutput<typeof riskyFilter>;
export type PublisherFacts = v.InferOutput<typeof publisherFacts>;
export type SubscriberFacts = v.InferOutput<typeof subscriberFacts>;
export type SessionFacts = Pick<PublisherFacts, keyof typeof sessionFacts>;
export type Slot = v.InferOutput<typeof slot>;
export type Worker = v.InferOutput<typeof worker>;
export type TableActivity = v.InferOutput<typeof tableActivity>;
export type SampledSubscription = v.InferOutput<typeof subscription>;
export type PublisherSample = v.InferOutput<typeof publisherSample>;
export type SubscriberSample = v.InferOutput<typeof subscriberSample>;
export type Sample = v.InferOutput<typeof sample>;
export type Probe = v.InferOutput<typeof probe>;
