import { describe, expect, test } from 'vitest';
import { marks, rulesIn } from '../support/findings';
import { checkFixes } from '../support/fix-checks';
import { SCRIPT } from '../support/fixed-text';

const START = `CREATE TABLE vans (id int PRIMARY KEY);
CREATE TABLE scans (id int);
CREATE PUBLICATION fleet FOR TABLE vans;
`;
const ADD = 'ALTER PUBLICATION fleet ADD TABLE';
const MEMBER = "SELECT 1 FROM pg_publication_tables WHERE pubname = 'fleet' AND tablename =";
const KEYLESS = 'identity-missing: scans';
const TWICE = 'invalid-publication: vans';

const block = (body: string, variables = 'n text; r record;') => `DO $$ DECLARE ${variables} BEGIN ${body} END $$;\n`;
const forEachTable = (sql: string) =>
  block(`FOR r IN SELECT tablename FROM pg_tables LOOP EXECUTE format('${sql}', r.tablename); END LOOP;`);

function gives(cases: [name: string, sql: string, ...marks: string[]][]) {
  test.each(cases)('%s', (_, sql, ...expected) => expect(marks(START + sql)).toEqual(expected));
}

describe('guards', () => {
  gives([
    [
      'none keeps a syntax error away',
      block(`IF EXISTS (${MEMBER} 'scans') THEN ALTER PUBLICATION fleet DROP TABLE IF EXISTS scans; END IF;`),
      'syntax-error: EXISTS',
    ],
    [
      'the view has an unlogged partition of a published table',
      `CREATE TABLE trips (id int PRIMARY KEY) PARTITION BY LIST (id); ${ADD} trips;
       CREATE UNLOGGED TABLE drafts PARTITION OF trips DEFAULT;
       ${block(`IF NOT EXISTS (${MEMBER} 'drafts') THEN ${ADD} drafts; END IF;`)}`,
    ],
    [
      'the view has no unlogged partition under ALL TABLES',
      `CREATE TABLE trips (id int PRIMARY KEY) PARTITION BY LIST (id);
       CREATE UNLOGGED TABLE drafts PARTITION OF trips DEFAULT;
       DROP PUBLICATION fleet; CREATE PUBLICATION fleet FOR ALL TABLES WITH (publish = 'insert');
       ${block(`IF EXISTS (${MEMBER} 'drafts') THEN ALTER PUBLICATION fleet DROP TABLE drafts; END IF;`)}`,
    ],
    [
      'a table that may have been dropped may be there',
      `${block('IF (SELECT count(*) FROM scans) = 0 THEN DROP TABLE scans; END IF;')}${ADD} scans;`,
      KEYLESS,
    ],
    [
      'a false one keeps its statement from running',
      block(`IF NOT EXISTS (${MEMBER} 'vans') THEN ${ADD} vans; END IF;`),
    ],
    ['a true one lets it run', block(`IF NOT EXISTS (${MEMBER} 'scans') THEN ${ADD} scans; END IF;`), KEYLESS],
    [
      'one about the wrong table is no protection',
      block(`IF NOT EXISTS (${MEMBER} 'scans') THEN ${ADD} vans; END IF;`),
      TWICE,
    ],
    [
      'one on the environment is taken to pass',
      block(`IF EXISTS (SELECT FROM pg_roles WHERE rolname = 'etl') THEN ${ADD} vans, scans; END IF;`),
      TWICE,
    ],
    [
      'one that cannot be followed lets it run, and excuses a duplicate',
      block(`PERFORM 1 FROM settings; IF NOT FOUND THEN ${ADD} vans; ${ADD} scans; END IF;`),
      KEYLESS,
    ],
    ['ELSE runs alone', block(`IF EXISTS (${MEMBER} 'scans') THEN ${ADD} vans; ELSE ${ADD} scans; END IF;`), KEYLESS],
    ['RETURN ends the block', block(`IF EXISTS (${MEMBER} 'vans') THEN RETURN; END IF; ${ADD} scans;`)],
    [
      'an assertion excuses nothing after it',
      block(`IF (SELECT count(*) FROM vans) > 0 THEN RAISE EXCEPTION 'not empty'; END IF; ${ADD} vans;`),
      TWICE,
    ],
    [
      'to_regclass of a dropped table',
      `DROP TABLE scans;${block(`IF to_regclass('public.scans') IS NOT NULL THEN ${ADD} scans; END IF;`)}`,
    ],
    [
      'membership is no guard against a dropped table',
      `DROP TABLE scans;${block(`IF NOT EXISTS (${MEMBER} 'scans') THEN ${ADD} scans; END IF;`)}`,
      'invalid-publication: scans',
    ],
    [
      'a catalog shows tables beyond the search path',
      `CREATE SCHEMA app; ALTER TABLE scans SET SCHEMA app; ${ADD} app.scans;${block("IF EXISTS (SELECT FROM information_schema.tables WHERE table_name = 'scans') THEN ALTER TABLE app.scans ADD PRIMARY KEY (id); END IF;")}`,
    ],
    [
      'an index is a relation too',
      `CREATE SCHEMA app; CREATE TABLE app.t (id int NOT NULL); CREATE UNIQUE INDEX i ON app.t (id); ${ADD} app.t;${block("IF to_regclass('app.i') IS NOT NULL THEN ALTER TABLE app.t REPLICA IDENTITY USING INDEX i; END IF;")}`,
    ],
    ['the version', block(`IF current_setting('server_version_num')::int < 150000 THEN ${ADD} scans; END IF;`)],
  ]);
});

