// Debezium itself is not run. In its place the test sends the SQL that Replint says it sends, takes a snapshot as its role,
// and keeps the changes of a real slot that its lists let through.
import { isDeepStrictEqual } from 'node:util';
import { afterAll, beforeAll, expect, test } from 'vitest';
import type { Step } from '../../../server/src/changes/step';
import { reviewFiles } from '../../../server/src/review/workspace';
import { MIGRATION } from '../../support/configs';
import { connectorTrials } from '../../support/connector-trials';
import type { Files } from '../../support/fixed-text';
import { Cluster } from '../../support/postgres';
import { type Row, takeChanges } from '../../support/slot-reader';

const LONG = `(SELECT string_agg(md5(part::text), '') FROM generate_series(1, 400) AS part)`;
const insert = (from: number) =>
  `INSERT INTO notes SELECT n, 0, CASE WHEN n % 4 > 0 THEN ${LONG} END FROM generate_series(${from}, ${from + 5}) AS n`;
const WRITES = [insert(7), 'UPDATE notes SET tally = 1 WHERE id > 4', 'DELETE FROM notes WHERE id IN (2, 8)'];
const ROWS = { text: 'SELECT id::text, tally::text, body FROM notes', rowMode: 'array' } as const;

let cluster: Cluster;
beforeAll(async () => {
  cluster = await Cluster.start();
});
afterAll(() => cluster.stop());

/** Whether the application's writes succeed, and the connector's consumers end with the rows that the table has. */
async function passesAllOn(files: Files, steps: readonly Step[] = []): Promise<boolean> {
  const [topology] = reviewFiles(files).topologies;
  const { deployment, connectors } = topology!;
  const { connector } = connectors[0]!;
  const sent = deployment.executions.filter((each) => deployment.senderOf(each)).map(({ statement }) => statement.text);
  const database = await cluster.createDatabase();
  const client = await cluster.connect(database);
  try {
    for (const sql of [files[`/project/${MIGRATION}`]!, insert(1), ...sent]) await client.query(sql);
    await client.query(`SELECT pg_create_logical_replication_slot('connector', 'pgoutput')`);
    for (const { sql } of steps) await client.query(sql!);

    const captures = (table: string) => connector.captures('public', table);
    await client.query(`SET ROLE ${connector.settings.value('database.user')}`);
    const isSnapshotted = ['notes', 'notes_0'].some(captures);
    const byId = (rows: Row[]) => new Map(rows.map((row) => [row[0], row]));
    const copy = byId(isSnapshotted ? (await client.query(ROWS)).rows : []);
    await client.query('RESET ROLE');

    for (const sql of WRITES) await client.query(sql);
    for (const { table, before, after } of await takeChanges(client, 'connector', connector.publication!)) {
      if (!captures(table)) continue;
      if (before) copy.delete(before[0]);
      // A sink that is not PostgreSQL writes whole rows, so an unchanged value has to come from the old one.
      if (after)
        copy.set(
          after[0],
          after.map((value, at) => (value === undefined ? before?.[at] : value)),
        );
    }
    return isDeepStrictEqual(copy, byId((await client.query(ROWS)).rows));
  } catch (error) {
    if (/does not have a replica identity/.test((error as Error).message)) return false;
    throw error;
  } finally {
    await client.query('SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots');
    await client.end();
    await cluster.query(`DROP DATABASE ${database}`);
    await cluster.query('DROP ROLE IF EXISTS cdc');
  }
}

test.for(connectorTrials())('$name', async ({ files, mended, steps }) => {
  expect(await passesAllOn(files)).toBe(false);
  expect(await passesAllOn(mended)).toBe(true);
  if (steps.length > 0) expect(await passesAllOn(files, steps)).toBe(true);
});
