import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { CASES } from '../support/cases';
import { safelyFixed } from '../support/fixed-text';
import { Cluster } from '../support/postgres';
import { versionWithFilters } from '../support/postgres-binaries';
import { runPsqlScript } from '../support/psql';
import { statementsOf } from '../support/stage';

const RUNS = Number(process.env.REPLINT_FIX_RUNS ?? 30);
const pgVersion = versionWithFilters();

let cluster: Cluster;
beforeAll(async () => {
  cluster = await Cluster.start({ version: pgVersion });
  return () => cluster.stop();
});

/** Each case's publisher. With unique columns in place of primary keys, and a connector to read them, many more have a safe fix. */
const SCRIPTS = CASES.filter(({ outcome, versions }) => outcome !== 'rejected' && versions.includes(pgVersion))
  .map(({ sql }) => statementsOf(sql).flatMap(({ node, sql: text }) => (node === 'publisher' ? `${text};` : [])))
  .flatMap((statements) => [
    statements,
    statements.map((text) =>
      text.replace(/ PRIMARY KEY(?=[,)])/g, ' NOT NULL UNIQUE').replace(/PUBLICATION (?=[a-z])/g, '$&dbz_'),
    ),
  ])
  .filter(
    (statements) =>
      !/slot|BEGIN/i.test(statements.join()) &&
      safelyFixed(statements.join('\n'), { pgVersion }) !== statements.join('\n'),
  );

const CONDITION = `current_setting('replint.wanted')::boolean`;
const inBlock = (sql: string) => `DO $block$ DECLARE key text := 'id'; r record; BEGIN\n${sql}\nEND $block$;`;
const quoted = (sql: string) => `'${sql.replaceAll("'", "''")}'`;
const template = (sql: string, value: string) =>
  `EXECUTE format(${quoted(sql.replaceAll('%', '%%').replace(/\bid\b/g, '%1$$I'))}, ${value});`;

/** Ways to write one statement in a block. */
const FORMS: ((sql: string) => string)[] = [
  (sql) => sql,
  (sql) => sql,
  (sql) => `EXECUTE ${quoted(sql)};`,
  (sql) => template(sql, `'id'`),
  (sql) => template(sql, 'key'),
  (sql) => `FOREACH key IN ARRAY ARRAY['id'] LOOP ${template(sql, 'key')} END LOOP;`,
  (sql) => `EXECUTE ${quoted(sql).replace(/\bid\b/g, `' || quote_ident(key) || '`)};`,
];

const GUARDS: ((sql: string) => string)[] = [
  inBlock,
  (sql) => inBlock(`IF ${CONDITION} THEN\n${sql}\nEND IF;`),
  (sql) => inBlock(`IF NOT ${CONDITION} THEN RETURN; END IF; ${sql}`),
  (sql) => inBlock(`FOR r IN SELECT 1 WHERE ${CONDITION} LOOP\n${sql}\nEND LOOP;`),
  (sql) => inBlock(`PERFORM 1 / ${CONDITION}::int;\n${sql}\nEXCEPTION WHEN division_by_zero THEN NULL;`),
  (sql) =>
    `CREATE PROCEDURE run(key text) LANGUAGE plpgsql AS $block$ BEGIN IF ${CONDITION} THEN\n${sql}\nEND IF; END $block$;\nCALL run('id');`,
];

const asItIs = (statements: string[]) => statements.join('\n');

function withSchemaVariable(statements: string[]): string {
  const text = asItIs(statements);
  const names = [...text.matchAll(/CREATE TABLE (\w+) /g)].map((match) => match[1]);
  return text.replace(new RegExp(`(?<=(?:TABLE|ONLY|ON|OF|INTO) )(?:${names.join('|')})\\b(?!\\.)`, 'g'), ':"sch".$&');
}

const guarded = fc
  .tuple(fc.constantFrom(...GUARDS), fc.array(fc.constantFrom(...FORMS), { minLength: 1, maxLength: 3 }), fc.nat(2))
  .map(([guard, forms, outside]) => (statements: string[]) => {
    const end = Math.max(1, statements.length - outside);
    const inside = statements.slice(0, end).map((sql, at) => forms[at % forms.length]!(sql));
    return asItIs([
      guard(inside.join('\n')),
      ...statements.slice(end),
      'CREATE PUBLICATION dbz_everything FOR ALL TABLES;',
    ]);
  });

const wrapped = fc
  .tuple(
    fc.constantFrom(...SCRIPTS),
    fc.oneof({ arbitrary: guarded, weight: 4 }, fc.constantFrom(asItIs, withSchemaVariable)),
    fc.constantFrom('$&', '$&', 'SET search_path = tenant;\n$&', '\\if :wanted\n$&\n\\endif'),
  )
  .map(([statements, wrap, frame]) => wrap(statements).replace(/^[^]*$/, frame))
  .map((before) => ({ before, after: safelyFixed(before, { pgVersion }) }))
  .filter(({ before, after }) => before !== after);

const PUBLISHED = `SELECT pubname, schemaname, tablename, attnames, rowfilter IS NULL, pubinsert, pubupdate, pubdelete, pubtruncate
  FROM pg_publication LEFT JOIN pg_publication_tables USING (pubname) ORDER BY 1, 2, 3;`;

/** Runs a file as a tool would that sets the schema itself, and takes it back. */
async function run(sql: string, wanted: boolean, schema: string) {
  const start = `\\set ON_ERROR_STOP on\n\\set QUIET on\nBEGIN; CREATE SCHEMA tenant; SET search_path = ${schema}; SET replint.wanted = ${wanted};`;
  const script = `${start}\n${sql}\n\\echo published\n${PUBLISHED}\nROLLBACK;`;
  const { status, stdout, stderr } = await runPsqlScript(cluster, script, { sch: 'tenant', wanted: String(wanted) });
  return { error: status === 0 ? undefined : stderr, published: stdout.split('published\n').at(-1) };
}

test('a file that ran before --fix runs after it, and publishes the same', async () => {
  await fc.assert(
    fc.asyncProperty(wrapped, fc.constantFrom('public', 'tenant'), async ({ before, after }, schema) => {
      let hasRun = false;
      for (const wanted of [true, false]) {
        const earlier = await run(before, wanted, schema);
        if (earlier.error !== undefined) continue;
        expect(await run(after, wanted, schema), after).toEqual(earlier);
        hasRun = true;
      }
      fc.pre(hasRun);
    }),
    { numRuns: RUNS, endOnFailure: true },
  );
});
