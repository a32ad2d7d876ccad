import pg from 'pg';
import type { Cluster } from '../../support/postgres';
import type { World } from './names';

const OWN_RELATIONS = `SELECT c.*, CASE WHEN relpersistence = 't' THEN 'pg_temp' ELSE nspname::text END AS schema
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid >= 16384`;

const WORLD = `SELECT current_setting('server_version_num')::int / 10000 AS version,
  array(SELECT json_build_object('schema', schema, 'name', relname, 'isVisible', pg_table_is_visible(c.oid),
      'isPartitioned', relkind = 'p', 'hasChildren', relkind = 'r' AND relhassubclass,
      'columns', array(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
      'indexes', array(SELECT relname FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = c.oid ORDER BY 1),
      'constraints', array(SELECT conname FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('p', 'u', 'x') ORDER BY 1))
    FROM (${OWN_RELATIONS}) c WHERE relkind IN ('r', 'p') ORDER BY schema, relname) AS relations,
  array(SELECT nspname::text FROM pg_namespace WHERE nspname !~ '^(pg_|information)' ORDER BY 1) AS schemas,
  array(SELECT pubname::text FROM pg_publication ORDER BY 1) AS publications,
  array(SELECT subname::text FROM pg_subscription ORDER BY 1) AS subscriptions`;

const FACTS = `WITH t AS (${OWN_RELATIONS} AND relkind IN ('r', 'p') AND relpersistence <> 't')
  SELECT format('%s publishes %s.%s', pubname, schemaname, tablename) AS fact FROM pg_publication_tables
    -- The view shows unlogged partitions too, of which nothing is sent.
    JOIN t ON (schema, relname, relpersistence) = (schemaname, tablename, 'p')
  UNION SELECT format('%s.%s has index %s', schema, t.relname, i.relname)
    FROM t JOIN pg_index ON indrelid = t.oid JOIN pg_class i ON i.oid = indexrelid
  UNION SELECT format('%s.%s has column %s', schema, relname, attname)
    FROM t JOIN pg_attribute ON attrelid = t.oid AND attnum > 0 AND NOT attisdropped
  UNION SELECT format('%s.%s has identity %s', schema, relname, concat_ws(' ', relreplident,
    (SELECT relname FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = t.oid AND indisreplident))) FROM t`;

const LEAVES = `SELECT format('%s.%s', schema, relname) AS name, format('ONLY %I.%I', schema, relname) AS sql,
  (SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped LIMIT 1) AS column
  FROM (${OWN_RELATIONS}) t WHERE relkind = 'r'`;

const WIPE = `DO $$ DECLARE n name; BEGIN
  FOR n IN SELECT subname FROM pg_subscription LOOP
    EXECUTE format('ALTER SUBSCRIPTION %1$I DISABLE; ALTER SUBSCRIPTION %1$I SET (slot_name = NONE); DROP SUBSCRIPTION %1$I', n);
  END LOOP;
  FOR n IN SELECT pubname FROM pg_publication LOOP EXECUTE format('DROP PUBLICATION %I', n); END LOOP;
  DROP SCHEMA IF EXISTS public, s, r CASCADE;
  CREATE SCHEMA public;
END $$`;

/** One session on a real server, in which an error costs only its statement, as under psql's ON_ERROR_ROLLBACK. */
export class Server {
  #isInBlock = false;

  private constructor(private readonly client: pg.Client) {}

  static async on(cluster: Cluster): Promise<Server> {
    return new Server(await cluster.connect());
  }

  async wipe(): Promise<void> {
    for (const sql of ['ROLLBACK', 'DISCARD TEMP', 'RESET ALL', WIPE]) await this.client.query(sql);
    this.#isInBlock = false;
  }

  /** Until it commits, a session keeps stale answers about the tables that it has created. */
  get isInBlock(): boolean {
    return this.#isInBlock;
  }

  async world(): Promise<World> {
    return (await this.client.query({ name: 'world', text: WORLD })).rows[0];
  }

  /** Gives the server's error, if there is one. */
  async run(sql: string): Promise<pg.DatabaseError | undefined> {
    const { client } = this;
    const isGuarded = this.#isInBlock;
    if (isGuarded) await client.query('SAVEPOINT guard');
    try {
      await client.query(sql);
    } catch (error) {
      if (!(error instanceof pg.DatabaseError)) throw error;
      if (isGuarded) await client.query('ROLLBACK TO guard');
      return error;
    }
    if (['BEGIN', 'COMMIT', 'ROLLBACK'].includes(sql)) this.#isInBlock = sql === 'BEGIN';
    return undefined;
  }

  /** What the catalogs say, and which writes fail for want of an identity. */
  async facts(): Promise<string[]> {
    // A session keeps a stale answer about a partition whose parent changed schema, until any publication changes.
    await this.client.query('BEGIN; CREATE PUBLICATION flush FOR ALL TABLES; ROLLBACK');
    const facts: string[] = (await this.client.query({ name: 'facts', text: FACTS })).rows.map(({ fact }) => fact);
    for (const { name, sql, column } of (await this.client.query(LEAVES)).rows) {
      const writes = { update: `UPDATE ${sql} SET ${column} = DEFAULT`, delete: `DELETE FROM ${sql}` };
      for (const [action, write] of Object.entries(writes)) {
        // A table with no columns cannot be updated at all.
        if (column !== null && (await this.run(write))?.routine === 'CheckCmdReplicaIdentity')
          facts.push(`${name} blocks ${action}`);
      }
    }
    return facts;
  }
}
