// What passes between the extension host and the panel's page. No connection string or password belongs here.
import type { Diagnosis, Notice, ServerState, Severity } from '../../../server/src/api/diagnosis';

/** Everything that the page shows. It keeps nothing from one of these to the next. */
export type PanelState = Welcome | Watching;

export interface Welcome {
  readonly kind: 'welcome';
  readonly isTrusted: boolean;
  readonly connections: readonly { readonly id: string; readonly name: string }[];
}

export interface Watching {
  readonly kind: 'watching';
  readonly title: string;
  readonly mode: Mode;
  /** The time of the tick that is showing; undefined until the first. */
  readonly time: number | undefined;
  /** Which of a recording's ticks is showing. */
  readonly position: { readonly index: number; readonly count: number } | undefined;
  readonly servers: readonly ServerState[];
  readonly notices: readonly Notice[];
  readonly streams: readonly StreamRow[];
  readonly chosen: ChosenStream | undefined;
  /** The latest audit; undefined for a recording, which has no server to audit. */
  readonly audit: AuditState | undefined;
}

/** `failed`: the first attempt to connect came to nothing. */
export type Mode = 'live' | 'paused' | 'failed' | 'recording';

export type StreamRow = Pick<Diagnosis, 'key' | 'slot' | 'subscription' | 'verdict' | 'severity'> & {
  readonly lagBytes: number | null;
};

export interface ChosenStream {
  readonly diagnosis: Diagnosis;
  readonly series: Series;
  /** The migration line behind the verdict. */
  readonly cause: { readonly what: string; readonly where: string } | undefined;
}

/** Columns of equal length, in which null is a gap. */
export interface Series {
  readonly seconds: number[];
  readonly lagBytes: (number | null)[];
  readonly walRate: (number | null)[];
  readonly drainRate: (number | null)[];
}

export type AuditState =
  | { readonly status: 'none' | 'running' }
  | { readonly status: 'failed'; readonly message: string }
  | {
      readonly status: 'done';
      readonly time: number;
      readonly findings: readonly FindingRow[];
      readonly total: number;
    };

export interface FindingRow {
  /** The finding's place among all of the audit's. */
  readonly index: number;
  readonly rule: string;
  readonly severity: Severity;
  readonly message: string;
}

export type PanelRequest =
  | { readonly type: 'ready' | 'pause' | 'resume' | 'copyMarkdown' | 'saveRecording' }
  | { readonly type: 'audit' | 'openCause' | 'planSplit' }
  | { readonly type: 'command'; readonly name: PageCommand }
  | { readonly type: 'watch'; readonly id: string }
  | { readonly type: 'choose'; readonly key: string }
  | { readonly type: 'seek'; readonly index: number }
  | { readonly type: 'copy'; readonly text: string }
  | { readonly type: 'openAudit'; readonly finding?: number };

type PageCommand = 'addConnection' | 'editConnection' | 'openRecording' | 'openExampleRecording';
