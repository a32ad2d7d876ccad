import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { textOf } from '../../server/src/base/source';
import { Workspace } from '../../server/src/review/workspace';
import { reviewOf, ROOT, type Source } from '../support/findings';

const START = 'CREATE TABLE tags (label text NOT NULL);\nCREATE PUBLICATION feed FOR TABLE tags;\n';
const FULL = 'ALTER TABLE %I REPLICA IDENTITY FULL';
const STANDS = ['identity-missing'];
const NOTED = ['not-followed'];

function rulesOf(source: Source, settings?: Parameters<typeof reviewOf>[1]): string[] {
  const { findings, failures } = reviewOf(source, settings);
  expect(failures).toEqual([]);
  return findings.map(({ rule }) => rule);
}

const block = (body: string, variables = '') => `DO $$ DECLARE s text; r record; ${variables} BEGIN ${body} END $$;\n`;
const loop = (sql: string, where = 'true') =>
  block(
    `FOR r IN SELECT tablename FROM pg_tables WHERE ${where} LOOP EXECUTE format('${sql}', r.tablename); END LOOP;`,
  );
const inTests = (sql: string) => block(`IF current_database() = 'test' THEN ${sql} END IF;`);

/** Each way to build a statement for every table. */
const BUILDERS: ((sql: string) => string)[] = [
  loop,
  (sql) => block(`FOR s IN SELECT format('${sql}', tablename) FROM pg_tables LOOP EXECUTE s; END LOOP;`),
  (sql) => block(`FOR r IN SELECT 1, format('${sql}', relname) AS q FROM pg_class LOOP EXECUTE r.q; END LOOP;`),
  (sql) => block(`EXECUTE (SELECT string_agg(format('${sql}', tablename), '; ') FROM pg_tables);`),
  (sql) =>
    block(`SELECT string_agg(format('${sql};', tablename), ' ') INTO s FROM pg_tables; EXECUTE coalesce(s, '');`),
  (sql) =>
    block(`s := ''; FOR r IN TABLE pg_tables LOOP s := s || format('${sql};', r.tablename); END LOOP; EXECUTE s;`),
  (sql) =>
    block(
      `FOR r IN c LOOP EXECUTE r.q; END LOOP;`,
      `c CURSOR FOR SELECT format('${sql}', tablename) q FROM pg_tables;`,
    ),
  (sql) =>
    block(
      `FOR s IN SELECT format('${sql}', a) FROM one UNION SELECT 'ANALYZE ' || b FROM two LOOP EXECUTE s; END LOOP;`,
    ),
  (sql) =>
    block(
      `FOR r IN SELECT * FROM jobs LOOP EXECUTE '${sql.replace('%I', "' || quote_ident(r.name) || '")}'; END LOOP;`,
    ),
  (sql) => block(`EXECUTE CASE WHEN random() > 0.5 THEN format('${sql}', s) ELSE 'ANALYZE tags' END;`),
  (sql) =>
    `CREATE FUNCTION q(t text) RETURNS text LANGUAGE sql AS $f$ SELECT format('${sql}', t) $f$;${block('EXECUTE q(s);')}`,
  (sql) => `SELECT format('${sql}', tablename) FROM pg_tables \\gexec\n`,
];

describe.each(BUILDERS.map((build) => [build('...%I...'), build] as const))('%s', (_, build) => {
  test.each([
    'GRANT SELECT ON %I TO PUBLIC',
    'ALTER TABLE %I ADD touched timestamptz',
    'ALTER TABLE %I ADD COLUMN touched timestamptz DEFAULT now()',
    'ALTER TABLE %I ADD UNIQUE (label)',
    'CREATE INDEX ON %I (label)',
    'ALTER TABLE audit.%I REPLICA IDENTITY FULL',
  ])('%s leaves the finding', (sql) => expect(rulesOf(START + build(sql))).toEqual(STANDS));

  test.each([FULL, 'ALTER TABLE %I ADD PRIMARY KEY (label)'])('%s gets a note instead', (sql) =>
    expect(rulesOf(START + build(sql))).toEqual(NOTED),
  );
});

