import { describe, expect, test } from 'vitest';
import { reviewFiles, reviewText } from '../../server/src/review/workspace';
import { checkFixes } from '../support/fix-checks';
import { edited, safelyFixed, SCRIPT } from '../support/fixed-text';

/** `«…»` marks what `--fix` adds. */
function expectAdded(marked: string): void {
  const [before, after] = [marked.replace(/«[^»]*»/g, ''), marked.replace(/[«»]/g, '')];
  expect(reviewText(before).findings.filter(({ severity }) => severity !== 'info')).not.toEqual([]);
  expect(safelyFixed(before)).toBe(after);
  expect(safelyFixed(before.replaceAll('\n', '\r\n'))).toBe(after.replaceAll('\n', '\r\n'));
}

const fixesOf = (sql: string) => reviewFiles({ [SCRIPT]: sql }).findings.flatMap((finding) => finding.fixes());

const create = (name: string) => `CREATE TABLE ${name} (label text NOT NULL UNIQUE);`;
const choose = (name: string) => `ALTER TABLE ${name} REPLICA IDENTITY USING INDEX tags_label_key;`;
// A new identity is safe only where no PostgreSQL subscriber would need it too.
const PUBLISH = 'CREATE PUBLICATION dbz_publication FOR ALL TABLES;';
const MAYBE = `EXISTS (SELECT FROM pg_roles WHERE rolname = 'app')`;

describe('a name stays as the file spells it', () => {
  test.for([
    'tags',
    'Tags',
    '"tags"',
    'public.tags',
    'App.tags',
    ':"sch".tags',
    ':sch.tags',
    '${schema}.tags',
    '{{ .Schema }}.tags',
  ])('%s', (name) => expectAdded(`${create(name)}«\n${choose(name)}»\n${PUBLISH}`));

  test.for([
    [
      'with a variable that the file sets',
      `\\set sch app\n${create(':"sch".tags')}«\n${choose(':"sch".tags')}»\n${PUBLISH}`,
    ],
    ['under the search path of the file', `SET search_path = app;\n${create('tags')}«\n${choose('tags')}»\n${PUBLISH}`],
    [
      'after a rename',
      `CREATE TABLE :sch.t (label text NOT NULL CONSTRAINT tags_label_key UNIQUE);\nALTER TABLE :sch.t RENAME TO tags;«\n${choose(':sch.tags')}»\n${PUBLISH}`,
    ],
    [
      'unless the table has moved',
      `${create('tags')}\nALTER TABLE tags SET SCHEMA app;«\n${choose('app.tags')}»\n${PUBLISH}`,
    ],
    [
      'unless its schema was renamed',
      `${create('app.tags')}\nALTER SCHEMA app RENAME TO shop;«\n${choose('shop.tags')}»\n${PUBLISH}`,
    ],
    [
      'unless CREATE SCHEMA gave it its schema',
      `CREATE SCHEMA app ${create('tags')}«\n${choose('app.tags')}»\n${PUBLISH}`,
    ],
  ])('%s', ([, marked]) => expectAdded(marked!));

  test('an index that the server names after a variable is not guessed', () => {
    const sql = `${create(':"name"')}\n${PUBLISH}`;
    expect(safelyFixed(sql)).toBe(sql);
    expect(
      JSON.stringify(
        fixesOf(sql).map(({ edits, migration }) => [edits.map(({ text }) => text), migration?.map((step) => step.sql)]),
      ),
    ).not.toContain('${');
  });

  test.for([
    [create('tags'), 'tags'],
    [create('public.tags'), 'public.tags'],
    [`SET search_path = app; ${create('tags')}`, 'app.tags'],
    [`\\set sch app\n${create(':"sch".tags')}`, 'app.tags'],
    [create('${schema}.tags'), '${schema}.tags'],
  ])('a step for %s names %s', ([start, name]) => {
    expect(fixesOf(`${start}\n${PUBLISH}`)[0]!.migration).toMatchObject([{ sql: choose(name!) }]);
  });
});

