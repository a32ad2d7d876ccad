import { expect, test } from 'vitest';
import { expectFound, fixesOf, type Keys, project } from '../../support/connectors';

const RULE = 'row-security-hides-rows';
const BASE = `CREATE ROLE cdc LOGIN REPLICATION;
CREATE ROLE readers;
CREATE TABLE notes (id int PRIMARY KEY, tenant int);
ALTER TABLE notes ENABLE ROW LEVEL SECURITY;
`;
const ALL_ROWS = 'CREATE POLICY all_rows ON notes FOR SELECT TO cdc USING (true);';

test.for([
  '',
  'CREATE POLICY own ON notes USING (tenant = 1);',
  'CREATE POLICY others ON notes TO readers USING (true);',
  'CREATE POLICY writes ON notes FOR UPDATE USING (true);',
  'CREATE POLICY checks ON notes WITH CHECK (true);',
  `${ALL_ROWS} CREATE POLICY own ON notes AS RESTRICTIVE USING (tenant = 1);`,
  `${ALL_ROWS} DROP POLICY IF EXISTS all_rows ON public.notes;`,
  `${ALL_ROWS} ALTER POLICY all_rows ON notes RENAME TO few; ALTER POLICY few ON notes USING (false);`,
  'ALTER ROLE cdc BYPASSRLS; ALTER USER cdc WITH NOBYPASSRLS;',
  'BEGIN; ALTER ROLE cdc SUPERUSER; ROLLBACK;',
  'ALTER TABLE notes OWNER TO cdc, FORCE ROW LEVEL SECURITY;',
  'ALTER TABLE notes RENAME TO memos; CREATE TABLE notes (id int PRIMARY KEY);',
  'GRANT pg_read_all_data, readers TO cdc; GRANT SELECT ON notes TO cdc; ALTER ROLE readers BYPASSRLS;',
])('reports after %j', (sql) => {
  expectFound(RULE, project(BASE + sql), [
    'ENABLE ROW LEVEL SECURITY: The snapshot of connector shop will silently leave out',
  ]);
});

test.for([
  ALL_ROWS,
  'create policy "All" on "notes" using ((TRUE));',
  'GRANT readers TO cdc; CREATE POLICY theirs ON notes TO postgres, readers USING (true);',
  `DO $$ BEGIN IF NOT EXISTS (SELECT FROM pg_policies) THEN ${ALL_ROWS} END IF; END $$;`,
  "DO $$ BEGIN EXECUTE format('CREATE POLICY p ON %I USING (true)', f()); END $$;",
  'ALTER ROLE cdc BYPASSRLS;',
  'ALTER USER cdc WITH SUPERUSER;',
  'ALTER ROLE cdc SET row_security = off;',
  'ALTER DATABASE shop SET row_security TO off;',
  'ALTER TABLE notes DISABLE ROW LEVEL SECURITY;',
  'ALTER TABLE notes OWNER TO cdc;',
  'ALTER TABLE notes OWNER TO readers; GRANT readers TO cdc;',
  'GRANT app TO cdc;',
  'ALTER DATABASE shop OWNER TO cdc;',
  'DROP TABLE notes; CREATE TABLE notes (id int PRIMARY KEY);',
])('accepts after %j', (sql) => expectFound(RULE, project(BASE + sql), []));

test.for<Keys>([
  { 'database.user': 'other' },
  { 'database.user': '${USER}' },
  { 'snapshot.mode': 'never' },
  { 'snapshot.mode': 'no_data' },
  { 'table.exclude.list': 'public.notes' },
  { 'snapshot.include.collection.list': 'public.other' },
  { 'database.initial.statements': 'SET row_security = off' },
])('accepts %j', (keys) => expectFound(RULE, project(BASE, keys), []));

test('a role that runs the migrations may own the table', () => {
  expectFound(RULE, project(BASE.replace('CREATE TABLE', 'SET ROLE cdc; CREATE TABLE')), []);
});

test('no policy is offered where a restrictive one applies', () => {
  const titles = (sql: string) => fixesOf(RULE, project(BASE + sql)).map(({ title }) => title);
  expect(titles('')).toHaveLength(2);
  expect(titles('CREATE POLICY own ON notes AS RESTRICTIVE USING (tenant = 1);')).toEqual([
    expect.stringContaining('bypass'),
  ]);
});

test("a subscription's first copy is a snapshot too", () => {
  const subscribing = (connection: string, options = '') => ({
    'script.sql': `${BASE}CREATE PUBLICATION feed FOR TABLE notes;
-- replint-node subscriber
CREATE TABLE notes (id int PRIMARY KEY, tenant int);
CREATE SUBSCRIPTION copy CONNECTION 'host=publisher ${connection}' PUBLICATION feed${options};`,
  });
  expectFound(RULE, subscribing('user=cdc'), ['The first copy of subscription copy']);
  expectFound(RULE, subscribing('user=cdc', ' WITH (copy_data = false)'), []);
  expectFound(RULE, subscribing('user=cdc options=-crow_security=off'), []);
  expectFound(RULE, subscribing('user=postgres'), []);
});