describe("a loop reaches only the tables that its query's names allow", () => {
  const drop = 'DROP TABLE %I';
  test.each([
    "tablename LIKE 'tmp_%'",
    "tablename ILIKE ANY (ARRAY['TMP%', 'old%'])",
    "tablename ~ '^(tmp|old)_\\d+$'",
    "tablename NOT IN ('tags', 'labels')",
    "schemaname = 'audit'",
    "schemaname = 'public' AND tablename <> 'tags'",
    "NOT (tablename LIKE 't%' OR tablename = 'x')",
    "starts_with(tablename, 'tmp')",
  ])('not under %s', (where) => {
    expect(rulesOf(START + loop(FULL, where))).toEqual(STANDS);
    expect(rulesOf(START + loop(drop, where))).toEqual(STANDS);
  });

  test.each(["tablename LIKE 'ta_s'", "tablename ~* '^T'", 'schemaname = current_schema()', "tablename IN ('tags')"])(
    'but under %s',
    (where) => {
      expect(rulesOf(START + loop(FULL, where))).toEqual(NOTED);
      expect(rulesOf(START + loop(drop, where))).toEqual(NOTED);
    },
  );

  test.each(["left(tablename, 4) = 'tmp_'", "tableowner = 'etl'", "tablename ~ '(a+)+$'"])(
    'under %s, which cannot be told, it may mend and removes nothing',
    (where) => {
      expect(rulesOf(START + loop(FULL, where))).toEqual(NOTED);
      expect(rulesOf(START + loop(drop, where))).toEqual(STANDS);
    },
  );

  test('nor does it reach a name that its own text rules out', () => {
    expect(rulesOf(START + loop('ALTER TABLE tmp_%I REPLICA IDENTITY FULL'))).toEqual(STANDS);
    expect(rulesOf(START + loop('ALTER TABLE %I_old REPLICA IDENTITY FULL'))).toEqual(STANDS);
  });

  test('a table that it cannot drop is still there to be added twice', () => {
    const twice = `${loop(drop, "tablename LIKE 'tmp%'")}ALTER PUBLICATION feed ADD TABLE tags;`;
    expect(rulesOf(START + twice)).toEqual([...STANDS, 'invalid-publication']);
  });
});

describe('a removal that may not run', () => {
  const REMOVALS = [
    'DROP PUBLICATION feed;',
    'DROP TABLE tags;',
    'DROP SCHEMA public CASCADE;',
    'ALTER PUBLICATION feed DROP TABLE tags;',
    'ALTER PUBLICATION feed SET TABLE other;',
    "ALTER PUBLICATION feed SET (publish = 'insert');",
  ];
  test.each(REMOVALS)('%s cancels the finding only where it surely runs', (sql) => {
    for (const guarded of [
      inTests(sql),
      block(`IF (SELECT count(*) FROM tags) = 0 THEN ${sql} END IF;`),
      block(`IF current_setting('app.env') = 'production' THEN RETURN; END IF; ${sql}`),
      block(`IF to_regclass('legacy') IS NOT NULL THEN ${sql} END IF;`),
      `\\if :reset\n${sql}\n\\endif\n`,
      `\\if false\n${sql}\n\\endif\n`,
      `{{- if .Values.reset }}\n${sql}\n{{- end }}\n`,
    ])
      expect(rulesOf(START + guarded), guarded).toEqual(STANDS);
    for (const sure of [sql, block(sql), `\\if true\n${sql}\n\\endif\n`])
      expect(rulesOf(START + sure), sure).toEqual([]);
  });

  test.each([
    "IF EXISTS (SELECT FROM pg_publication_rel WHERE prrelid = 'tags'::regclass) THEN",
    "PERFORM 1 FROM pg_publication_tables WHERE tablename = 'tags'; IF FOUND THEN",
  ])('runs behind %s, which only asks whether there is something to remove', (guard) => {
    expect(rulesOf(START + block(`${guard} ALTER PUBLICATION feed DROP TABLE tags; END IF;`))).toEqual([]);
  });

  test.each([
    ['DROP PUBLICATION feed;', 'CREATE PUBLICATION feed;', []],
    ['ALTER PUBLICATION feed DROP TABLE tags;', 'ALTER PUBLICATION feed ADD TABLE tags;', STANDS],
    ['DROP TABLE tags;', 'CREATE TABLE tags (label text PRIMARY KEY);', ['publication-lost-table']],
    ['DROP TABLE tags;', 'CREATE TABLE audit.tags (label text PRIMARY KEY);', STANDS],
    ['DROP PUBLICATION feed;', 'DROP PUBLICATION feed; CREATE PUBLICATION feed;', []],
  ])('%s is taken to have run if %s needs that', (removal, next, expected) => {
    expect(rulesOf(START + inTests(removal) + next).filter((rule) => rule !== 'slot-before-publication')).toEqual(
      expected,
    );
  });

  test.each([
    ['context:test', STANDS],
    ["\n--precondition-sql-check expectedResult:1 SELECT count(*) FROM pg_publication WHERE pubname = 'feed'", []],
    ['failOnError:false', []],
  ])('in a changeset with %s', (attribute, expected) => {
    const changelog = `--liquibase formatted sql\n--changeset a:1\n${START}--changeset a:2 ${attribute}\nDROP PUBLICATION feed;`;
    expect(rulesOf({ 'db/1_changes.sql': changelog })).toEqual(expected);
  });

  test('is still refused where the server would refuse it', () => {
    expect(rulesOf(START + inTests('ALTER PUBLICATION feed DROP TABLE other;'))).toEqual([
      ...STANDS,
      'invalid-publication',
    ]);
  });
});

