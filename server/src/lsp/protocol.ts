// What Replint adds to LSP. The server and the VS Code client both import this, so it holds no code of either.
import { type Location, NotificationType0, RequestType, RequestType0 } from 'vscode-languageserver-protocol';
import type { LocateQuery, SplitResult, SplitTarget, TreeItem } from '../ide/results';
import type { NodeSql } from '../rules/rule';

/** The URI scheme of a pulled catalog: a read-only script of its own. */
export const AUDIT_SCHEME = 'replint-audit';

/** The kind of the code action that applies a file's safe fixes. */
export const FIX_ALL = 'source.fixAll.replint';

/** Commands that code actions and lenses carry. The server runs them, unless the client has a better way. */
export const COMMANDS = {
  /** Takes a `SplitSubject`. Asks for the number of ways and opens the script. */
  planSplit: 'replint.planSplit',
  /** Takes SQL text, and opens it for a person to run. */
  openSql: 'replint.openSql',
  /** Takes a list of locations, and maybe the position in the active document at which to list them. */
  showLocations: 'replint.showLocations',
} as const;

/** A fix's migration as one script, for a person to run. */
export function scriptOf(migration: readonly NodeSql[]): string {
  return migration.map(({ node, sql }) => `-- replint-node ${node}\n${sql.trimEnd()}\n`).join('\n');
}

export type LocateParams = LocateQuery;

/** Sent by the live panel, to link a verdict with the migration line behind it. Looks in files only. */
export const LocateRequest = new RequestType<LocateParams, Location | null, void>('replint/locate');

export interface SplitSubject extends Omit<SplitTarget, 'path'> {
  /** A document of the table's project, where the workspace holds several. */
  uri?: string;
  /** The subscription that has the table now, and its slot, for when the files do not show them. */
  subscription?: string;
  slot?: string;
  /** The subscriber's node, where the files leave a choice. */
  to?: string;
}

/** Writes the script that spreads a table over several subscriptions. */
export const SplitRequest = new RequestType<SplitSubject & { ways: number }, SplitResult, void>('replint/split');

export interface TreeNode extends Pick<TreeItem, 'id' | 'kind' | 'label' | 'description' | 'severity'> {
  location?: Location;
  /** For a table. */
  subject?: SplitSubject;
  children: TreeNode[];
}

/** The nodes, publications, tables and subscriptions that the files leave behind, with their problems. */
export const TreeRequest = new RequestType0<TreeNode[], void>('replint/tree');

/** Sent by the server once after each `replint/tree`, when that answer may be out of date. */
export const TreeChangedNotification = new NotificationType0('replint/treeChanged');
