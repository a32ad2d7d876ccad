import { planSplit } from '../split/plan';
import type { SplitRequest, SplitResult } from '../split/request';
import { splitSecrets, type Targets } from './connection/target';
import { type PairOptions, withPair } from './pair';

// An owner of subscriptions who is no superuser, as on a managed service, will run the script and may not copy a
// connection string. A role that only watches leaves the script to someone else, and its own login cannot replicate.
const IS_PLAIN_OWNER = `SELECT current_setting('is_superuser') = 'off'
  AND EXISTS (SELECT FROM pg_subscription WHERE pg_has_role(subowner, 'USAGE')) AS "isPlainOwner"`;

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

    const { isPlainOwner } = await subscriber.session.queryRow<{ isPlainOwner: boolean }>(IS_PLAIN_OWNER);
    const servers = {
      nodeChecks: pair.report([]).nodeChecks,
      publisherAddress: splitSecrets(publisher.target.text).text,
      connectedSubscription: isPlainOwner ? undefined : links[0]?.subscription.name,
    };
    const nodes = { path: undefined, from: publisher.node, to: subscriber.node };
    return (request: SplitRequest) => planSplit(review, { ...request, ...nodes }, servers);
  });
}
