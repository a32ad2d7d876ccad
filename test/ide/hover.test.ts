import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { textOf } from '../../server/src/base/source';
import { hover } from '../../server/src/ide/hover';
import { OPTION_LISTS } from '../../server/src/ide/option-lists';
import { RULES } from '../../server/src/rules';
import type { Files } from '../support/fixed-text';
import { open, ORDERS, splitBy } from './project';

const DOCS = join(import.meta.dirname, '..', '..', 'docs');

function hoverAt(source: string | Files, pgVersion = 18) {
  const { review, path, offset } = open(source, { pgVersion });
  return hover(review, path, offset, 'docs:');
}

/** Also checks what holds for every hover: its last link is to a manual, and the pages of ours that it links exist. */
function says(source: string | Files, parts: string[], pgVersion = 18): string {
  const markdown = hoverAt(source, pgVersion)?.markdown ?? 'no hover';
  for (const part of parts) expect(markdown).toContain(part);
  expect(markdown).toMatch(
    /\[PostgreSQL (\d+) manual\]\(https:\/\/www\.postgresql\.org\/docs\/\1\/[\w-]+\.html(#[A-Z-]+)?\)$/,
  );
  for (const [, page] of markdown.matchAll(/\(docs:\/([^)]+)\)/g))
    expect(existsSync(join(DOCS, page!)), page).toBe(true);
  return markdown;
}

const SUBSCRIBE = "CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p";
const PEEK = "SELECT * FROM pg_logical_slot_peek_binary_changes('slot', NULL, least(1, 2), ";

describe('options', () => {
  const statements = {
    publication: (name: string) => `CREATE PUBLICATION p WITH (▮${name});`,
    create: (name: string) => `${SUBSCRIBE} WITH (▮${name});`,
    options: (name: string) => `ALTER SUBSCRIPTION s SET (binary, ▮${name});`,
    set: (name: string) => `ALTER SUBSCRIPTION s DROP PUBLICATION p WITH (▮${name});`,
    refresh: (name: string) => `ALTER SUBSCRIPTION s REFRESH PUBLICATION WITH (▮${name});`,
    skip: (name: string) => `ALTER SUBSCRIPTION s SKIP (▮${name});`,
    pgoutput: (name: string) => `${PEEK}'proto_version', '1', '▮${name}', 'x');`,
  };
  const all = Object.entries(statements).flatMap(([list, write]) =>
    OPTION_LISTS[list as keyof typeof statements].map(({ name, since }) => ({ list, name, since, sql: write(name) })),
  );

  test.each(all)('$name in the list $list', ({ name, since, sql }) => {
    for (const version of [14, 15, 16, 17, 18]) {
      const markdown = says(sql, [`\`${name}\``, 'since PostgreSQL', 'Watch out', `/docs/${version}/`], version);
      expect(markdown.includes(`Needs PostgreSQL ${since}`)).toBe(version < since);
    }
  });

  test('streaming has the default of its version, and parallel is no cure for small transactions', () => {
    says(`${SUBSCRIBE} WITH (streaming = par▮allel);`, [
      'default: `parallel`',
      'large enough to be streamed',
      'throughput.md',
    ]);
    says(`${SUBSCRIBE} WITH (STREAM▮ING = 'Parallel');`, ['default: `false`', 'Needs PostgreSQL 16'], 15);
  });

  test('what needs a newer version than the option itself is named', () => {
    says(`${SUBSCRIBE} WITH (▮streaming = parallel);`, ['16** for the value `parallel`', 'With `parallel`'], 14);
    says('ALTER SUBSCRIPTION s SET (▮two_phase);', ['since PostgreSQL 15', '18** for ALTER … SET'], 17);
    says(`${SUBSCRIBE} WITH (▮origin = none);`, ['**Needs PostgreSQL 16**, and'], 15);
  });

  test('publish names what is left out', () => {
    says("ALTER PUBLICATION p SET (publish = 'INSERT, upd▮ate');", ['DELETE and TRUNCATE are not sent']);
  });

  test("a slot function's value belongs to its option, in an array too", () => {
    says(`${PEEK}VARIADIC ARRAY['proto_version', '▮4']);`, ['`proto_version`', 'up to 3', 'Needs PostgreSQL 16'], 15);
  });

  test('ALTER says which options it does not take', () => {
    says('ALTER SUBSCRIPTION s SET (conn▮ect = false);', ['does not take this option']);
  });

  test("the version is the node's", () => {
    says(`-- replint-node reports 16\n${SUBSCRIBE} WITH (fail▮over);`, ['Needs PostgreSQL 17', '/docs/16/']);
  });
});

test.each([
  ['▮CREATE PUBLICATION p;', 'CREATE PUBLICATION', 'sql-createpublication'],
  ['create publication p for a▮ll tables;', 'for all tables', 'No table can be left out'],
  ['CREATE PUBLICATION p FOR TABLE a, TABLES IN ▮SCHEMA s;', 'TABLES IN SCHEMA', 'now and later'],
  ['CREATE PUBLICATION p FOR TABLE ▮ONLY a;', 'ONLY', 'inherit'],
  ['ALTER PUBLICATION p SET ▮TABLE a;', 'SET TABLE', 'Replaces **everything**'],
  ['ALTER PUBLICATION p ▮ADD TABLE a;', 'ADD TABLE', 'REFRESH PUBLICATION'],
  ['ALTER PUBLICATION p ▮DROP TABLE a;', 'DROP TABLE', 'sql-alterpublication'],
  ['ALTER PUBLICATION p ▮RENAME TO q;', 'RENAME TO', 'do not follow a rename'],
  ['DROP ▮PUBLICATION p;', 'DROP PUBLICATION', 'sql-droppublication'],
  ["CREATE SUBSCRIPTION s ▮CONNECTION '' PUBLICATION p;", 'CONNECTION', 'password file'],
  ["CREATE SUBSCRIPTION s CONNECTION '' ▮PUBLICATION p;", 'PUBLICATION', 'ORed'],
  ['ALTER SUBSCRIPTION s ▮SET PUBLICATION p;', 'SET PUBLICATION', 'Let the slot catch up first'],
  ['ALTER SUBSCRIPTION s ADD ▮PUBLICATION p;', 'ADD PUBLICATION', 'Let the slot catch up first'],
  ['ALTER SUBSCRIPTION s DROP ▮PUBLICATION p;', 'DROP PUBLICATION', 'sql-altersubscription'],
  ['ALTER SUBSCRIPTION s REFRESH ▮PUBLICATION;', 'REFRESH PUBLICATION', 'must be enabled'],
  ['ALTER SUBSCRIPTION s ▮DISABLE;', 'DISABLE', 'keeps WAL'],
  ['DO $$ BEGIN IF true THEN ALTER PUBLICATION p ▮ADD TABLE a; END IF; END $$;', 'ADD TABLE', 'keeps the other'],
  ["DO $$ BEGIN EXECUTE format('ALTER PUBLICATION %I ▮ADD TABLE a', 'p'); END $$;", 'ADD TABLE', 'keeps the other'],
])('the clause in %s', (sql, words, part) => {
  says(sql, [part]);
  expect(textOf(hoverAt(sql)!.span)).toBe(words);
});

describe('a row filter', () => {
  const filtered = (filter: string) => `${ORDERS}CREATE PUBLICATION p FOR TABLE orders ${filter};`;

  test('WHERE says what happens to each change', () => {
    says(filtered('WH▮ERE (id > 0)'), [
      'INSERT',
      'UPDATE',
      'DELETE',
      'NULL',
      'TRUNCATE',
      'initial copy',
      'half the work',
    ]);
  });

  test('WHERE is explained in a statement that is refused, or half typed', () => {
    says(filtered('WH▮ERE (id > 0)'), ['Needs PostgreSQL 15', '/14/sql-createpublication'], 14);
    says(`${ORDERS}CREATE PUBLICATION p FOR TABLE orders ▮WHERE (hashint8(`, ['Row filter']);
  });

  test.each([
    ['(hash▮int8(id) & 3) = 0', '25%'],
    ['hash▮int8(id) % 4 = 1', '12.5%'],
    ['abs(hash▮int8(id) % 3) <> 1', '66.7%'],
  ])('%s passes %s', (filter, share) => {
    says(filtered(`WHERE (${filter})`), ['-2147483648 to 2147483647', '963809240', `**${share}**`]);
  });

  test('a share that the data decides is not given', () => {
    expect(says(filtered('WHERE ((hash▮int8(id) & 3) = 0 AND id > 5)'), ['signed'])).not.toContain('passes');
  });

  test('a column says whether a filter may read it', () => {
    says(filtered("WHERE (no▮te = 'x')"), ['**outside** its replica identity', 'can be NULL']);
  });

  test('a split gives its coverage and its cost', () => {
    const buckets = [0, 1, 2].map((bucket) => `(hashint8(id) & 3) = ${bucket}`);
    says(splitBy(...buckets, '(hashint8(id) & 3) = ▮3'), ['4-way split', 'every row exactly once', '2.5 times']);
    says(splitBy(...buckets).replace('WHERE', '▮WHERE'), ['3-way split', '**no subscription**']);
    says(splitBy('id <= ▮5', 'id >= 5'), ['arrive **twice**']);
  });
});

describe('REPLICA IDENTITY', () => {
  const project = (version: number, form = 'FU▮LL') => `
    CREATE TABLE log (at date NOT NULL, line text); CREATE UNIQUE INDEX log_at ON log (at);
    ALTER TABLE log REPLICA IDENTITY ${form};
    CREATE PUBLICATION p FOR TABLE log;
    -- replint-node reports ${version}
    CREATE TABLE log (at date, line text); CREATE INDEX by_hash ON log USING hash (line);
    ${SUBSCRIBE};`;

  test("FULL names the index that the subscriber's version uses", () => {
    says(project(17), ['`reports`, on PostgreSQL 17, finds the row through `by_hash`']);
    says(project(16), ['**scans the whole table**', '`by_hash`', 'only from 17']);
  });

  test('each other form says what the old row is', () => {
    says(project(18, 'USING INDEX log▮_at'), ['`at`, from `log_at`', '**stalls**']);
    says(project(18, '▮DEFAULT'), ['primary key', '**nothing**']);
    says(project(18, 'NOTH▮ING'), ['No old row']);
  });

  test('a form that a later statement replaces is judged as written', () => {
    const sql = `${ORDERS}ALTER TABLE orders ▮REPLICA IDENTITY FULL; ALTER TABLE orders REPLICA IDENTITY DEFAULT;`;
    says(sql, ['has another identity', 'every column', 'this same schema', '`orders_pkey`']);
  });
});

describe('the final state', () => {
  const history = (marked: string): Files => ({
    '/db/1_start.sql': `${ORDERS}CREATE PUBLICATION p FOR TABLE orders (id, note) WHERE (id > 5);`.replace(
      marked.replace('▮', ''),
      marked,
    ),
    '/db/2_later.sql': `ALTER TABLE orders RENAME id TO key; ALTER PUBLICATION p SET (publish = 'insert, delete');
      -- replint-node reports
      CREATE TABLE orders (key bigint PRIMARY KEY, note text);
      CREATE SUBSCRIPTION s CONNECTION 'postgres://u:hunter2@publisher/db' PUBLICATION p WITH (binary);
      ALTER SUBSCRIPTION s DISABLE;`.replace(marked.replace('▮', ''), marked),
  });

  test('of a table in a publication', () => {
    says(history('FOR TABLE ▮orders'), [
      '- INSERT sends the new row, if it passes the filter.',
      '- UPDATE is not sent.',
      '- TRUNCATE is not sent.',
      '- The initial copy takes the rows that pass.',
      'only `key, note`',
      '`key > 5`',
      'Goes to `s` on `reports`',
      'by its key `orders_pkey`',
    ]);
  });

  test('of a publication, also from the subscriber', () => {
    for (const marked of ['▮p FOR', '▮p WITH']) {
      says(history(marked), ['INSERT and DELETE', '`orders (key, note) WHERE (key > 5)`', 'Read by `s`']);
    }
  });

  test('of a subscription, without its password', () => {
    const markdown = says(history('▮s CONN'), [
      'Reads `p` on `publisher`',
      'Receives `orders`',
      'Disabled',
      '`binary = true`',
    ]);
    expect(markdown).not.toContain('hunter2');
  });

  test('of a subscription tells a table that it ignores from one that would stall it', () => {
    const sql = `CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY); CREATE PUBLICATION p;
      -- replint-node reports
      CREATE TABLE a (id int PRIMARY KEY); ${SUBSCRIBE.replace(' s ', ' ▮s ')};
      -- replint-node publisher
      ALTER PUBLICATION p ADD TABLE a, b;`;
    says(sql, ['Ignores `a` until', 'for `b`, which its files do not create', 'stalls it']);
  });

  test('of either side without the other says how to join them', () => {
    for (const sql of [`${ORDERS}CREATE PUBLICATION ▮p FOR TABLE orders;`, `${SUBSCRIBE.replace(' s ', ' ▮s ')};`]) {
      says(sql, ['`nodes` in replint.json']);
    }
  });

  test('of a table whose writes the publisher refuses', () => {
    says('CREATE TABLE t (a int); CREATE PUBLICATION p FOR TABLE ▮t;', [
      '- UPDATE **fails** on the publisher.',
      'no replica identity',
    ]);
  });

  test('of a table in a refused statement', () => {
    says(`${ORDERS}CREATE PUBLICATION p FOR TABLE ▮orders WHERE (now() IS NULL);`, [
      '`p` does not send it',
      '`orders_pkey`',
    ]);
  });
});

test.each(RULES)('the id $id in a directive', ({ id, summary }) => {
  says(`-- replint-ignore syntax-error, ▮${id}\nCREATE PUBLICATION p;`, [summary]);
});

test("a user's name stays text", () => {
  const name = '"`` [x](command:run) <b>\n# |"';
  const markdown = says(`CREATE TABLE ${name} (id int PRIMARY KEY); CREATE PUBLICATION p FOR TABLE ▮${name};`, [
    'command:run',
  ]);
  expect(markdown.replace(/``` .*? ```/g, '')).not.toMatch(/command:|<b>|^#/m);
});

test.each([
  'SELECT * FROM orders WH▮ERE hashint8(id) = 1;',
  'SELECT hash▮int8(1);',
  'CREATE TABLE ▮orders (id int);',
  'CREATE TABLE t (id int) WITH (▮publish = 1);',
  'ALTER TABLE t ▮ADD COLUMN binary_flag int;',
  '-- CREATE ▮PUBLICATION p;',
  "COMMENT ON TABLE t IS 'REPLICA IDENTITY ▮FULL';",
  "CREATE SUBSCRIPTION s CONNECTION 'pass▮word=x' PUBLICATION p;",
  'CREATE PUBLICATION p WITH (▮constructor);',
])('no hover in %s', (sql) => {
  expect(hoverAt(sql)).toBeUndefined();
});
