import type { Unread } from '../diagnosis/samples';
import { LOCK_NOT_AVAILABLE } from './catalog-sql';
import { isRefusal, type Session } from './connection/session';

const QUERY_CANCELED = '57014';
/** A refused query is not sent every second, since each refusal is a line in the server's log. */
const RETRY_MS = 30_000;
/** The pause after a dear query, as a multiple of its duration, so that it takes a hundredth of a core at most. */
const REST_FACTOR = 100;
const LONGEST_REST_MS = 600_000;

interface Answer {
  readonly value: unknown;
  readonly refusal?: Unread;
  readonly validUntil: number;
}

/** Queries that a diagnosis can do without. One that the server refuses costs only its own evidence, and is listed. */
export class Evidence {
  readonly #answers = new Map<string, Answer>();

  constructor(readonly session: Session) {}

  /** What is missing at present, and why. */
  get unread(): Unread[] {
    return [...this.#answers.values()].flatMap(({ refusal }) => refusal ?? []);
  }

  /** `what` names the evidence for the user. The text of the query must be the same each time. */
  rows<Row>(what: string, sql: string, values: readonly unknown[] = []): Promise<Row[] | undefined> {
    return this.read(what, () => this.session.query<Row>(sql, values, { name: what }));
  }

  /** Undefined if it was refused. With `keepSeconds`, an answer serves for that long, and longer if it was dear. */
  async read<Value>(what: string, ask: () => Promise<Value>, keepSeconds = 0): Promise<Value | undefined> {
    const start = performance.now();
    let answer = this.#answers.get(what);
    if (!answer || answer.validUntil <= start) {
      try {
        const value = await ask();
        const rest = Math.min((performance.now() - start) * REST_FACTOR, LONGEST_REST_MS);
        answer = { value, validUntil: keepSeconds > 0 ? start + Math.max(keepSeconds * 1000, rest) : 0 };
      } catch (error) {
        if (!isRefusal(error)) throw error;
        // A migration may hold a table for a while. Until it lets go, the last answer about the catalogs stands.
        const isPassing = keepSeconds > 0 && [LOCK_NOT_AVAILABLE, QUERY_CANCELED].includes(error.code ?? '');
        const value = isPassing ? answer?.value : undefined;
        const refusal = value === undefined ? { what, reason: error.message } : undefined;
        answer = { value, refusal, validUntil: performance.now() + RETRY_MS };
      }
      this.#answers.set(what, answer);
    }
    return answer.value as Value | undefined;
  }
}
