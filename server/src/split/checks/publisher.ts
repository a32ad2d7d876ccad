import { listOf } from '../../base/wording';
import { columnList, displayName } from '../../catalog/model/catalog';
import type { PublicationTable } from '../../catalog/model/objects';
import { doBlock } from '../../changes/plpgsql';
import { tableSql } from '../../changes/publication-tables';
import { quoteLiteral, quoteName } from '../../postgres/quote';
import { publishedActions } from '../../replication/published';
import { type Design, filterOf, needs, publicationOptions } from '../design';
import type { OldSubscription } from '../route';
import {
  literals,
  LOCK_TIMEOUT,
  publishedAs,
  regclass,
  stopAtAny,
  stopIf,
  withPartitions,
  withRelatives,
} from '../sql';
import { FROM_SERVERS, NAME_IN_USE } from './advice';
import { publisherHasRoom } from './room';

/** SQL that changes nothing, and fails unless the publisher is as the plan takes it to be. */
export function checkPublisher(design: Design): string {
  const { old, ways, publicationTables } = design;
  const taken = `SELECT pubname FROM pg_publication WHERE pubname IN (${literals(ways.map((way) => way.publication))})
UNION SELECT slot_name FROM pg_replication_slots WHERE slot_name IN (${literals(ways.map((way) => way.slot))})`;
  const checks = [
    isPublisher(design),
    stopAtAny(taken, NAME_IN_USE),
    ...publisherHasRoom(needs(design)),
    filterFitsIdentity(design),
  ];
  // A first copy only takes its filter from the publication, which the server need not have yet.
  const trial = old
    ? [...compareEntries(publicationTables), ...tableCanLeave(design)]
    : compareEntries(publicationTables, anyExists(publicationTables));
  return [doBlock(checks), ...rolledBack(trial), ...(old ? [doBlock([noOtherReader(design, old)])] : [])].join('\n');
}

/** A PL/pgSQL statement that fails on another node. */
export function isPublisher({ publisher, table, old }: Pick<Design, 'publisher' | 'table' | 'old'>): string {
  const lead = `This is not ${publisher.node}`;
  return old
    ? stopIf(
        `NOT EXISTS (SELECT FROM pg_replication_slots WHERE slot_name = ${quoteLiteral(old.slot)} AND database = current_database())`,
        `${lead}: it has no slot ${quoteName(old.slot)}.`,
      )
    : stopIf(
        `${regclass(table)} IS NULL OR current_setting('wal_level') <> 'logical'`,
        `${lead}: it lacks the table ${displayName(table)}, or wal_level = logical.`,
      );
}

/**
 * Statements that fail, while `condition` holds, if a publication sends other rows, columns or actions than planned.
 * Only the server can say whether two filters are the same, so each is compared with that of a trial publication.
 */
export function compareEntries(publicationTables: readonly PublicationTable[], condition?: string): string[] {
  return publicationTables.flatMap((publicationTable, at) => {
    const { publication, table, columns } = publicationTable;
    const trial = `replint_trial_${at}`;
    const entryOf = (name: string): string =>
      `SELECT pg_get_expr(prqual, prrelid, true), prattrs::text, pubinsert, pubupdate, pubdelete,
      ${table.isPartitioned ? 'pubviaroot, ' : ''}to_jsonb(p) ->> 'pubgencols'
    FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid
    WHERE pubname = ${quoteLiteral(name)} AND prrelid = ${regclass(table)}`;
    const options = publicationOptions(table, publication, publishedActions(publication));
    return [
      `CREATE PUBLICATION ${trial} FOR TABLE ${publishedAs(table, columns, filterOf(publicationTable))} WITH (${options});`,
      doBlock([
        stopIf(
          `${condition === undefined ? '' : `${condition} AND `}EXISTS (${entryOf(trial)}\n    EXCEPT ${entryOf(publication.name)})`,
          `On this server, ${quoteName(publication.name)} has another row filter, column list or actions for ${displayName(table)} than this script expects. ${FROM_SERVERS}`,
        ),
      ]),
    ];
  });
}

