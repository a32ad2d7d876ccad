export interface SplitTarget {
  /** The table's name as SQL spells it, with or without a schema. */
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
