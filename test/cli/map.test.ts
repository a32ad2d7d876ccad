import { expect, test } from 'vitest';
import { runCli, tempProject } from '../support/cli';

const PROJECT = {
  'publisher/V1__tables.sql': `CREATE TABLE orders (id int, line int, total int, PRIMARY KEY (id, line));
CREATE TABLE "Odd""<b>|" (label text NOT NULL);
CREATE UNIQUE INDEX by_label ON "Odd""<b>|" (label);
ALTER TABLE "Odd""<b>|" REPLICA IDENTITY USING INDEX by_label;
CREATE VIEW totals AS SELECT 1;
CREATE TABLE tags (label text);`,
  'publisher/V10__publish.sql': `CREATE PUBLICATION feed FOR TABLE orders (id, line) WHERE (id > 5);
CREATE PUBLICATION cdc FOR TABLE legacy, tags;
DO $$ DECLARE r record; BEGIN FOR r IN SELECT tablename FROM pg_tables WHERE tablename LIKE 'tag%' LOOP
EXECUTE format('ALTER TABLE %I REPLICA IDENTITY FULL', r.tablename); END LOOP; END $$;`,
  'publisher/V2__nothing.sql': '',
  'publisher/U2__nothing.sql': 'DROP TABLE orders;',
  'subscriber/1_subscribe.sql': `CREATE TABLE orders (id int, line int, PRIMARY KEY (id, line));
CREATE SUBSCRIPTION reports CONNECTION 'host=publisher password=hunter2' PUBLICATION feed;`,
};

function mapOf(files: Record<string, string>, ...args: string[]): string {
  const { status, stdout, stderr } = runCli(['map', ...args], { cwd: tempProject(files) });
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).not.toContain('hunter2');
  return stdout;
}

test('the text has the files in order, the tables, the streams and the gaps', () => {
  expect(mapOf(PROJECT)).toMatchInlineSnapshot(`
    "History publisher: Flyway, 3 files, on publisher
      1. V1__tables.sql
      2. V2__nothing.sql
      3. V10__publish.sql

    History subscriber: no known tool, 1 file, on subscriber
      1. 1_subscribe.sql

    Node publisher, PostgreSQL 18
      table orders: key (id, line), identity default
      table "Odd""<b>|": no key, identity index by_label
      table tags: no key, identity unknown
      table legacy: key unknown, identity unknown, not created in the files
      publication feed
        orders (id, line) WHERE id > 5
      publication cdc
        legacy
        tags

    Node subscriber, PostgreSQL 18
      table orders: key (id, line), identity default

    Streams
      publisher -> subscriber (publication feed, subscription reports): orders
      publisher -> a reader outside the files (publication cdc): legacy, tags

    Not followed
      publisher/V10__publish.sql:4:1: Replint cannot tell which names this dynamic SQL fills in.
        That leaves the replica identity of tags unknown. Write its statements out, or loop over a literal array of names.

    Left out
      publisher/U2__nothing.sql: it undoes a migration
    "
  `);
});

test('JSON tells none from unknown', () => {
  const { nodes, histories, streams, unknowns, leftOut } = JSON.parse(mapOf(PROJECT, '--format', 'json'));
  expect(nodes).toMatchObject([
    {
      name: 'publisher',
      tables: [
        { schema: 'public', name: 'orders', primaryKey: ['id', 'line'], identity: 'default' },
        { name: 'Odd"<b>|', primaryKey: [], identity: 'index' },
        { name: 'tags', primaryKey: [], identity: null },
        { name: 'legacy', primaryKey: null, identity: null, at: null },
      ],
    },
    { name: 'subscriber' },
  ]);
  expect(histories[0]).toMatchObject({
    tool: 'Flyway',
    files: ['V1__tables', 'V2__nothing', 'V10__publish'].map((name) => `publisher/${name}.sql`),
  });
  expect(streams).toMatchObject([
    { from: 'publisher', to: 'subscriber', tables: ['orders'] },
    { to: null, publications: ['cdc'] },
  ]);
  expect(unknowns).toMatchObject([{ at: { file: 'publisher/V10__publish.sql', line: 4 } }]);
  expect(leftOut).toMatchObject([{ file: 'publisher/U2__nothing.sql' }]);
});

test('no name becomes markup in the picture', () => {
  expect(mapOf(PROJECT, '--format', 'mermaid')).toMatchInlineSnapshot(`
    "flowchart LR
      subgraph g0["publisher (Flyway), subscriber"]
        g0n0["publisher, PostgreSQL 18<br>orders: key (id, line), identity default<br>tags: no key, identity unknown<br>legacy: key unknown, identity unknown<br>#34;Odd#34;#34;#60;b#62;#124;#34;: no key, identity index by_label"]
        g0n1["subscriber, PostgreSQL 18<br>orders: key (id, line), identity default"]
        g0x0(["a reader outside the files"])
        g0n0 -->|"feed → reports<br>orders"| g0n1
        g0n0 -.->|"cdc<br>legacy<br>tags"| g0x0
        g0r>"1 place not followed"]
      end
    "
  `);
});

test('a history without a publication is mapped, and only the one that is asked for', () => {
  const files = { 'a/1_t.sql': 'CREATE TABLE t (id int PRIMARY KEY);', 'b/1_u.sql': 'CREATE TABLE u ();' };
  expect(JSON.parse(mapOf(files, 'a', '--format', 'json')).nodes).toMatchObject([{ tables: [{ name: 't' }] }]);
});

test('an included file is mapped where it runs, and checked with the file that includes it', () => {
  const files = {
    'm/1_all.sql': '\\ir ../parts/outer.sql',
    'parts/outer.sql': '\\ir inner.sql',
    'parts/inner.sql': 'CREATE TABLE t (id int); CREATE PUBLICATION p FOR TABLE t;',
  };
  expect(mapOf(files, 'm')).toContain('1. 1_all.sql\n     includes parts/outer.sql\n     includes parts/inner.sql');
  const { status, stdout } = runCli(['check', 'm'], { cwd: tempProject(files) });
  expect([status, stdout]).toEqual([1, expect.stringContaining('parts/inner.sql:1:57: error identity-missing')]);
});

test('a folder without SQL cannot be mapped', () => {
  expect(runCli(['map'], { cwd: tempProject({ 'notes.txt': '' }) })).toMatchObject({ status: 2, stdout: '' });
});

test("check's summary tells nothing found from nothing to judge", () => {
  const summaryOf = (sql: string, ...args: string[]) =>
    runCli(['check', ...args], { cwd: tempProject({ 'm/1_t.sql': sql }) }).stdout;
  const table = 'CREATE TABLE t (id int PRIMARY KEY);';
  expect(summaryOf(table)).toContain('(1 history, 0 published tables)');
  expect(summaryOf(`${table} CREATE PUBLICATION p FOR TABLE t;`)).toContain('(1 history, 1 published table)');
  expect(summaryOf(table, '--assume-published', '*')).toContain('(1 history, 1 published table)');
});
