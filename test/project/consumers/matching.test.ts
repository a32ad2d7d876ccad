import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { ScriptRun } from '../../../server/src/catalog/replay/script-run';
import { type Review, reviewFiles, Workspace } from '../../../server/src/review/workspace';
import { connectorJson, filtered, type Keys, operatorYaml, readsFeed, strimziYaml } from '../../support/connectors';
import { marks, reviewOf } from '../../support/findings';
import { SEED } from '../../support/seed';

const keyless = (...names: string[]) => names.map((name) => `CREATE TABLE ${name} (n int);`).join('\n');
const lists = (tables: string): Keys => ({ 'table.include.list': tables });

/** The folder or script that a connector is matched with. */
function matchOf(files: Record<string, string>, keys: Keys, path = 'connect/c.json') {
  const [topology] = reviewOf({ ...files, [path]: connectorJson(keys) }).topologiesOf(`/project/${path}`);
  const [history] = topology!.deployment.plan.histories;
  return (history?.folder ?? history?.scripts[0]!.file.path)?.replace('/project/', '');
}

const TWO = { 'a/db/1_a.sql': keyless('orders', 'users'), 'b/db/1_b.sql': keyless('stock', 'users', 'sales.leads') };

test('the nearest folder with histories decides first', () => {
  expect(matchOf(TWO, {}, 'b/deploy/kafka/c.json')).toBe('b/db');
  expect(matchOf(TWO, lists('public.orders'), 'b/c.json')).toBeUndefined();
  expect(matchOf({ ...TWO, 'connect/query.sql': 'SELECT 1;' }, lists('public.orders'))).toBe('a/db');
});

test('then the publication, then the tables and schemas that a history has or had', () => {
  const publishing = { ...TWO, 'b/db/2_b.sql': 'CREATE PUBLICATION feed;' };
  expect(matchOf(publishing, { ...readsFeed, ...lists('public.orders') })).toBe('b/db');
  expect(matchOf(TWO, lists('public.users,public.stock'))).toBe('b/db');
  expect(matchOf(TWO, { 'schema.include.list': 'sales' })).toBe('b/db');
  expect(matchOf(TWO, lists('sales\\..*'))).toBe('b/db');
  expect(matchOf({ ...TWO, 'a/db/2_a.sql': 'DROP TABLE orders;' }, lists('public.orders'))).toBe('a/db');
});

test('a tie, or no name in common, matches nothing', () => {
  expect(matchOf(TWO, lists('public.users'))).toBeUndefined();
  expect(matchOf(TWO, {})).toBeUndefined();
  expect(matchOf({ 'db/1_a.sql': keyless('orders') }, lists('public.others'))).toBeUndefined();
  expect(marks({ ...TWO, 'c.json': connectorJson(lists('public.users,users')) })).toEqual([
    'consumer-table-unknown: users',
  ]);
});

test('a sole history takes a config that names nothing, and migrations outrank their dump', () => {
  expect(matchOf({ 'init.sql': keyless('orders') }, {})).toBe('init.sql');
  const dumped = { 'db/migrations/1_a.sql': keyless('orders'), 'db/schema.sql': keyless('orders') };
  expect(matchOf(dumped, {})).toBe('db/migrations');
  expect(matchOf(dumped, lists('public.orders'))).toBe('db/migrations');
});

test("of a server's databases, the connector gets its own", () => {
  const sql = ['shop', 'crm']
    .map((name) => `CREATE DATABASE ${name};\n\\c ${name}\n${keyless(`${name}_log`)}`)
    .join('\n');
  expect(marks({ 'init.sql': sql, 'c.json': connectorJson() })).toEqual(['identity-missing: shop_log']);
});

test("copies for two environments are each judged alone, though they share a publication's name", () => {
  const files = {
    'db/1_a.sql': `CREATE TABLE orders (id int PRIMARY KEY);\n${keyless('carts')}`,
    'k8s/dev/c.yaml': strimziYaml({ ...filtered, ...lists('public.orders,public.carts') }),
    'k8s/prod/c.yaml': strimziYaml({ ...filtered, ...lists('public.orders') }),
  };
  expect(marks(files)).toEqual(['identity-missing: carts']);
  expect(marks({ ...files, 'k8s/dev/c.yaml': strimziYaml() })).toEqual(['identity-missing: carts']);
  const { topologies } = reviewOf(files);
  expect(topologies.map(({ allConnectors }) => allConnectors.length)).toEqual([2]);
});

