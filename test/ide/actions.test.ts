import { describe, expect, test } from 'vitest';
import { codeActions, fixAll } from '../../server/src/ide/actions';
import { reviewFiles } from '../../server/src/review/workspace';
import { edited, type Files } from '../support/fixed-text';
import { open, ORDERS } from './project';

const NOW = new Date('2030-01-02T03:04:05Z');
const OVERFLOW = 'orders WHERE (ab▮s(hashint8(id)) % 4 = 0)';

function actionsAt(source: string | Files) {
  const { review, path, offset, files } = open(source);
  const actions = codeActions(review, path, offset, offset, NOW);
  const apply = (title: RegExp): Files => {
    const action = actions.find((each) => title.test(each.title));
    if (action?.kind !== 'quickfix') throw new Error(`No ${title} among ${actions.map((each) => each.title)}`);
    return {
      ...edited(files, action.edits),
      ...Object.fromEntries(action.newFiles.map((file) => [file.path, file.text])),
    };
  };
  return { actions, apply, files, path };
}

const rulesOf = (files: Files) =>
  reviewFiles(files).findings.flatMap(({ rule, severity }) => (severity === 'info' ? [] : rule));

test('the first safe fix is the only preferred one, and a lone script gets no migration', () => {
  const { actions, apply, path } = actionsAt(`${ORDERS}CREATE PUBLICATION p FOR TABLE ${OVERFLOW};`);
  expect(actions.filter((action) => action.kind === 'quickfix' && action.isPreferred)).toEqual([actions[0]]);
  expect(apply(/./)[path]).toContain('abs(hashint8(id)::bigint)');
  expect(actions.map(({ title }) => title).join()).not.toContain('New migration');
});

test('a fix names the other files that it edits', () => {
  const { actions } = actionsAt({
    '/db/1_even.sql': `${ORDERS}CREATE PUBLICATION even FOR TABLE orders WHERE (abs(hashint8(id)) % 2 = 0);`,
    '/db/2_odd.sql': 'CREATE PUBLICATION odd FOR TABLE orders WHERE (ab▮s(hashint8(id)) % 2 = 1);',
  });
  expect(actions.slice(0, 2).map(({ title }) => title)).toEqual([
    'Cast to bigint inside abs()',
    'Use (hashint8(id) & 1) in both filters (edits 1_even.sql)',
  ]);
});

describe('a new migration', () => {
  test('is named as the folder names them, and keeps the other tables', () => {
    const { apply } = actionsAt({
      '/db/V1__tables.sql': `${ORDERS}CREATE TABLE items (id int PRIMARY KEY);`,
      '/db/V2__publish.sql': `CREATE PUBLICATION p FOR TABLE items WHERE (id > 0), ${OVERFLOW};`,
    });
    const files = apply(/^New migration/);
    expect(Object.keys(files).at(-1)).toBe('/db/V3__fix_filter_abs_overflow.sql');
    const { topologies } = reviewFiles(files);
    expect(rulesOf(files)).toEqual([]);
    const publicationTables = topologies[0]!.catalogs[0]!.publications.get('p')!.publicationTables.values();
    expect(publicationTables.map(({ table, filter }) => [table.name, filter !== undefined])).toEqual([
      ['items', true],
      ['orders', true],
    ]);
  });

  const LOG = 'CREATE TABLE log (id int NOT NULL, line text);';
  const FULL = `${LOG}\nALTER TABLE log REPLICA IDENTITY FULL;\nCREATE PUBLICATION p FOR TABLE log;`;
  const SUBSCRIBE = `${LOG}\nCREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;`;
  const atFinding = (files: Files) => {
    const { file, start } = reviewFiles(files).findings[0]!.span;
    return actionsAt({ ...files, [file.path]: `${file.text.slice(0, start)}▮${file.text.slice(start)}` });
  };

  test("goes into its own node's folder", () => {
    const files = atFinding({
      '/app/replint.json': '{ "nodes": { "publisher": { "files": ["db"] }, "reports": { "files": ["reports"] } } }',
      '/app/db/001_log.sql': FULL,
      '/app/reports/20240101000000_log.sql': SUBSCRIBE,
    }).apply(/^New migration/);
    expect(Object.keys(files).at(-1)).toBe('/app/reports/20300102030405_fix_identity_full_no_index.sql');
    expect(rulesOf(files)).toEqual([]);
  });

  test('names its node where one folder serves several, and numbers its steps in order', () => {
    const files = atFinding({
      '/db/001_start.sql': `${ORDERS}CREATE PUBLICATION p FOR TABLE orders;\n-- replint-node reports\n${ORDERS}CREATE SUBSCRIPTION s CONNECTION 'host=publisher' PUBLICATION p;`,
      '/db/002_again.sql': `DROP TABLE orders;\n${ORDERS}`,
    }).apply(/^New migrations on publisher and reports: /);
    expect(Object.keys(files).slice(2)).toEqual([3, 4].map((step) => `/db/00${step}_fix_publication_lost_table.sql`));
    expect(Object.values(files).at(-1)).toMatch(/^-- replint-node reports\nALTER SUBSCRIPTION s REFRESH/);
    expect(rulesOf(files)).toEqual([]);
  });
});

