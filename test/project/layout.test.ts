import { describe, expect, test } from 'vitest';
import { textOf } from '../../server/src/base/source';
import { marks, reviewOf, ROOT, rulesIn, type Source } from '../support/findings';

const KEYED = 'CREATE TABLE vans (id int PRIMARY KEY);\n';
const KEYLESS = 'CREATE TABLE vans (id int);\n';
const WIDER = 'CREATE TABLE vans (id int PRIMARY KEY, plate text);\n';
const PUBLISH = 'CREATE PUBLICATION fleet FOR TABLE vans;\n';
const SUBSCRIBE = "CREATE SUBSCRIPTION fleet CONNECTION 'host=db' PUBLICATION fleet;\n";
const FILTER = `${KEYED}CREATE PUBLICATION fleet FOR TABLE vans WHERE (id > 0);`;
const config = (value: object) => ({ 'replint.json': JSON.stringify(value) });

describe('without a config', () => {
  test.each<[string, Source]>([
    [
      'a dump beside its migrations',
      { 'db/1_a.sql': KEYED + PUBLISH, 'db/schema.sql': KEYED + PUBLISH, 'structure.sql': KEYED + PUBLISH },
    ],
    ['two unrelated histories', { 'a/1_a.sql': KEYLESS, 'b/1_a.sql': PUBLISH, 'c/1_a.sql': PUBLISH }],
    [
      'a history that subscribes to another publication than its neighbour has',
      { 'db/shop/1_a.sql': WIDER + PUBLISH, 'db/reports/1_a.sql': KEYED + SUBSCRIBE.replaceAll('fleet', 'depot') },
    ],
    [
      'a history that subscribes to a name which two neighbours publish',
      { 'db/a/1_a.sql': WIDER + PUBLISH, 'db/b/1_a.sql': WIDER + PUBLISH, 'db/c/1_a.sql': KEYED + SUBSCRIBE },
    ],
    ['the histories of two services', { 'a/db/1_a.sql': WIDER + PUBLISH, 'b/db/1_a.sql': KEYED + SUBSCRIBE }],
    ['scripts that repeat each other', { 'sql/setup.sql': KEYED + PUBLISH, 'sql/again.sql': KEYED + PUBLISH }],
    ['a table that two neighbours define', { 'sql/a.sql': KEYLESS, 'sql/b.sql': KEYED, 'sql/publish.sql': PUBLISH }],
    [
      'a table that another neighbour gives a key',
      { 'sql/a.sql': KEYLESS, 'sql/keys.sql': 'ALTER TABLE vans ADD PRIMARY KEY (id);', 'sql/publish.sql': PUBLISH },
    ],
    [
      'SQLite',
      {
        'db/1_a.sql':
          'PRAGMA foreign_keys = on;\nCREATE TABLE [subscriptions] (id INTEGER PRIMARY KEY AUTOINCREMENT, `publication` TEXT);',
      },
    ],
    [
      'ClickHouse',
      {
        'db/1_a.sql':
          "CREATE TABLE hits ON CLUSTER main (id UInt64) ENGINE = ReplicatedMergeTree('/a', '{replica}') ORDER BY id;\nALTER TABLE hits DROP REPLICA 'r1';",
      },
    ],
    [
      'named queries',
      {
        'queries/subscriptions.sql':
          '-- name: Renew :one\nUPDATE subscriptions SET publication = @name WHERE id = $1 RETURNING *;',
      },
    ],
    [
      'tables named after the keywords',
      'CREATE TABLE subscription (id int, publication text,);\nALTER TABLE publication ADD replica int;\nDROP TABLE subscription;',
    ],
    ['a subscription beside its own publication', KEYED + PUBLISH + KEYED + SUBSCRIBE],
    [
      'folders named source and target with no subscription',
      { 'source/1_a.sql': WIDER + PUBLISH, 'target/1_a.sql': KEYED + PUBLISH },
    ],
    [
      'a comment that only sounds like a subscription',
      {
        'db/1_a.sql': KEYED + PUBLISH,
        'db/2_b.sql': `-- Create subscription plans\nDROP TABLE IF EXISTS vans;\n${KEYED}ALTER PUBLICATION fleet ADD TABLE vans;`,
      },
    ],
  ])('says nothing about %s', (_, source) => {
    expect(rulesIn(source)).toEqual([]);
  });

  test('a script uses the table that exactly one neighbour defines', () => {
    expect(rulesIn({ 'sql/tables.sql': KEYLESS, 'sql/publish.sql': PUBLISH })).toEqual(['identity-missing']);
  });

  test('a dump is judged as a database of its own', () => {
    const { findings } = reviewOf({ 'db/1_a.sql': KEYED + PUBLISH, 'db/schema.sql': KEYLESS + PUBLISH });
    expect(findings.map(({ rule, span }) => [rule, span.file.path])).toEqual([
      ['identity-missing', `${ROOT}/db/schema.sql`],
    ]);
  });

  test.each<[string, Source]>([
    [
      'folders',
      {
        'publisher/schema.sql': WIDER,
        'publisher/a.sql': PUBLISH,
        'subscriber/a.sql': SUBSCRIBE,
        'subscriber/schema.sql': KEYED,
      },
    ],
    ['histories', { 'primary/migrations/1_a.sql': WIDER + PUBLISH, 'replica/migrations/1_a.sql': KEYED + SUBSCRIBE }],
    ['what two histories do', { 'db/shop/1_a.sql': WIDER + PUBLISH, 'db/reports/1_a.sql': KEYED + SUBSCRIBE }],
    ['one name alone', { 'db/migrations/1_a.sql': WIDER + PUBLISH, 'db/replica/1_a.sql': KEYED + SUBSCRIBE }],
    [
      'names, beside a third history that publishes',
      { 'primary/1_a.sql': WIDER + PUBLISH, 'replica/1_a.sql': KEYED + SUBSCRIBE, 'old/1_a.sql': KEYED + PUBLISH },
    ],
    ['file names', { 'sql/init-master.sql': WIDER + PUBLISH, 'sql/init-replica1.sql': KEYED + SUBSCRIBE }],
    ['numbered file names', { 'sql/1_pub.sql': WIDER + PUBLISH, 'sql/2_sub.sql': KEYED + SUBSCRIBE }],
    ['a repeated CREATE TABLE', WIDER + PUBLISH + KEYED + SUBSCRIBE],
    ['directives', `${WIDER}${PUBLISH}-- replint-node reports\n${KEYED}${SUBSCRIBE}`],
    ['\\c', `\\c shop\n${WIDER}${PUBLISH}\\c reports\n${KEYED}${SUBSCRIBE}`],
    [
      'Liquibase contexts',
      {
        'db/a.sql': `--liquibase formatted sql\n--changeset a:1 context:publisher\n${WIDER}${PUBLISH}--changeset a:2 context:subscriber runInTransaction:false\n${KEYED}${SUBSCRIBE}`,
      },
    ],
  ])('tells the two sides apart by %s', (_, source) => {
    expect(rulesIn(source)).toEqual(['subscriber-missing-column']);
  });
});

