import type { TextFix } from '../base/edits';
import type { Step } from './step';

/** A fix's `edits` are empty where it can only be a new migration. */
export interface Fix extends TextFix {
  /** The same change for databases on which the files have already run, in the order in which to run it. */
  readonly migration?: readonly Step[];
  /** Set where some steps are run just once, by hand, as a new copy is: the others, which belong in a migration file. */
  readonly forHistory?: readonly Step[];
}

export interface NodeSql {
  readonly node: string;
  readonly sql: string;
}

/** The steps that new migration files are to hold. */
export function historySteps({ migration = [], forHistory = migration }: Fix): readonly Step[] {
  return forHistory;
}
