import { plural } from '../../base/wording';
import type { Side } from '../../postgres/sides';
import type { Topology } from '../../replication/topology';
import type { DifferenceKind, ExampleRow, TableDifference } from '../../rules/verify/rows-differ';
import type { CarriedTable } from './carried';
import type { StreamWaiter } from './catch-up';
import { type Comparison, planComparison, type RowIdentity, textArray } from './comparison';
import { type Evidence, remediesFor } from './remedies';
import { scanKeyRanges } from './key-ranges';
import { scanPageRanges } from './page-ranges';
import { lookUp, recheck } from './recheck';
import { onBothSides, type Servers } from './servers';
import type { Shape } from './shapes';
import { Tally } from './tally';
import { Unverifiable } from './unverifiable';

export interface TableContext {
  readonly topology: Topology;
  readonly servers: Servers;
  readonly waiter: StreamWaiter;
  readonly showValues: boolean;
  readonly onRows: (count: number) => void;
}

export interface ComparedTable {
  readonly table: CarriedTable;
  /** How many of the publisher's rows were read. */
  readonly rows: number;
  readonly tally: Tally;
  readonly difference: TableDifference | undefined;
  /** Why the comparison did not reach its end. */
  readonly obstacle: string | undefined;
}

export const INTERRUPTED = 'the run was interrupted';

/** How many suspects are checked again at once. Without an index each round reads the whole table, so it takes more. */
const BATCH = { byKey: 5_000, byPage: 50_000 };
/** Suspects wait no longer for their batch to fill, so that an interrupted run has something to report. */
const LONGEST_PENDING_MS = 5_000;
const LONGEST_VALUE = 80;

type Values = Record<Side, Map<string, (string | null)[]>>;

export async function compareTable(
  table: CarriedTable,
  shapes: Record<Side, Shape | undefined>,
  context: TableContext,
): Promise<ComparedTable> {
  const { servers, waiter } = context;
  const tally = new Tally(table);
  let [rows, isSubscriberEmpty] = [0, false];
  let [comparison, values, obstacle]: [Comparison?, Values?, string?] = [];
  try {
    servers.options.signal?.throwIfAborted();
    comparison = await planComparison(table, shapes, servers);
    if (table.isBeingCopied) await waiter.awaitFirstCopy(comparison.subscriber.shape.oid);
    if (table.unrefreshed.length > 0) {
      const anyRow = `SELECT ${comparison.subscriber.rowsWhere()} LIMIT 1`;
      isSubscriberEmpty = (await servers.query('subscriber', anyRow)).length === 0;
    }
    await findDifferences(comparison, tally, context, (count) => {
      rows += count;
      context.onRows(count);
    });
    if (context.showValues && tally.total > 0) values = await readValues(comparison, servers, tally);
  } catch (error) {
    if (servers.options.signal?.aborted) obstacle = INTERRUPTED;
    else if (error instanceof Unverifiable) obstacle = error.message;
    else throw error;
  }
  const evidence = comparison && { comparison, tally, rows: obstacle ? undefined : rows, isSubscriberEmpty };
  const difference = evidence && tally.total > 0 ? describe(evidence, values, context.topology) : undefined;
  return { table, rows, tally, difference, obstacle };
}

async function findDifferences(
  comparison: Comparison,
  tally: Tally,
  { servers, waiter }: TableContext,
  onRows: (count: number) => void,
): Promise<void> {
  const isSorted = comparison.sortedKeyTypes !== undefined;
  const batch = isSorted ? BATCH.byKey : BATCH.byPage;
  const catchUp = (undecided: number): Promise<void> =>
    waiter.catchUp(comparison.table).catch((error: unknown) => {
      if (!(error instanceof Unverifiable)) throw error;
      throw new Unverifiable(`the sides disagree on ${plural(undecided, 'row')}, which may be lag: ${error.message}`);
    });
  let [pending, pendingSince]: [readonly RowIdentity[], number] = [[], 0];
  const settle = async (least: number): Promise<void> => {
    while (pending.length >= least) {
      const suspects = pending.slice(0, batch);
      pending = pending.slice(batch);
      for (const row of await recheck(comparison, servers, suspects, catchUp)) tally.add(row);
    }
  };
  const onSuspects = (suspects: readonly RowIdentity[]): Promise<void> => {
    if (pending.length === 0) pendingSince = performance.now();
    pending = pending.concat(suspects);
    return settle(performance.now() - pendingSince > LONGEST_PENDING_MS ? 1 : batch);
  };
  await (isSorted ? scanKeyRanges : scanPageRanges)({ comparison, servers, onRows, onSuspects });
  await settle(1);
}

function readValues(comparison: Comparison, servers: Servers, { first }: Tally): Promise<Values> {
  return onBothSides(async (side) => {
    const cut = comparison[side].texts.map(
      (text) =>
        `CASE WHEN length(${text}) > ${LONGEST_VALUE} THEN left(${text}, ${LONGEST_VALUE}) || '...' ELSE ${text} END`,
    );
    const [rows, outputs] = [Object.values(first).flat(), `min(${textArray(cut)}) AS texts`];
    const found = await lookUp<{ id: string; texts: (string | null)[] }>(comparison, servers, side, rows, outputs);
    return new Map(found.map(({ id, texts }) => [id, texts]));
  });
}

function describe(evidence: Evidence, values: Values | undefined, topology: Topology): TableDifference {
  const { comparison, tally, rows } = evidence;
  const { table, key, columns } = comparison;
  const examples = (kind: DifferenceKind): ExampleRow[] =>
    tally.first[kind].map((row) => ({
      key: row.key,
      values:
        values &&
        columns
          .map(({ name }, at) => ({
            column: name,
            publisher: values.publisher.get(row.id)?.[at],
            subscriber: values.subscriber.get(row.id)?.[at],
          }))
          .filter((_, at) => kind !== 'changed' || row.columns.includes(at)),
    }));
  return {
    table: { schema: table.schema, name: table.name },
    counts: tally.counts,
    isWhole: rows !== undefined,
    key,
    changedColumns: columns.filter((_, at) => tally.columns.has(at)).map(({ name }) => name),
    first: { missing: examples('missing'), extra: examples('extra'), changed: examples('changed') },
    unrefreshed: table.unrefreshed.map(({ name }) => name),
    isTwoWay: table.returning.length > 0,
    remedies: () => remediesFor(evidence, topology),
  };
}
