import { openSession, type Session } from '../connection/session';
import type { Target } from '../connection/target';
import { readSchema } from './pull/read';
import { pulledFile } from './pull/script';

/** For one query, which may return a row for each column of the database. */
const TIMEOUT_SECONDS = 120;

/** A database's replication-relevant schema as SQL. */
export function pull(target: Target): Promise<string> {
  return withSession(target, async (session) => pulledFile(await readSchema(session)));
}

export async function withSession<Result>(target: Target, use: (session: Session) => Promise<Result>): Promise<Result> {
  const session = await openSession(target, { timeoutSeconds: TIMEOUT_SECONDS });
  try {
    return await use(session);
  } finally {
    await session.close();
  }
}
