import { rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import type { CompletionItem, Location } from 'vscode-languageserver/node';
import { Sources } from '../../server/src/lsp/sources';
import { FolderWatcher } from '../../server/src/lsp/watcher';
import { Workspace } from '../../server/src/review/workspace';
import { Client } from './client';
import { CONNECTOR, CONNECTOR_YAML, FIRST, KEYED, KEYLESS, SECOND } from './sql';

const RENAME = 'ALTER TABLE orders RENAME TO sales;\n';
const UNKNOWN = ['consumer-table-unknown'];

async function apply(client: Client, name: string, part: string, title: RegExp) {
  const action = (await client.actions(name, part)).find((each) => title.test(each.title));
  client.edit(name, action!.edit!.changes![client.uri(name)]);
}

test('a finding sits on the value as it is typed, and completion and definition know the tables', async () => {
  const client = await Client.start({ [FIRST]: KEYED, [CONNECTOR]: CONNECTOR_YAML });
  client.open(CONNECTOR, undefined, 'yaml');
  expect(await client.rules(CONNECTOR)).toEqual([]);
  client.replace(CONNECTOR, 'public.orders', 'public.orders, ordrs');
  const found = (await client.diagnostics(CONNECTOR)).filter(({ code }) => code === UNKNOWN[0]);
  expect(found).toMatchObject([{ range: client.rangeOf(CONNECTOR, 'ordrs') }]);
  expect(await client.at<Location[]>('definition', CONNECTOR, 'public.orders')).toMatchObject([
    { uri: client.uri(FIRST) },
  ]);
  client.replace(CONNECTOR, 'public.orders, ', '');
  expect(await client.at<CompletionItem[]>('completion', CONNECTOR, 'ordrs', 'end')).toMatchObject([
    { textEdit: { range: client.rangeOf(CONNECTOR, 'ordrs'), newText: 'public.orders' } },
  ]);
});

test('an unsaved rename flags the closed config, whose fix takes the new name', async () => {
  const client = await Client.start({ [FIRST]: KEYED, [CONNECTOR]: CONNECTOR_YAML });
  client.open(SECOND, RENAME);
  expect(await client.rules(CONNECTOR)).toEqual(UNKNOWN);
  client.open(CONNECTOR, undefined, 'yaml');
  await apply(client, CONNECTOR, 'public.orders', /public\.sales/);
  expect(client.text(CONNECTOR)).toBe(CONNECTOR_YAML.replace('orders', 'sales'));
  expect(await client.rules(CONNECTOR)).toEqual([]);
});

const KEYS = CONNECTOR_YAML.trim()
  .split('\n')
  .map((line) => line.split(': '));

test.each([
  ['cdc/shop.yaml', CONNECTOR_YAML],
  ['cdc/shop.properties', KEYS.map((pair) => `${pair.join('=')}\r\n`).join('')],
])('a comment in %s silences a finding', async (name, text) => {
  const client = await Client.start({ [FIRST]: KEYED + RENAME, [name]: text });
  client.open(name);
  expect(await client.rules(name)).toEqual(UNKNOWN);
  await apply(client, name, 'public.orders', /^Suppress/);
  expect(client.text(name)).toMatch(/\n# replint-ignore consumer-table-unknown\r?\ntable.include.list/);
  expect(await client.rules(name)).toEqual([]);
});

test('JSON gets fixes and no comment', async () => {
  const client = await Client.start({ [FIRST]: KEYED + RENAME, 'shop.json': JSON.stringify(Object.fromEntries(KEYS)) });
  const titles = (await client.actions('shop.json', 'public.orders')).map(({ title }) => title);
  expect(titles).toEqual([expect.stringContaining('public.sales')]);
});

test('a file counts from when it names the class until it is gone, on disk or in the editor', async () => {
  const everything = CONNECTOR_YAML.replace('filtered', 'all_tables');
  const client = await Client.start({ [FIRST]: KEYLESS, [CONNECTOR]: 'draft: true\n' });
  expect(await client.rules(FIRST)).toEqual([]);
  client.open(CONNECTOR, undefined, 'yaml');
  client.replace(CONNECTOR, 'draft: true\n', everything);
  expect(await client.rules(FIRST)).toEqual(['identity-missing']);
  client.close(CONNECTOR);
  expect(await client.rules(FIRST)).toEqual([]);
  client.write(CONNECTOR, everything);
  client.report('changed', CONNECTOR);
  expect(await client.rules(FIRST)).toEqual(['identity-missing']);
  rmSync(client.path(CONNECTOR));
  client.report('deleted', CONNECTOR);
  expect(await client.rules(FIRST)).toEqual([]);
});

test('an unrelated data file is no SQL, however broken', async () => {
  const client = await Client.start({ [FIRST]: KEYED });
  client.open('app.json', '{ "CREATE PUBLICATION p FOR TABLE"', 'json');
  expect(await client.diagnostics('app.json')).toEqual([]);
  expect(await client.at('hover', 'app.json', 'PUBLICATION')).toBeNull();
});

test('typing in a config or in an unrelated data file leaves the history as it is', () => {
  const workspace = new Workspace();
  const sources = new Sources(workspace, new FolderWatcher(vi.fn(), vi.fn()), true);
  const type = (path: string, text: string) => {
    sources.edit(join(tmpdir(), 'replint-unsaved', path), { getText: () => text });
    sources.update();
    return workspace.review();
  };
  type(FIRST, KEYED);
  const before = type(CONNECTOR, CONNECTOR_YAML);
  const { plan } = before.topologies[0].deployment;
  expect(type('app.json', '{}')).toBe(before);
  expect(type(CONNECTOR, `${CONNECTOR_YAML}slot.name: shop\n`).topologies[0].deployment.plan).toBe(plan);
});
