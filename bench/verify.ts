import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Cluster } from '../test/support/postgres';
import { CLI, inTurns, REPORT_PEAK } from './measure';
import { report, reportRatio } from './report';

const MILLION = 1_000_000;

const TABLE = `CREATE TABLE t (
  id bigint PRIMARY KEY, account int NOT NULL, total numeric(12, 2), note text, paid boolean, created timestamptz)`;

const rowsSql = (rows: number): string => `
  INSERT INTO t SELECT n, n % 9973, n % 100000 / 100.0, md5(n::text), n % 3 = 0, '2024-01-01+00'::timestamptz + n * interval '1.5 s'
  FROM generate_series(1, ${rows}) n`;

type Clusters = [publisher: Cluster, subscriber: Cluster];

/** Whole runs of `replint verify` over equal tables, against its peers and at ten times the size. */
export async function benchVerify(): Promise<void> {
  const [ms, megabytes] = await withEqualTables(MILLION, undefined, async (clusters) => {
    const [ours, sum] = await inTurns(
      5,
      () => runVerify(clusters).ms,
      () => timeSum(clusters[0]),
    );
    reportRatio('verify, a million equal rows, against one plain hashed sum', ours, sum, 2);
    return [ours, runVerify(clusters).megabytes];
  });
  await compareWithComparator();
  await withEqualTables(10 * MILLION, undefined, async (clusters) => {
    const [large] = await inTurns(3, () => runVerify(clusters).ms);
    reportRatio('verify, ten million rows against one million', large, ms, 10);
    const peak = runVerify(clusters).megabytes;
    const detail = `${peak.toFixed(0)} MB and ${megabytes.toFixed(0)} MB`;
    report('peak memory of verify, ten million rows against one million', peak / megabytes, 'x', 1.2, detail);
  });
}

/** Both tools run on the version for which Debian's postgresql-comparator has built its extension. */
async function compareWithComparator(): Promise<void> {
  const measure = 'verify, a million equal rows, against pg_comparator';
  const version = [18, 17, 16, 15, 14].find((each) => existsSync(`/usr/lib/postgresql/${each}/lib/pgcmp.so`));
  if (!version) return console.log(`| ${measure} | not measured, as postgresql-comparator is not installed | | |`);
  await withEqualTables(MILLION, version, async (clusters) => {
    for (const cluster of clusters) await cluster.query('CREATE EXTENSION pgcmp');
    const urls = clusters.map(({ port }) => `pgsql://postgres@127.0.0.1:${port}/postgres/t`);
    const [ours, theirs] = await inTurns(
      3,
      () => runVerify(clusters).ms,
      () => timeSuccess(`/usr/lib/postgresql/${version}/bin/pg_comparator`, urls).ms,
    );
    reportRatio(measure, ours, theirs, 1);
  });
}

/** Filling both sides and then subscribing is much faster than a first copy. */
async function withEqualTables<T>(rows: number, version: number | undefined, work: (clusters: Clusters) => Promise<T>) {
  const start = () => Cluster.start({ version, settings: { shared_buffers: '128MB' } });
  const clusters: Clusters = await Promise.all([start(), start()]);
  const [publisher, subscriber] = clusters;
  try {
    for (const sql of [TABLE, rowsSql(rows), 'VACUUM ANALYZE t', 'CHECKPOINT'])
      await Promise.all(clusters.map((cluster) => cluster.query(sql)));
    await publisher.query('CREATE PUBLICATION p FOR TABLE t');
    await subscriber.query(
      `CREATE SUBSCRIPTION s CONNECTION '${publisher.conninfo()}' PUBLICATION p WITH (copy_data = false)`,
    );
    return await work(clusters);
  } finally {
    await Promise.all(clusters.map((cluster) => cluster.stop()));
  }
}

function runVerify([publisher, subscriber]: Clusters): { ms: number; megabytes: number } {
  const sides = ['--publisher', publisher.url(), '--subscriber', subscriber.url()];
  const { ms, stderr } = timeSuccess(process.execPath, ['--import', REPORT_PEAK, CLI, 'verify', ...sides]);
  return { ms, megabytes: Number(stderr) / 1024 };
}

/** With the server's default parallel workers. */
function timeSum(cluster: Cluster): number {
  const sum = 'SELECT sum(hashtextextended(t::text, 0)) FROM t';
  return timeSuccess(join(cluster.bin, 'psql'), ['-X', cluster.url(), '-c', sum]).ms;
}

function timeSuccess(program: string, args: string[]): { ms: number; stderr: string } {
  const start = performance.now();
  const { status, stderr } = spawnSync(program, args, { encoding: 'utf8' });
  if (status !== 0) throw new Error(`${program} exited with ${status}: ${stderr}`);
  return { ms: performance.now() - start, stderr };
}
