import type { SequenceState } from '../../../changes/remedies/sequences';
import type { RowSet } from '../../../changes/remedies/transfer';
import type { DatabaseObject, QualifiedName } from '../../../postgres/database-object';
import type { UncarriedTable } from '../../../replication/uncarried';

/** What `cutover` reads beyond the catalogs. What could not be read is left out, and keeps the gate shut by itself. */
export interface CutoverEvidence {
  readonly writes: Writes;
  /** By slot, the WAL that its subscriber had not confirmed when the wait ended. */
  readonly lagBytes: ReadonlyMap<string, number>;
  readonly sequences: readonly SequencePair[];
  readonly tables: readonly ComparedTable[];
  readonly largeObjects: LargeObjects | undefined;
  /** The materialized views that are filled on the publisher and not on the subscriber, oldest first. */
  readonly unfilledViews: readonly QualifiedName[];
  /** In an order in which they can be made. */
  readonly lacking: readonly LackingObject[];
}

export interface Writes {
  readonly isWritten: boolean;
  /** A sentence on what was seen. */
  readonly text: string;
}

/** A sequence of the subscriber, and how far values have been issued. */
export interface SequencePair {
  readonly target: SequenceState;
  readonly issued: SequenceState;
  /** The publisher's sequence that `issued` is. Without one, `issued` is the furthest value in the columns it fills. */
  readonly source: QualifiedName | undefined;
}

export interface ComparedTable extends UncarriedTable {
  /** The rows in doubt; undefined where the subscriber has no such table. */
  readonly rows: RowSet | undefined;
  readonly subscriberHasRows: boolean;
  readonly differs: boolean;
}

export interface LargeObjects {
  readonly onPublisher: number;
  readonly onSubscriber: number;
  /** Those of the publisher that the subscriber lacks, or has with other content. */
  readonly differing: number;
}

export interface LackingObject {
  /** The object itself, or the table of which it is a part. */
  readonly object: DatabaseObject;
  /** Such as `index orders_day_idx of public.orders`. */
  readonly label: string;
  readonly state: 'absent' | 'unavailable' | 'unusable' | 'different';
  /** What makes it, or makes it usable; undefined where Replint cannot write that whole. */
  readonly sql: string | undefined;
}
