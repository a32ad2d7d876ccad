import type { Advice, Confidence, ProcessProfile, Stage, TableName, Verdict, VerdictSeverity } from '../diagnosis';
import type { Probe, TableActivity } from '../samples';
import type { Reading } from './readings';

/** All that is known of one stream. */
export interface Stream {
  /** The window, oldest first. */
  readonly readings: readonly Reading[];
  readonly now: Reading;
  /** The window and the minute or so before it. */
  history(): readonly Reading[];
  readonly seconds: number;
  readonly walsender: ProcessProfile | null;
  readonly applyWorker: ProcessProfile | null;
  readonly probe: Probe | undefined;
  /** Every stream of the same samples, this one too. */
  readonly all: readonly Stream[];
}

/** A verdict with its grounds and remedies. The evidence that every verdict shares is added later. */
export interface Judgement {
  readonly verdict: Verdict;
  readonly summary: string;
  readonly confidence: Confidence;
  /** Likeliest first. */
  readonly alternatives?: readonly Verdict[];
  readonly evidence?: readonly (string | false | undefined)[];
  readonly advice?: readonly (Advice | false | undefined)[];
  readonly willNotHelp?: readonly (string | false)[];
  /** What streams with the same verdict and remedies have in common. */
  readonly cause?: string;
  /** By default only a healthy stream does. */
  readonly keepsUp?: boolean;
  readonly splitHelps?: boolean;
  readonly table?: TableName;
  readonly publication?: string;
  /** A severity, like the stage below, replaces the verdict's usual one. */
  readonly severity?: VerdictSeverity;
  readonly stage?: Stage;
}

export type UnratedJudgement = Omit<Judgement, 'confidence'>;

export function isSameTable(a: TableName, b: TableName): boolean {
  return a.schema === b.schema && a.name === b.name;
}

/** What happened on each of the subscription's tables over the whole window. */
export function tablesOf({ readings }: Stream): TableActivity[] {
  const totals = new Map<string, TableActivity>();
  for (const [index, { subscription }] of readings.entries()) {
    // The first sample's counts are from before the window.
    for (const activity of index === 0 ? [] : (subscription?.tables ?? [])) {
      const key = JSON.stringify(activity.table);
      const before = totals.get(key);
      totals.set(key, {
        ...activity,
        seqScans: activity.seqScans + (before?.seqScans ?? 0),
        rowsScanned: activity.rowsScanned + (before?.rowsScanned ?? 0),
        inserts: activity.inserts + (before?.inserts ?? 0),
        updatesAndDeletes: activity.updatesAndDeletes + (before?.updatesAndDeletes ?? 0),
        failedInserts: activity.failedInserts + (before?.failedInserts ?? 0),
        lock: activity.lock ?? before?.lock ?? null,
      });
    }
  }
  return [...totals.values()];
}
