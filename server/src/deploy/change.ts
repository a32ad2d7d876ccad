import type { Catalog } from '../catalog/model/catalog';
import type { Table } from '../catalog/model/objects';
import type { Script } from '../project/plan';
import type { Link, Topology } from '../replication/topology';
import { splitText } from '../sql/split';
import { claimsOf } from './claims';
import { Mirror } from './mirror';
import type { Move } from './move';
import { followDefinitions } from './moves';
import { Membership } from './moves/membership';
import { refreshMoves } from './moves/refresh';
import { withSupports } from './moves/supports';
import { onNode, type PendingStatement, statementsToRun } from './pending';
import { type Reader, readersOf, UNNAMED_PUBLICATION } from './readers';
import { Reception } from './reception';
import type { TableState } from './table-state';
import { asBefore, type Timeline, timelineOf } from './timeline';
import { type Write, writesIn } from './writes';

/** What one node's new migrations do, and what that asks of each database downstream. */
export interface SchemaChange {
  readonly timeline: Timeline;
  readonly writes: readonly Write[];
  /** Each before those that read it in turn. */
  readonly followers: readonly Follower[];
}

export interface Follower {
  readonly mirror: Mirror;
  readonly membership: Membership;
  /** In the order of the migration. */
  readonly moves: readonly Move[];
}

export interface NewStatements {
  readonly pending: readonly PendingStatement[];
  /** Nothing states which files are new. A subscriber's are then those at the end of its history that answer the change. */
  readonly isGuess: boolean;
  /** A publication that is made elsewhere is taken to have the tables of `assumePublished`, and those that its reader has. */
  readonly assumesMembers?: boolean;
}

export function schemaChangeOf(topology: Topology, publisher: Catalog, news: NewStatements): SchemaChange {
  const timeline = timelineOf(topology.deployment, publisher, onNode(news.pending, publisher));
  const writes = writesIn(timeline);
  const madeElsewhere = publisher.publications.values().flatMap(({ name, created }) => (created ? [] : name));
  const running = new Set([...timeline.publications, ...madeElsewhere]);
  const { options } = topology.deployment.plan;
  if (news.assumesMembers && options.assumesPublished) running.add(UNNAMED_PUBLICATION);
  const isElsewhere = (name: string): boolean =>
    !publisher.publications.get(name)?.created && !publisher.lacksPublication(name);
  const followers: Follower[] = [];
  for (const reader of readersOf(topology, publisher, running)) {
    const outside = news.assumesMembers && !reader.upstream ? [...reader.publications].find(isElsewhere) : undefined;
    const isAssumed = ({ table, schema, name }: TableState): boolean => {
      const first = timeline.start.get(table);
      return (
        options.isAssumedPublished(schema, name) ||
        (first !== undefined && reader.catalog?.table(first.schema, first.name) !== undefined)
      );
    };
    const assumption = outside === undefined ? undefined : { publication: outside, has: isAssumed };
    const upstream = followers.find(({ mirror }) => mirror.reader.node === reader.upstream?.node)?.mirror.reception;
    const follow = (each: Reader, own: readonly PendingStatement[]): Follower =>
      followerOf(topology, new Mirror(new Reception(each, timeline, upstream, assumption), own), writes);
    const { catalog } = reader;
    const hasBegun = ({ subscription }: Link): boolean =>
      reader.upstream !== undefined ||
      subscription.publications.some(({ name }) => running.has(name) || isElsewhere(name));
    const flagged = catalog ? onNode(news.pending, catalog) : [];
    const own =
      news.isGuess && !flagged.some(({ history }) => history === timeline.moments[0]?.pending.history)
        ? answeringStatements(topology, reader, hasBegun, () => follow({ ...reader, catalog: undefined }, []))
        : flagged;
    const isOwn = (link: Link): boolean =>
      own.some(({ statement }) => statement === link.subscription.created?.execution.outermost);
    // A subscription that the deploy itself creates copies its tables when all else is done.
    const links = reader.links.filter((link) => !isOwn(link) && (hasBegun(link) || own.length > 0));
    const publications = links.flatMap(({ subscription }) => subscription.publications.map(({ name }) => name));
    const streaming = reader.links.length > 0 ? { ...reader, links, publications: new Set(publications) } : reader;
    followers.push(
      catalog ? asBefore(topology.deployment, catalog, own, () => follow(streaming, own)) : follow(streaming, own),
    );
  }
  return { timeline, writes, followers };
}

function followerOf(topology: Topology, mirror: Mirror, writes: readonly Write[]): Follower {
  const { moments } = mirror.timeline;
  const isWritten = (table: Table, from: number, to: number): boolean =>
    writes.some(({ tick, tables }) => tick > from && tick < to && tables.has(table)) ||
    (from >= 0 && moments.slice(from + 1, to + 1).some(({ followsCommit }) => followsCommit));
  const membership = new Membership(mirror, isWritten);
  for (const moment of moments) {
    followDefinitions(mirror, moment);
    membership.follow(moment);
  }
  return { mirror, membership, moves: [...withSupports(mirror), ...refreshMoves(topology, mirror, membership)] };
}

/** The statements of the last files of a subscriber's history, as far back as each does a part of the change. */
function answeringStatements(
  { deployment }: Topology,
  { node, links }: Reader,
  hasBegun: (link: Link) => boolean,
  expect: () => Follower,
): PendingStatement[] {
  const history = deployment.plan.histories.findLast((each) => each.node === node && each.folder !== undefined);
  if (!history) return [];
  const createsOneOf = (script: Script, some: readonly Link[]): boolean =>
    some.some(({ subscription }) => subscription.created?.span.file === script.file);
  const first = history.scripts.findLastIndex((script) => createsOneOf(script, links.filter(hasBegun))) + 1;
  const candidates = history.scripts.slice(first);
  if (candidates.length === 0) return [];

  const { mirror, moves } = expect();
  const expected = [
    ...mirror.timeline.moments.map(({ statement }) => statement),
    ...moves.flatMap(({ sql }) => splitText(sql)),
  ];
  const subjects = new Set(expected.flatMap(claimsOf).map(({ subject }) => subject));
  const unborn = candidates.findIndex((script) => createsOneOf(script, links));
  let start = candidates.length;
  for (const [at, script] of [...candidates.entries()].reverse()) {
    const statements = statementsToRun(deployment.plan, script, history).map(({ statement }) => statement);
    const others = statements.filter(({ command }) => command.kind !== 'subscription' || command.verb !== 'refresh');
    if (others.flatMap(claimsOf).some(({ subject }) => subjects.has(subject))) start = at;
    // A file that only refreshes may be left from any earlier release.
    else if (others.length > 0) break;
  }
  const scripts = candidates.slice(unborn < 0 ? start : Math.min(start, unborn));
  return scripts.flatMap((script) => onNode(statementsToRun(deployment.plan, script, history), { node }));
}
