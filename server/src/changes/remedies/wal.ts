import { formatBytes } from '../../base/units';
import type { WalFacts } from '../../postgres/wal-holders';
import type { Step } from '../step';
import { setParameters } from './parameters';

const GIGABYTE = 1024 ** 3;

/** Whether some slot has used up half of `max_slot_wal_keep_size`. */
export function isNearLimit({ limitBytes, slots }: WalFacts): boolean {
  return slots.some(({ retainedBytes }) => limitBytes !== null && retainedBytes > limitBytes / 2 && retainedBytes > 0);
}

/** Steps that put off a lost slot or a full disk, and lose nothing. There are none if all has been done. */
export function buyTime(node: string, facts: WalFacts): Step[] {
  if (isNearLimit(facts)) return raiseWalLimit(node, facts);
  if (facts.isCompressed !== false) return [];
  const why =
    'Buys time and loses nothing: page images are compressed, at some cost in CPU, so pg_wal grows more slowly. More disk space buys more.';
  return setParameters(node, { wal_compression: 'on' }, why);
}

/** Doubles what slots may keep, in whole gigabytes. */
export function raiseWalLimit(node: string, { limitBytes, slots }: WalFacts): Step[] {
  const used = Math.max(limitBytes ?? 0, ...slots.map(({ retainedBytes }) => retainedBytes));
  const gigabytes = Math.max(1, Math.ceil((2 * used) / GIGABYTE));
  const why = `Buys time and loses nothing: slots may then keep ${gigabytes} GB of WAL instead of ${formatBytes(limitBytes ?? 0)}. The disk of pg_wal must have room for that.`;
  return setParameters(node, { max_slot_wal_keep_size: `${gigabytes}GB` }, why);
}
