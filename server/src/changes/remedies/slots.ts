import { quoteLiteral, quoteName } from '../../postgres/quote';
import { dropSlotSql } from '../../postgres/slots';
import { doBlock, when } from '../plpgsql';
import { lossyStep, runStep, type Step, waitStep } from '../step';

/** The options of a subscription that its slot must share. */
export interface SlotOptions {
  readonly slot: string;
  readonly hasFailover: boolean;
  readonly isTwoPhase: boolean;
}

export function createSlotSql({ slot, hasFailover, isTwoPhase }: SlotOptions): string {
  const options = [isTwoPhase ? ', twophase => true' : '', hasFailover ? ', failover => true' : ''];
  return `SELECT pg_create_logical_replication_slot(${quoteLiteral(slot)}, 'pgoutput'${options.join('')});`;
}

/** For a subscription that has missed nothing, since it has no tables yet. */
export function createSlot(node: string, options: SlotOptions): Step[] {
  const why = "Creates the slot with the subscription's own options. It waits for transactions that are open now.";
  return [runStep(node, createSlotSql(options), why)];
}

/** A consumer is started where it runs, which no SQL here can do. */
export function showSlot(node: string, name: string): Step[] {
  const sql = `SELECT slot_name, active, active_pid FROM pg_replication_slots WHERE slot_name = ${quoteLiteral(name)};`;
  return [
    runStep(
      node,
      sql,
      `First start whatever reads slot ${quoteName(name)}, which loses nothing. This then shows it active.`,
    ),
  ];
}

/** A standby refuses to drop its copy of a failover slot. Synchronizing replaces the copy, or drops it with its original. */
export function dropSlot(node: string, { name, isFailoverCopy }: { name: string; isFailoverCopy: boolean }): Step[] {
  if (!isFailoverCopy) {
    const why = `whatever reads slot ${quoteName(name)} can never resume, and has to start again from a full copy.`;
    return [lossyStep('skips', node, dropSlotSql(name), why)];
  }
  const sync = when(`current_setting('sync_replication_slots') = 'off'`, 'PERFORM pg_sync_replication_slots();');
  const why = `Copies slot ${quoteName(name)} from the primary again, as sync_replication_slots would by itself. If the primary's slot is lost too, mend it there.`;
  return [runStep(node, doBlock([sync]), why)];
}

/** A walsender outlives its subscriber's worker by a moment, and holds the slot until then. */
export function awaitRelease(node: string, slots: readonly string[]): Step {
  const isHeld = `EXISTS (SELECT FROM pg_replication_slots WHERE active AND slot_name IN (${slots.map(quoteLiteral).join(', ')}))`;
  const sql = doBlock([`WHILE ${isHeld} LOOP\n  PERFORM pg_sleep(0.1);\nEND LOOP;`]);
  return waitStep(node, sql, 'Ends when the walsenders have gone, since a slot that one holds cannot be changed.');
}
