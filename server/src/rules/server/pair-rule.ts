import type { Catalog } from '../../catalog/model/catalog';
import type { Fix } from '../../changes/fix';
import type { Step } from '../../changes/step';
import type { DatabaseObject } from '../../postgres/database-object';
import type { Side } from '../../postgres/sides';
import type { Link } from '../../replication/topology';
import type { Report, RuleInfo } from '../rule';
import type { ServerFacts, SlotFacts, SubscriptionFacts } from './facts';

/** A live database. */
export interface LiveServer {
  /** Its name in steps, which on a command is its role. */
  readonly node: string;
  readonly role: Side;
  readonly facts: ServerFacts;
  readonly catalog: Catalog;
  /** The subscriptions on the other database that read this one. */
  readonly readers: readonly Reader[];
}

export interface Reader extends SubscriptionFacts {
  readonly node: string;
}

/** A publisher and its subscriber, or one of the two. */
export interface ServerPair<Server extends LiveServer = LiveServer> {
  readonly servers: readonly Server[];
  readonly publisher: Server | undefined;
  readonly subscriber: Server | undefined;
  /** The subscriber's subscriptions that read the publisher, with the tables, filters and columns that each carries. */
  readonly links: readonly Link[];
}

export interface PairReport extends Omit<Report, 'at' | 'related' | 'object'> {
  /** The side that has the object. */
  readonly side: Side;
  readonly object: DatabaseObject;
}

/** A rule on live databases. `Evidence` is what its command has read beyond the catalogs. */
export interface PairRule<Evidence = unknown> extends RuleInfo {
  check(pair: ServerPair, evidence: Evidence): Iterable<PairReport>;
}

/** The logical slots of the server's own database. */
export function ownSlots({ facts }: Pick<LiveServer, 'facts'>): SlotFacts[] {
  return facts.slots?.filter(({ database }) => database === facts.database) ?? [];
}

/** Nothing about a server can be mended by editing text. */
export function stepsFix(title: string, steps: readonly Step[]): Fix {
  return { title, safety: 'unsafe', edits: [], migration: steps };
}
