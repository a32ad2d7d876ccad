import type { Plan } from '../project/plan';
import type { Catalog } from './catalog';
import type { Remark } from './events';
import type { Reference, Step } from './model';

/** The outcome of replaying a plan. The next review changes these objects in place, so keep none of them. */
export interface Deployment {
  readonly plan: Plan;
  /** By node name. */
  readonly catalogs: ReadonlyMap<string, Catalog>;
  /**
   * By node name, the unnamed database on which a subscription runs that stands beside its own publication.
   * It holds the tables that the files create a second time; the others are taken to be like the publisher's.
   */
  readonly twins: ReadonlyMap<string, Catalog>;
  readonly remarks: readonly Remark[];
  readonly references: readonly Reference[];
  /** Every statement that ran and that Replint read, refused ones too, in order. */
  readonly steps: readonly Step[];
}
