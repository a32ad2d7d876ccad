import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { Cluster } from '../test/support/postgres';
import { CLI, median, REPORT_PEAK } from './measure';

const RUNS = 3;
const BATCH = 500;

interface Cost {
  /** The median of three runs of the whole process. */
  seconds: number;
  /** The highest resident size in any of them. */
  megabytes: number;
}

interface AuditCost {
  tables: number;
  pull: Cost;
  /** Of both sides. */
  audit: Cost;
}

/** Times the built command line on a publisher and a subscriber of each size. */
export async function measureAudit(sizes = [1_000, 10_000]): Promise<AuditCost[]> {
  const cluster = await Cluster.start({ settings: { max_locks_per_transaction: 256, shared_buffers: '128MB' } });
  try {
    await cluster.query('CREATE ROLE monitor LOGIN IN ROLE pg_monitor');
    const costs: AuditCost[] = [];
    for (const tables of sizes) {
      const [source, copy] = await createPair(cluster, tables);
      const [publisher, subscriber] = [cluster.url(source, 'monitor'), cluster.url(copy, 'monitor')];
      costs.push({
        tables,
        pull: await measure('pull', publisher),
        audit: await measure('audit', '--publisher', publisher, '--subscriber', subscriber),
      });
    }
    return costs;
  } finally {
    await cluster.stop();
  }
}

/** Each table has five columns, a key, a check and an index, and is listed in the one publication. */
async function createPair(cluster: Cluster, tables: number): Promise<[source: string, copy: string]> {
  const names = Array.from({ length: tables }, (_, at) => `t${at}`);
  const [source, copy] = [await cluster.createDatabase(`source_${tables}`), `copy_${tables}`];
  for (let start = 0; start < tables; start += BATCH) {
    const statements = names.slice(start, start + BATCH).map(
      (name) => `
        CREATE TABLE ${name} (
          id bigint PRIMARY KEY, account int NOT NULL, total int CHECK (total >= 0), paid boolean,
          created timestamptz DEFAULT now());
        CREATE INDEX ON ${name} (account);`,
    );
    await cluster.query(statements.join(''), source);
  }
  await cluster.query(`CREATE DATABASE ${copy} TEMPLATE ${source}`);
  await cluster.query(`CREATE PUBLICATION p FOR TABLE ${names.join(', ')}`, source);
  await cluster.query(`SELECT pg_create_logical_replication_slot('${copy}', 'pgoutput')`, source);
  await cluster.query(
    `CREATE SUBSCRIPTION ${copy} CONNECTION '${cluster.conninfo(source)}' PUBLICATION p
     WITH (create_slot = false, copy_data = false)`,
    copy,
  );
  return [source, copy];
}

async function measure(...args: string[]): Promise<Cost> {
  const runs: Cost[] = [];
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    const child = spawn(process.execPath, ['--import', REPORT_PEAK, CLI, ...args], {
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'close')]);
    if (status !== 0) throw new Error(`replint ${args.join(' ')} ended with status ${status}:\n${stderr}`);
    runs.push({
      seconds: (performance.now() - start) / 1000,
      megabytes: Number(stderr.trim().split('\n').at(-1)) / 1024,
    });
  }
  return {
    seconds: median(runs.map(({ seconds }) => seconds)),
    megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)),
  };
}