describe('handlers', () => {
  gives([
    [
      'one that raises only other errors',
      block(`${ADD} vans; EXCEPTION WHEN others THEN IF SQLSTATE = '42710' THEN RETURN; END IF; RAISE;`),
    ],
    ['the right one swallows the error', block(`${ADD} vans; EXCEPTION WHEN duplicate_object THEN NULL;`)],
    ['by SQLSTATE too', block(`${ADD} vans; EXCEPTION WHEN undefined_table OR SQLSTATE '42710' THEN NULL;`)],
    ['the wrong one does not', block(`${ADD} vans; EXCEPTION WHEN duplicate_table THEN NULL;`), TWICE],
    [
      'nor one that raises again',
      block(`${ADD} vans; EXCEPTION WHEN others THEN RAISE NOTICE 'failed'; RAISE;`),
      TWICE,
    ],
    ['a caught error undoes its block', block(`${ADD} scans; ${ADD} vans; EXCEPTION WHEN others THEN NULL;`)],
    [
      'but not the block around it',
      block(`${ADD} scans; BEGIN ${ADD} vans; EXCEPTION WHEN others THEN NULL; END;`),
      KEYLESS,
    ],
    [
      'an error that a guard may keep away undoes nothing',
      `${ADD} scans;${block(`ALTER TABLE scans ADD PRIMARY KEY (id); IF NOT is_published('vans') THEN ${ADD} vans; END IF; EXCEPTION WHEN others THEN NULL;`)}`,
    ],
    [
      'none catches a syntax error in the block itself',
      block('ALTER PUBLICATION fleet DROP TABLE IF EXISTS vans; EXCEPTION WHEN others THEN NULL;'),
      'syntax-error: EXISTS',
    ],
    [
      'one in EXECUTE is caught',
      block("EXECUTE 'ALTER PUBLICATION fleet DROP TABLE IF EXISTS vans'; EXCEPTION WHEN others THEN NULL;"),
    ],
  ]);
});

describe('dynamic SQL that can be followed', () => {
  gives([
    [
      'a literal with doubled quotes',
      block("EXECUTE 'ALTER PUBLICATION fleet SET (publish = ''insert'', nonsense)';"),
      'invalid-option: nonsense',
    ],
    [
      'a regclass in a variable',
      block(`c := to_regclass('scans'); IF c IS NOT NULL THEN EXECUTE format('${ADD} %s', c); END IF;`, 'c regclass;'),
      KEYLESS,
    ],
    ['concatenation', block(`n := 'scans'; EXECUTE '${ADD} ' || quote_ident(n);`), KEYLESS],
    [
      'FOREACH marks the element',
      block(`FOREACH n IN ARRAY ARRAY['vans', 'scans'] LOOP EXECUTE format('${ADD} %I', n); END LOOP;`),
      TWICE,
      KEYLESS,
    ],
    [
      'an array in a variable, with CONTINUE',
      block(
        `FOREACH n IN ARRAY names LOOP CONTINUE WHEN EXISTS (${MEMBER} n); EXECUTE format('${ADD} %1$I', n); END LOOP;`,
        "n text; names text[] := '{vans,scans}';",
      ),
      KEYLESS,
    ],
    [
      'a record over unnest',
      block(`FOR r IN SELECT unnest(ARRAY['scans']) AS name LOOP EXECUTE format('${ADD} %I', r.name); END LOOP;`),
      KEYLESS,
    ],
    [
      'a counted loop',
      block("FOR i IN 1..2 LOOP EXECUTE format('CREATE PUBLICATION part_%s', i); END LOOP;") +
        'CREATE PUBLICATION part_2; CREATE PUBLICATION part_3;',
      'invalid-publication: part_2',
    ],
    ['\\gexec', `SELECT '${ADD} scans' \\gexec`, KEYLESS],
    [
      'the places of an array',
      block(
        `FOR i IN array_lower(names, 1)..cardinality(names) LOOP EXECUTE format('${ADD} %I', names[i]); END LOOP;`,
        "names text[] := string_to_array('vans,scans', ',');",
      ),
      TWICE,
      KEYLESS,
    ],
  ]);
});