describe('suppressing', () => {
  const PUBLISH = `CREATE PUBLICATION p FOR TABLE ${OVERFLOW};`;
  const IGNORE = '-- replint-ignore filter-abs-overflow';

  test.each([
    ['keeps indentation and line ends', `\r\n\t${PUBLISH}`, `\r\n\t${IGNORE}\r\n\t${PUBLISH}`],
    ['goes above the first line', PUBLISH.replace(' FOR', '\nFOR'), `${IGNORE}\n${PUBLISH.replace(' FOR', '\nFOR')}`],
    [
      'joins a directive, before its reason',
      `-- replint-ignore split-gap -- why\n${PUBLISH}`,
      `-- replint-ignore split-gap, filter-abs-overflow -- why\n${PUBLISH}`,
    ],
    [
      "leaves another statement's directive alone",
      `SELECT 1; -- replint-ignore split-gap\n${PUBLISH}`,
      `SELECT 1; -- replint-ignore split-gap\n${IGNORE}\n${PUBLISH}`,
    ],
    ['breaks a shared line', `  SELECT 1; ${PUBLISH}`, `  SELECT 1;\n  ${IGNORE}\n  ${PUBLISH}`],
    [
      'goes into a DO block',
      `DO $$ BEGIN\n  IF true THEN\n    ${PUBLISH}\n  END IF;\nEND $$;`,
      `DO $$ BEGIN\n  IF true THEN\n    ${IGNORE}\n    ${PUBLISH}\n  END IF;\nEND $$;`,
    ],
    ['stays out of a quoted body', `DO 'BEGIN ${PUBLISH} END';`, `${IGNORE}\nDO 'BEGIN ${PUBLISH} END';`],
    [
      'stays out of what EXECUTE runs',
      `DO $$ BEGIN EXECUTE '${PUBLISH}'; END $$;`,
      `${IGNORE}\nDO $$ BEGIN EXECUTE '${PUBLISH}'; END $$;`,
    ],
  ])('%s', (_, before, after) => {
    const files = actionsAt({ '/db/1.sql': ORDERS, '/db/2.sql': before }).apply(/^Suppress filter-abs-overflow/);
    expect(files['/db/2.sql']).toBe(after.replace('▮', ''));
    expect(rulesOf(files)).toEqual([]);
  });
});

test('fix all makes the safe fixes of one file, and no others', () => {
  const publish = (name: string) => `CREATE PUBLICATION ${name} FOR TABLE ${OVERFLOW};\n`;
  const source = {
    '/db/1.sql': `${ORDERS}${publish('a')}${publish('b').replace('▮', '').replace('(id)', '(id # 1)')}CREATE PUBLICATION c FOR TABLE orders WHERE (id = NULL);`,
    '/db/2.sql': publish('d').replace('▮', ''),
  };
  const { review, files, path } = open(source);
  expect(rulesOf(edited(files, fixAll(review, path)))).toEqual(['filter-never-matches', 'filter-abs-overflow']);
  expect(actionsAt(source).actions.map(({ kind }) => kind)).toContain('fix-all');
});

test('fix-all is not offered where the fix at the cursor is the only one', () => {
  const { actions } = actionsAt(`${ORDERS}CREATE PUBLICATION p FOR TABLE orders WHERE (a▮bs(hashint8(id)) % 4 = 0);`);
  expect(actions.map(({ kind }) => kind)).toContain('quickfix');
  expect(actions.map(({ kind }) => kind)).not.toContain('fix-all');
});

test.each([
  [`${ORDERS.replace('orders', 'ord▮ers')}CREATE PUBLICATION p FOR TABLE orders;`, true],
  [`${ORDERS}CREATE PUBLICATION p FOR TABLE orders WHERE (id ▮> 0);`, true],
  [`${ORDERS.replace('orders', 'ord▮ers')}CREATE PUBLICATION p;`, false],
  [`${ORDERS}CREATE ▮PUBLICATION p FOR TABLE orders;`, false],
])('a split is offered in %s: %s', (sql, isOffered) => {
  const { actions, path } = actionsAt(sql);
  const target = { table: 'public.orders', path, from: 'publisher' };
  expect(actions).toEqual(isOffered ? [{ kind: 'split', title: expect.stringContaining('Split orders'), target }] : []);
});
