import { latest, type Site } from '../catalog/model/objects';
import type { Receiver } from '../replication/receivers';
import { anchorFor, type Change } from './change';

function isImpliedSubscriber({ link, subscriber, isAssumed }: Receiver): boolean {
  return !isAssumed && link?.home !== subscriber;
}

/** Alters a subscriber's table. `site` is where the finding is, and `needs` are the statements to follow. */
export function onSubscriber(
  receiver: Receiver,
  { sql, why }: { sql: string; why: string },
  site: Site,
  needs: readonly (Site | undefined)[],
): Change {
  const { subscriber, target, link } = receiver;
  const own = latest(target.created, ...needs);
  const after = anchorFor(site, own ?? (site.execution.node === subscriber.node ? site : link?.subscription.named));
  if (!isImpliedSubscriber(receiver)) return { node: subscriber.node, sql, why, after };
  // It has no name by which a migration could reach it, only its part of the file.
  return { node: subscriber.node, sql: own && sql, why, after: own ?? after, isOnlyForFiles: true };
}

/** Words for the end of a fix's title that say on which node a change to the subscriber runs. */
export function whereOf(receiver: Receiver): string {
  if (receiver.isAssumed) return ' (on subscribers too)';
  return isImpliedSubscriber(receiver) ? ' on the subscriber' : ` on ${receiver.subscriber.node}`;
}
