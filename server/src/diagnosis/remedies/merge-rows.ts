// Brings tables up to one moment of the publisher without emptying them, and restarts the streams from that moment.
// The rows travel through files in the folder where psql runs, so no server has to reach the other.
import { doBlock, doStatement, when } from '../../changes/plpgsql';
import { writeAsReplica } from '../../changes/remedies/replica-role';
import { awaitRelease, createSlotSql } from '../../changes/remedies/slots';
import { enableSubscriptions, stopSubscriptions, subscriptionOids } from '../../changes/remedies/subscriptions';
import { lossyStep, runStep, type Step } from '../../changes/step';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import { dropSlotSql } from '../../postgres/slots';
import type { RiskyFilter, UniqueKey } from '../facts';
import { formatTable } from '../figures-text';
import { isSameTable } from '../verdicts/stream';
import { only, ownColumns, type RefillSet, rowActionsOf, sentColumns, type TablePair } from './refill-set';

export interface Merge {
  readonly pair: TablePair;
  /** Without one, all rows are replaced. */
  readonly key: UniqueKey | undefined;
  readonly actions: readonly string[];
  /** Which of the publisher's rows the subscriber gets. */
  readonly condition: string;
}

/** How to merge each table, or why that cannot be done. `repairs` are the filters that earlier steps replace. */
export function planMerges(set: RefillSet, repairs: readonly RiskyFilter[]): Merge[] | string {
  const { publisher, subscriptions, tables } = set;
  if (!tables?.length) return 'no subscribed table is published';
  if (publisher.isStandby) return 'the publisher is a standby';
  if (subscriptions.some(({ isTwoPhase }) => isTwoPhase)) return 'a subscription uses two_phase';
  if (subscriptions.some(({ wantsLocalOnly }) => wantsLocalOnly)) return 'a subscription has origin = none';
  if (subscriptions.some(({ unreadyCount }) => unreadyCount > 0)) return 'a first copy has not ended';
  if (subscriptions.some(({ slotState }) => slotState === 'gone')) return 'a slot is missing';
  const merges: Merge[] = [];
  for (const pair of tables) {
    const { source, target, senders } = pair;
    const sent = sentColumns(pair);
    const [actions = [], ...others] = senders.map(({ name }) => rowActionsOf(publisher, name));
    const key = target.keys.find(
      ({ namesEveryRow, terms }) => namesEveryRow && terms.every(({ column }) => sent.includes(column ?? '')),
    );
    const name = formatTable(target);
    if (sent.some((column) => !target.columns.includes(column))) return `${name} lacks a published column`;
    if (!actions.includes('insert') || others.some((each) => each.join() !== actions.join()))
      return `not every publication of ${name} sends inserts and the same other changes`;
    if (!key && (actions.length < 3 || ownColumns(pair).length > 0)) return `${name} has no key on the subscriber`;
    const filters = senders.map(
      ({ name: publication, filter }) =>
        repairs.find((each) => each.publication === publication && isSameTable(each.table, source))?.repairedSql ??
        filter,
    );
    const condition = filters.includes(null) ? 'true' : filters.map((filter) => `(${filter ?? ''})`).join(' OR ');
    merges.push({ pair, key, actions, condition });
  }
  return merges;
}

const SNAPSHOT_FILE = 'replint-snapshot.copy';
const MERGED_FILE = 'replint-merged.copy';
const rowsFile = (at: number): string => `replint-rows-${at + 1}.copy`;
const keysFile = (at: number): string => `replint-keys-${at + 1}.copy`;

export function writeFileSql(query: string, file: string): string {
  return `COPY (${query}) TO STDOUT (ENCODING 'UTF8') \\g ${file}`;
}

export function readFileSql(table: string, file: string): string {
  return `\\copy ${table} FROM ${file} (ENCODING 'UTF8')`;
}

