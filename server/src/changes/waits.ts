import { quoteLiteral } from '../postgres/quote';
import { doStatement } from './plpgsql';

/** No stream gets to WAL that is not flushed, and a quiet server leaves it so for 20 s. Any commit has it flushed. */
export const FLUSH_WAL = doStatement('BEGIN PERFORM pg_current_xact_id() WHERE NOT pg_is_in_recovery(); END');

/** For the publisher: blocks until the slot's reader has confirmed all that was written before. It can be repeated. */
export function awaitSlot(slot: string): string {
  const wait = doStatement(`DECLARE
  written pg_lsn := pg_current_wal_insert_lsn();
  confirmed pg_lsn;
BEGIN
  LOOP
    SELECT confirmed_flush_lsn INTO STRICT confirmed FROM pg_replication_slots WHERE slot_name = ${quoteLiteral(slot)};
    EXIT WHEN confirmed >= written;
    PERFORM pg_sleep(0.1);
  END LOOP;
END`);
  return `${FLUSH_WAL}\n${wait}`;
}
