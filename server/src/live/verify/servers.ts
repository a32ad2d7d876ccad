import { type Side, SIDES } from '../../postgres/sides';
import { ConnectionError } from '../connection/error';
import { isRefusal, openSession, type Session, type SessionOptions, withSession } from '../connection/session';
import { onSide, type OpenDatabase } from '../pair';
import { Unverifiable } from './unverifiable';
import { HASHING_STYLE } from './values';

const DATA_EXCEPTION = /^22/;

/** By SQLSTATE. */
const WAYS_OUT: Partial<Record<string, string>> = {
  '42501': '; use a role that may read all its rows',
  '55P03': '; try again, or with a longer timeout',
  '57014': '; try again with a longer timeout',
};

/** Up to `jobs` sessions on each side, the pair's own among them. A query waits for a free one. */
export class Servers {
  readonly #idle: Record<Side, Session[]>;
  readonly #waiting: Record<Side, ((session: Session) => void)[]> = { publisher: [], subscriber: [] };
  readonly #opened: Session[] = [];
  readonly #zones: Partial<Record<Side, Promise<string>>> = {};
  needPortableHashes = false;

  private constructor(
    readonly databases: Record<Side, OpenDatabase>,
    readonly jobs: number,
    readonly options: SessionOptions,
  ) {
    this.#idle = { publisher: [databases.publisher.session], subscriber: [databases.subscriber.session] };
  }

  static async use<Result>(
    databases: Record<Side, OpenDatabase>,
    jobs: number,
    options: SessionOptions,
    work: (servers: Servers) => Promise<Result>,
  ): Promise<Result> {
    const servers = new Servers(databases, jobs, options);
    try {
      await allDone(SIDES.flatMap((side) => Array.from({ length: jobs - 1 }, () => servers.#open(side))));
      const styles = await onBothSides((side) => servers.queryRow<{ style: string }>(side, HASHING_STYLE));
      servers.needPortableHashes = styles.publisher.style !== styles.subscriber.style;
      return await work(servers);
    } finally {
      await Promise.all(servers.#opened.map((session) => session.close()));
    }
  }

  query<Row>(side: Side, sql: string): Promise<Row[]> {
    return this.#onSession(side, (session) => session.query<Row>(sql));
  }

  queryRow<Row>(side: Side, sql: string): Promise<Row> {
    return this.#onSession(side, (session) => session.queryRow<Row>(sql));
  }

  /** The zone that a session has unless it sets one, as these have. */
  timeZoneOf(side: Side): Promise<string> {
    const { signal, env } = this.options;
    const read = async (session: Session): Promise<string> =>
      (await session.queryRow<{ zone: string }>(`SELECT current_setting('TimeZone') AS zone`)).zone;
    return (this.#zones[side] ??= withSession(this.databases[side].target, { signal, env }, read));
  }

  async #open(side: Side): Promise<void> {
    const session = await onSide(side, this.options.signal, () =>
      openSession(this.databases[side].target, this.options),
    );
    this.#opened.push(session);
    this.#idle[side].push(session);
  }

  async #onSession<Result>(side: Side, work: (session: Session) => Promise<Result>): Promise<Result> {
    const session = this.#idle[side].pop() ?? (await new Promise<Session>((take) => this.#waiting[side].push(take)));
    try {
      return await work(session);
    } catch (error) {
      if (error instanceof ConnectionError) throw new Unverifiable(`the ${side} is gone: ${error.message}`);
      if (!isRefusal(error)) throw error;
      // The message of a data exception quotes a row's value.
      const reason = DATA_EXCEPTION.test(error.code ?? '')
        ? `a value fails the row filter or does not fit the subscriber's type (SQLSTATE ${error.code ?? ''})`
        : error.message;
      throw new Unverifiable(`the ${side} could not read it whole: ${reason}${WAYS_OUT[error.code ?? ''] ?? ''}`);
    } finally {
      const take = this.#waiting[side].shift();
      if (take) take(session);
      else this.#idle[side].push(session);
    }
  }
}

/** As `Promise.all`, but nothing is still running when it fails. */
async function allDone<Result>(promises: readonly Promise<Result>[]): Promise<Result[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

export async function onBothSides<Result>(work: (side: Side) => Promise<Result>): Promise<Record<Side, Result>> {
  const [publisher, subscriber] = [work('publisher'), work('subscriber')];
  await allDone([publisher, subscriber]);
  return { publisher: await publisher, subscriber: await subscriber };
}

/** Works on up to `jobs` items at once. An error closes the generator, so that no further item is begun. */
export async function inParallel<Item>(
  items: AsyncGenerator<Item> | Generator<Item>,
  jobs: number,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const worker = async (): Promise<void> => {
    for await (const item of items) await work(item);
  };
  await allDone(Array.from({ length: jobs }, worker));
}