describe('a statement stays inside its guard', () => {
  const [made, added] = [create('tags'), choose('tags')];
  test.for([
    ['IF', `DO $$ BEGIN\n  IF ${MAYBE} THEN\n    ${made}«\n    ${added}»\n  END IF;\nEND $$;`],
    ['IF on one line', `DO $$ BEGIN IF ${MAYBE} THEN ${made}«\n${added}\n» END IF; END $$;`],
    ['ELSE', `DO $$ BEGIN IF ${MAYBE} THEN NULL; ELSE\n${made}«\n${added}»\nEND IF; END $$;`],
    ['an early RETURN', `DO $$ BEGIN IF ${MAYBE} THEN RETURN; END IF;\n${made}«\n${added}»\nEND $$;`],
    ['a handler', `DO $$ BEGIN\n${made}«\n${added}»\nEXCEPTION WHEN insufficient_privilege THEN NULL; END $$;`],
    ['EXECUTE under IF', `DO $$ BEGIN IF ${MAYBE} THEN\nEXECUTE '${made}';«\n${added}»\nEND IF; END $$;`],
    ['a body in single quotes', `DO 'BEGIN IF random() > 0.5 THEN\n${made}«\n${added}»\nEND IF; END';`],
    ["psql's \\if", `\\if :wanted\n${made}«\n${added}»\n\\endif`],
  ])('%s', ([, marked]) => expectAdded(`${marked}\n${PUBLISH}`));

  test('the write that fails is guarded', () =>
    expectAdded(`${PUBLISH}\nDO $$ BEGIN IF ${MAYBE} THEN\n${made}\n«${added}\n»DELETE FROM tags;\nEND IF; END $$;`));

  test.for([
    [
      'a loop over rows',
      `DO $$ DECLARE r record; BEGIN FOR r IN SELECT FROM pg_roles LIMIT 1 LOOP ${made} END LOOP; END $$;`,
    ],
    [
      'a procedure',
      `CREATE PROCEDURE make() LANGUAGE plpgsql AS $$ BEGIN IF ${MAYBE} THEN ${made} END IF; END $$;\nCALL make();`,
    ],
    [
      'an index with a guard of its own',
      `CREATE TABLE tags (label text);\nDO $$ BEGIN IF ${MAYBE} THEN CREATE UNIQUE INDEX ON tags (label); END IF; END $$;\nALTER TABLE tags ALTER label SET NOT NULL;`,
    ],
    [
      'a namesake that decides the name of the index',
      `\\if :wanted\n${made}\nALTER TABLE tags RENAME TO old;\nALTER TABLE old REPLICA IDENTITY FULL;\n\\endif\n${made}`,
    ],
    [
      'a later statement outside the guard',
      `\\if :wanted\n${made}\n\\endif\nALTER TABLE IF EXISTS tags ALTER label SET DEFAULT '';`,
    ],
  ])('where it cannot, the fix is not safe: %s', ([, start]) => {
    const sql = `${start}\n${PUBLISH}`;
    const [fix] = fixesOf(sql);
    expect(fix).toMatchObject({
      safety: 'unsafe',
      edits: [{ text: expect.stringContaining('ALTER TABLE IF EXISTS tags') }],
    });
    expect(safelyFixed(sql)).toBe(sql);
    checkFixes({ [SCRIPT]: sql });
  });
});

describe('what is published stays the same', () => {
  const START = 'CREATE TABLE u (id int PRIMARY KEY, ssn text, at timestamptz); CREATE TABLE v (id int PRIMARY KEY);\n';

  test.for([
    'ALTER PUBLICATION p DROP TABLE u (ssn);',
    'ALTER PUBLICATION p DROP TABLE u WHERE (id > 5);',
    'ALTER PUBLICATION p ADD TABLE v\nDROP TABLE u;',
    'ALTER PUBLICATION p\nDROP TABLE u\nDROP TABLE v;',
    'ALTER PUBLICATION p SET TABLE u WHERE id > 5 OWNER TO app;',
  ])('%s is left alone', (statement) => {
    expectAdded(`${START}CREATE PUBLICATION p FOR TABLE u;\n${statement}`);
  });

  test.for([
    `at > timestamp with time zone '2024-01-01'«)»`,
    `at::timestamp(3) with time zone > '2024-01-01' AND id IN (1, 2)«)», v`,
  ])('the whole filter gets the parentheses: %s', (rest) => {
    expectAdded(`${START}CREATE PUBLICATION p FOR TABLE u WHERE «(»${rest} WITH (publish = 'insert');`);
  });
});

