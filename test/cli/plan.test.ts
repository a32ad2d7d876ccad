import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCli, tempProject, writeFiles } from '../support/cli';
import { commitAll, runGit } from '../support/git';

const ORDERS = 'CREATE TABLE orders (id int PRIMARY KEY);';
const FILL = `ALTER TABLE orders ADD COLUMN region text;
UPDATE orders SET region = 'eu';
ALTER TABLE orders ALTER COLUMN region SET NOT NULL;`;
const DEPLOYED = {
  'publisher/V1__orders.sql': `${ORDERS} CREATE PUBLICATION feed FOR TABLE orders;`,
  'replica/V1__orders.sql': ORDERS,
  'replica/V2__subscribe.sql': "CREATE SUBSCRIPTION sub CONNECTION 'host=publisher' PUBLICATION feed;",
};

function repository(added: Record<string, string>) {
  const cwd = tempProject(DEPLOYED);
  runGit(cwd, 'init', '-qb', 'main');
  commitAll(cwd);
  writeFiles(cwd, added);
  const plan = (...args: string[]) => runCli(['plan', ...args], { cwd });
  const outline = (...args: string[]): string[] =>
    JSON.parse(plan('--format', 'json', ...args).stdout).steps.map(({ action, node, file }: Record<string, string>) =>
      [action, node, file].join(' ').trim(),
    );
  return { cwd, plan, outline };
}

test('each format has every step with its whole SQL', () => {
  const { plan } = repository({ 'publisher/V2__region.sql': FILL });
  const { steps, ...rest } = JSON.parse(plan('--format', 'json').stdout);
  expect(rest).toEqual({ files: ['publisher/V2__region.sql'], problems: [], notes: [] });
  expect(steps.map(({ action }: { action: string }) => action)).toEqual(['run', 'run', 'wait', 'run']);
  expect(steps[1]).toMatchObject({
    node: 'publisher',
    file: 'publisher/V2__region.sql',
    sql: `BEGIN;\n${FILL}\nCOMMIT;`,
  });
  for (const format of ['text', 'markdown', 'psql']) {
    const { status, stdout } = plan('--format', format);
    expect(status).toBe(0);
    for (const { sql } of steps) expect(stdout.replace(/^ +/gm, '')).toContain(sql.replace(/^ +/gm, ''));
  }
});

test('--since plans all that was added, a path plans from its file on, and neither plans the newest', () => {
  const { outline } = repository({
    'publisher/V2__a.sql': 'INSERT INTO orders VALUES (2);',
    'publisher/V3__b.sql': 'INSERT INTO orders VALUES (3);',
    'publisher/V4__c.sql': 'INSERT INTO orders VALUES (4);',
  });
  const runs = ['V2__a', 'V3__b', 'V4__c'].map((name) => `run publisher publisher/${name}.sql`);
  expect(outline('--since', 'main')).toEqual(runs);
  expect(outline('publisher/V3__b.sql')).toEqual(runs.slice(1));
  expect(outline()).toEqual(runs.slice(2));
});

test("--write adds the subscriber's migrations once, after which a check has no problem", () => {
  const { cwd, plan, outline } = repository({ 'publisher/V2__region.sql': FILL });
  expect(runCli(['check', '--max-warnings', '0'], { cwd }).status).toBe(1);
  expect(plan('--write').stderr).toBe('Wrote replica/V3__region.sql\nWrote replica/V4__region.sql\n');
  expect(readFileSync(join(cwd, 'replica/V3__region.sql'), 'utf8')).toContain('ADD COLUMN region text;');
  const expected = [/replica\/V3/, /publisher\/V2/, /^wait publisher$/, /replica\/V4/].map((each) =>
    expect.stringMatching(each),
  );
  expect(outline()).toEqual(expected);
  expect(outline('--since', 'main')).toEqual(expected);
  expect(plan('--write').stderr).toContain('Wrote nothing');
  expect(readdirSync(join(cwd, 'replica'))).toHaveLength(4);
  expect(runCli(['check', '--max-warnings', '0'], { cwd }).status).toBe(0);
});

test('what cannot be planned is named, exits 1, and leaves no script to run', () => {
  const { plan } = repository({ 'publisher/V2__gone.sql': 'SELECT 1;\nDROP PUBLICATION feed;' });
  const line = 'publisher/V2__gone.sql:2:1: cannot plan: Publication feed goes away';
  expect(plan()).toMatchObject({ status: 1, stdout: expect.stringContaining(line) });
  expect(plan('--format', 'psql')).toEqual({ status: 1, stdout: '', stderr: expect.stringContaining(line) });
});

test('a deployed migration may gain a comment, but no statement', () => {
  const path = 'publisher/V1__orders.sql';
  expect(repository({ [path]: `-- Orders.\n${DEPLOYED[path]}` }).plan('--since', 'main')).toMatchObject({
    status: 0,
    stdout: 'There is no new migration to deploy.\n',
  });
  const { status, stdout } = repository({ [path]: DEPLOYED[path] + FILL }).plan('--since', 'main');
  expect([status, stdout]).toEqual([1, expect.stringContaining('was edited after that commit')]);
});

test('it cannot run without migrations, or with a commit that git does not know', () => {
  expect(runCli(['plan'], { cwd: tempProject({ 'notes.txt': '' }) }).status).toBe(2);
  expect(repository({}).plan('--since', 'nowhere').status).toBe(2);
});
