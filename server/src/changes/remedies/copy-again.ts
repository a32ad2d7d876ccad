import { quoteLiteral, quoteName } from '../../postgres/quote';
import type { Side } from '../../postgres/sides';
import { doStatement } from '../plpgsql';
import { lossyStep, runStep, type Step, waitStep } from '../step';
import { emptyTables } from './empty-tables';
import { awaitRelease, createSlotSql, type SlotOptions } from './slots';
import { alterSubscriptions, stopSubscriptions, subscriptionOids } from './subscriptions';

export interface SubscriptionToCopy extends SlotOptions {
  readonly name: string;
  readonly publications: readonly string[];
}

/** No publication has this name, so a subscription that is pointed at it forgets its tables. */
const NO_PUBLICATION = 'replint_no_such_publication';

/**
 * Empties every table of these subscriptions and copies it again through new slots, whatever state the old ones are in.
 * Subscriptions that share a table must come together. No publication is changed and no connection string is shown.
 * While the slots are gone no worker can apply or copy, so nothing races with the steps. They can be run again.
 */
export function copyAgain(
  subscriptions: readonly SubscriptionToCopy[],
  { publisher, subscriber }: Record<Side, string> = { publisher: 'publisher', subscriber: 'subscriber' },
): Step[] {
  const names = subscriptions.map(({ name }) => name);
  const slots = subscriptions.map(({ slot }) => slot);
  const twoPhase = subscriptions.filter(({ isTwoPhase }) => isTwoPhase);
  const setPublications = (name: string, publications: readonly string[]): string =>
    alterSubscriptions([name], `SET PUBLICATION ${publications.map(quoteName).join(', ')}`);
  const fetchTables = (why: string): Step[] =>
    subscriptions.map(({ name, publications }) => runStep(subscriber, setPublications(name, publications), why));
  return [
    runStep(subscriber, checkSql(names, twoPhase.length > 0), 'Stops here if a new copy would do harm or never end.'),
    ...stopSubscriptions(names, 'Nothing may be applied until the new copy starts.', subscriber),
    awaitRelease(publisher, slots),
    lossyStep(
      'skips',
      publisher,
      `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots
WHERE database = current_database() AND slot_name IN (${slots.map(quoteLiteral).join(', ')});`,
      'drops the old slots, whose changes are never sent. The copy brings their result instead.',
    ),
    ...twoPhase.map((subscription) =>
      runStep(
        subscriber,
        recreateSql(subscription),
        'A subscription that has begun two-phase decoding refuses a copy, so this makes it anew with the same options.',
      ),
    ),
    runStep(
      subscriber,
      `${resetOriginsSql(names)}\n${alterSubscriptions(names, 'ENABLE')}`,
      'Forgets the old position, which after a restore may lie ahead of the publisher. The log complains of a missing slot until the new one exists.',
    ),
    ...fetchTables('Fetches the list of tables, so that only those that are still published are emptied.'),
    lossyStep(
      'destroys',
      subscriber,
      emptyTables(declareTables(names), REFUSE_SHARED_TABLES),
      'empties the subscribed tables until they are copied again. Rows that only the subscriber has are gone for good.',
    ),
    ...names.map((name) =>
      runStep(subscriber, setPublications(name, [NO_PUBLICATION]), 'Forgets the tables. Its warning is expected.'),
    ),
    ...fetchTables('Takes the tables up again, each to be copied.'),
    ...subscriptions.map((subscription) => createSlotForCopy(publisher, subscription)),
    awaitCopy(subscriber, names, twoPhase.length > 0),
  ];
}

/** For a subscription that was made with `connect = false`, and has neither a slot nor tables. */
export function copyFirstTime(
  subscription: SubscriptionToCopy,
  { publisher, subscriber }: Record<Side, string>,
): Step[] {
  const { name, isTwoPhase } = subscription;
  const refresh = alterSubscriptions([name], 'REFRESH PUBLICATION');
  return [
    createSlotForCopy(publisher, subscription),
    runStep(subscriber, refresh, 'Copies the published tables, which must be empty here.'),
    awaitCopy(subscriber, [name], isTwoPhase),
  ];
}

/** The server turns two-phase decoding on once the copy is done. Before that it could lose a prepared transaction. */
function createSlotForCopy(node: string, subscription: SubscriptionToCopy): Step {
  const twoPhase = subscription.isTwoPhase ? ' The subscription turns two_phase on there when its copy is done.' : '';
  const why = `Creates the new slot, once the transactions that are open now have ended.${twoPhase}`;
  return runStep(node, createSlotSql({ ...subscription, isTwoPhase: false }), why);
}

export function awaitCopy(node: string, names: readonly string[], hasTwoPhase: boolean): Step {
  return waitStep(node, awaitCopySql(names, hasTwoPhase), 'Ends when every table has been copied.');
}

function declareTables(names: readonly string[]): string {
  return `DECLARE
  copying oid[] := ARRAY(${subscriptionOids(names)});
  tables oid[] := ARRAY(SELECT DISTINCT srrelid FROM pg_subscription_rel JOIN pg_class c ON c.oid = srrelid
    WHERE srsubid = ANY (copying) AND relkind <> 'S');
  family oid[] := tables || ARRAY(SELECT relid::oid FROM unnest(tables) t, pg_partition_tree(t)
    UNION SELECT relid::oid FROM unnest(tables) t, pg_partition_ancestors(t));
  other text;`;
}

