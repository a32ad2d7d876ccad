import type { Span } from '../base/source';
import type { Fix } from '../changes/fix';
import type { DatabaseObject } from '../postgres/database-object';
import type { Side } from '../postgres/sides';
import type { Difference } from '../replication/compare/difference';
import type { Topology } from '../replication/topology';

export type Severity = 'error' | 'warning' | 'info';

/** What a rule says of itself. `replint explain` and its page under docs/rules are made from this. */
export interface RuleInfo {
  readonly id: string;
  readonly severity: Severity;
  /** One sentence on what the rule catches. */
  readonly summary: string;
  readonly page: RulePage;
}

interface RulePage {
  /** Markdown: what PostgreSQL does, and when the rule speaks. */
  readonly problem: string;
  /** Markdown: what to do, and when to ignore the rule. */
  readonly remedy: string;
  /**
   * SQL that a test runs: `bad` gets this finding, and `good` gets no error or warning and not this finding. Each is
   * the newest migration, and follows one with `deployed`. With a `language` they are a connector's config instead.
   */
  readonly example?: {
    deployed?: string;
    bad: string;
    good: string;
    version?: number;
    language?: 'properties' | 'yaml';
  };
  /** A page of PostgreSQL's manual, such as `logical-replication-row-filter.html`. */
  readonly manual?: string;
}

export interface Rule extends RuleInfo {
  check(topology: Topology): Iterable<Report>;
}

/** A rule about one way in which a server differs from the migrations. */
export interface DriftRule extends RuleInfo {
  check(difference: Difference, side: Side): Iterable<Report>;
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
  /** The object that it is about, for reports that show no SQL. */
  readonly object?: DatabaseObject;
  /** The fixes, best first. They are built on demand, and only until the next review. */
  readonly fixes?: () => Fix[];
}

export interface Related {
  readonly span: Span;
  readonly message: string;
}
