// What the engine concludes, as plain JSON. The webview imports this file, so it must not import Node.

import type { NodeCheck } from '../changes/psql-script';
import type { Step } from '../changes/step';
import type { Side } from '../postgres/sides';
import type { HeldWal } from '../postgres/wal-holders';

export type Stage = 'wal' | 'decode' | 'network' | 'apply';
export type Confidence = 'high' | 'medium' | 'low';
/** Worst first. `error`: nothing flows. `warning`: it lags. `info`: copying, or undecided with no sign of trouble. */
export const SEVERITIES = ['error', 'warning', 'info', 'ok'] as const;
export type VerdictSeverity = (typeof SEVERITIES)[number];

/** Every verdict, worst first. */
export const VERDICTS = {
  'slot-lost': { title: 'Slot lost', severity: 'error', stage: 'wal' },
  'walsender-error': { title: 'Walsender error', severity: 'error', stage: 'decode' },
  'apply-error': { title: 'Apply error', severity: 'error', stage: 'apply' },
  'sync-error': { title: 'Initial copy failing', severity: 'error', stage: 'apply' },
  'cannot-connect': { title: 'Cannot connect', severity: 'error', stage: 'network' },
  'apply-blocked': { title: 'Apply blocked by a lock', severity: 'error', stage: 'apply' },
  'slot-inactive': { title: 'Slot inactive', severity: 'error', stage: 'apply' },
  'apply-skips': { title: 'Changes find no row', severity: 'error', stage: 'apply' },
  'not-confirming': { title: 'Consumer not confirming', severity: 'warning', stage: 'apply' },
  'apply-seq-scan': { title: 'Apply scans a table', severity: 'warning', stage: 'apply' },
  'apply-cpu': { title: 'Apply limited by CPU', severity: 'warning', stage: 'apply' },
  'apply-io': { title: 'Apply waits for disk', severity: 'warning', stage: 'apply' },
  'publisher-starved': { title: 'Publisher short of CPU', severity: 'warning', stage: 'decode' },
  'decode-spill': { title: 'Decoding spills to disk', severity: 'warning', stage: 'decode' },
  'decode-cpu': { title: 'Decoding limited by CPU', severity: 'warning', stage: 'decode' },
  network: { title: 'Limited by the network', severity: 'warning', stage: 'network' },
  'consumer-slow': { title: 'Consumer or link slow', severity: 'warning', stage: 'apply' },
  'initial-sync': { title: 'Initial copy', severity: 'info', stage: null },
  unknown: { title: 'Undecided', severity: 'info', stage: null },
  healthy: { title: 'Healthy', severity: 'ok', stage: null },
} as const satisfies Record<string, { title: string; severity: VerdictSeverity; stage: Stage | null }>;

export type Verdict = keyof typeof VERDICTS;

/** Every procedure that a diagnosis can offer. `--remedy` takes these names. */
export const REMEDY_IDS = [
  'buy-time',
  'repair-filters',
  'older-publication',
  'copy-changed-rows',
  'merge-rows',
  'copy-again',
  'forget-publication',
  'set-rows-aside',
  'add-index',
  'commit-without-waiting',
  'raise-decoding-memory',
  'stream-transactions',
  'raise-workers',
  'enable-subscription',
  'await-transaction',
  'end-transaction',
  'commit-prepared',
  'roll-back-prepared',
  'drop-slot',
  'drop-subscription',
  'set-wal-level',
  'grant-monitor',
  'allow-cpu-times',
] as const;
export type RemedyId = (typeof REMEDY_IDS)[number];

/** Steps for a person to follow; Replint never does. */
export interface Remedy {
  readonly id: RemedyId;
  readonly steps: readonly Step[];
  /** A remedy that is not recommended is an alternative, or takes a decision that only a person can make. */
  readonly isRecommended: boolean;
}

/** Texts are plain, never Markdown, and may hold names from a server. */
export interface Advice {
  readonly text: string;
  readonly remedy?: Remedy;
  /** The physical slot that it is about, which has no stream. */
  readonly slot?: string;
}

/** About a server rather than a stream: a missing grant, `wal_level`, no slots, two databases that are no pair. */
export interface Notice extends Advice {
  readonly id:
    | 'sides-swapped'
    | 'not-a-pair'
    | 'wal-level'
    | 'no-slots'
    | 'no-subscriptions'
    | 'other-databases'
    | 'cannot-see-waits'
    | 'cannot-see-cpu'
    | 'cannot-see-skips'
    | 'not-read';
  readonly side: Side;
  readonly severity: 'warning' | 'info';
}

export interface TableName {
  readonly schema: string;
  readonly name: string;
}

/** Shares are fractions of the window, from 0 to 1. */
export interface ProcessProfile {
  readonly pid: number | null;
  /** The share of one core that the process used; null where the role may not read it. */
  readonly cpu: number | null;
  /** Runnable, but waiting for a core. */
  readonly runQueue: number | null;
  /** Largest first. `event` is `Running`, `Absent`, `Hidden` or the server's `Type:Event`. */
  readonly waits: readonly { readonly event: string; readonly kind: WaitKind; readonly share: number }[];
}

