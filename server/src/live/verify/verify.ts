import { listOf, plural } from '../../base/wording';
import { quoteName } from '../../postgres/quote';
import { tableMatcher } from '../../project/config/patterns';
import type { Topology } from '../../replication/topology';
import type { Finding } from '../../review/finding';
import { rowsDiffer } from '../../rules';
import type { Targets } from '../connection/target';
import { onSide, type Pair, type PairOptions, requireBoth, withPair } from '../pair';
import type { LiveReport } from '../report';
import { type CarriedTable, carriedTables, labelOf } from './carried';
import { StreamWaiter } from './catch-up';
import { type ComparedTable, compareTable } from './compare-table';
import { DEFAULT_JOBS, DEFAULT_TIMEOUT_SECONDS } from './defaults';
import { failuresOf, outcomeOf, summaryLine, type TableOutcome } from './outcome';
import { inParallel, onBothSides, Servers } from './servers';
import { readShapes } from './shapes';
import { VALUE_SETTINGS } from './values';

export interface VerifyOptions extends PairOptions {
  /** Patterns such as `orders` and `sales.*`. By default every table is compared. */
  readonly tables?: readonly string[];
  /** How many queries may run at once on each server. */
  readonly jobs?: number;
  /** Findings show the values of their first rows, and not only the keys. */
  readonly showValues?: boolean;
}

export interface Verification extends LiveReport {
  /** The two databases as one script. The spans of findings point into it. */
  readonly text: string;
  readonly serverFindings: readonly Finding[];
  readonly tables: readonly TableOutcome[];
  /** A line for each table. */
  readonly summary: readonly string[];
  readonly isInterrupted: boolean;
}

/**
 * Compares the rows of every table that the subscriber gets from the publisher. `timeoutSeconds` limits each query and
 * each standstill of a stream. Once the comparing has begun, an abort gives the report so far.
 */
export function verifyServers(targets: Targets, given: VerifyOptions = {}): Promise<Verification> {
  // A query's own workers would take more of a server than `jobs` allows.
  const settings = { ...VALUE_SETTINGS, max_parallel_workers_per_gather: '0' };
  const options = { ...given, settings, timeoutSeconds: given.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS };
  return withPair(targets, options, async (pair) => {
    const databases = requireBoth(pair);
    const carried = carriedTables(databases, pair.links);
    const chosen = choose(carried, options.tables ?? []);
    const [topology] = pair.review.topologies as [Topology];
    const compared = await Servers.use(databases, options.jobs ?? DEFAULT_JOBS, options, (servers) =>
      compareAll(chosen, servers, topology, options),
    );
    const findings = pair.judge(
      rowsDiffer,
      compared.flatMap(({ difference }) => difference ?? []),
    );
    const report = pair.report(findings, [...pair.review.failures, ...failuresOf(compared)]);
    const tables = compared.map(outcomeOf);
    return {
      ...report,
      subject: `${plural(tables.filter(({ status }) => status !== 'unverified').length, 'table')} of ${report.subject}`,
      unchecked: [...report.unchecked, ...(options.tables?.length ? [] : leftOut(pair, carried))],
      text: pair.text,
      serverFindings: findings,
      tables,
      summary: tables.map(summaryLine),
      isInterrupted: options.signal?.aborted ?? false,
    };
  });
}

function choose(tables: readonly CarriedTable[], patterns: readonly string[]): readonly CarriedTable[] {
  if (tables.length === 0)
    throw new Error('No subscription gets a table from this publisher, so there is nothing to compare.');
  const chosen = patterns.flatMap((pattern) => {
    const isMeant = tableMatcher(pattern);
    const matches = tables.filter(({ schema, name }) => isMeant(schema, name));
    if (matches.length === 0) throw new Error(`No table that the subscriber gets matches ${JSON.stringify(pattern)}.`);
    return matches;
  });
  const isChosen = new Set(chosen);
  return patterns.length === 0 ? tables : tables.filter((table) => isChosen.has(table));
}

async function compareAll(
  tables: readonly CarriedTable[],
  servers: Servers,
  topology: Topology,
  { onProgress, signal, timeoutSeconds, showValues = false }: VerifyOptions & { timeoutSeconds: number },
): Promise<ComparedTable[]> {
  const shapes = await onBothSides((side) =>
    onSide(side, signal, () => readShapes(servers.databases[side].session, tables)),
  );
  const waiter = new StreamWaiter(servers, timeoutSeconds);
  // Progress counts the rows that the statistics expect, so each table fills its share and no more.
  const shares = shapes.publisher.map((shape) => 1 + Math.round(shape?.estimatedRows ?? 0));
  const total = shares.reduce((sum, share) => sum + share, 0);
  let done = 0;
  const compared: ComparedTable[] = [];
  function* places(): Generator<[number, CarriedTable]> {
    yield* tables.entries();
  }
  await inParallel(places(), servers.jobs, async ([at, table]) => {
    let left = shares[at] ?? 0;
    const advance = (count: number): void => {
      left -= count;
      done += count;
      onProgress?.({ message: `Comparing ${table.label}`, done, total });
    };
    const onRows = (count: number): void => advance(Math.min(count, left - 1));
    advance(0);
    const own = { publisher: shapes.publisher[at], subscriber: shapes.subscriber[at] };
    compared[at] = await compareTable(table, own, { topology, servers, waiter, showValues, onRows });
    advance(left);
  });
  return compared;
}

/** What the subscriber has from elsewhere, or no longer gets. */
function leftOut({ subscriber, links }: Pair, carried: readonly CarriedTable[]): string[] {
  const labels = new Set(carried.map(({ label }) => label));
  return (subscriber?.facts.subscriptions ?? []).flatMap(({ name, tables }) => {
    if (!links.some(({ subscription }) => subscription.name === name))
      return [`Not compared: what ${quoteName(name)} carries, as it does not read this publisher.`];
    const gone = tables.map(labelOf).filter((label) => !labels.has(label));
    return gone.length > 0 ? [`Not compared: ${listOf(gone)}, which ${quoteName(name)} is no longer sent.`] : [];
  });
}
