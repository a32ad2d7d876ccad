import type { TextFix } from '../base/edits';
import type { Step } from './step';

/** A fix's `edits` are empty where it can only be a new migration. */
export interface Fix extends TextFix {
  /** The same change for databases on which the files have already run, in the order in which to run it. */
  readonly migration?: readonly Step[];
}

export interface NodeSql {
  readonly node: string;
  readonly sql: string;
}