test.each([
  block('FOR i IN 1..15000 LOOP INSERT INTO tags VALUES (i); s := i; END LOOP;'),
  block('FOR i IN 1..200 LOOP FOR j IN 1..200 LOOP s := j; END LOOP; END LOOP;'),
  block("FOR r IN SELECT oid FROM pg_proc LOOP EXECUTE replace(pg_get_functiondef(r.oid), 'a', 'b'); END LOOP;"),
  block(`FOR r IN SELECT * FROM pg_constraint WHERE contype = 'f' LOOP
    EXECUTE format('ALTER TABLE %s ADD CONSTRAINT %I %s', r.conrelid::regclass, r.conname, pg_get_constraintdef(r.oid)); END LOOP;`),
])('the finding stands after %s', (sql) => expect(rulesOf(START + sql)).toEqual(STANDS));

test('a key that may be dropped gets a note, unless another kind of constraint is meant', () => {
  const keyed = `${START}ALTER TABLE tags ADD PRIMARY KEY (label);`;
  const dropping = (where: string) =>
    block(`SELECT conname INTO s FROM pg_constraint WHERE ${where}; EXECUTE 'ALTER TABLE tags DROP CONSTRAINT ' || s;`);
  expect(rulesOf(keyed + dropping("contype = 'p'"))).toEqual(NOTED);
  expect(rulesOf(`${keyed + dropping("contype = 'p'")}ALTER TABLE tags ADD PRIMARY KEY (label);`)).toEqual([]);
  expect(rulesOf(keyed + dropping("contype = 'c'"))).toEqual([]);
  expect(rulesOf(keyed + loop('ALTER TABLE tags DROP CONSTRAINT %I_check'))).toEqual([]);
});

test.each([inTests, (sql: string) => `\\if :given\n${sql}\n\\endif\n`])(
  'a publication that is altered behind a guard need not exist: %#',
  (guarded) => {
    const create =
      "IF NOT EXISTS (SELECT FROM pg_publication WHERE pubname = 'feed') THEN CREATE PUBLICATION feed FOR TABLE tags; END IF;";
    expect(
      rulesOf(`CREATE TABLE tags (label text);${guarded('ALTER PUBLICATION feed ADD TABLE other;')}${block(create)}`),
    ).toEqual(STANDS);
  },
);

describe('event triggers', () => {
  const trigger = (event: string, body = `EXECUTE format('${FULL}', tg_tag);`) =>
    `CREATE FUNCTION f() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN ${body} END $$;
     CREATE EVENT TRIGGER e ON ${event} EXECUTE FUNCTION f();\n`;
  test.each([
    ['CREATE EVENT TRIGGER e ON sql_drop EXECUTE FUNCTION elsewhere();', STANDS],
    [trigger('ddl_command_start'), STANDS],
    [trigger("ddl_command_end WHEN TAG IN ('CREATE FUNCTION')"), STANDS],
    [trigger('ddl_command_end', "RAISE WARNING 'think of a primary key';"), STANDS],
    [`${trigger('ddl_command_end')}DROP EVENT TRIGGER IF EXISTS e;`, STANDS],
    [trigger("ddl_command_end WHEN TAG IN ('create table')"), NOTED],
    ['CREATE EVENT TRIGGER e ON ddl_command_end EXECUTE FUNCTION elsewhere();', NOTED],
  ])('%s', (sql, expected) => expect(rulesOf(sql + START)).toEqual(expected));
});