test('a config replaces the guess from a name, but not what other products call their publications', () => {
  const isExternal = (files: Record<string, string>) => {
    const [topology] = reviewOf({ 'db/1_a.sql': keyless('orders'), ...files }).topologies;
    return ['feed', 'orders_cdc', 'supabase_realtime'].map((name) => topology!.hasExternalConsumer(name));
  };
  expect(isExternal({})).toEqual([false, true, true]);
  expect(isExternal({ 'c.json': connectorJson(readsFeed) })).toEqual([true, false, true]);
  expect(isExternal({ 'c.json': connectorJson({ 'publication.name': '${NAME}' }) })).toEqual([false, true, true]);
});

test('adding, editing and removing a config runs no migration again', () => {
  const workspace = new Workspace();
  for (const at of [1, 2, 3]) workspace.setFile(`/p/db/${at}_a.sql`, keyless(`t${at}`));
  workspace.setFile('/p/c.json', connectorJson());
  expect(workspace.review().findings.filter(({ rule }) => rule === 'identity-missing')).toHaveLength(3);
  const runs = vi.spyOn(ScriptRun.prototype, 'run');
  workspace.setFile('/p/c.json', connectorJson({ ...filtered, ...lists('public.t2') }));
  expect(workspace.review().findings.filter(({ rule }) => rule === 'identity-missing')).toHaveLength(1);
  workspace.deleteFile('/p/c.json');
  expect(workspace.review().findings).toEqual([]);
  workspace.setFile('/p/src/main/resources/application.yaml', strimziYaml());
  expect(workspace.review().findings.filter(({ rule }) => rule === 'identity-missing')).toHaveLength(3);
  expect(runs).toHaveBeenCalledTimes(2);
  runs.mockRestore();
});

test('after any edits the findings are those of a cold run', () => {
  const configs = [
    ...[{}, readsFeed, { ...filtered, ...lists('public.orders') }, { ...filtered, ...lists('public.stock') }].flatMap(
      (keys) => ['one', 'two'].map((name) => strimziYaml({ 'publication.name': 'feed', ...keys }, name)),
    ),
    operatorYaml('Publication', 'name: feed\ntarget:\n  allTables: true'),
    operatorYaml('Subscription', 'name: copy\npublicationName: feed'),
    `${strimziYaml()}: [`,
    'unrelated: true',
  ];
  const scripts = [
    keyless('orders'),
    keyless('stock'),
    'CREATE PUBLICATION feed FOR TABLE orders;',
    'ALTER TABLE orders RENAME TO stock;',
  ];
  const editOf = (paths: string[], texts: string[]) =>
    fc.tuple(fc.constantFrom(...paths), fc.constantFrom(undefined, ...texts, ...texts));
  const edit = fc.oneof(
    editOf(['/p/a/1_a.sql', '/p/a/2_a.sql', '/p/b/1_b.sql'], scripts),
    editOf(['/p/k/x.yaml', '/p/k/y.yaml'], configs),
  );
  const summary = ({ findings, failures }: Review) => [
    ...failures,
    ...findings.map(({ span, rule, message }) => [span.file.path, span.start, rule, message]),
  ];
  fc.assert(
    fc.property(fc.array(edit, { minLength: 8, maxLength: 16 }), (edits) => {
      const [workspace, files] = [new Workspace(), new Map<string, string>()];
      for (const [path, text] of edits) {
        if (text === undefined) {
          workspace.deleteFile(path);
          files.delete(path);
        } else {
          workspace.setFile(path, text);
          files.set(path, text);
        }
        const cold = reviewFiles(Object.fromEntries(files));
        expect(cold.failures).toEqual([]);
        expect(summary(workspace.review())).toEqual(summary(cold));
      }
    }),
    { seed: SEED, numRuns: 40 },
  );
});
