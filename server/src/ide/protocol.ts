// What Replint adds to LSP. The server and the VS Code client both import this, so it holds no code of either.
import {
  type Diagnostic,
  type Location,
  NotificationType0,
  RequestType,
  RequestType0,
} from 'vscode-languageserver-protocol';
import type { Side } from '../postgres/sides';
import type { NewMigration } from '../project/tools/tools';
import type { SplitAnswers, SplitResult } from '../split/request';
import type { LocateQuery, TreeItem } from './results';
import type { Runbook } from './runbook';

/** The kind of the code action that applies a file's safe fixes. */
export const FIX_ALL = 'source.fixAll.replint';

/** Commands that code actions and lenses carry. The server runs them, unless the client has a better way. */
export const COMMANDS = {
  /** Takes a `SplitSubject`. Asks for what the split lacks, and shows its steps. */
  planSplit: 'replint.planSplit',
  /** Takes SQL text, and opens it for a person to run. */
  openSql: 'replint.openSql',
  /** Takes a `Runbook`, and shows its steps. */
  showSteps: 'replint.showSteps',
  /** Each takes the URI of a migration. */
  showPlan: 'replint.showPlan',
  writeSubscriberFiles: 'replint.writeSubscriberFiles',
  /** Takes a list of locations, and maybe the position in the active document at which to list them. */
  showLocations: 'replint.showLocations',
} as const;

/** Why a request has no answer, in sentences for the user. */
export interface Problem {
  problem: string;
}

/** The steps that deploy a migration, and those after it in its history, across a running stream. */
export const PlanRequest = new RequestType<{ uri: string }, Runbook | Problem, void>('replint/plan');

export type LocateParams = LocateQuery;

/** Sent by the live panel, to link a verdict with the migration line behind it. Looks in files only. */
export const LocateRequest = new RequestType<LocateParams, Location | null, void>('replint/locate');

export interface SplitSubject extends SplitAnswers {
  /** A document of the table's project, where the workspace holds several. */
  uri?: string;
}

/** Writes the script that spreads a table over several subscriptions. */
export const SplitRequest = new RequestType<SplitSubject & { ways: number }, SplitResult, void>('replint/split');

export interface TreeNode extends Pick<TreeItem, 'id' | 'kind' | 'label' | 'description' | 'severity'> {
  location?: Location;
  /** What to split, on a table's node. */
  subject?: SplitSubject;
  children: TreeNode[];
}

/** What `replint map` shows, with the problems of each object. */
export const TreeRequest = new RequestType0<TreeNode[], void>('replint/tree');

/** Sent by the server once after each `replint/tree`, when that answer may be out of date. */
export const TreeChangedNotification = new NotificationType0('replint/treeChanged');

export interface DriftParams {
  /** The open document that holds the audited catalogs, in which each side is a node. */
  uri: string;
  sides: Side[];
  /** The sides that refused to list their subscriptions, so that the document has none of them. */
  hidingSubscriptions?: Side[];
}

export interface DriftResult {
  differences: { object: string; message: string; uri: string; diagnostic: Diagnostic }[];
  /** What was compared, as a phrase, and a sentence for each part that had to be left out. */
  compared: string;
  notCompared: readonly string[];
  /** The files that would record the differences, or the reason why there is no place for them. */
  migration: { files: NewMigration[] } | Problem;
}

/** Compares pulled catalogs with the workspace's migrations as the editor shows them, saved or not. */
export const DriftRequest = new RequestType<DriftParams, DriftResult | Problem, void>('replint/drift');