describe('a query that spells out its rows', () => {
  const inLoop = (rows: string) =>
    block(`FOR r IN SELECT name FROM ${rows} LOOP EXECUTE format('${ADD} %I', r.name); END LOOP;`);
  const byPsql = (rows: string) => `SELECT format('${ADD} %I', name) FROM ${rows} \\gexec`;
  const BOTH = "unnest(ARRAY['vans', 'scans']) AS name";

  describe.each([inLoop, byPsql])('form %#', (form) => {
    test.each([
      ["unnest(ARRAY['scans']) AS name", ['identity-missing']],
      ["unnest('{scans}'::text[]) AS t(name)", ['identity-missing']],
      ["(VALUES (1, 'vans'), (2, 'scans')) AS t(place, name) WHERE t.place > 1", ['identity-missing']],
      [`${BOTH} WHERE NOT EXISTS (${MEMBER} name)`, ['identity-missing']],
      [`${BOTH} WHERE name = 'other'`, []],
      [`${BOTH} WHERE length(name) = 9`, []],
      [`${BOTH} LIMIT 0`, []],
      [`${BOTH} JOIN wanted USING (name)`, []],
    ])('%s', (rows, rules) => expect(rulesIn(START + form(rows))).toEqual(rules));
  });

  const bucket = "format('CREATE PUBLICATION p%s FOR TABLE vans WHERE (abs(hashint4(id)) %% 2 = %s)', i, i)";
  test.each([
    `SELECT ${bucket} FROM generate_series(0, 1) i \\gexec\n`,
    block(`FOR i IN SELECT generate_series(0, 1) LOOP EXECUTE ${bucket}; END LOOP;`, 'i int;'),
    block(`FOR n, i IN VALUES ('a', 0), ('b', 1) LOOP EXECUTE ${bucket}; END LOOP;`, 'n text; i int;'),
  ])('%s', (sql) => {
    expect(rulesIn(START + sql)).toEqual(['filter-abs-overflow']);
    checkFixes({ [SCRIPT]: START + sql });
  });
});

describe('a loop that publishes the tables of a catalog view', () => {
  const ADD_IT = `EXECUTE format('${ADD} %I', n);`;
  const loop = (where: string, body = ADD_IT) =>
    block(`FOR n IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND ${where} LOOP ${body} END LOOP;`);

  test.each([
    loop("tablename IN ('scans', 'other')"),
    loop("tablename NOT LIKE 'tmp%'", `IF NOT EXISTS (${MEMBER} n) THEN ${ADD_IT} END IF;`),
    loop("tablename <> 'other'", `BEGIN ${ADD_IT} EXCEPTION WHEN duplicate_object THEN NULL; END;`),
  ])('reaches a keyless one: %s', (sql) => {
    expect(rulesIn(START + sql)).toEqual(['identity-missing']);
    checkFixes({ [SCRIPT]: START + sql });
  });

  test.each([
    loop("tablename <> 'scans'"),
    loop('hasindexes'),
    loop('tablename IN (SELECT name FROM wanted)'),
    loop("tablename = 'scans'", `IF has_key(n) THEN ${ADD_IT} END IF;`),
    loop("tablename = 'scans'", `${ADD_IT} EXECUTE format('ALTER TABLE %I REPLICA IDENTITY FULL', n);`),
  ])('may spare or mend it: %s', (sql) => expect(rulesIn(START + sql)).not.toContain('identity-missing'));
});

