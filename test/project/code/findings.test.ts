// Where findings stand in code, how they are silenced, and what their fixes write.
import { expect, test } from 'vitest';
import { applyEdits } from '../../../server/src/base/edits';
import { sentTextOf, type Span } from '../../../server/src/base/source';
import { suppressionEdit } from '../../../server/src/ide/suppression';
import { statementsOf } from '../../../server/src/project/plan';
import { safeEdits } from '../../../server/src/review/fix';
import { reviewFiles } from '../../../server/src/review/workspace';
import { alembic, django, ecto, inProject, knex, rails, shell } from './support';

const TABLE = 'CREATE TABLE "Clicks" ("Id" bigint PRIMARY KEY)';
const FILTER = 'CREATE PUBLICATION p FOR TABLE "Clicks" WHERE (abs(hashint8("Id")) % 4 = 0)';
const BOTH = `${TABLE}; ${FILTER}`;
const q = JSON.stringify;
const written = ({ file, start, end }: Span) => file.text.slice(start, end);
const problemsIn = (files: Record<string, string>) =>
  reviewFiles(files).findings.filter(({ severity }) => severity !== 'info');
const changelog = (sql: string) =>
  `<databaseChangeLog>\n  <changeSet id="1" author="a">\n    <sql>${sql}</sql>\n  </changeSet>\n</databaseChangeLog>\n`;
const yaml = (sql: string) =>
  `databaseChangeLog:\n  - changeSet:\n      changes:\n        - sql:\n            sql: ${sql}\n`;

/** The same overflow in each kind of string, with the characters that are to be underlined. */
const STRINGS: [string, Record<string, string>, string][] = [
  ['JavaScript', knex(1, `await knex.raw(${q(BOTH)});`), 'abs(hashint8(\\"Id\\"))'],
  [
    'a template in a loop',
    knex(
      1,
      `await knex.raw('${TABLE}');\n  for (const n of [0, 1]) {\n    await knex.raw(\`\n${FILTER.replace(' p ', ' p${n} ').replace('4 = 0', '${N} = ${n}')}\`);\n  }`,
      'const N = 2;',
    ),
    'abs(hashint8("Id"))',
  ],
  ['a heredoc', rails(1, `execute <<~SQL\n      ${TABLE};\n      ${FILTER}\n    SQL`), 'abs(hashint8("Id"))'],
  [
    'adjacent strings',
    alembic(1, `op.execute(\n        '${TABLE}; '\n        '${FILTER}'\n    )`),
    'abs(hashint8("Id"))',
  ],
  ['RunSQL', django(1, `migrations.RunSQL(r"""${BOTH}""")`), 'abs(hashint8("Id"))'],
  ['Elixir', ecto(1, `execute ${q(TABLE)}\n    execute ${q(FILTER)}`), 'abs(hashint8(\\"Id\\"))'],
  ['the shell', shell(1, `psql -U me \\\n  -c ${q(BOTH)}`), 'abs(hashint8(\\"Id\\"))'],
  ["the shell's heredoc", shell(1, `psql <<SQL\n${BOTH}\nSQL`), 'abs(hashint8("Id"))'],
  ['XML', { 'changelog.xml': changelog(BOTH.replaceAll('"', '&quot;')) }, 'abs(hashint8(&quot;Id&quot;))'],
  ['YAML', { 'changelog.yaml': yaml(q(BOTH)) }, 'abs(hashint8(\\"Id\\"))'],
  [
    'folded YAML',
    { 'changelog.yaml': yaml(`>\n              ${TABLE};\n              ${FILTER}`) },
    'abs(hashint8("Id"))',
  ],
];

test.for(STRINGS)(
  'in %s a finding is on its characters, and its fix and its suppression work',
  ([, given, underlined]) => {
    const files = inProject(given);
    const [[path, text]] = Object.entries(files) as [[string, string]];
    const review = reviewFiles(files);
    const overflows = review.findings.filter(({ rule }) => rule === 'filter-abs-overflow');
    expect([...new Set(overflows.map(({ span }) => written(span)))]).toEqual([underlined]);

    const fixed = applyEdits(text, safeEdits(overflows));
    expect(problemsIn({ [path]: fixed })).toEqual([]);
    const sent = statementsOf(reviewFiles({ [path]: fixed }).scriptOf(path)).at(-1)!;
    expect(sent.text).toMatch(/WHERE \(abs\(hashint8\("Id"\)::bigint\) % \d = \d\)/);
    expect(sentTextOf(sent.span)?.form).toBe('string');
    expect(fixed.includes('${N}')).toBe(text.includes('${N}'));

    expect(problemsIn({ [path]: applyEdits(text, [suppressionEdit(review, overflows[0]!)!]) })).toEqual([]);
  },
);

