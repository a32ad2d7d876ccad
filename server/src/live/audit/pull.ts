import { openSession, type Session } from '../connection/session';
import type { Target } from '../connection/target';
import { readSnapshot } from './pull/read';
import { withSubscriptions } from './pull/subscriptions';

/** For one query, which may return a row for each column of the database. */
const TIMEOUT_SECONDS = 120;

/** A database's replication-relevant schema as SQL. It names no node, so that replint.json can place it. */
export async function pull(target: Target): Promise<string> {
  const snapshot = await withSession(target, readSnapshot);
  return `-- replint-snapshot
-- replint-server-version ${snapshot.version}
-- What replication depends on, and no more: functions and views are empty stand-ins.

${withSubscriptions(snapshot)}`;
}

export async function withSession<Result>(target: Target, use: (session: Session) => Promise<Result>): Promise<Result> {
  const session = await openSession(target, { timeoutSeconds: TIMEOUT_SECONDS });
  try {
    return await use(session);
  } finally {
    await session.close();
  }
}
