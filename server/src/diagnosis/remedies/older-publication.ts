// A publication with no filter, older than the backlog, can send all that a stalled split still owes, each change once.
import { doStatement } from '../../changes/plpgsql';
import { awaitRelease } from '../../changes/remedies/slots';
import {
  alterSubscriptions,
  enableSubscriptions,
  stopSubscriptions,
  subscriptionOids,
} from '../../changes/remedies/subscriptions';
import { runStep, type Step } from '../../changes/step';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Advice } from '../diagnosis';
import { isSameTable } from '../verdicts/stream';
import { offer } from './advice';
import { readFileSql, writeFileSql } from './merge-rows';
import { type RefillSet, rowActionsOf, sentColumns, type SlottedSubscription, type TablePair } from './refill-set';

const POSITIONS_FILE = 'replint-positions.copy';

/** The steps if some publication qualifies, and otherwise why none does. */
export function olderPublicationAdvice(set: RefillSet, first: readonly Step[]): Advice {
  const found = findSpare(set);
  if (typeof found === 'string') return { text: `No older publication can take over, since ${found}.` };
  const { spare, kept } = found;
  const others =
    set.subscriptions.length > 1 ? ' The other subscriptions are dropped, so split the table anew afterwards.' : '';
  return offer(
    'older-publication',
    `Publication ${quoteName(spare)} is older than the backlog and sends the same rows, so ${quoteName(kept.name)} can switch to it with nothing copied or lost.${others}`,
    [...first, ...switchSteps(set, spare, kept)],
  );
}

function findSpare(set: RefillSet): { spare: string; kept: SlottedSubscription } | string {
  const { publisher, subscriptions, tables } = set;
  if (!tables?.length) return 'no subscribed table is published';
  const alike = publisher.publications?.filter(({ name }) => sendsTheSame(set, tables, name)) ?? [];
  const [candidate] = alike;
  if (!candidate) return 'none without a filter has just these tables, columns and actions';
  const spare = alike.find(({ predates }) => subscriptions.every(({ slotName }) => predates?.includes(slotName)));
  if (!spare) return `${quoteName(candidate.name)} may have been made or changed after the backlog began`;
  if (!tables.every((pair) => getsEveryRow(set, pair))) return 'it would send rows that the filters hold back';
  if (subscriptions.some((each) => each.isTwoPhase || each.wantsLocalOnly || each.unreadyCount > 0))
    return 'a subscription uses two_phase or origin = none, or is still copying';
  const kept = subscriptions.find(({ oid }) => tables.every(({ target }) => target.subscriptions.includes(oid)));
  return kept ? { spare: spare.name, kept } : 'no one subscription has all the tables';
}

function sendsTheSame({ publisher }: RefillSet, tables: readonly TablePair[], spare: string): boolean {
  const actions = rowActionsOf(publisher, spare).join();
  const isAlike = (pair: TablePair): boolean => {
    const listing = pair.source.publications.find(({ name }) => name === spare);
    return (
      listing?.filter === null &&
      listing.columns.join() === sentColumns(pair).join() &&
      pair.senders.every(({ name }) => rowActionsOf(publisher, name).join() === actions)
    );
  };
  const listed = (): number =>
    publisher.tables?.filter(({ publications }) => publications.some(({ name }) => name === spare)).length ?? 0;
  return tables.every(isAlike) && listed() === tables.length;
}

function getsEveryRow({ publisher }: RefillSet, { source, senders }: TablePair): boolean {
  const risky = publisher.riskyFilters.filter(({ table }) => isSameTable(table, source));
  const isCovered =
    risky.length > 0 &&
    risky.every(({ coversTable, publication }) => coversTable && senders.some(({ name }) => name === publication));
  return isCovered || senders.some(({ filter }) => filter === null);
}

function switchSteps({ subscriptions }: RefillSet, spare: string, kept: SlottedSubscription): Step[] {
  const names = subscriptions.map(({ name }) => name);
  const positions = `SELECT subslotname, subpublications, coalesce(remote_lsn, '0/0') FROM pg_subscription s
  LEFT JOIN pg_replication_origin_status ON external_id = 'pg_' || s.oid WHERE s.oid IN (${subscriptionOids(names)})`;
  return [
    ...stopSubscriptions(names, 'Their positions must stand still.'),
    awaitRelease(
      'publisher',
      subscriptions.map(({ slotName }) => slotName),
    ),
    runStep(
      'subscriber',
      writeFileSql(positions, POSITIONS_FILE),
      `Writes how far each has applied to ${POSITIONS_FILE}. This takes a superuser. Run the next step in the same folder.`,
    ),
    runStep(
      'publisher',
      alignSql(kept.slotName, subscriptions.length),
      'Checks that every subscription has applied all of its changes up to one position, and moves the kept slot there.',
    ),
    runStep(
      'subscriber',
      alterSubscriptions([kept.name], `SET PUBLICATION ${quoteName(spare)} WITH (refresh = false)`),
      'From that position on, this one subscription gets every row.',
    ),
    ...names
      .filter((name) => name !== kept.name)
      .map((name) => runStep('subscriber', `DROP SUBSCRIPTION ${quoteName(name)};`, 'It has nothing more to bring.')),
    ...enableSubscriptions([kept.name]),
  ];
}

/** A message that starts with C is a commit, and its position is the one that a subscriber notes once it has applied it. */
function alignSql(keptSlot: string, count: number): string {
  const align = doStatement(`DECLARE
  goal pg_lsn;
  stream record;
BEGIN
  SELECT max(greatest(applied, confirmed_flush_lsn)) INTO STRICT goal
    FROM replint_positions JOIN pg_replication_slots USING (slot_name) HAVING count(*) = ${count};
  FOR stream IN SELECT * FROM replint_positions JOIN pg_replication_slots USING (slot_name)
    WHERE greatest(applied, confirmed_flush_lsn) < goal LOOP
    IF EXISTS (SELECT FROM pg_logical_slot_peek_binary_changes(stream.slot_name, goal, NULL, 'proto_version', '1',
        'publication_names', (SELECT string_agg(quote_ident(name), ',') FROM unnest(stream.publications) name))
      WHERE get_byte(data, 0) = ascii('C') AND lsn > stream.applied) THEN
      RAISE 'Slot % has not reached the failing change. Enable its subscription until it has, and start again.', stream.slot_name;
    END IF;
  END LOOP;
  PERFORM pg_replication_slot_advance(${quoteLiteral(keptSlot)}, goal);
END`);
  return `CREATE TEMP TABLE replint_positions (slot_name name, publications text[], applied pg_lsn);
${readFileSql('replint_positions', POSITIONS_FILE)}
${align}
DROP TABLE replint_positions;`;
}
