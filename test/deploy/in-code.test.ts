import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { planNewest } from '../../server/src/deploy';
import { runCli, tempProject } from '../support/cli';
import { reviewFiles } from '../../server/src/review/workspace';
import { inProject, knex, rails } from '../project/code/support';
import { HISTORIES_IN_CODE } from './in-code';

describe.for(Object.entries(HISTORIES_IN_CODE))('%s', ([, { files, folder, outsideTransaction }]) => {
  const plan = (cwd: string, ...args: string[]) =>
    JSON.parse(runCli(['plan', '--format', 'json', ...args], { cwd }).stdout);
  const statementsOf = (steps: { node: string; sql: string }[]) =>
    steps.flatMap(({ node, sql }) =>
      sql
        .split('\n')
        .filter((line) => !/^(BEGIN|COMMIT);$/.test(line))
        .map((line) => `${node} ${line.trim()}`),
    );

  test('a migration is planned as the SQL that it sends, and the written files take the place of the steps', () => {
    const cwd = tempProject(files);
    const first = plan(cwd);
    expect(first.steps.map(({ action, node }: Record<string, string>) => `${action} ${node}`)).toEqual([
      'run replica',
      'run publisher',
      'wait publisher',
      'run replica',
      'run replica',
    ]);
    expect(first.steps[1].sql).toMatch(/^BEGIN;\nALTER TABLE [^]*\nUPDATE orders SET region = 'eu';\n[^]*\nCOMMIT;$/);

    const before = readdirSync(join(cwd, folder));
    const second = plan(cwd, '--write');
    const written = readdirSync(join(cwd, folder)).filter((name) => !before.includes(name));
    expect(second.notes).toEqual([]);
    expect(second.steps.flatMap(({ node, file }: Record<string, string>) => (node === 'replica' ? file : []))).toEqual(
      written.map((name) => `${folder}/${name}`),
    );
    expect(statementsOf(second.steps)).toEqual(statementsOf(first.steps));
    const texts = written.map((name) => readFileSync(join(cwd, folder, name), 'utf8'));
    expect(texts.map((text) => text.includes(outsideTransaction))).toEqual([false, false, true]);
    const classes = texts.flatMap((text) => /^class \w+/.exec(text) ?? []);
    expect(new Set(classes).size, 'Rails refuses two migrations of one name').toBe(classes.length);
    expect(runCli(['check', '--max-warnings', '0'], { cwd }).status).toBe(0);
  });
});

const PUBLISHED = `CREATE TYPE stage AS ENUM ('open'); CREATE TABLE orders (id int PRIMARY KEY, qty int, stage stage); CREATE PUBLICATION feed FOR TABLE orders`;
const planOf = (files: Record<string, string>) => planNewest(reviewFiles(inProject(files)).topologies[0]!);
const inRails = (body: string) => planOf({ ...rails(1, `execute "${PUBLISHED}"`), ...rails(2, body) });
const inKnex = (body: string) => planOf({ ...knex(1, `await knex.raw("${PUBLISHED}");`), ...knex(2, body) });

test.for([
  ['change_column_null :orders, :qty, false, 0', 'UPDATE orders SET qty = 0 WHERE qty IS NULL;'],
  ['rename_enum_value :stage, from: "open", to: "new"', "ALTER TYPE stage RENAME VALUE 'open' TO 'new';"],
  ['add_enum_value :stage, "new", before: "open"', "ALTER TYPE stage ADD VALUE 'new' BEFORE 'open';"],
  ['update "UPDATE orders SET qty = 1"', 'UPDATE orders SET qty = 1;'],
] as const)('the step for %s has all of its SQL', ([body, sql]) => {
  expect(inRails(body).steps.find(({ file }) => file)?.sql).toContain(sql);
});

test.for([
  ['Order.update_all(qty: 1); remove_column :orders, :stage', inRails, 'cannot write the SQL of this call'],
  ['Order.find_each { |order| order.update!(qty: 1) }', inRails, 'cannot write the SQL of this call'],
  ['add_column :orders, :at, :datetime, default: Time.now', inRails, 'cannot work out a name or a value'],
  ['execute "UPDATE orders SET stage = \'#{Order.first.stage}\'"', inRails, 'Replint cannot'],
  ["await knex('orders').where({ id: 1 }).update({ qty: 1 });", inKnex, 'cannot write the SQL of this call'],
  ["await knex.batchInsert('orders', [{ id: 1 }]);", inKnex, 'Replint '],
] as const)('there is no plan that would leave out a part of %s', ([body, plan, reason]) => {
  const { steps, problems } = plan(body);
  expect([steps, problems.map(({ message }) => message)]).toEqual([[], [expect.stringContaining(reason)]]);
});