test('a finding on a table is on the call that made it, and no fix writes SQL there', () => {
  const files = inProject(rails(1, 'create_join_table :songs, :lists do |t|\n      t.index :song_id\n    end'));
  const { findings } = reviewFiles(files, { assumePublished: ['*'] });
  const [finding] = findings.filter(({ rule }) => rule === 'identity-missing');
  expect(written(finding!.span)).toBe('create_join_table :songs, :lists');
  expect(sentTextOf(finding!.span)?.form).toBe('generated');
  expect(finding!.fixes().length).toBeGreaterThan(0);
  expect(finding!.fixes().flatMap(({ edits }) => edits)).toEqual([]);
});

test('a comment silences the next call or its own line, and no other', () => {
  const body = [
    '# replint-ignore identity-missing',
    'create_join_table :a, :b',
    'create_join_table :c, :d',
    'create_join_table :e, :f # replint-ignore identity-missing',
  ];
  const { findings } = reviewFiles(inProject(rails(1, body.join('\n    '))), { assumePublished: ['*'] });
  expect(findings.filter(({ severity }) => severity !== 'info').map(({ span }) => written(span))).toEqual([
    'create_join_table :c, :d',
  ]);
});

test('a statement is added inside a string only where the framework sends several', () => {
  const [table, publication] = [
    'CREATE TABLE "Tags" (label text NOT NULL UNIQUE);',
    'CREATE PUBLICATION p FOR TABLE "Tags";',
  ];
  const fixedText = (given: Record<string, string>) => {
    const [[path, text]] = Object.entries(inProject(given)) as [[string, string]];
    const fixes = problemsIn({ [path]: text }).flatMap((finding) => finding.fixes().slice(0, 1));
    return {
      path,
      text,
      fixed: applyEdits(
        text,
        fixes.flatMap(({ edits }) => edits),
      ),
    };
  };
  const { path, fixed } = fixedText(knex(1, `await knex.raw(${q(table)});\n  await knex.raw(${q(publication)});`));
  expect(fixed).toContain('\\"Tags\\" REPLICA IDENTITY USING INDEX');
  expect(problemsIn({ [path]: fixed })).toEqual([]);

  const prepared = fixedText(ecto(1, `execute ${q(table)}\n    execute ${q(publication)}`));
  expect(prepared.fixed).toBe(prepared.text);
});

test('not-followed stands on the call that hides a published table', () => {
  const body =
    'create_table :tags, id: false\n    execute "CREATE PUBLICATION p FOR TABLE tags"\n    add_primary_key :tags';
  const { findings } = reviewFiles(inProject(rails(1, body)));
  expect(findings.filter(({ rule }) => rule !== 'deploy-order').map(({ rule, span }) => [rule, written(span)])).toEqual(
    [['not-followed', 'add_primary_key :tags']],
  );
});

const SUBSCRIBE = "CREATE SUBSCRIPTION s CONNECTION 'host=a' PUBLICATION p";
test.for<[string, Record<string, string>, boolean]>([
  ['Knex', knex(1, `await knex.raw("${SUBSCRIBE}");`), true],
  [
    'Knex without a transaction',
    knex(1, `await knex.raw("${SUBSCRIBE}");`, 'exports.config = { transaction: false };'),
    false,
  ],
  [
    'one string of two statements',
    knex(1, `await knex.raw("SELECT 1; ${SUBSCRIBE}");`, 'exports.config = { transaction: false };'),
    true,
  ],
  ['Rails', rails(1, `execute "${SUBSCRIBE}"`), true],
  ['Rails after a commit', rails(1, `commit_db_transaction\n    execute "${SUBSCRIBE}"`), false],
  [
    "Alembic's autocommit block",
    alembic(1, `with op.get_context().autocommit_block(): op.execute("${SUBSCRIBE}")`),
    false,
  ],
  [
    'Alembic after that block',
    alembic(1, `with op.get_context().autocommit_block(): pass\n    op.execute("${SUBSCRIBE}")`),
    true,
  ],
  ['Django', django(1, `migrations.RunSQL("${SUBSCRIBE}")`), true],
  ['psql -1', shell(1, `psql -1 -c "${SUBSCRIBE}"`), true],
  ['psql with a heredoc', shell(1, `psql <<SQL\nSELECT 1;\n${SUBSCRIBE};\nSQL`), false],
])('%s: a transaction refuses a subscription, or there is none', ([, files, isRefused]) => {
  expect(problemsIn(inProject(files)).map(({ rule }) => rule)).toEqual(
    isRefused ? ['subscription-in-transaction'] : [],
  );
});
