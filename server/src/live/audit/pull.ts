import { printable } from '../../base/printable';
import { withSession } from '../connection/session';
import type { Target } from '../connection/target';
import { Refusals } from '../refusals';
import { readSnapshot, TIMEOUT_SECONDS } from './pull/read';
import { withSubscriptions } from './pull/subscriptions';

/** A database's replication-relevant schema as SQL. It names no node, so that replint.json can place it. */
export async function pull(target: Target): Promise<string> {
  const refusals = new Refusals();
  const snapshot = await withSession(target, { timeoutSeconds: TIMEOUT_SECONDS }, (session) =>
    readSnapshot(session, refusals),
  );
  const gaps = refusals.describe('server').map((sentence) => `-- ${printable(sentence)}\n`);
  return `-- replint-snapshot
-- replint-server-version ${snapshot.version}
-- What replication depends on, and no more: functions and views are empty stand-ins.
${gaps.join('')}
${withSubscriptions(snapshot)}`;
}
