import type { SourceFile } from '../../base/source';
import type { ConfigFile, Consumer } from '../../project/consumers/config-file';
import type { SlotReader } from '../../project/consumers/together';
import type { Include } from '../../project/layout/includes';
import type { Plan, Script } from '../../project/plan';
import type { Catalog } from './catalog';
import type { ReplayNote } from './notes';
import type { Execution, Reference } from './objects';

/** One run of `\i` or `\ir`. The script is undefined where the file is not there. */
export interface Inclusion {
  readonly from: SourceFile;
  readonly include: Include;
  readonly script: Script | undefined;
}

/** A connector or an operator's resource, whose SQL runs after the last migration. */
export interface Declared {
  readonly consumer: Consumer;
  /** The node that it was matched with, which for a subscription is its publisher. */
  readonly node: string | undefined;
  /** It was matched with one of several loose scripts for the names that they share, which may be by chance. */
  readonly isLooseMatch: boolean;
  /** The others that run together with it and have its slot or its publication. */
  readonly companions: readonly SlotReader[];
}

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
  /** The configs that are judged with this plan, and those of their consumers that run here. */
  readonly configs: readonly ConfigFile[];
  readonly declared: readonly Declared[];
  /** The consumer that sends a statement; undefined for a migration's own. */
  senderOf(execution: Execution): Consumer | undefined;
  readonly inclusions: readonly Inclusion[];
  readonly notes: readonly ReplayNote[];
  readonly references: readonly Reference[];
  /** Every statement that ran and that Replint read, refused ones too, in order. */
  readonly executions: readonly Execution[];
}
