// What the editor features answer. A span holds its file, so use each answer before the next review.
import type { NewMigration } from '../project/tools';
import type { Finding } from '../review/finding';
import type { Edit, Severity } from '../rules/rule';
import type { Span } from '../sql/source';

export interface Hover {
  readonly span: Span;
  readonly markdown: string;
}

export type ObjectKind = 'table' | 'column' | 'index' | 'publication' | 'subscription';

export interface Completion {
  readonly label: string;
  readonly kind: ObjectKind | 'schema' | 'node' | 'keyword' | 'option' | 'value' | 'function' | 'rule' | 'snippet';
  /** What `text` replaces: on one line, and around the cursor. */
  readonly span: Span;
  /** In LSP's snippet syntax when the kind is `snippet`. */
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
  readonly kind: ObjectKind;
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
  /** Where the table is published and subscribed to. */
  readonly targets: readonly Span[];
}

export interface TreeItem {
  /** Unique, and the same from one review to the next. */
  readonly id: string;
  readonly kind: 'project' | 'node' | 'publication' | 'table' | 'subscription' | 'problem';
  /** Plain text, like `description`. */
  readonly label: string;
  readonly description: string;
  readonly span: Span | undefined;
  /** Of the worst problem at or below this item. */
  readonly severity: Severity | undefined;
  /** For a table: what `planSplit` takes. */
  readonly target?: SplitTarget;
  readonly children: readonly TreeItem[];
}

export interface SplitTarget {
  /** As SQL spells it, with or without a schema. */
  readonly table: string;
  /** A file of the project, where the review holds several. */
  readonly path?: string;
  /** The node that publishes it. */
  readonly from?: string;
}

/** The script, or the reason why none is written. */
export type SplitResult = { sql: string } | { refusal: string; choice?: NodeChoice };

/** Naming one of these nodes in the request gets past the refusal. */
export interface NodeChoice {
  readonly field: 'from' | 'to';
  readonly nodes: readonly string[];
}

export interface LocateQuery {
  readonly kind: 'table' | 'identity' | 'filter';
  readonly schema: string;
  readonly table: string;
  /** For a filter: the publication that has it. */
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
  /** The editor asks for the number of ways, and then calls `planSplit`. */
  | { readonly kind: 'split'; readonly title: string; readonly target: SplitTarget };
