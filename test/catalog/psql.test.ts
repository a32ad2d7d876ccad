import { describe, expect, test } from 'vitest';
import { Workspace } from '../../server/src/review/workspace';
import { marks, reviewOf, ROOT, rulesIn } from '../support/findings';

const TABLE = 'CREATE TABLE tags (label text NOT NULL);\n';
const PUBLISH = 'CREATE PUBLICATION feed FOR TABLE tags;\n';
const KEY = 'ALTER TABLE tags ADD PRIMARY KEY (label);\n';
const KEYLESS = ['identity-missing'];

describe('included files', () => {
  const project = (line: string, part: string) => ({
    'm/1_tags.sql': TABLE + PUBLISH,
    'm/2_more.sql': line,
    'parts/one.sql': part,
  });

  test.each(['\\ir ../parts/one.sql', '\\i parts/one.sql', "\\include_relative '../parts/one.sql'\r\n"])(
    '%s runs there',
    (line) => {
      expect(rulesIn(project(line, 'SELECT 1;'))).toEqual(KEYLESS);
      expect(reviewOf(project(line, KEY)).findings).toMatchObject([{ rule: 'deploy-order' }]);
    },
  );

  test('one that includes itself ends', () => {
    expect(rulesIn(project('\\ir ../parts/one.sql', '\\ir one.sql\n\\ir ../m/2_more.sql'))).toEqual(KEYLESS);
  });

  test('its variables and its transaction are those of the session', () => {
    const guarded = `\\ir ../parts/one.sql\n\\if :keyed\n${KEY}\\endif`;
    expect(rulesIn(project(guarded, '\\set keyed off'))).toEqual(KEYLESS);
    expect(rulesIn(project('BEGIN;\n\\ir ../parts/one.sql\nROLLBACK;', KEY))).toEqual(KEYLESS);
  });

  test('an edit to one is seen', () => {
    const workspace = new Workspace();
    for (const [path, text] of Object.entries(project('\\ir ../parts/one.sql', 'SELECT 1;')))
      workspace.setFile(`${ROOT}/${path}`, text);
    expect(workspace.review().findings).toMatchObject([{ rule: 'identity-missing' }]);
    workspace.setFile(`${ROOT}/parts/one.sql`, KEY);
    expect(workspace.review().findings).toMatchObject([{ rule: 'deploy-order' }]);
  });

  test('one that is not there gets a note', () => {
    const [note, ...others] = reviewOf(project('\\ir ../parts/two.sql', '')).findings;
    expect([note?.rule, note?.message, others]).toEqual([
      'not-followed',
      expect.stringContaining('../parts/two.sql'),
      [],
    ]);
  });
});

describe('\\if', () => {
  const exists = (name: string) =>
    `SELECT EXISTS (SELECT FROM pg_tables WHERE tablename = '${name}') AS found \\gset is_\n`;
  test.each([
    ['\\if on\n', '', true],
    ['\\if f\n', '', false],
    ['\\if false\n\\else\n', '', true],
    ['\\if yes\n\\elif true\n', '', false],
    ['\\if 0\n\\elif 1\n', '', true],
    ['\\if false\n\\if true\n', '\\endif\n', false],
    ['\\set go off\n\\if :go\n', '', false],
    ['\\set go off\n\\if :{?go}\n', '', true],
    ['\\set go on\n\\unset go\n\\if :{?go}\n', '', false],
    ['\\if :{?go}\n\\else\n\\set go off\n\\endif\n\\if :go\n', '', true],
    [`${exists('tags')}\\if :is_found\n\\else\n`, '', false],
    ['\\if :given\n', '', true],
    ['\\if :given\n\\else\n', '', true],
  ])('%j', (before, after, mayRun) => {
    expect(rulesIn(`${TABLE}${before}${PUBLISH}${after}\\endif\n`)).toEqual(mayRun ? KEYLESS : []);
  });
});