describe('functions', () => {
  const publish = `CREATE FUNCTION publish(name text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('${ADD} %I', name); END $$;\n`;
  const trigger = (
    body: string,
  ) => `CREATE FUNCTION on_ddl() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN ${body} END $$;
CREATE EVENT TRIGGER on_ddl ON ddl_command_end EXECUTE FUNCTION on_ddl();
CREATE TABLE later (id int); ${ADD} later;`;
  gives([
    ['a body does nothing until it is called', publish],
    ['a call marks its argument', `${publish}SELECT publish('scans');`, KEYLESS],
    ['PERFORM calls too', publish + block("PERFORM publish('vans');"), TWICE],
    ['a procedure', `CREATE PROCEDURE go() LANGUAGE sql AS '${ADD} scans'; CALL go();`, KEYLESS],
    [
      'BEGIN ATOMIC holds semicolons',
      `CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; SELECT CASE WHEN true THEN 2 END; END; ${ADD} scans;`,
      KEYLESS,
    ],
    [
      'recursion ends',
      'CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $$ BEGIN PERFORM f(); PERFORM f(); END $$; SELECT f();',
    ],
    ['an event trigger may set identities', trigger("EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', tg_tag);")],
    [
      'through a helper too',
      `CREATE FUNCTION widen(t regclass) RETURNS void LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'ALTER TABLE ' || t || ' REPLICA IDENTITY FULL'; END $$;${trigger('PERFORM widen(NULL);')}`,
    ],
    ['one that does not leaves them known', trigger("NOTIFY api, 'reload';"), 'identity-missing: later'],
  ]);
});

describe('dynamic SQL that cannot be followed', () => {
  const both = (sql: string) => rulesIn(`${START}${ADD} scans;\n${sql}${ADD} vans;`);

  test.each([
    'ALTER TABLE %I ENABLE ROW LEVEL SECURITY',
    'ALTER TABLE %I OWNER TO app',
    'ALTER TABLE %I ADD COLUMN note text',
    'ALTER TABLE %I ADD FOREIGN KEY (id) REFERENCES vans',
    'ALTER TABLE %I DROP CONSTRAINT IF EXISTS old_check',
    'ALTER TABLE %I RENAME COLUMN note TO remark',
    'CREATE TABLE %I PARTITION OF events DEFAULT',
    'CREATE POLICY own ON %I USING (true)',
    'DROP TRIGGER IF EXISTS touch ON %I',
    'GRANT SELECT ON %I TO app',
    'TRUNCATE %I',
    'ALTER TABLE public.%I ADD CONSTRAINT positive CHECK (id > 0)',
    'ALTER TABLE vans %s',
  ])('%s leaves keys and members known', (sql) => {
    expect(both(forEachTable(sql))).toEqual(['identity-missing', 'invalid-publication']);
  });

  test.each([
    'ALTER TABLE %I REPLICA IDENTITY FULL',
    'ALTER TABLE %I ADD PRIMARY KEY (id)',
    'ALTER TABLE %I ADD COLUMN key serial PRIMARY KEY',
  ])('%s leaves only members known', (sql) => expect(both(forEachTable(sql))).toEqual(['invalid-publication']));

  test.each([
    'ALTER PUBLICATION fleet DROP TABLE %I',
    'DROP PUBLICATION %I',
    'DROP TABLE IF EXISTS %I CASCADE',
    'DROP SCHEMA %I CASCADE',
    '%s',
  ])('%s leaves neither known', (sql) => expect(both(forEachTable(sql))).toEqual([]));

  gives([
    [
      'a table that may have joined can be dropped',
      `${forEachTable(`${ADD} %I`)}ALTER PUBLICATION fleet DROP TABLE scans;`,
    ],
    [
      'a key that may be gone can be replaced',
      `${forEachTable('ALTER TABLE vans DROP CONSTRAINT %I')}ALTER TABLE vans ADD code int, ADD PRIMARY KEY (code); CREATE PUBLICATION part FOR TABLE vans WHERE (code > 0);`,
    ],
    [
      'another language',
      `${ADD} scans; DO LANGUAGE plpython3u $$ plpy.execute("ALTER TABLE scans REPLICA IDENTITY FULL") $$;`,
    ],
    ['an endless loop', block(`LOOP n := n || n; END LOOP; FOR i IN 1..999999999 LOOP NULL; END LOOP;`)],
  ]);
});
