import type { Gap } from '../../sql/command';
import type { NameTest } from './name-test';
import type { Site } from './objects';

/** What can become unknown of a table. */
export type TableAspect =
  | 'identity'
  /** It may have gained a primary key, or any other index. */
  | 'key'
  /** It may have gained an index that is no primary key. */
  | 'indexes'
  /** It may have lost its primary key. */
  | 'lost-key'
  /** It may have lost its foreign keys. */
  | 'foreign-keys'
  /** It may have other columns. */
  | 'columns'
  /** A column may have become NOT NULL. */
  | 'required'
  | 'nullability'
  | 'types'
  | 'defaults';

/** What can become unknown of a publication. */
export type PublicationAspect = 'more-members' | 'members' | 'actions' | 'root' | 'publication';

export type Aspect =
  | TableAspect
  | PublicationAspect
  | 'subscription'
  /** It may have been enabled or disabled. */
  | 'enabled'
  | 'dropped-subscription'
  /** Objects that the files do not show may have been made. */
  | 'new-tables'
  /** A partition, a view, or a known table under a new name. */
  | 'new-relations'
  /** Publications and subscriptions. */
  | 'new-streams'
  /** Objects that the files show may be gone, so that their names are free. They are kept all the same. */
  | 'freed-tables'
  | 'freed-members'
  | 'freed-streams'
  /** An event trigger may set the key or identity of each later table. */
  | 'later-tables'
  /** A statement that may not run gave the table its identity, and is taken to run. */
  | 'guarded-identity';

/** One kind of change that some text may make to the objects that pass a test. */
export interface Effect {
  readonly aspect: Aspect;
  readonly of: NameTest;
  /** Under `members`, the tables that leave. Under `new-relations`, the parents. */
  readonly tables?: NameTest;
}

/** Text that Replint could not follow, and what it may have done. */
export interface Unfollowed extends Pick<Gap, 'what' | 'remedy'> {
  readonly site: Site;
  readonly effects: readonly Effect[];
}