/** With `changed`, only the rows that were written since the slots stopped are sent whole. */
export function mergeRows({ subscriptions }: RefillSet, merges: readonly Merge[], rows: 'changed' | 'all'): Step[] {
  const names = subscriptions.map(({ name }) => name);
  const slots = subscriptions.map(({ slotName }) => slotName);
  const ofSlots = `FROM pg_replication_slots WHERE slot_name IN (${slots.map(quoteLiteral).join(', ')})`;
  const lost = subscriptions.filter(({ slotState }) => slotState === 'lost');
  const hasSlots = when(
    `(SELECT count(*) ${ofSlots} AND wal_status <> 'lost' AND age(catalog_xmin) >= 0) < ${slots.length}`,
    `RAISE 'A slot is gone, so the changed rows cannot be told. Diagnose the stream again.';`,
  );
  const files = merges.flatMap((merge, at) => [rowsFile(at), ...(needsKeys(merge) ? [keysFile(at)] : [])]);
  return [
    runStep(
      'subscriber',
      `${checkSql(names, merges)}\n${writeAsReplica(targetsOf(merges))}`,
      'Stops here if the tables have changed, or the role may not merge.',
    ),
    ...(rows === 'changed' ? [runStep('publisher', doBlock([hasSlots]), 'Stops here if a slot has been lost.')] : []),
    ...stopSubscriptions(names, 'Nothing may be applied while the rows are merged.'),
    awaitRelease('publisher', slots),
    ...lost.map(({ slotName: slot, hasFailover = false }) =>
      runStep(
        'publisher',
        `${dropSlotSql(slot)}\n${createSlotSql({ slot, hasFailover, isTwoPhase: false })}`,
        'Replaces the lost slot, which holds nothing any more.',
      ),
    ),
    runStep(
      'publisher',
      exportSql(merges, rows === 'changed' ? `(SELECT max(age(catalog_xmin)) ${ofSlots})` : undefined),
      `Writes ${rows === 'changed' ? 'the changed rows and all keys' : 'the rows'} to replint-*.copy files. Writers wait only while it takes its snapshot. Run the next steps in the same folder.`,
    ),
    lossyStep(
      'destroys',
      'subscriber',
      importSql(merges),
      "makes the rows equal to the publisher's, in one transaction. Where deletes are published, rows that only the subscriber has are deleted.",
    ),
    lossyStep(
      'skips',
      'publisher',
      advanceSql(ofSlots),
      'the slots move past the changes whose result has just been merged.',
    ),
    ...enableSubscriptions(names),
    runStep(
      'subscriber',
      [SNAPSHOT_FILE, MERGED_FILE, ...files].map((file) => writeFileSql('SELECT WHERE false', file)).join('\n'),
      'Empties the files, which hold rows of your tables.',
    ),
  ];
}

function needsKeys({ key, actions }: Merge): boolean {
  return key !== undefined && actions.includes('delete');
}

function targetsOf(merges: readonly Merge[]): string[] {
  return merges.map(({ pair }) => formatTable(pair.target));
}

function checkSql(names: readonly string[], merges: readonly Merge[]): string {
  const tables = targetsOf(merges).map(quoteLiteral).join(', ');
  return doStatement(`DECLARE
  merging oid[] := ARRAY(${subscriptionOids(names)});
  tables oid[] := ARRAY[${tables}]::regclass[];
  family oid[] := tables || ARRAY(SELECT relid::oid FROM unnest(tables) t, pg_partition_tree(t)
    UNION SELECT relid::oid FROM unnest(tables) t, pg_partition_ancestors(t));
  other regclass;
BEGIN
  SELECT srrelid INTO other FROM pg_subscription_rel JOIN pg_class c ON c.oid = srrelid AND relkind <> 'S'
    WHERE CASE WHEN srsubid = ANY (merging) THEN srsubstate <> 'r' OR srrelid <> ALL (tables) ELSE srrelid = ANY (family) END;
  IF FOUND THEN
    RAISE '% is still being copied, is not among the merged tables, or is also filled by another subscription.', other;
  END IF;
END`);
}

const list = (columns: readonly string[], table = ''): string =>
  columns.map((column) => table + quoteName(column)).join(', ');

const keyColumns = (key: UniqueKey | undefined): string => key?.terms.map(({ sql }) => sql).join(', ') ?? '';

/**
 * Under the SHARE lock no writer is under way, so the snapshot and the position are one moment. The weaker lock stays,
 * since a rewritten table would look empty. No row older than a slot's catalog_xmin is in its backlog.
 */
function exportSql(merges: readonly Merge[], oldestAge: string | undefined): string {
  const tables = merges.map(({ pair }) => only(pair.source)).join(', ');
  const copies = merges.flatMap((merge, at) => {
    const { pair, key, condition } = merge;
    const from = `FROM ${only(pair.source)} WHERE (${condition})`;
    const isChanged = key && oldestAge ? ` AND age(xmin) <= ${oldestAge}` : '';
    return [
      writeFileSql(`SELECT ${list(sentColumns(pair))} ${from}${isChanged}`, rowsFile(at)),
      ...(needsKeys(merge) ? [writeFileSql(`SELECT ${keyColumns(key)} ${from}`, keysFile(at))] : []),
    ];
  });
  return `BEGIN ISOLATION LEVEL REPEATABLE READ;
SET LOCAL lock_timeout = '10s'; SET LOCAL statement_timeout = 0; SET LOCAL row_security = off;
SET LOCAL datestyle = iso; SET LOCAL intervalstyle = postgres; SET LOCAL extra_float_digits = 3;
LOCK TABLE ${tables} IN ACCESS SHARE MODE;
SAVEPOINT quiet;
LOCK TABLE ${tables} IN SHARE MODE;
SELECT pg_current_wal_insert_lsn() AS replint_position \\gset
ROLLBACK TO quiet;
${copies.join('\n')}
${writeFileSql(`SELECT :'replint_position'`, SNAPSHOT_FILE)}
COMMIT;`;
}

