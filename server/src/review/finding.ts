import type { Span } from '../base/source';
import type { Fix } from '../changes/fix';
import type { DatabaseObject } from '../postgres/database-object';
import type { Related, Severity } from '../rules/rule';

/** A rule's report once directives and settings have had their say. */
export interface Finding {
  readonly rule: string;
  readonly severity: Severity;
  readonly span: Span;
  readonly message: string;
  readonly help: string | undefined;
  readonly object: DatabaseObject | undefined;
  readonly related: readonly Related[];
  /** Builds the fixes, with the file's own line ends. Call it before the next review. */
  fixes(): Fix[];
}

/** Something that kept a file, or a rule, from being reviewed. A review with one is never clean. */
export interface Failure {
  readonly path: string;
  readonly message: string;
  readonly span?: Span;
}