export function rolledBack(statements: readonly string[]): string[] {
  return statements.length === 0 ? [] : ['BEGIN;', LOCK_TIMEOUT, ...statements, 'ROLLBACK;'];
}

function anyExists(publicationTables: readonly PublicationTable[]): string {
  return `EXISTS (SELECT FROM pg_publication WHERE pubname IN (${namesOf(publicationTables)}))`;
}

export function dropFromPublications({ table, publicationTables }: Design): string[] {
  return publicationTables.map(
    ({ publication }) => `ALTER PUBLICATION ${quoteName(publication.name)} DROP TABLE ${tableSql(table)};`,
  );
}

function tableCanLeave(design: Design): string[] {
  const { table, publicationTables } = design;
  const stillSent = `SELECT DISTINCT pubname FROM pg_publication_tables
  JOIN pg_namespace n ON nspname = schemaname JOIN pg_class c ON (relnamespace, relname) = (n.oid, tablename)
WHERE pubname IN (${namesOf(publicationTables)}) AND c.oid IN ${withRelatives(table)}`;
  const problem = `A publication also has ${displayName(table)} through a schema or another table, so rows would arrive twice. ${FROM_SERVERS}`;
  return [...dropFromPublications(design), doBlock([stopAtAny(stillSent, problem)])];
}

/** A filter on a column outside the identity would make the server refuse every UPDATE and DELETE. */
function filterFitsIdentity({ table, key }: Design): string {
  return stopAtAny(
    `SELECT c.oid::regclass FROM pg_class c
WHERE relkind = 'r' AND c.oid IN ${withPartitions(table)}
  AND NOT ARRAY[${literals(key.columns.map(({ name }) => name))}] <@ ARRAY(
    SELECT attname::text FROM pg_attribute LEFT JOIN pg_index ON indexrelid = pg_get_replica_identity_index(c.oid)
    WHERE attrelid = c.oid AND attnotnull AND (relreplident = 'f' OR attnum = ANY (indkey[0:indnkeyatts - 1])))`,
    `The filters read (${columnList(key.columns)}), which must be NOT NULL and in the replica identity. ${FROM_SERVERS}`,
  );
}

/** A walsender's query names the publications that it reads. An idle slot shows nothing, so it must be a known one. */
function noOtherReader({ topology, publisher, table, publicationTables }: Design, old: OldSubscription): string {
  const names = publicationTables.map(({ publication }) => publication.name);
  const spellings = names.map((name) => name.replace(/["']/g, '$&$&').replace(/[\\^$.|?*+()[\]{}]/g, '\\$&'));
  const reads = quoteLiteral(`publication_names.*['",] *(${spellings.join('|')}) *['",]`);
  const knownSlots = topology.links.flatMap((link) => (link.publisher === publisher && link.subscription.slot) || []);
  return stopAtAny(
    `SELECT slot_name FROM pg_replication_slots LEFT JOIN pg_stat_activity ON pid = active_pid
WHERE database = current_database() AND plugin = 'pgoutput' AND NOT temporary
  AND slot_name <> ${quoteLiteral(old.slot)} AND slot_name !~ '^pg_[0-9]+_sync_'
  AND CASE WHEN query ~ 'publication_names' THEN query ~ ${reads}
    ELSE slot_name NOT IN (${literals([...new Set([old.slot, ...knownSlots])])}) END`,
    `Another slot reads ${listOf(names.map(quoteName))}, or is idle or hidden from this role and may. Its reader would lose ${displayName(table)}. ` +
      'Give it a publication of its own, or leave out this DO block if you know that it has one.',
  );
}

function namesOf(publicationTables: readonly PublicationTable[]): string {
  return literals(publicationTables.map(({ publication }) => publication.name));
}
