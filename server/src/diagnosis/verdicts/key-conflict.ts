import { listOf } from '../../base/wording';
import { quoteName } from '../../postgres/quote';
import type { Advice, TableName } from '../diagnosis';
import { formatTable } from '../figures-text';
import { offer } from '../remedies/advice';
import { ROWS_SET_ASIDE, setRowsAside } from '../remedies/set-aside';
import { tablePairsIn } from './failing-side';
import { catalogOf } from './readings';
import { NO_RESOURCES } from './remedies';
import { isSameTable, type Stream, tablesOf, type UnratedJudgement } from './stream';

export const NO_SKIP =
  'ALTER SUBSCRIPTION ... SKIP: it loses every change of the transaction, and the sides then differ.';

/** Up to this many tables all get the trigger, since the backlog may hold a conflict in any. */
const FEW_TABLES = 10;

/** `isCounted`: the subscriber's own counters say so. */
export function keyConflict(stream: Stream, isCounted: boolean): UnratedJudgement {
  const { subscriber } = stream.now;
  const written = tablesOf(stream).filter(({ inserts, updatesAndDeletes }) => inserts + updatesAndDeletes > 0);
  const suspects = written.map(({ table, partitionOf }) => partitionOf ?? table);
  const subscribed = subscriber?.facts.tables?.filter(({ subscriptions }) =>
    subscriptions.includes(stream.now.subscription?.oid ?? 0),
  );
  const keyed = subscribed?.filter(
    (each) => each.keys.length > 0 && (suspects.length === 0 || suspects.some((table) => isSameTable(table, each))),
  );
  const tables = keyed?.length ? keyed : suspects;
  const [table] = tables.length === 1 ? tables : [];
  const keys = (table && keyed?.[0]?.keys) ?? [];
  const named = keys.map(({ name, terms }) => `${quoteName(name)} (${terms.map(({ sql }) => sql).join(', ')})`);
  const inTable = table
    ? ` in ${formatTable(table)}`
    : suspects.length > 0
      ? ` in one of ${listOf(tables.map(formatTable))}`
      : '';
  const line =
    (subscriber?.facts.version ?? 0) >= 18
      ? 'conflict detected on relation'
      : 'duplicate key value violates unique constraint';
  return {
    verdict: 'apply-error',
    summary: `The apply worker ${isCounted ? '' : 'most likely '}fails on a key conflict${inTable}${named.length > 0 ? `, on ${named.join(' or ')}` : ''}: the subscriber already has a row with the key of an incoming one.`,
    table: table && { schema: table.schema, name: table.name },
    evidence: [`Only the subscriber's log has the key's value: look for "${line}" and the DETAIL below it.`],
    advice: [
      setAsideAdvice(stream, tables, { isCopy: false, isLikely: true }) ?? {
        text: 'Move that row out of the table on the subscriber. The next attempt then goes through with nothing lost.',
      },
    ],
    willNotHelp: [NO_SKIP, NO_RESOURCES],
  };
}

/** Undefined unless both catalogs are known. */
export function setAsideAdvice(
  stream: Stream,
  suspects: readonly TableName[],
  { isCopy, isLikely }: { readonly isCopy: boolean; readonly isLikely: boolean },
): Advice | undefined {
  const [publisher, { subscriber, subscription }] = [catalogOf(stream.now), stream.now];
  const keyed = tablePairsIn(stream).filter(({ target }) => target.keys.length > 0);
  const tables =
    keyed.length <= FEW_TABLES
      ? keyed
      : keyed.filter(({ target }) => suspects.some((each) => isSameTable(each, target)));
  if (!publisher || !subscriber || !subscription || tables.length === 0) return undefined;
  return offer(
    'set-rows-aside',
    `${isLikely ? 'Let' : 'If the log shows a duplicate key, let'} the publisher's rows through, and keep the local rows that are in their way in ${ROWS_SET_ASIDE}.`,
    setRowsAside({ publisher, subscriber: subscriber.facts, subscription, tables, isCopy }),
    isLikely,
  );
}
