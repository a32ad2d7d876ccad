// Two servers for the tests of the command line, which start with the file that imports this.
import { afterAll, beforeAll } from 'vitest';
import { runCli, tempProject } from '../../support/cli';
import type { Cluster } from '../../support/postgres';
import { testVersion } from '../../support/postgres-binaries';
import { databaseWith, RUNS_ALL, startMonitored, untilStreaming } from './support';

export const ORDERS = 'CREATE TABLE orders (id int PRIMARY KEY, note text);';

export let source: Cluster;
export let copy: Cluster;
beforeAll(async () => {
  const other = testVersion() === 14 ? 18 : 14;
  [source, copy] = await Promise.all([startMonitored(), startMonitored(RUNS_ALL ? { version: other } : {})]);
});
afterAll(() => Promise.all([source.stop(), copy.stop()]));

export async function pair(publisherSql: string, subscriberSql = ORDERS) {
  const [from, to] = [await databaseWith(source, publisherSql), await databaseWith(copy, subscriberSql)];
  await copy.query(
    `CREATE SUBSCRIPTION ${to} CONNECTION '${source.conninfo(from)}' PUBLICATION p WITH (copy_data = false)`,
    to,
  );
  await untilStreaming(copy);
  const [publisher, subscriber] = [source.url(from, 'monitor'), copy.url(to, 'monitor')];
  const run = (node: string, sql: string) => (node === 'publisher' ? source.query(sql, from) : copy.query(sql, to));
  return {
    publisher,
    subscriber,
    run,
    name: to,
    both: ['audit', '--publisher', publisher, '--subscriber', subscriber],
  };
}

export const json = (args: string[], cwd = tempProject({})) =>
  JSON.parse(runCli([...args, '--format', 'json'], { cwd }).stdout);
