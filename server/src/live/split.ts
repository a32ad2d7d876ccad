import { planSplit } from '../split/plan';
import type { SplitRequest, SplitResult } from '../split/request';
import { splitSecrets, type Targets } from './connection/target';
import { type PairOptions, withPair } from './pair';

const PLANNING_ROLE = `SELECT current_setting('is_superuser')::boolean AS "isSuperuser",
  EXISTS (SELECT FROM pg_subscription WHERE pg_has_role(subowner, 'USAGE')) AS "ownsSubscriptions"`;

/** Reads both servers once. The planner that it gives needs no connection, so a dialogue can try it many times. */
export async function splitPlannerFor(
  targets: Targets,
  options: PairOptions = {},
): Promise<(request: SplitRequest) => SplitResult> {
  return withPair(targets, options, async (pair) => {
    const { publisher, subscriber, notice, review, links } = pair;
    if (!publisher || !subscriber) throw new Error('A split needs both the publisher and the subscriber.');
    // Two databases that are no pair yet become one by the split.
    if (notice?.id === 'sides-swapped') throw new Error(notice.text);
    const [failure] = review.failures;
    if (failure) throw new Error(`The catalogs could not be reviewed: ${failure.message}`);

    const { isSuperuser, ownsSubscriptions } = await subscriber.session.queryRow<{
      isSuperuser: boolean;
      ownsSubscriptions: boolean;
    }>(PLANNING_ROLE);
    // Only a superuser can copy a connection string. A role that merely watches leaves the script to someone who is one.
    const canCopy = isSuperuser || !ownsSubscriptions;
    const servers = {
      nodeChecks: pair.report([]).nodeChecks,
      isSuperuser,
      publisherAddress: splitSecrets(publisher.target.text).text,
      connectedSubscription: canCopy ? links[0]?.subscription.name : undefined,
    };
    const nodes = { path: undefined, from: publisher.node, to: subscriber.node };
    return (request: SplitRequest) => planSplit(review, { ...request, ...nodes }, servers);
  });
}
