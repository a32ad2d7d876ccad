import type { Plan } from '../../project/plan';
import type { Catalog } from './catalog';
import type { ReplayNote } from './notes';
import type { Execution, Reference } from './objects';

/** The outcome of replaying a plan. The next review changes these objects in place, so keep none of them. */
export interface Deployment {
  readonly plan: Plan;
  /** Each node's catalog, by node name. */
  readonly catalogs: ReadonlyMap<string, Catalog>;
  /**
   * By node name, the unnamed database on which a subscription runs that stands beside its own publication.
   * It holds the tables that the files create a second time; the others are taken to be like the publisher's.
   */
  readonly impliedSubscribers: ReadonlyMap<string, Catalog>;
  readonly notes: readonly ReplayNote[];
  readonly references: readonly Reference[];
  /** Every statement that ran and that Replint read, refused ones too, in order. */
  readonly executions: readonly Execution[];
}
