import type { Fix } from '../../changes/fix';
import { runStep } from '../../changes/step';
import type { Side } from '../../postgres/sides';
import type { Report, RuleInfo } from '../rule';

/** What only a running server shows. */
export interface ServerFacts {
  readonly version: number;
  readonly database: string;
  readonly walLevel: string;
  /** `max_slot_wal_keep_size`; null for no limit. */
  readonly walLimitBytes: number | null;
  /** Each is the setting of that name. Origins have `max_replication_slots` as their limit before 18. */
  readonly limits: Readonly<Record<Limit, number>>;
  /** The number of walsenders. Like the next three fields, it covers the whole server and not one database. */
  readonly walsenders: number;
  readonly origins: number;
  readonly enabledSubscriptions: number;
  readonly slots: readonly SlotFacts[];
  /** The subscriptions of this database. */
  readonly subscriptions: readonly SubscriptionFacts[];
}

type Limit =
  | 'max_replication_slots'
  | 'max_wal_senders'
  | 'max_logical_replication_workers'
  | 'max_sync_workers_per_subscription'
  | 'max_worker_processes'
  | 'max_active_replication_origins';

export interface SlotFacts {
  readonly name: string;
  /** The slot's database; null for a physical slot. */
  readonly database: string | null;
  readonly isActive: boolean;
  /** A standby's copy of a failover slot, which nothing may use before a promotion. */
  readonly isFailoverCopy: boolean;
  /** Why it can never be read again. */
  readonly invalidation: string | null;
  readonly retainedBytes: number | null;
  /** How much more WAL may be written before the slot is at risk; null without a limit. */
  readonly safeBytes: number | null;
  /** `confirmed_flush_lsn`, as a number. */
  readonly position: number | null;
}

interface SubscriptionFacts {
  readonly name: string;
  readonly enabled: boolean;
  readonly slot: string | null;
  /** What its apply worker last received, as a number; null if it has no worker that a publisher has answered. */
  readonly position: number | null;
  readonly tablesToCopy: number;
}

/** A database in an audit. */
export interface AuditedServer {
  readonly node: string;
  readonly role: Side;
  readonly facts: ServerFacts;
  /** The subscriptions on other audited databases that read this one. */
  readonly readers: readonly Reader[];
}

export interface Reader extends SubscriptionFacts {
  readonly node: string;
}

/** What a report is about. The audit's document has a line for each. */
export type ServerObject =
  | { readonly kind: 'setting'; readonly name: Limit | 'wal_level' | 'max_slot_wal_keep_size' }
  | { readonly kind: 'slot'; readonly name: string };

export interface ServerReport extends Omit<Report, 'at' | 'related' | 'object'> {
  readonly subject: ServerObject;
}

export interface ServerRule extends RuleInfo {
  check(server: AuditedServer): Iterable<ServerReport>;
}

/** The logical slots of the audited database. */
export function ownSlots({ facts }: AuditedServer): SlotFacts[] {
  return facts.slots.filter(({ database }) => database === facts.database);
}

/** Nothing about a server can be mended by editing text. */
export function sqlFix(title: string, ...steps: [node: string, sql: string][]): Fix {
  return { title, safety: 'unsafe', edits: [], migration: steps.map(([node, sql]) => runStep(node, sql, `${title}.`)) };
}

/** Each ALTER SYSTEM is a step of its own, since it refuses to run in a transaction. */
export function raiseLimits(node: string, values: Partial<Record<Limit, number>>): Fix {
  const entries = Object.entries(values);
  return sqlFix(
    `Raise ${entries.map(([name]) => name).join(' and ')}, then restart the server`,
    ...entries.map(([name, value]): [string, string] => [node, `ALTER SYSTEM SET ${name} = ${value};`]),
  );
}

/** Room for a few subscriptions that copy tables at the same time. */
export const HEADROOM = 10;
