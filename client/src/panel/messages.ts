// What passes between the extension host and the panel's page. No connection string or password belongs here.
import type { Diagnosis, Notice, Runbook, ServerState, Severity, WalReport } from '../../../server/src/api/diagnosis';

/** Everything that the page shows. It keeps nothing from one of these to the next. */
export type PageState = Welcome | Watching | ({ readonly kind: 'runbook' } & Runbook);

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
  readonly wal: WalReport | undefined;
  /** The streams, worst first. Those of one group have the same cause. */
  readonly groups: readonly (readonly StreamRow[])[];
  readonly chosen: ChosenStream | undefined;
  /** The latest audit; undefined for a recording, which has no server to audit. */
  readonly audit: AuditState | undefined;
}

export type Mode = 'live' | 'paused' | 'recording';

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
      /** Why the findings may not be all that is wrong. */
      readonly caveats: readonly string[];
    };

export interface FindingRow {
  /** The finding's place among all of the audit's. */
  readonly index: number;
  readonly rule: string;
  readonly severity: Severity;
  readonly message: string;
  /** How many more findings the same rule has. */
  readonly alike: number;
}

/** What every kind of page asks. */
export type CommonRequest =
  | { readonly type: 'ready' }
  | { readonly type: 'copy'; readonly text: string }
  | { readonly type: 'openScript'; readonly script: string };

export type PageRequest =
  | CommonRequest
  | { readonly type: 'act' | 'pause' | 'resume' | 'copyMarkdown' | 'saveRecording' }
  | { readonly type: 'audit' | 'openCause' | 'planSplit' }
  | { readonly type: 'command'; readonly name: PageCommand }
  | { readonly type: 'watch'; readonly id: string }
  | { readonly type: 'choose'; readonly key: string }
  | { readonly type: 'seek'; readonly index: number }
  | { readonly type: 'openAudit'; readonly finding?: number };

type PageCommand = 'addConnection' | 'editConnection' | 'openRecording' | 'openExampleRecording';
