// The part of a sample that changes rarely: settings, privileges and catalogs. A new field must be optional.
import * as v from 'valibot';

export const number = v.pipe(v.number(), v.finite());
export const maybeNumber = v.nullable(number);
export const maybeText = v.nullable(v.string());
export const table = v.object({ schema: v.string(), name: v.string() });
const names = v.array(v.string());

const sessionFacts = {
  label: v.string(),
  version: number,
  user: v.string(),
  database: v.string(),
  seesWaits: v.boolean(),
  /** `unsupported`: the role may read it, but the system has no such file. */
  cpuSource: v.picklist(['direct', 'helper', 'denied', 'unsupported']),
  /** The system identifier, which a server shares with its standbys. */
  systemId: v.optional(maybeText),
  isStandby: v.optional(v.boolean()),
  /** What the database has in either role, which shows two sides that are swapped or no pair. */
  ends: v.optional(
    v.object({
      publications: names,
      slots: v.array(v.object({ name: v.string(), database: v.string() })),
      subscriptions: v.array(
        v.object({ name: v.string(), slot: maybeText, publications: names, isReceiving: v.boolean() }),
      ),
    }),
  ),
};

const riskyFilter = v.object({
  publication: v.string(),
  table,
  rule: v.string(),
  message: v.string(),
  /** SQL that replaces the filter by one that cannot fail. */
  repair: maybeText,
  /** The expression that `repair` puts in place. */
  repairedSql: v.optional(v.string()),
  /** The repair leaves out the rows on which the filter failed. Otherwise it passes the same rows. */
  leavesRowsOut: v.optional(v.boolean()),
  /** Once repaired, the risky filters of this table together pass every row. */
  coversTable: v.optional(v.boolean()),
});

const uniqueKey = v.object({
  name: v.string(),
  /** Each column or expression as SQL, with its equality operator. */
  terms: v.array(v.object({ sql: v.string(), column: maybeText, equals: v.string() })),
  predicate: maybeText,
  /** `NULLS NOT DISTINCT`. */
  nullsMatch: v.boolean(),
  isConstraint: v.boolean(),
  /** It is the primary key or the replica identity. */
  isIdentity: v.boolean(),
  /** It is made of plain `NOT NULL` columns, so it can name every row. */
  namesEveryRow: v.boolean(),
});

const keyedTable = {
  ...table.entries,
  isPartitioned: v.boolean(),
  /** Those that are checked at once, and not at the commit. */
  keys: v.array(uniqueKey),
};

const publishedTable = v.object({
  ...keyedTable,
  /** The planner's estimate. */
  bytes: number,
  /** Columns of a fixed width that a B-tree takes, likeliest to tell rows apart first. */
  indexable: names,
  publications: v.array(v.object({ name: v.string(), filter: maybeText, columns: names })),
});

const publication = v.object({
  name: v.string(),
  hasFilter: v.boolean(),
  actions: v.optional(names),
  /** The slots that need no WAL from before its last change. */
  predates: v.optional(names),
});

export const publisherFacts = v.object({
  ...sessionFacts,
  walLevel: v.string(),
  decodingMemory: v.string(),
  /** Missing if the server refused to list them. */
  publications: v.optional(v.array(publication)),
  riskyFilters: v.array(riskyFilter),
  /** Tables with REPLICA IDENTITY FULL, each with the columns of its primary key if it has one. */
  fullIdentityTables: v.array(v.object({ ...table.entries, key: v.nullish(names) })),
  tables: v.optional(v.array(publishedTable)),
});

const subscribedTable = v.object({
  ...keyedTable,
  owner: v.string(),
  /** Those that are not generated. */
  columns: names,
  generatedColumns: names,
  /** The oids of those that fill it. */
  subscriptions: v.array(number),
});

export const subscriberFacts = v.object({
  ...sessionFacts,
  retrySeconds: number,
  maxWorkers: number,
  maxProcesses: v.optional(number),
  /** Those of every database. */
  enabledSubscriptions: v.optional(number),
  /** A new table would be published at once, by `FOR ALL TABLES`. */
  publishesAllTables: v.optional(v.boolean()),
  /** Other databases that have subscriptions. */
  otherDatabases: names,
  tables: v.optional(v.array(subscribedTable)),
});

export type RiskyFilter = v.InferOutput<typeof riskyFilter>;
export type UniqueKey = v.InferOutput<typeof uniqueKey>;
export type SampledPublishedTable = v.InferOutput<typeof publishedTable>;
export type SampledSubscribedTable = v.InferOutput<typeof subscribedTable>;
export type PublisherFacts = v.InferOutput<typeof publisherFacts>;
export type SubscriberFacts = v.InferOutput<typeof subscriberFacts>;
export type SessionFacts = Pick<PublisherFacts, keyof typeof sessionFacts>;
