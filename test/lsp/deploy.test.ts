import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import type { CodeLens } from 'vscode-languageserver/node';
import { PlanRequest } from '../../server/src/ide/protocol';
import type { Runbook } from '../../server/src/ide/runbook';
import { Client } from './client';
import { DEPLOYING, NEW_MIGRATION } from './sql';

async function hasLens(client: Client, name: string): Promise<boolean> {
  const lenses = await client.at<CodeLens[]>('codeLens', name, '');
  return lenses.some(({ command }) => command?.command === 'replint.showPlan');
}

const planOf = (client: Client, name: string) => client.connection.sendRequest(PlanRequest, { uri: client.uri(name) });
const stepsOf = ({ sections }: Runbook) => sections.flatMap(({ procedures = [] }) => procedures[0]?.steps ?? []);

test('the lens stands on the newest migration, for as long as that touches a published table', async () => {
  const client = await Client.start(DEPLOYING);
  const names = Object.keys(DEPLOYING).filter((name) => name.endsWith('.sql'));
  const shown = await Promise.all(names.map((name) => hasLens(client, name)));
  expect(names.filter((_, at) => shown[at])).toEqual([NEW_MIGRATION]);
  client.open(NEW_MIGRATION);
  client.replace(NEW_MIGRATION, 'orders', 'drafts');
  expect(await hasLens(client, NEW_MIGRATION)).toBe(false);
});

test('the plan is for the text in the editor, and may start at an earlier migration', async () => {
  const client = await Client.start(DEPLOYING);
  client.open(NEW_MIGRATION);
  client.replace(NEW_MIGRATION, 'tier', 'grade');
  const [first] = stepsOf((await planOf(client, NEW_MIGRATION)) as Runbook);
  expect(first).toMatchObject({ node: 'reports', sql: expect.stringContaining('grade') });
  const files = stepsOf((await planOf(client, 'shop/db/002_rows.sql')) as Runbook).flatMap(({ file }) => file ?? []);
  expect(new Set(files)).toEqual(new Set(['db/002_rows.sql', 'db/003_tier.sql']));
});

test('there is no plan for a buffer, or while a file cannot be read', async () => {
  const client = await Client.start(DEPLOYING);
  client.open('untitled:a', 'SELECT 1;');
  expect(await planOf(client, 'untitled:a')).toEqual({ problem: expect.stringContaining('migration') });
  client.write('shop/db/002_rows.sql', 'a\0b\0\0\0');
  client.report('changed', 'shop/db/002_rows.sql');
  expect(await planOf(client, NEW_MIGRATION)).toEqual({ problem: expect.stringContaining('002_rows.sql') });
});

test("the action writes the subscriber's migration once, and the sides then agree", async () => {
  const client = await Client.start(DEPLOYING);
  expect(await client.rules(NEW_MIGRATION)).not.toEqual([]);
  const action = (await client.actions(NEW_MIGRATION, 'ADD')).find(({ title }) => title.startsWith('Write'));
  for (let press = 0; press < 2; press++)
    await client.connection.sendRequest('workspace/executeCommand', action!.command);
  expect(readdirSync(client.path('shop/reports'))).toEqual(['001_tables.sql', '002_tier.sql']);
  expect(readFileSync(client.path('shop/reports/002_tier.sql'), 'utf8')).toContain("DEFAULT 'basic'");
  expect(client.paramsOf('window/showDocument')).toMatchObject([{ uri: client.uri('shop/reports/002_tier.sql') }]);
  expect(await client.rules(NEW_MIGRATION)).not.toContain('subscriber-missing-column');
});
