import { EXACT_TEXT } from '../../changes/remedies/transfer';
import type { Failure } from '../../review/finding';
import { isRefusal } from '../connection/session';
import { onSide, type OpenDatabase } from '../pair';

/** Queries that the gate cannot do without. One that is refused costs only its own check, and keeps the gate shut. */
export class Reading {
  readonly failures: Failure[] = [];

  constructor(
    readonly publisher: OpenDatabase,
    readonly subscriber: OpenDatabase,
    readonly signal: AbortSignal | undefined,
  ) {}

  /** Undefined if it was refused. `what` names the object, as in "table public.tags". */
  query<Row>({ role, session }: OpenDatabase, what: string, sql: string): Promise<Row[] | undefined> {
    return onSide(role, this.signal, async () => {
      try {
        return await session.transaction(() => session.query<Row>(sql), { settings: EXACT_TEXT });
      } catch (error) {
        if (!isRefusal(error)) throw error;
        this.fail(what, `the ${role} refused the query (${error.message})`);
        return undefined;
      }
    });
  }

  /** Both sides at once; undefined if either refused. */
  async both<Row>(what: string, onPublisher: string, onSubscriber = onPublisher): Promise<[Row[], Row[]] | undefined> {
    const [published, subscribed] = await Promise.all([
      this.query<Row>(this.publisher, what, onPublisher),
      this.query<Row>(this.subscriber, what, onSubscriber),
    ]);
    return published && subscribed && [published, subscribed];
  }

  fail(what: string, message: string): void {
    if (!this.failures.some(({ path }) => path === what)) this.failures.push({ path: what, message });
  }
}

/** Whether an extension makes the object in this catalog. */
export function inExtensionSql(catalog: string, oid: string): string {
  return `(${oid} IN (SELECT objid FROM pg_depend WHERE classid = '${catalog}'::regclass AND deptype = 'e'))`;
}
