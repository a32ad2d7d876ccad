import { formatBytes } from '../../base/units';
import { listOf } from '../../base/wording';
import { copyAgain } from '../../changes/remedies/copy-again';
import type { Step } from '../../changes/step';
import { quoteName } from '../../postgres/quote';
import type { Advice } from '../diagnosis';
import type { RiskyFilter } from '../facts';
import { formatTable } from '../figures-text';
import { sum } from '../verdicts/readings';
import { offer } from './advice';
import { type Merge, mergeRows, planMerges } from './merge-rows';
import { ownColumns, type RefillSet, rowActionsOf } from './refill-set';

/** From this size on, an empty table during a new copy costs more than the longer procedure does. */
const LARGE_BYTES = 1024 ** 3;

interface Refill {
  /** `changed`: nothing is missing but the slots' backlog. */
  readonly rows: 'changed' | 'all';
  /** Whether the cause is sure enough for one of the ways to be recommended. */
  readonly isCertain: boolean;
  /** Steps that each way starts with, and the filters that they replace. */
  readonly first: readonly Step[];
  readonly repairs: readonly RiskyFilter[];
}

/** The ways to bring back every row of a set's tables, the gentler first. */
export function refillAdvice(set: RefillSet, { rows, isCertain, first, repairs }: Refill): Advice[] {
  const merges = planMerges(set, repairs);
  const hasSlots = set.subscriptions.every(({ slotState }) => slotState === 'usable');
  const isChanged = rows === 'changed' && hasSlots;
  const bytes = sum(set.tables?.map(({ source }) => source.bytes) ?? []);
  const ownData = ownDataOf(set);
  // A stream that only skips changes has readers who are served well enough, and would find the tables empty.
  const isRunning = rows === 'all' && hasSlots;
  const prefersMerge =
    typeof merges !== 'string' && (ownData !== undefined || isRunning || (isChanged && bytes >= LARGE_BYTES));
  const names = listOf(set.subscriptions.map(({ name }) => quoteName(name)));
  const copying = copyAgain(
    set.subscriptions.map(({ name, slotName, publications, hasFailover = false, isTwoPhase = false }) => ({
      name,
      slot: slotName,
      publications,
      hasFailover,
      isTwoPhase,
    })),
  );
  const gentler =
    typeof merges === 'string'
      ? { text: `The tables cannot be mended in place, since ${merges}.` }
      : offer(
          isChanged ? 'copy-changed-rows' : 'merge-rows',
          describeMerge(merges, isChanged),
          [...first, ...mergeRows(set, merges, isChanged ? 'changed' : 'all')],
          isCertain && prefersMerge,
        );
  return [
    ...(set.tables ? [gentler] : []),
    offer(
      'copy-again',
      `Copy every table of ${names} again${bytes > 0 ? ` (about ${formatBytes(bytes)})` : ''}. They are empty on the subscriber until then.${ownData ? ` That destroys ${ownData}.` : ''}`,
      [...first, ...copying],
      isCertain && !prefersMerge,
    ),
  ];
}

function describeMerge(merges: readonly Merge[], isChanged: boolean): string {
  if (!isChanged)
    return "Merge the publisher's rows into the tables, which stay readable and keep columns of their own.";
  const whole = merges.filter(({ key }) => !key).map(({ pair }) => formatTable(pair.target));
  const keyless = whole.length > 0 ? ` Without a key, ${listOf(whole)} must be sent whole.` : '';
  const passing = merges.some(({ actions }) => actions.length < 3)
    ? ' A row that was changed or deleted after its insert arrives as it is now, or not at all.'
    : '';
  return `Copy only the rows that have changed since the stall. The tables stay readable.${keyless}${passing}`;
}

/** What the subscriber is meant to have and the publisher cannot send again. */
function ownDataOf({ tables = [], publisher }: RefillSet): string | undefined {
  for (const pair of tables) {
    const [own, table] = [ownColumns(pair), formatTable(pair.target)];
    if (own.length > 0) return `the subscriber's own values in ${listOf(own.map(quoteName))} of ${table}`;
    if (pair.senders.some(({ name }) => rowActionsOf(publisher, name).length < 3))
      return `the rows of ${table} that the publisher has since changed or deleted`;
  }
  return undefined;
}
