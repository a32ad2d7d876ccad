import type { Span } from '../base/source';
import type { Table } from '../catalog/model/objects';

/** One statement that a subscriber runs to keep up with a migration. */
export interface Move {
  /** The moment of the migration that calls for it. */
  readonly tick: number;
  readonly span: Span;
  /** Empty for a move that only keeps others from running early. */
  readonly sql: string;
  /** The SET statement without which `sql` would find other objects than the migration does. */
  readonly searchPath?: string;
  /** What it does, to follow "this": `adds column note to orders`. */
  readonly what: string;
  /** The publisher's tables whose rows it bears on. */
  readonly tables: readonly Table[];
  /** Rows that are written after the moment fail without the move, by a name or by a value. */
  readonly newRows?: 'names' | 'values';
  /**
   * Rows that were written before the moment fail with the move. Under `validation`, only rows that would make the
   * migration itself fail if they were still there.
   */
  readonly oldRows?: 'names' | 'values' | 'validation';
  /** It needs values that only arrive after the migration. */
  readonly isLate?: boolean;
  /** Two moves keep their order where one alters what the other alters or uses. */
  readonly alters: readonly string[];
  readonly uses: readonly string[];
  /** It is left out unless another move mentions one of these names, or the subscriber has to do with one. */
  readonly serves?: readonly string[];
  /** The way to make the same change without a pause, as a sentence. */
  readonly withoutPause?: string;
  /** The table that it makes. */
  readonly creates?: Table;
  readonly destroysData?: boolean;
  /** It shares its step with no other, since it cannot run in a transaction or has to be committed first. */
  readonly standsAlone?: boolean;
  /** It mends the rows of a running database, and has no place in a history of migrations. */
  readonly isRepair?: boolean;
  /** It refreshes a subscription, after all other moves. If that only adds tables, no row has to be applied first. */
  readonly refreshes?: 'adding' | 'removing';
}

/** A statement for which there is no safe plan, or a remark on one. */
export interface PlanRemark {
  readonly span: Span;
  /** Whole sentences. */
  readonly message: string;
}

export function dependsOn(later: Move, earlier: Move): boolean {
  return (
    later.refreshes !== undefined ||
    earlier.alters.some((key) => later.uses.includes(key) || later.alters.includes(key)) ||
    earlier.uses.some((key) => later.alters.includes(key))
  );
}
