import { isRefusal } from './connection/session';

/** The queries that one server refused. Each costs only its own evidence. */
export class Refusals {
  readonly #reasons = new Map<string, (server: string) => string>();

  /** `what` goes on from "Not checked:". Call this outside a transaction, which a refusal would end. */
  async attempt<Result>(what: string, read: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await read();
    } catch (error) {
      if (!isRefusal(error)) throw error;
      this.note(what, error.message);
      return undefined;
    }
  }

  note(what: string, error: string): void {
    this.#reasons.set(what, (server) => `the ${server} refused the query (${error})`);
  }

  /** For evidence that could not even be asked for. `reason` goes on from "since". */
  skip(what: string, reason: string): void {
    this.#reasons.set(what, () => reason);
  }

  /** A sentence for each. */
  describe(server: string): string[] {
    return [...this.#reasons].map(([what, reason]) => `Not checked: ${what}, since ${reason(server)}.`);
  }
}
