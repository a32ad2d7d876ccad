import type { NodeCheck } from '../changes/psql-script';
import type { Step } from '../changes/step';

export interface SplitTarget {
  /** The table's name as SQL spells it, with or without a schema. */
  readonly table: string;
  /** A file of the project, where the review holds several. */
  readonly path?: string;
  /** The node that publishes it. */
  readonly from?: string;
}

/** What the user says about a split, beside the number of ways. */
export interface SplitAnswers extends Omit<SplitTarget, 'path'> {
  /** The subscriber's node. */
  readonly to?: string;
  /** The subscription that carries the table today, which the files need not show. Empty if there is none. */
  readonly subscription?: string;
  /** The slot of `subscription`, where the files do not show it. */
  readonly slot?: string;
  /** The publication whose rows the subscriber gets, where no subscription shows that. */
  readonly publication?: string;
  /** How the subscriber reaches the publisher. */
  readonly connection?: string;
  /** Asks for the undo of the split, or for a merge if the table is split already. */
  readonly undo?: boolean;
}

export interface SplitRequest extends SplitTarget, SplitAnswers {
  readonly ways: number;
}

/** What a plan from live servers knows beyond their catalogs. */
export interface ServerKnowledge {
  readonly nodeChecks: readonly NodeCheck[];
  /** The planning role on the subscriber is one. */
  readonly isSuperuser: boolean;
  /** How Replint reached the publisher, without a password. */
  readonly publisherAddress: string;
  /** A subscription to the publisher whose connection string the script can copy. */
  readonly connectedSubscription: string | undefined;
}

export type SplitResult = SplitScript | SplitRefusal;

export interface SplitScript {
  /** One sentence on what the steps do. */
  readonly title: string;
  /** Lines on what to prepare, and on what it costs. */
  readonly notes: readonly string[];
  readonly steps: readonly Step[];
  /** The steps that take it back, from wherever `steps` stopped. Empty if `steps` are an undo themselves. */
  readonly undo: readonly Step[];
  /** The steps as SQL with `-- replint-node` comments, and as one script for psql. Each holds the undo too. */
  readonly sql: string;
  readonly psql: string;
  /** What the plan had to guess. */
  readonly lacks?: Lack;
}

export interface SplitRefusal extends WayOut {
  /** Why no script is written, and what to do about it. */
  readonly refusal: string;
}

/** How a request can get past its refusal. */
export interface WayOut {
  readonly choice?: NodeChoice;
  readonly lacks?: Lack;
  /** `servers`: the files show too little. `merge`: the table is split already. */
  readonly offer?: 'servers' | 'merge';
}

/** Naming one of these nodes in the request gets past the refusal. */
export interface NodeChoice {
  readonly field: 'from' | 'to';
  readonly nodes: readonly string[];
}

/** A field of the request that the user should give. */
export interface Lack {
  readonly field: 'table' | 'subscription' | 'publication' | 'connection';
  /** The possible answers. Without them it may be any text. */
  readonly options?: readonly string[];
}
