import { isDeepStrictEqual } from 'node:util';
import pg from 'pg';
import type { Case } from './cases';
import { subscriptionsOf } from './follow/streams';
import { type Servers, Stage } from './stage';

/** One of the outcomes in test/cases/README.md, and the evidence for it. */
interface Observation {
  outcome: 'rejected' | 'blocked' | 'stalled' | 'diverged' | 'scans' | 'ok';
  detail?: string;
}

// An apply worker scans a table only to find a row. Its own counter shows that at once, unlike the statistics views.
const SCAN_WATCH = `
  CREATE SCHEMA scan_watch;
  CREATE FUNCTION scan_watch.note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF pg_stat_get_xact_numscans(TG_RELID) > 0 THEN RAISE LOG 'scanned %', TG_TABLE_NAME; END IF;
    RETURN NULL;
  END $$;
  DO $$ DECLARE name regclass; BEGIN
    FOR name IN SELECT oid FROM pg_class WHERE relkind = 'r' AND relpersistence = 'p' AND oid >= 16384 LOOP
      EXECUTE format('CREATE TRIGGER scan_watch AFTER UPDATE OR DELETE ON %s FOR EACH ROW EXECUTE FUNCTION scan_watch.note()', name);
      EXECUTE format('ALTER TABLE %s ENABLE REPLICA TRIGGER scan_watch', name);
    END LOOP;
  END $$`;

async function errorOf(work: Promise<unknown>): Promise<string | undefined> {
  try {
    await work;
    return undefined;
  } catch (error) {
    if (error instanceof pg.DatabaseError) return error.message;
    throw error;
  }
}

/** Runs a case on real servers. A `migration` runs once the script's subscriptions are under way. */
export async function runCase(
  servers: Servers,
  testCase: Pick<Case, 'sql' | 'probes' | 'same'>,
  migration?: string,
): Promise<Observation> {
  const stage = new Stage(servers);
  try {
    const parts = [() => stage.applySettling(testCase.sql)];
    if (migration !== undefined) parts.push(() => stage.apply(migration));
    for (const run of parts) {
      const refusal = await errorOf(run());
      if (refusal) return { outcome: 'rejected', detail: refusal };
      stage.forgetLog();
      await stage.settle();
    }
    return await observe(stage, testCase);
  } finally {
    await stage.close();
  }
}

async function observe(stage: Stage, { probes, same }: Pick<Case, 'probes' | 'same'>): Promise<Observation> {
  for (const node of stage.nodes) if ((await subscriptionsOf(node)).length > 0) await node.session.query(SCAN_WATCH);
  for (const [at, { node, sql }] of probes.entries()) {
    const failure = await errorOf((await stage.node(node)).session.query(sql));
    if (failure) return { outcome: 'blocked', detail: failure };
    if ((probes[at + 1]?.node ?? node) !== node) await stage.settle();
  }
  await stage.settle();
  const stall = stage.stall();
  if (stall) return { outcome: 'stalled', detail: stall };

  for (const line of same) {
    const [first, second = first] = line.split('<=>');
    const rowsOf = async (node: string, text: string) =>
      (await stage.node(node)).session.query({ text, rowMode: 'array' }).then(
        ({ rows }) => rows,
        (error) => `${node}: ${error.message}`,
      );
    const rows = [await rowsOf('publisher', first!), await rowsOf('subscriber', second!)];
    if (!isDeepStrictEqual(rows[0], rows[1]))
      return { outcome: 'diverged', detail: JSON.stringify(rows).slice(0, 200) };
  }
  const scanned = /LOG: +(scanned .*)/.exec(stage.log())?.[1];
  return scanned ? { outcome: 'scans', detail: scanned } : { outcome: 'ok' };
}
