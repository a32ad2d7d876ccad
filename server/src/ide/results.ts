// What the editor features answer. A span holds its file, so use each answer before the next review.
import type { Edit } from '../base/edits';
import type { Span } from '../base/source';
import type { NewMigration } from '../project/tools/tools';
import type { Finding } from '../review/finding';
import type { Severity } from '../rules/rule';
import type { SplitTarget } from '../split/request';
import type { Runbook } from './runbook';

export interface Hover {
  readonly span: Span;
  readonly markdown: string;
}

export type NamedObjectKind = 'table' | 'column' | 'index' | 'publication' | 'subscription';

export interface Completion {
  readonly label: string;
  readonly kind: NamedObjectKind | 'schema' | 'node' | 'keyword' | 'option' | 'value' | 'function' | 'rule' | 'snippet';
  /** What `text` replaces: on one line, and around the cursor. */
  readonly span: Span;
  /** The text to insert, in LSP's snippet syntax when the kind is `snippet`. */
  readonly text: string;
  /** What the typed text is matched against. */
  readonly filterText: string;
  /** Plain text. */
  readonly detail?: string;
  /** Markdown. */
  readonly documentation?: string;
}

export interface SqlSymbol {
  readonly name: string;
  readonly kind: NamedObjectKind;
  readonly detail: string;
  /** The whole statement. It encloses `nameSpan` and the children. */
  readonly span: Span;
  readonly nameSpan: Span;
  readonly children: readonly SqlSymbol[];
}

export interface Lens {
  readonly span: Span;
  /** Plain text. */
  readonly title: string;
  /** The places where the table is published and subscribed to. */
  readonly targets: readonly Span[];
}

export interface TreeItem {
  /** Unique, and the same from one review to the next. */
  readonly id: string;
  readonly kind:
    | 'project'
    | 'node'
    | 'publication'
    | 'table'
    | 'subscription'
    | 'connector'
    | 'problem'
    | 'history'
    | 'file'
    | 'unknown'
    | 'folder';
  /** Plain text, like `description`. */
  readonly label: string;
  readonly description: string;
  readonly span: Span | undefined;
  /** The file of an item that stands for a whole one. */
  readonly path?: string;
  /** The severity of the worst problem at or below this item. */
  readonly severity: Severity | undefined;
  /** What `planSplit` takes, on a table's item. */
  readonly target?: SplitTarget;
  readonly children: readonly TreeItem[];
}

export interface LocateQuery {
  readonly kind: 'table' | 'identity' | 'filter';
  readonly schema: string;
  readonly table: string;
  /** The publication that has the filter, when a filter is asked for. */
  readonly publication?: string;
}

export type CodeAction =
  | {
      readonly kind: 'quickfix';
      readonly title: string;
      readonly finding: Finding;
      readonly isPreferred: boolean;
      /** Possibly in several files, with each file's own line ends. */
      readonly edits: readonly Edit[];
      /** Files to create, in the order in which they run. */
      readonly newFiles: readonly NewMigration[];
    }
  | { readonly kind: 'fix-all'; readonly title: string; readonly edits: readonly Edit[] }
  | { readonly kind: 'steps'; readonly title: string; readonly finding: Finding; readonly runbook: Runbook }
  /** The editor asks for the number of ways, and then calls `planSplit`. */
  | { readonly kind: 'split'; readonly title: string; readonly target: SplitTarget };