describe('dynamic statements about replication', () => {
  const each = (sql: string) => block(`FOR r IN SELECT * FROM names LOOP EXECUTE format('${sql}', r.name); END LOOP;`);
  const keyed = 'CREATE TABLE tags (label text PRIMARY KEY);\n';
  test.each([
    ['ALTER PUBLICATION %I DROP TABLE IF EXISTS tags', ['syntax-error']],
    ['ALTER PUBLICATION feed DROP TABLE IF EXISTS %I', ['syntax-error']],
    ['ALTER PUBLICATION feed %s', NOTED],
    ['ALTER PUBLICATION feed ADD TABLE %I', NOTED],
    ['ALTER SUBSCRIPTION %I REFRESH PUBLICATION', ['subscription-in-transaction']],
    ['ALTER SUBSCRIPTION %s REFRESH PUBLICATION', ['subscription-in-transaction']],
    ['ALTER SUBSCRIPTION %I DISABLE', []],
  ])('%s', (sql, expected) => expect(rulesOf(keyed + each(sql))).toEqual(expected));

  test.each([
    ['', '', ['subscription-in-transaction']],
    ['', 'ALTER SUBSCRIPTION %1$I DISABLE;', ['subscription-in-transaction']],
    ['', 'ALTER SUBSCRIPTION %1$I DISABLE; ALTER SUBSCRIPTION %1$I SET (slot_name = NONE);', []],
    ["WHERE subname LIKE 'old%'", '', []],
  ])('a loop that drops the subscriptions %s after %j', (where, before, expected) => {
    const drop = `FOR r IN SELECT subname FROM pg_subscription ${where} LOOP EXECUTE format('${before} DROP SUBSCRIPTION %1$I', r.subname); END LOOP;`;
    expect(rulesOf(`CREATE SUBSCRIPTION s CONNECTION 'host=elsewhere' PUBLICATION p;${block(drop)}`)).toEqual(expected);
  });

  test("a table is judged whatever its publication's name", () => {
    expect(rulesOf(`CREATE TABLE tags (label text);${each('CREATE PUBLICATION %I FOR TABLE tags')}`)).toEqual(STANDS);
  });

  test('an option that changes no action leaves the finding', () => {
    expect(rulesOf(START + each('ALTER PUBLICATION %I SET (publish_via_partition_root = true)'))).toEqual(STANDS);
    expect(rulesOf(START + each("ALTER PUBLICATION %I SET (publish = ''insert'')"))).toEqual(NOTED);
  });
});

describe('not-followed', () => {
  const notesOf = (source: Source, settings?: Parameters<typeof reviewOf>[1]) =>
    reviewOf(source, settings).findings.flatMap(({ rule, span, message }) =>
      rule === 'not-followed' ? [`${textOf(span)}: ${message}`] : [],
    );
  const opaque = block('SELECT body INTO s FROM jobs; EXECUTE s;');

  test('marks the text once, and names what it leaves unknown', () => {
    const more = 'CREATE TABLE pins (id int); ALTER PUBLICATION feed ADD TABLE pins;';
    expect(notesOf(START + more + opaque)).toEqual([
      'EXECUTE s: Replint cannot tell what text this dynamic SQL runs. That leaves the replica identity of tags and pins unknown.',
    ]);
  });

  test('is given for each cause, and once for a routine that is called twice', () => {
    expect(notesOf(START + loop(FULL) + loop(FULL))).toHaveLength(2);
    const routine = `CREATE PROCEDURE p() LANGUAGE plpgsql AS ${loop(FULL).slice(3)}CALL p(); CALL p();`;
    expect(notesOf(START + routine)).toHaveLength(1);
  });

  test.each([
    ['nothing is replicated', `CREATE TABLE subscriptions (id int);${opaque}${loop(FULL)}\\ir gone.sql\n`],
    ['the table is made later', loop(FULL) + START],
    ['a later statement settles it', `${START + loop(FULL)}ALTER TABLE tags REPLICA IDENTITY FULL;`],
    [
      'the table has a key already',
      `${START}ALTER TABLE tags ADD PRIMARY KEY (label);${loop('ALTER TABLE %I ADD PRIMARY KEY (id)')}`,
    ],
    ['only inserts are published', `${START}ALTER PUBLICATION feed SET (publish = 'insert');${loop(FULL)}`],
    [
      'the guard is one on the catalogs',
      START +
        block(
          "IF NOT EXISTS (SELECT FROM pg_constraint WHERE contype = 'p') THEN ALTER TABLE tags ADD PRIMARY KEY (label); END IF;",
        ),
    ],
  ])('is not given where %s', (_, sql) => expect(notesOf(sql)).toEqual([]));

  test.each([
    [
      'a key that only some databases get',
      START + inTests('ALTER TABLE tags ADD PRIMARY KEY (label);'),
      'tags may have no replica identity',
    ],
    ['a table that a missing file may create', '\\ir gone.sql\nCREATE PUBLICATION feed FOR TABLE tags;', 'table tags'],
    [
      'new tables under ALL TABLES',
      `CREATE PUBLICATION feed FOR ALL TABLES;${loop('CREATE TABLE %I_log (id int)')}`,
      'may create',
    ],
    ['a placeholder for the tables', 'CREATE PUBLICATION feed FOR TABLE ${tables};', 'tables of publication feed'],
    [
      'a placeholder for the table that is altered',
      `${START}ALTER TABLE \${t} REPLICA IDENTITY FULL;`,
      'identity of tags',
    ],
    ['another spelling of its name', `${START}ALTER TABLE app.tags REPLICA IDENTITY FULL;`, 'identity of tags'],
    ['another language', `${START}DO LANGUAGE plpython3u $$ plpy.execute("ALTER TABLE " + t) $$;`, 'identity of tags'],
    [
      "the subscriber's columns",
      `CREATE TABLE t (id int PRIMARY KEY, a int); CREATE PUBLICATION p FOR TABLE t;
       -- replint-node reports
       CREATE TABLE t (id int PRIMARY KEY);${loop('ALTER TABLE %I ADD a int')}
       CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;`,
      'the columns of t',
    ],
  ])('is given for %s', (_, sql, words) => expect(notesOf(sql)).toEqual([expect.stringContaining(words)]));

  test('covers what assumePublished names', () => {
    const sql = `CREATE TABLE tags (label text);${loop(FULL)}`;
    expect(rulesOf(sql, { assumePublished: ['public.*'] })).toEqual(NOTED);
    expect(rulesOf(sql, { assumePublished: ['other'] })).toEqual([]);
  });
});

