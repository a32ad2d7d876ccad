import { setTimeout as sleep } from 'node:timers/promises';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Side } from '../../postgres/sides';
import type { SubscriptionFacts } from '../../rules/server/facts';
import type { CarriedTable } from './carried';
import type { Servers } from './servers';
import { Unverifiable } from './unverifiable';

/** Positions in the WAL, as numbers. */
interface Positions {
  readonly inserted: number;
  readonly written: number;
  readonly flushed: number;
  /** Null if the slot is missing or lost. */
  readonly confirmed: number | null;
  readonly writerDelayMs: number;
}

const POLL_MS = 50;

function positionsSql(slot: string): string {
  const position = (name: string): string =>
    `(CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE ${name}() END - '0/0')::float8`;
  return `SELECT ${position('pg_current_wal_insert_lsn')} AS inserted, ${position('pg_current_wal_lsn')} AS written,
    ${position('pg_current_wal_flush_lsn')} AS flushed,
    (SELECT (confirmed_flush_lsn - '0/0')::float8 FROM pg_replication_slots
      WHERE slot_name = ${quoteLiteral(slot)} AND wal_status IS DISTINCT FROM 'lost') AS confirmed,
    extract(epoch FROM current_setting('wal_writer_delay')::interval)::float8 * 1000 AS "writerDelayMs"`;
}

/** Waits for streams. One that stands still for `patienceSeconds` is given up, and not waited for again until it moves. */
export class StreamWaiter {
  readonly #givenUpAt = new Map<SubscriptionFacts, number>();
  /** All copies share one wait. */
  #copiesAwaitedSince: number | undefined;

  constructor(
    private readonly servers: Servers,
    private readonly patienceSeconds: number,
  ) {}

  /** Until each side has applied all that the other has committed. */
  async catchUp({ subscriptions, returning }: CarriedTable): Promise<void> {
    if (this.servers.databases.subscriber.facts.isStandby) {
      throw new Unverifiable('the subscriber is a standby, whose lag cannot be told');
    }
    for (const subscription of subscriptions) await this.#awaitSlot('publisher', subscription);
    for (const subscription of returning) await this.#awaitSlot('subscriber', subscription);
  }

  async awaitFirstCopy(oid: number): Promise<void> {
    const sql = `SELECT FROM pg_subscription_rel WHERE srrelid = ${oid} AND srsubstate <> 'r'`;
    while ((await this.servers.query('subscriber', sql)).length > 0) {
      this.#copiesAwaitedSince ??= performance.now();
      if (this.#hasWaitedSince(this.#copiesAwaitedSince)) throw new Unverifiable('its first copy has not ended');
      await this.#pause();
    }
  }

  async #awaitSlot(side: Side, subscription: SubscriptionFacts): Promise<void> {
    const name = quoteName(subscription.name);
    const read = (): Promise<Positions> => this.servers.queryRow(side, positionsSql(subscription.slot ?? ''));
    let now = await read();
    let goal = now.inserted;
    let [flushedAt, confirmedAt] = [performance.now(), performance.now()];
    for (;;) {
      if (now.confirmed === null) throw new Unverifiable(`${name} has no usable slot on the ${side}`);
      // WAL that holds no commit can stay unflushed for a long time, and no stream gets that far.
      const isWriterIdle = performance.now() - flushedAt > Math.max(2_000, 10 * now.writerDelayMs);
      if (isWriterIdle && now.written === now.flushed) goal = Math.min(goal, now.flushed);
      if (now.confirmed >= goal) return;
      const isStuck = now.confirmed < now.flushed && this.#hasWaitedSince(confirmedAt);
      if (isStuck || this.#givenUpAt.get(subscription) === now.confirmed) {
        this.#givenUpAt.set(subscription, now.confirmed);
        const state = subscription.enabled ? `has applied nothing for ${this.patienceSeconds} s` : 'is disabled';
        throw new Unverifiable(`${name} is behind and ${state}`);
      }
      await this.#pause();
      const before = now;
      now = await read();
      if (now.flushed !== before.flushed) flushedAt = performance.now();
      if (now.confirmed !== before.confirmed) confirmedAt = performance.now();
    }
  }

  #hasWaitedSince(start: number): boolean {
    return performance.now() - start > this.patienceSeconds * 1000;
  }

  #pause(): Promise<void> {
    return sleep(POLL_MS, undefined, { signal: this.servers.options.signal });
  }
}