describe('replint.json', () => {
  test('nodes join files of several folders, in the order given', () => {
    const files = { 'b/tables.sql': KEYLESS, 'a/publish.sql': PUBLISH };
    expect(rulesIn(files)).toEqual([]);
    expect(rulesIn({ ...files, ...config({ nodes: { main: { files: ['b', 'a/*.sql'] } } }) })).toEqual([
      'identity-missing',
    ]);
  });

  test('hosts say which of two publishers a subscription reads', () => {
    const files = { 'a.sql': WIDER + PUBLISH, 'b.sql': KEYED + PUBLISH, 'c.sql': KEYED + SUBSCRIBE };
    const withHostOn = (host: string) =>
      config({
        nodes: Object.fromEntries(
          ['a', 'b', 'c'].map((node) => [node, { files: [`${node}.sql`], hosts: node === host ? ['DB'] : [] }]),
        ),
      });
    expect(rulesIn({ ...files, ...withHostOn('a') })).toEqual(['subscriber-missing-column']);
    expect(rulesIn({ ...files, ...withHostOn('b') })).toEqual([]);
  });

  test('an excluded file is not replayed, and an ignored one is', () => {
    const files = { 'db/1_a.sql': KEYED + PUBLISH + PUBLISH, 'db/2_b.sql': PUBLISH };
    expect(rulesIn(files)).toHaveLength(2);
    expect(rulesIn({ ...files, ...config({ exclude: ['db/1_*'] }) })).toEqual([]);
    expect(
      rulesIn({ ...files, ...config({ ignore: [{ files: ['db/1_a.sql'], rules: ['invalid-publication'] }] }) }),
    ).toHaveLength(1);
  });

  test('the nearest one governs', () => {
    const files = { ...config({ pgVersion: 14 }), 'a/x.sql': FILTER, 'b/x.sql': FILTER, 'b/replint.json': '{}' };
    expect(reviewOf(files).findings.map(({ span }) => span.file.path)).toEqual([`${ROOT}/a/x.sql`]);
  });

  test('assumePublished reaches PostgreSQL tables only', () => {
    const assumed = config({ assumePublished: ['public.*'] });
    expect(rulesIn({ ...assumed, 'db/1_a.sql': KEYLESS })).toEqual(['identity-missing']);
    expect(rulesIn({ ...assumed, 'db/postgres/1_a.sql': KEYLESS, 'db/sqlite/1_a.sql': KEYLESS })).toEqual([
      'identity-missing',
    ]);
  });

  const dumped = (version: number) => `-- Dumped from database version ${version}.2\n${FILTER}`;
  test.each<[string, Source, number | undefined]>([
    ['a directive over the flag', `-- replint-node publisher 14\n${FILTER}`, 18],
    ['the flag over the config', { 'a.sql': FILTER, ...config({ pgVersion: 18 }) }, 14],
    [
      "a node's own over the config's",
      { 'a.sql': FILTER, ...config({ pgVersion: 18, nodes: { a: { files: ['a.sql'], pgVersion: 14 } } }) },
      undefined,
    ],
    ['the config over a dump', { 'a.sql': dumped(18), ...config({ pgVersion: 14 }) }, undefined],
    ['a dump over the default', dumped(14), undefined],
    [
      "Supabase's config over the default",
      { 'supabase/migrations/1_a.sql': FILTER, 'supabase/config.toml': '[db]\nmajor_version = 14' },
      undefined,
    ],
  ])('the version comes from %s', (_, source, pgVersion) => {
    expect(marks(source, { pgVersion })).toEqual(['unsupported-in-version: WHERE (id > 0)']);
  });

  test.each([
    ['{', 'not valid JSON', ''],
    ['{\r\n  "pgVersion": 15\r\n  "exclude": []}', 'comma expected on line 3', '"exclude"'],
    ['[]', 'must hold an object', '[]'],
    ['// why\n{"pgversion": 17,}', 'Did you mean pgVersion?', '"pgversion"'],
    ['{"pgVersion": "17"}', '"pgVersion" must be', '"17"'],
    ['{"pgVersion": 9}', '"pgVersion" must be', '9'],
    ['{"rules": {"identity-mising": "off"}}', 'Did you mean identity-missing?', '"identity-mising"'],
    ['{"rules": {"identity-missing": "loud"}}', '"rules.identity-missing" must be', '"loud"'],
    ['{"ignore": [{"files": ["a.sql"]}]}', '"ignore.0.rules" is missing', '{"files": ["a.sql"]}'],
    ['{"nodes": {"a": {"files": ["a.sql", "nowhere"]}}}', 'where there is no SQL file', '"nowhere"'],
  ])('%s is refused at its place', (text, words, marked) => {
    const { failures } = reviewOf({ 'replint.json': text, 'a.sql': KEYED });
    expect(failures.map(({ path, message, span }) => [path, message, textOf(span!)])).toEqual([
      [`${ROOT}/replint.json`, expect.stringContaining(words), marked],
    ]);
  });

  test('may start with a BOM', () => {
    expect(rulesIn({ 'replint.json': '\uFEFF{"pgVersion": 14}\r\n', 'a.sql': FILTER })).toEqual([
      'unsupported-in-version',
    ]);
  });
});