test('a keyless published table is never passed in silence, and an edit gives what a new review does', () => {
  const part = fc.constantFrom(
    ...BUILDERS.flatMap((build) => [FULL, 'GRANT ALL ON %I TO app', 'DROP TABLE %I'].map((sql) => build(sql))),
    inTests('DROP PUBLICATION feed;'),
    inTests('ALTER TABLE tags REPLICA IDENTITY FULL;'),
    'ALTER TABLE tags REPLICA IDENTITY NOTHING;',
    '\\ir gone.sql\n',
    '${more}\n',
    `BEGIN; ${loop(FULL)} ROLLBACK;`,
  );
  fc.assert(
    fc.property(fc.array(part, { minLength: 1, maxLength: 4 }), part, (parts, edit) => {
      const files = Object.fromEntries([START, ...parts].map((sql, at) => [`m/${at + 1}_step.sql`, sql]));
      const workspace = new Workspace();
      for (const [path, text] of Object.entries(files)) workspace.setFile(`${ROOT}/${path}`, text);
      expect(workspace.review().findings).not.toEqual([]);
      workspace.setFile(`${ROOT}/m/2_step.sql`, edit);
      const fresh = reviewOf({ ...files, 'm/2_step.sql': edit });
      expect(workspace.review().findings.map(({ message }) => message)).toEqual(
        fresh.findings.map(({ message }) => message),
      );
    }),
    { numRuns: 60 },
  );
});

test('a guarded identity needs no note where the table itself stands behind that guard', () => {
  const table = 'CREATE TABLE tags (label text NOT NULL);';
  const key = 'ALTER TABLE tags ADD PRIMARY KEY (label);';
  const publish = 'CREATE PUBLICATION feed FOR ALL TABLES;';
  expect(rulesOf(inTests(table + key) + publish)).toEqual([]);
  expect(rulesOf(inTests(`${table} IF random() > 0.5 THEN ${key} END IF;`) + publish)).toEqual(NOTED);
});

test('a guarded identity settles nothing that was in doubt', () => {
  const full = 'ALTER TABLE tags REPLICA IDENTITY FULL;';
  const notesOn = (sql: string) => rulesOf(START + sql).filter((rule) => rule !== 'identity-full-no-index');
  expect(notesOn(loop(FULL) + inTests(full))).toEqual(NOTED);
  expect(notesOn(inTests(full) + inTests(full))).toEqual(NOTED);
  expect(notesOn(inTests(full) + inTests('ALTER TABLE tags ADD note text;'))).toEqual(NOTED);
  expect(notesOn(inTests(full) + full)).toEqual([]);
});
