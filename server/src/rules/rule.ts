import type { Topology } from '../replication/topology';
import type { Span } from '../sql/source';

export type Severity = 'error' | 'warning' | 'info';

/** What a rule says of itself. `replint explain` and its page under docs/rules are made from this. */
export interface RuleInfo {
  readonly id: string;
  readonly severity: Severity;
  /** One sentence on what it catches. */
  readonly summary: string;
  readonly page: RulePage;
}

interface RulePage {
  /** Markdown: what PostgreSQL does, and when the rule speaks. */
  readonly problem: string;
  /** Markdown: what to do, and when to ignore the rule. */
  readonly remedy: string;
  /** SQL that a test runs: `bad` gets this finding, and `good` gets no error or warning and not this finding. */
  readonly example?: { bad: string; good: string; version?: number };
  /** A page of PostgreSQL's manual, such as `logical-replication-row-filter.html`. */
  readonly manual?: string;
}

export interface Rule extends RuleInfo {
  check(topology: Topology): Iterable<Report>;
}

export interface Report {
  /** The few tokens at fault, in the latest statement that contributed. */
  readonly at: Span;
  /** What will happen, as plain text: no Markdown and no line breaks. */
  readonly message: string;
  /** What to do about it. */
  readonly help?: string;
  /** Caps the severity where the finding rests on an assumption. */
  readonly atMost?: Severity;
  readonly related?: readonly Related[];
  /** The object that it is about, such as `table public.orders`, for reports that show no SQL. */
  readonly object?: string;
  /** Best first. Built on demand, and only until the next review. */
  readonly fixes?: () => Fix[];
}

export interface Related {
  readonly span: Span;
  readonly message: string;
}

export interface Edit {
  readonly span: Span;
  /** Written with `\n`; the file's own line end takes its place. */
  readonly text: string;
}

export interface Fix {
  readonly title: string;
  /** A safe fix changes no row's destination and no behaviour other than the fault. Only those are applied unasked. */
  readonly safety: 'safe' | 'unsafe';
  /** Empty for a fix that can only be a new migration. */
  readonly edits: readonly Edit[];
  /** The same change for databases on which the files have already run, in the order in which to run it. */
  readonly migration?: readonly NodeSql[];
}

export interface NodeSql {
  readonly node: string;
  readonly sql: string;
}
