import { listOf } from '../../base/wording';
import { displayName, sqlName } from '../../catalog/model/catalog';
import { isPublishable, lineageOf } from '../../catalog/model/membership';
import type { Table } from '../../catalog/model/objects';
import { doBlock } from '../../changes/plpgsql';
import { awaitCopy } from '../../changes/remedies/copy-again';
import { copyLargeObjects } from '../../changes/remedies/large-objects';
import { awaitLinks, refreshView } from '../../changes/remedies/row-sets';
import { followSequences } from '../../changes/remedies/sequences';
import { canStreamBack, prepareStreamBack, startStreamBack, type StreamBack } from '../../changes/remedies/stream-back';
import { copyRows } from '../../changes/remedies/transfer';
import { runStep, type Step, waitStep } from '../../changes/step';
import { quoteName } from '../../postgres/quote';
import { counterpart } from '../../replication/compare/difference';
import type { Link } from '../../replication/topology';
import type { CutoverEvidence } from '../../rules/server/cutover/evidence';
import { resolveSettings } from '../connection/settings';
import { keywordString } from '../connection/target';
import type { OpenDatabase } from '../pair';
import { BEING_WRITTEN } from './writes';

/** The steps that move the application to the subscriber. They read sequences and uncarried data anew, after the pause. */
export function switchSteps(links: readonly Link[], evidence: CutoverEvidence, back: StreamBack | undefined): Step[] {
  const { tables, largeObjects, unfilledViews, sequences } = evidence;
  const names = links.map(({ subscription }) => subscription.name);
  const noWriter = doBlock([
    `WHILE EXISTS (${BEING_WRITTEN}) LOOP\n  PERFORM pg_sleep(0.1), pg_stat_clear_snapshot();\nEND LOOP;`,
  ]);
  return [
    awaitCopy('subscriber', names, false),
    ...(back ? prepareStreamBack(back) : []),
    {
      action: 'pause',
      node: 'publisher',
      why: 'Writes to every table and sequence, for good: a later one would be left behind.',
    },
    waitStep('publisher', noWriter, 'Ends once no open or prepared transaction has written to a table.'),
    ...awaitLinks(links),
    ...copyRows(
      tables.flatMap(({ rows, reason, differs }) => (rows && (differs || reason !== 'uncopied') ? [rows] : [])),
    ),
    ...(largeObjects?.onPublisher ? copyLargeObjects(largeObjects.onSubscriber > 0) : []),
    ...unfilledViews.map(refreshView),
    ...followSequences(sequences.flatMap(({ target, source }) => (source ? [{ target, source }] : []))),
    ...names.map((name) =>
      runStep(
        'subscriber',
        `DROP SUBSCRIPTION ${quoteName(name)};`,
        'Ends the old stream, which has nothing left, and drops its slot.',
      ),
    ),
    ...(back ? startStreamBack(back) : []),
    { action: 'resume', node: 'subscriber', why: 'Writes to every table, now on the new server.' },
  ];
}

interface Retreat {
  readonly back: StreamBack | undefined;
  /** What a retreat would lose, in sentences. */
  readonly gaps: string[];
}

const LONGEST_NAME = 63;

/** `connection` is how the publisher reaches the subscriber, where that is not how Replint does. */
export function planRetreat(
  { publisher, subscriber }: Record<'publisher' | 'subscriber', OpenDatabase>,
  extensionTables: ReadonlyMap<string, unknown>,
  connection = addressOf(subscriber),
): Retreat {
  if (subscriber.readers.some(({ enabled }) => enabled)) return { back: undefined, gaps: [] };
  const { walLevel, version } = subscriber.facts;
  const none = (reason: string): Retreat => ({
    back: undefined,
    gaps: [`The steps have no stream back, since ${reason}.`],
  });
  if (publisher.facts.isStandby) return none('the publisher is a standby');
  if (walLevel !== 'logical' && !(version >= 19 && walLevel === 'replica')) {
    return none(`the subscriber's wal_level is ${walLevel}. Set it to logical and restart first`);
  }

  const isShared = (table: Table): boolean =>
    isPublishable(table) &&
    counterpart(table, publisher.catalog)?.kind === 'table' &&
    !extensionTables.has(sqlName(table));
  const shared = subscriber.catalog.tables().filter((table) => lineageOf(table).findLast(isShared) === table);
  const fits = (table: Table): boolean => canStreamBack(table, counterpart(table, publisher.catalog) ?? table, version);
  const [tables, unfit] = [shared.filter(fits), shared.filter((table) => !fits(table))];
  if (tables.length === 0) return none('the publisher has no table that could take its rows');
  const name = `back_to_${publisher.facts.database.toLowerCase().replace(/[^a-z0-9_]/g, '_')}`.slice(0, LONGEST_NAME);
  const gaps =
    unfit.length > 0
      ? [
          `The stream back leaves out ${listOf(unfit.map(displayName))}, whose columns or keys would stop it or block updates.`,
        ]
      : [];
  return { back: { name, tables, connection }, gaps };
}

/** Paths to certificates are those of this machine, so they are left out. */
function addressOf({ target }: OpenDatabase): string {
  const { endpoints, user, database, keywords } = resolveSettings(target, process.env);
  return keywordString({
    host: endpoints.map(({ host }) => host).join(','),
    port: endpoints.map(({ port }) => port).join(','),
    dbname: database,
    user,
    ...(keywords.sslmode && { sslmode: keywords.sslmode }),
    ...(endpoints.length > 1 && { target_session_attrs: 'primary' }),
  });
}
