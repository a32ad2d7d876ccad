import type { QualifiedName } from '../../postgres/database-object';

/** What only a running server shows. A field is undefined where the server refused the query for it. */
export interface ServerFacts {
  readonly version: number;
  readonly database: string;
  readonly isStandby: boolean;
  readonly walLevel: string;
  /** `max_slot_wal_keep_size`; null for no limit. */
  readonly walLimitBytes: number | null;
  /** Each is the setting of that name. Origins have `max_replication_slots` as their limit before 18. */
  readonly limits: Readonly<Record<Limit, number>>;
  /** How long a failed worker waits before it tries again. */
  readonly retrySeconds: number;
  /** Like the next four fields, the walsenders cover the whole server and not one database. */
  readonly walsenders: readonly WalsenderFacts[] | undefined;
  readonly slots: readonly SlotFacts[] | undefined;
  /** The origins that are known to be in use. */
  readonly origins: number | undefined;
  readonly enabledSubscriptions: number | undefined;
  /** The other databases that have subscriptions. */
  readonly otherDatabases: readonly string[] | undefined;
  /** The subscriptions of this database. */
  readonly subscriptions: readonly SubscriptionFacts[];
}

export type Limit =
  | 'max_replication_slots'
  | 'max_wal_senders'
  | 'max_logical_replication_workers'
  | 'max_sync_workers_per_subscription'
  | 'max_worker_processes'
  | 'max_active_replication_origins';

export interface WalsenderFacts {
  readonly pid: number;
  readonly role: string;
  /** It streams WAL as it is, to a standby. */
  readonly isPhysical: boolean;
}

export interface SlotFacts {
  readonly name: string;
  /** The slot's database; null for a physical slot. */
  readonly database: string | null;
  /** The process that reads it. */
  readonly pid: number | null;
  readonly isTemporary: boolean;
  readonly hasFailover: boolean;
  /** A standby's copy of a failover slot, which nothing may use before a promotion. */
  readonly isFailoverCopy: boolean;
  /** Why it can never be read again. */
  readonly invalidation: string | null;
  /** Null where the slot keeps no WAL, or the server does not say where its WAL ends. */
  readonly retainedBytes: number | null;
  /** How much more WAL may be written before the slot is at risk; null without a limit. */
  readonly safeBytes: number | null;
  /** `confirmed_flush_lsn`, as a number. */
  readonly position: number | null;
}

export interface SubscriptionFacts {
  readonly name: string;
  readonly enabled: boolean;
  readonly slot: string | null;
  readonly publications: readonly string[];
  readonly hasFailover: boolean;
  readonly isTwoPhase: boolean;
  /** What its apply worker last received, as a number; null if it has no worker that a publisher has answered. */
  readonly position: number | null;
  readonly tables: readonly SubscribedTable[];
}

export interface SubscribedTable extends QualifiedName {
  /** Its first copy is still to come or under way, is done, or was left out by `copy_data = false`. */
  readonly copy: 'pending' | 'done' | 'skipped';
  /** The statistics count live rows in it, although no copy has ended. */
  readonly hasRowsBeforeCopy: boolean;
}