export type WaitKind = 'running' | 'idle' | 'send' | 'spill' | 'disk' | 'lock' | 'other' | 'absent' | 'hidden';

export interface Blocker {
  /** 0 for a prepared transaction. */
  readonly pid: number;
  readonly user: string | null;
  readonly application: string | null;
  readonly state: string | null;
  readonly transactionSeconds: number | null;
}

export interface CopyProgress {
  readonly table: TableName;
  readonly state: 'waiting' | 'copying' | 'catching up';
  readonly rows: number | null;
  readonly bytes: number | null;
  /** The publisher's estimate. */
  readonly totalRows: number | null;
}

/** Rates are bytes a second over the window. Null means not known from the connected sides. */
export interface Figures {
  readonly lagBytes: number | null;
  readonly walRate: number | null;
  readonly drainRate: number | null;
  readonly trend: 'caught up' | 'catching up' | 'steady' | 'falling behind' | null;
  readonly catchUpSeconds: number | null;
  readonly retainedBytes: number | null;
  /** How much more WAL may be written before the slot can be lost. Null too without `max_slot_wal_keep_size`. */
  readonly headroomBytes: number | null;
  /** Null too when there is no `max_slot_wal_keep_size`, or the slot is not nearing it. */
  readonly slotLostSeconds: number | null;
  /** Totals since the statistics were reset, and their growth. */
  readonly spillBytes: number | null;
  readonly spillRate: number | null;
  readonly streamBytes: number | null;
  readonly streamRate: number | null;
  readonly applyErrors: number | null;
  readonly syncErrors: number | null;
  readonly conflicts: number | null;
  /** Those of the conflicts that are updates and deletes which found no row. */
  readonly skips: number | null;
  readonly copies: readonly CopyProgress[];
  readonly blockers: readonly Blocker[];
}

export interface Diagnosis {
  /** The same from tick to tick, also while one side is down. */
  readonly key: string;
  readonly slot: string | null;
  readonly subscription: string | null;
  /** The slot's database, and whether it is another than the one that Replint is connected to. */
  readonly database: string | null;
  readonly isInOtherDatabase: boolean;
  readonly verdict: Verdict;
  readonly severity: VerdictSeverity;
  /** The verdict in a sentence. */
  readonly summary: string;
  readonly stage: Stage | null;
  readonly confidence: Confidence;
  readonly alternatives: readonly Verdict[];
  readonly evidence: readonly string[];
  /** In the order in which to act. What loses nothing comes first. */
  readonly advice: readonly Advice[];
  /** Streams that one thing stops or slows have the same value, and the same remedies. */
  readonly cause: string | null;
  readonly willNotHelp: readonly string[];
  /** Whether the advice is to split the work over subscriptions. */
  readonly splitHelps: boolean;
  readonly figures: Figures;
  readonly walsender: ProcessProfile | null;
  readonly applyWorker: ProcessProfile | null;
  /** The table that is scanned, locked, busiest (`apply-cpu`) or behind a failing filter. */
  readonly table: TableName | null;
  /** The publication of a failing filter. */
  readonly publication: string | null;
}

/** One stream over the last second, for charts. Null is a gap. */
export interface Point {
  readonly lagBytes: number | null;
  readonly walRate: number | null;
  readonly drainRate: number | null;
}

export interface ServerState {
  readonly side: Side;
  /** `user@host:port/database`; null until it first answers. */
  readonly label: string | null;
  /** `host:port/database`, known before it first answers. */
  readonly address?: string;
  readonly version: number | null;
  /** Why it gave no sample in this tick, while the monitor tries to reconnect. */
  readonly problem: string | null;
  /** The kind of that problem, such as `password` or `unreachable`. */
  readonly fault?: string;
  /** How a script knows this database from any other. */
  readonly check?: NodeCheck;
}

/** Who keeps the publisher's WAL. */
export interface WalReport extends HeldWal {
  /** `warning`: a holder is stuck, or a slot is about to be lost. */
  readonly severity: 'warning' | 'ok';
  /** The size of `pg_wal` and its first holder, in a sentence or two. */
  readonly summary: string;
  readonly advice: readonly Advice[];
}

/** Everything known at one moment. */
export interface Tick {
  /** Milliseconds since 1970. */
  readonly time: number;
  /** The length of the unbroken stretch of samples behind the verdicts. */
  readonly seconds: number;
  /** Whether a pause lies between the previous tick and this one. */
  readonly followsPause: boolean;
  readonly servers: readonly ServerState[];
  readonly notices: readonly Notice[];
  /** Null without a sample of the publisher, and in recordings that lack it. */
  readonly wal: WalReport | null;
  /** Each stream's diagnosis, worst first. */
  readonly streams: readonly Diagnosis[];
  /** Each stream's newest point, by stream key. */
  readonly points: Readonly<Record<string, Point>>;
}