describe('templates', () => {
  const FORMS = [
    '${x}',
    '{{ x }}',
    '<%= x %>',
    '%(x)s',
    '$(x)',
    '@x@',
    '{x}',
    '#{x}',
    '$x$',
    '$X',
    ':x',
    '%s',
    '%XY%',
    '{0}',
    '${ x }',
  ];

  test.each(FORMS)('%s is a name, and hides nothing', (form) => {
    expect(rulesIn(`${TABLE}CREATE PUBLICATION ${form} FOR TABLE tags;`)).toEqual(KEYLESS);
    expect(rulesIn(`${TABLE}${KEY}CREATE PUBLICATION ${form} FOR TABLE tags;`)).toEqual([]);
    const inSchema = `${TABLE}GRANT ALL ON tags TO ${form};\n${PUBLISH}`.replaceAll('tags', `${form}.tags`);
    expect(rulesIn(inSchema)).toEqual(KEYLESS);
    expect(
      rulesIn(
        `${TABLE}${KEY}CREATE PUBLICATION feed FOR TABLE tags WITH (publish = '${form === '$X' || form === ':x' ? 'insert' : form}');`,
      ),
    ).toEqual([]);
    expect(rulesIn(`CREATE SUBSCRIPTION s CONNECTION ${form} PUBLICATION feed;`)).toEqual([]);
  });

  test.each([
    `{{- if .Values.cdc }}\n${TABLE}${PUBLISH}{{- end }}`,
    `{{/* it's a\nnote */}}\n{{ if eq .Values.mode "cdc" }}${TABLE}{{ else }}SELECT 1;{{ end }}${PUBLISH}`,
    `{% if cdc %}\n${TABLE}{% endif %}\n{# publish #}${PUBLISH}`,
    `<% if cdc? %>\n${TABLE}${PUBLISH}<% end %>`,
    `${TABLE}CREATE PUBLICATION feed FOR TABLE tags{{ if .more }}, pins{{ else }} WITH {{ end }};`,
    `CREATE TABLE tags (label text) \${tablespace};\n${PUBLISH}`,
    `CREATE TABLE tags (label text) {{ .storage }} \${tablespace};\n${PUBLISH}`,
    `${TABLE}${PUBLISH}\${extra_grants}`,
    `${TABLE}\${extra_grants};\n${PUBLISH}`,
    `${TABLE}{{ .Values.extraSql }}\nINSERT INTO tags VALUES ('a');\n${PUBLISH}`,
  ])('the finding stands in %j', (sql) => expect(reviewOf(sql).findings.map(({ rule }) => rule)).toEqual(KEYLESS));

  test.each([
    `CREATE TABLE tags (label text \${constraints});\n${PUBLISH}`,
    `${TABLE}${PUBLISH}ALTER TABLE tags \${change};`,
    `${TABLE}${PUBLISH}\${add_primary_keys}`,
    `${TABLE}${PUBLISH}{{ template "shared/more.sql" . }}`,
  ])('a note is due in %j', (sql) => expect(reviewOf(sql).findings.map(({ rule }) => rule)).toEqual(['not-followed']));

  test('operators and quotes that look like placeholders are neither', () => {
    const sql = `${TABLE}SELECT a <% b, c %> d, $re$.*; DROP TABLE tags;$re$, '{x}' FROM t;\n${PUBLISH}`;
    expect(reviewOf(sql).findings.map(({ rule }) => rule)).toEqual(KEYLESS);
  });
});

describe('text that the server refuses', () => {
  test('a comment that never closes', () => {
    expect(marks(`/* from db/*.sql */\n${TABLE}${PUBLISH}`)).toEqual(['syntax-error: /*']);
    expect(marks(`${TABLE}${KEY}${PUBLISH}SELECT /* note\nALTER TABLE tags DROP label;`)).toEqual(['syntax-error: /*']);
    expect(marks('/* from db/*.sql */\nCREATE TABLE subscriptions (id int);')).toEqual([]);
  });

  test.each([
    `GRANT ALL ON tags TO app ${PUBLISH}`,
    `INSERT INTO tags VALUES ('a')\r\n${PUBLISH}`,
    `DO $$ BEGIN RAISE NOTICE 'go'\n${PUBLISH} END $$;`,
    `DO $$ BEGIN IF true THEN NULL; END IF ${PUBLISH} END $$;`,
  ])('a semicolon that is missing in %j', (sql) => {
    expect(marks(TABLE + sql)).toEqual(['syntax-error: CREATE', 'identity-missing: tags']);
    const [{ span, text } = { span: { start: 0 }, text: '' }] = reviewOf(TABLE + KEY + sql).findings[0]!.fixes()[0]!
      .edits;
    const whole = TABLE + KEY + sql;
    expect(marks(whole.slice(0, span.start) + text + whole.slice(span.start))).toEqual([]);
  });

  test.each([
    'ALTER TABLE books DROP publication CASCADE;',
    'DO $$ BEGIN ALTER SUBSCRIPTION s DROP PUBLICATION p WITH (refresh = false); END $$;',
    'ALTER TABLE `books` ALTER subscription SET DEFAULT 1;',
    'SELECT 1\n--;;\nCREATE PUBLICATION feed;',
  ])('but not in %j', (sql) => expect(marks(sql)).toEqual([]));
});
