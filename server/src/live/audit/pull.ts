import { withSession } from '../connection/session';
import type { Target } from '../connection/target';
import { readSnapshot, TIMEOUT_SECONDS } from './pull/read';
import { withSubscriptions } from './pull/subscriptions';

/** A database's replication-relevant schema as SQL. It names no node, so that replint.json can place it. */
export async function pull(target: Target): Promise<string> {
  const snapshot = await withSession(target, { timeoutSeconds: TIMEOUT_SECONDS }, readSnapshot);
  return `-- replint-snapshot
-- replint-server-version ${snapshot.version}
-- What replication depends on, and no more: functions and views are empty stand-ins.

${withSubscriptions(snapshot)}`;
}