describe('only text that is SQL in that place is edited', () => {
  const TABLE = 'CREATE TABLE t (id bigint PRIMARY KEY);\n';
  const START = 'CREATE PUBLICATION p FOR TABLE t WHERE';
  const format = (value: string) => `EXECUTE format('${START} (abs(%I) %% 4 = 0)', ${value});`;

  test.for([
    ['an argument of format()', `DO $$ BEGIN ${format(`'id'`)} END $$;`],
    [
      'an argument of a procedure',
      `CREATE PROCEDURE make(key text) LANGUAGE plpgsql AS $$ BEGIN ${format('key')} END $$;\nCALL make('id');`,
    ],
    ['a declared value', `DO $$ DECLARE key text := 'id'; BEGIN ${format('key')} END $$;`],
    [
      'an element of FOREACH',
      `DO $$ DECLARE key text; BEGIN FOREACH key IN ARRAY ARRAY['id'] LOOP ${format('key')} END LOOP; END $$;`,
    ],
    [
      'an argument of quote_ident()',
      `DO $$ BEGIN EXECUTE '${START} (abs(' || quote_ident('id') || ') % 4 = 0)'; END $$;`,
    ],
    [
      'a variable between two strings',
      `DO $$ DECLARE key text := 'id'; BEGIN EXECUTE '${START} (abs(' || key || ' # 1) % 4 = 0)'; END $$;`,
    ],
  ])('%s gets steps, and no edit', ([, block]) => {
    const sql = TABLE + block;
    expectAdded(sql);
    expect(fixesOf(sql).flatMap(({ edits }) => edits)).toEqual([]);
    expect(fixesOf(sql)[0]!.migration![0]!.sql).toMatch(
      /^ALTER PUBLICATION p SET TABLE t WHERE \(abs\(.*::numeric\) % 4 = 0\);$/,
    );
  });

  test("a filter in one of psql's variables is left alone", () =>
    expectAdded(`${TABLE}\\set test 'abs(hashint8(id)) % 4 = 0'\n${START} (:test);`));

  test('a template is edited where it holds the SQL itself', () =>
    expectAdded(`${TABLE}DO $$ BEGIN FOR n IN 0..3 LOOP
  EXECUTE format('CREATE PUBLICATION p%s FOR TABLE t WHERE (abs(«(»hashint8(%I)«)::bigint») %% 4 = %s)', n, 'id', n);
END LOOP; END $$;`));

  test('a template that also serves another type is not edited unasked', () =>
    expectAdded(`CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id numeric PRIMARY KEY); CREATE PUBLICATION p;
DO $$ DECLARE name text; BEGIN FOREACH name IN ARRAY ARRAY['t', 'u'] LOOP
  EXECUTE format('ALTER PUBLICATION p ADD TABLE %I WHERE (abs(id) > 5)', name);
END LOOP; END $$;`));
});

test('one fix repairs all four filters of a split, in the file and in its steps', () => {
  const filters = [0, 1, 2, 3].map((n) => `CREATE PUBLICATION p${n} FOR TABLE t WHERE (abs(hashint8(id)) % 4 = ${n});`);
  const sql = ['CREATE TABLE t (id bigint PRIMARY KEY);', ...filters].join('\n');
  const [fix] = fixesOf(sql);
  expect(reviewText(edited({ [SCRIPT]: sql }, fix!.edits)[SCRIPT]!).findings).toEqual([]);
  expect(fix!.migration!.map((step) => step.sql)).toEqual([
    [0, 1, 2, 3]
      .map((n) => `ALTER PUBLICATION p${n} SET TABLE t WHERE (abs(hashint8(id)::bigint) % 4 = ${n});`)
      .join('\n'),
  ]);
});