const REFUSE_SHARED_TABLES = `SELECT min(srrelid::regclass::text) INTO other FROM pg_subscription_rel
    WHERE srrelid = ANY (family) AND srsubid <> ALL (copying);
  IF other IS NOT NULL THEN
    RAISE 'Another subscription also fills %, and its rows would not come back.', other;
  END IF;
  SELECT min(name) INTO other FROM pg_publication_tables, format('%I.%I', schemaname, tablename) AS name
    WHERE name::regclass = ANY (family) AND EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database());
  IF other IS NOT NULL THEN
    RAISE 'This database publishes % in turn, so emptying it could empty its readers too.', other;
  END IF;`;

const REFUSE_TWO_PHASE = `
  IF NOT has_column_privilege('pg_subscription', 'subconninfo', 'SELECT') THEN
    RAISE 'Only a superuser can make a two-phase subscription anew.';
  END IF;
  IF EXISTS (SELECT FROM pg_subscription WHERE oid = ANY (copying) AND subconninfo IS NULL) THEN
    RAISE 'A two-phase subscription that names a foreign server has to be made anew by hand.';
  END IF;
  SELECT min(gid) INTO other FROM pg_prepared_xacts, unnest(copying) s WHERE starts_with(gid, 'pg_gid_' || s || '_');
  IF other IS NOT NULL THEN
    RAISE 'The old stream left a transaction that nothing will finish. First run: ROLLBACK PREPARED %;', quote_literal(other);
  END IF;`;

function checkSql(names: readonly string[], hasTwoPhase: boolean): string {
  return doStatement(`${declareTables(names)}
BEGIN
  ${REFUSE_SHARED_TABLES}${hasTwoPhase ? REFUSE_TWO_PHASE : ''}
  IF current_setting('max_sync_workers_per_subscription') = '0'
    OR (SELECT count(*) FROM pg_subscription WHERE subenabled OR oid = ANY (copying)) >= least(
      current_setting('max_logical_replication_workers')::int, current_setting('max_worker_processes')::int - 1) THEN
    RAISE 'No worker would be free to copy a table. First raise the limits that replint audit names.';
  END IF;
END`);
}

function resetOriginsSql(names: readonly string[]): string {
  return doStatement(`BEGIN
  PERFORM pg_replication_origin_advance('pg_' || oid, '0/0') FROM (${subscriptionOids(names)}) AS copying;
EXCEPTION WHEN insufficient_privilege THEN
  RAISE WARNING 'This role may not reset the position. If the publisher was restored, run these steps again as one that may.';
END`);
}

/** The connection string stays on the server. The handler keeps it out of an error's context too. */
function recreateSql({ name, slot, publications }: SubscriptionToCopy): string {
  return doStatement(`DECLARE
  old jsonb := (SELECT to_jsonb(s) FROM pg_subscription s WHERE oid = (${subscriptionOids([name])}));
  options text := (SELECT string_agg(format(', %s = %L', option, old ->> field), '') FROM (VALUES
    ('binary', 'subbinary'), ('synchronous_commit', 'subsynccommit'), ('disable_on_error', 'subdisableonerr'),
    ('origin', 'suborigin'), ('password_required', 'subpasswordrequired'), ('run_as_owner', 'subrunasowner'),
    ('failover', 'subfailover')) AS known (option, field) WHERE old ->> field IS NOT NULL);
BEGIN
  ALTER SUBSCRIPTION ${quoteName(name)} SET (slot_name = NONE);
  DROP SUBSCRIPTION ${quoteName(name)};
  EXECUTE format('CREATE SUBSCRIPTION %I CONNECTION %L PUBLICATION %s WITH (connect = false, two_phase = true, slot_name = %L, streaming = %s%s)',
    old ->> 'subname', old ->> 'subconninfo', ${quoteLiteral(publications.map(quoteName).join(', '))}, ${quoteLiteral(slot)},
    CASE left(old ->> 'substream', 1) WHEN 'p' THEN 'parallel' WHEN 't' THEN 'on' ELSE 'off' END, options);
  EXECUTE format('ALTER SUBSCRIPTION %I OWNER TO %s', old ->> 'subname', (old ->> 'subowner')::oid::regrole);
EXCEPTION WHEN OTHERS THEN
  RAISE '%', SQLERRM;
END`);
}

function awaitCopySql(names: readonly string[], hasTwoPhase: boolean): string {
  return doStatement(`DECLARE
  copying oid[] := ARRAY(${subscriptionOids(names)});
BEGIN
  WHILE EXISTS (SELECT FROM pg_subscription s JOIN pg_subscription_rel ON srsubid = s.oid
    WHERE s.oid = ANY (copying) AND (srsubstate <> 'r'${hasTwoPhase ? ` OR subtwophasestate = 'p'` : ''})) LOOP
    IF EXISTS (SELECT FROM pg_subscription WHERE oid = ANY (copying) AND NOT subenabled) THEN
      RAISE 'An error disabled the subscription. The log of this server names it.';
    END IF;
    PERFORM pg_sleep(0.1);
  END LOOP;
END`);
}