/** The position is handed on only by a merge that has committed, so a failed one cannot move the slots. */
function importSql(merges: readonly Merge[]): string {
  return `BEGIN;
${writeAsReplica(targetsOf(merges))}
SET LOCAL statement_timeout = 0; SET LOCAL row_security = off;
CREATE TEMP TABLE replint_position (lsn pg_lsn);
${readFileSql('replint_position', SNAPSHOT_FILE)}
${doBlock([when('NOT EXISTS (SELECT FROM replint_position)', `RAISE 'The step before this one has not ended well.';`)])}
${merges.flatMap(mergeStatements).join('\n')}
COMMIT;
${writeFileSql('TABLE replint_position', MERGED_FILE)}
DROP TABLE replint_position;`;
}

/** A changed row is deleted and inserted, since updates in any order could collide on another unique key. */
function mergeStatements(merge: Merge, at: number): string[] {
  const { pair, key, actions } = merge;
  const [name, table, sent] = [formatTable(pair.target), only(pair.target), sentColumns(pair)];
  const load = (temporary: string, columns: string, file: string): string[] => [
    `CREATE TEMP TABLE ${temporary} AS SELECT ${columns} FROM ${name} LIMIT 0;`,
    readFileSql(temporary, file),
    `ANALYZE ${temporary};`,
  ];
  const insert = (columns: readonly string[], query: string): string =>
    `INSERT INTO ${name} (${list(columns)}) OVERRIDING SYSTEM VALUE ${query};`;
  const rows = load('replint_rows', list(sent), rowsFile(at));
  if (!key) return [...rows, `DELETE FROM ${table};`, insert(sent, 'TABLE replint_rows'), 'DROP TABLE replint_rows;'];

  const isSame = key.terms.map(({ sql, equals }) => `t.${sql} ${equals} r.${sql}`).join(' AND ');
  const own = ownColumns(pair);
  const deleteChanged = `DELETE FROM ${table} t USING replint_rows r WHERE ${isSame};`;
  const replaceKeepingOwn = [
    `CREATE TEMP TABLE replint_kept AS SELECT ${list(sent, 'r.')}, ${list(own, 't.')} FROM ${table} t JOIN replint_rows r ON ${isSame};`,
    deleteChanged,
    insert([...sent, ...own], 'TABLE replint_kept'),
    'DROP TABLE replint_kept;',
  ];
  const isShort = when(
    `(SELECT count(*) FROM ${table}) <> (SELECT count(*) FROM replint_keys)`,
    `RAISE '% lacked rows before the stream stopped, so it has to be copied again.', ${quoteLiteral(name)};`,
  );
  const ifDeleting = (...statements: string[]): string[] => (needsKeys(merge) ? statements : []);
  return [
    ...rows,
    ...ifDeleting(
      ...load('replint_keys', keyColumns(key), keysFile(at)),
      `DELETE FROM ${table} t WHERE NOT EXISTS (SELECT FROM replint_keys r WHERE ${isSame});`,
    ),
    ...(!actions.includes('update') ? [] : own.length > 0 ? replaceKeepingOwn : [deleteChanged]),
    insert(sent, `SELECT * FROM replint_rows r WHERE NOT EXISTS (SELECT FROM ${table} t WHERE ${isSame})`),
    ...ifDeleting(doBlock([isShort]), 'DROP TABLE replint_keys;'),
    'DROP TABLE replint_rows;',
  ];
}

/** A slot cannot move past what has been flushed, and says nothing if it stops short. */
function advanceSql(ofSlots: string): string {
  const advance = doStatement(`DECLARE
  merged pg_lsn;
BEGIN
  SELECT lsn INTO STRICT merged FROM replint_position;
  WHILE pg_current_wal_flush_lsn() < merged LOOP
    PERFORM pg_sleep(0.1);
  END LOOP;
  PERFORM pg_replication_slot_advance(slot_name, merged) ${ofSlots};
END`);
  return `CREATE TEMP TABLE replint_position (lsn pg_lsn);
${readFileSql('replint_position', MERGED_FILE)}
${advance}
DROP TABLE replint_position;`;
}
