import { expect, test } from 'vitest';
import { readSettings } from '../../server/src/ide/settings';
import { Client } from './client';
import { ABS, BLOCKED, FIRST, KEYED, KEYLESS, SECOND } from './sql';

const FILTERED = { [FIRST]: KEYED, [SECOND]: ABS };

test.each([{ pgVersion: 14 }, { replint: { pgVersion: 14 } }])('initializationOptions may be %j', async (options) => {
  const client = await Client.start(FILTERED, () => ({ capabilities: {}, initializationOptions: options }));
  expect(await client.rules(SECOND)).toEqual(['unsupported-in-version']);
  expect(client.received.filter(({ method }) => method !== 'window/logMessage')).toEqual([]);
});

test('settings that the client pushes apply at once, and can be taken back', async () => {
  const client = await Client.start({ [FIRST]: KEYLESS });
  client.notify('workspace/didChangeConfiguration', { settings: { replint: { assumePublished: ['public.*'] } } });
  expect(await client.rules(FIRST)).toEqual(['identity-missing']);
  client.notify('workspace/didChangeConfiguration', { settings: { replint: { pgVersion: null } } });
  expect(await client.rules(FIRST)).toEqual([]);
});

test('the server asks for settings that the client only announces', async () => {
  const client = await Client.start(BLOCKED);
  await client.settle();
  client.answers['workspace/configuration'] = [{ rules: { 'identity-missing': 'info' } }];
  client.notify('workspace/didChangeConfiguration', { settings: null });
  await expect.poll(() => client.diagnostics(SECOND), { timeout: 20_000 }).toMatchObject([{ severity: 3 }]);
});

test('a bad setting is named once, and costs only itself', async () => {
  const settings = { pgVersion: 14, rules: { 'identity-mising': 'off' } };
  const client = await Client.start(FILTERED, () => ({ initializationOptions: settings }));
  client.notify('workspace/didChangeConfiguration', { settings });
  expect(await client.rules(SECOND)).toEqual(['unsupported-in-version']);
  expect(client.paramsOf('window/showMessage')).toEqual([
    { type: 2, message: expect.stringMatching(/replint\.rules.*identity-mising.*identity-missing/) },
  ]);
});

test('a typo in one entry of a setting leaves the other entries in force', () => {
  const rules = { 'identity-mising': 'off', 'split-cost': 'off', 'split-gap': 'of' };
  const { settings, faults } = readSettings({ rules, assumePublished: [7, 'public.*'], pgVersion: 9 });
  expect(settings).toEqual({ rules: { 'split-cost': 'off' }, assumePublished: ['public.*'] });
  expect(faults).toEqual(
    ['identity-mising', 'split-gap', 'assumePublished', 'pgVersion'].map((name) => expect.stringContaining(name)),
  );
});

test.each([{ rules: ['off'] }, { rules: 'off' }, { assumePublished: { a: 1 } }])('%j is ignored', (given) => {
  const { settings, faults } = readSettings(given);
  expect(Object.values(settings).flatMap(Object.values)).toEqual([]);
  expect(faults).toHaveLength(1);
});

test('an error in replint.json stands at its place in the unsaved text, and comments are none', async () => {
  const client = await Client.start({ ...BLOCKED, 'replint.json': '{}' });
  client.open('replint.json', '{\n  // Production\n  "pgVerson": 17,\n}', 'jsonc');
  const [{ range }] = await client.diagnostics('replint.json');
  expect(range.start.line).toBe(2);
  client.replace('replint.json', 'pgVerson', 'pgVersion');
  expect(await client.diagnostics('replint.json')).toEqual([]);
});

test('a bad replint.json is an error on that file until it is mended', async () => {
  const client = await Client.start({ ...BLOCKED, 'replint.json': '{ "pgVerson": 17 }' });
  expect(await client.diagnostics('replint.json')).toMatchObject([
    { severity: 1, message: expect.stringContaining('pgVerson') },
  ]);
  client.write('replint.json', '{ "pgVersion": 17 }');
  client.report('changed', 'replint.json');
  expect(await client.diagnostics('replint.json')).toEqual([]);
});
