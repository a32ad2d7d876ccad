import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Client } from './client';
import { ABS, BLOCKED, FIRST, KEYED, KEYLESS, PUBLISH, SECOND } from './sql';

test('a finding has its exact range, its rule, its advice and a link to a page that exists', async () => {
  const client = await Client.start({ [FIRST]: KEYED, [SECOND]: `/* 注文 🐘 */ ${ABS}` });
  const [diagnostic] = await client.diagnostics(SECOND);
  expect(diagnostic).toMatchObject({ code: 'filter-abs-overflow', severity: 1, source: 'replint' });
  expect(diagnostic.range).toEqual(client.rangeOf(SECOND, 'abs(hashint8(id))'));
  expect(diagnostic.message).toMatch(/963809240.*\n.+/);
  expect(readFileSync(new URL(diagnostic.codeDescription!.href), 'utf8')).toMatch(/^# filter-abs-overflow$/m);
});

test('a closed file follows the unsaved text of another, and the disk once that is closed', async () => {
  const client = await Client.start(BLOCKED);
  const [{ relatedInformation }] = await client.diagnostics(SECOND);
  expect(relatedInformation?.map(({ location }) => location.uri)).toContain(client.uri(FIRST));
  client.open(FIRST);
  client.replace(FIRST, 'NOT NULL', 'PRIMARY KEY');
  expect(await client.rules(SECOND)).toEqual([]);
  client.close(FIRST);
  expect(await client.rules(SECOND)).toEqual(['identity-missing']);
});

test('an edit publishes only for the edited file and those whose diagnostics changed', async () => {
  const client = await Client.start({ ...BLOCKED, 'db/003_other.sql': 'SELECT 1;' });
  client.open('db/003_other.sql');
  await client.settle();
  client.published.length = 0;
  client.replace('db/003_other.sql', '1', '2');
  await client.settle();
  const files = client.published.map(({ uri }) => uri).filter((uri) => uri.startsWith('file:'));
  expect(files).toEqual([client.uri('db/003_other.sql')]);
});

test('a closed file hears again when a statement that its finding points to moves, and only then', async () => {
  const client = await Client.start(BLOCKED);
  client.open(FIRST, `-- a\n${KEYLESS}`);
  const timesTold = async (from: string, to: string) => {
    await client.settle();
    client.published.length = 0;
    client.replace(FIRST, from, to);
    await client.settle();
    return client.published.filter(({ uri }) => uri === client.uri(SECOND)).length;
  };
  expect([await timesTold('-- a', '-- ab'), await timesTold('-- ab', '--\n')]).toEqual([0, 1]);
});

test('a burst of edits ends in the diagnostics of the last', async () => {
  const client = await Client.start({});
  client.open('untitled:Untitled-1', `${KEYED}|`);
  for (const character of ABS) client.replace('untitled:Untitled-1', '|', `${character}|`);
  client.replace('untitled:Untitled-1', '|', '');
  expect(await client.rules('untitled:Untitled-1')).toEqual(['filter-abs-overflow']);
  expect(client.paramsOf('window/logMessage')).not.toContainEqual(expect.objectContaining({ type: 1 }));
});

test.each(['sql', 'postgres', 'pgsql'])('an untitled %s buffer is reviewed until it closes', async (languageId) => {
  const client = await Client.start({});
  client.open('untitled:Untitled-1', KEYLESS + PUBLISH, languageId);
  expect(await client.rules('untitled:Untitled-1')).toEqual(['identity-missing']);
  client.close('untitled:Untitled-1');
  expect(await client.rules('untitled:Untitled-1')).toEqual([]);
});

test("git's old version of a file does not disturb the history", async () => {
  const client = await Client.start({ [FIRST]: KEYED, [SECOND]: PUBLISH });
  client.open(`git:${client.path(FIRST)}?%7B%22ref%22%3A%22HEAD%22%7D`, KEYLESS);
  expect(await client.rules(SECOND)).toEqual([]);
  client.open(FIRST, KEYLESS);
  expect(await client.rules(SECOND)).toEqual(['identity-missing']);
});

test('a file saved with a byte-order mark and CRLF has the ranges that the editor shows', async () => {
  const client = await Client.start({ 'a.sql': `\uFEFF${ABS.replace('\n', '\r\n')}` });
  expect((await client.diagnostics('a.sql'))[0].range.start).toEqual({ line: 0, character: ABS.indexOf('abs') });
});

test('a path with spaces and other scripts is one file, however its URI is escaped', async () => {
  const [first, second] = ['my db (ü)/移行/001_a+b.sql', 'my db (ü)/移行/002_#1.sql'];
  const client = await Client.start({ [first]: KEYLESS, [second]: PUBLISH });
  expect(await client.rules(second)).toEqual(['identity-missing']);
  client.open(client.uri(first).replace('%C3%BC', '%c3%bc'), KEYED);
  expect(await client.rules(second)).toEqual([]);
});

test('files under a drive letter form a history, and keep their URIs', async () => {
  const client = await Client.start({}, () => ({ rootUri: null }));
  client.open('file:///C:/My%20Project/db/001_a.sql', KEYLESS);
  client.open('file:///C%3A/My%20Project/db/002_b.sql', PUBLISH);
  await client.settle();
  const { uri, diagnostics } = client.published.findLast((each) => each.diagnostics.length > 0)!;
  expect([uri, diagnostics[0].code]).toEqual(['file:///C%3A/My%20Project/db/002_b.sql', 'identity-missing']);
});

test('a file that cannot be read says so, and the others are still reviewed', async () => {
  const client = await Client.start(BLOCKED);
  symlinkSync('missing', client.path('broken.sql'));
  client.report('created', 'broken.sql');
  expect(await client.diagnostics('broken.sql')).toMatchObject([
    { severity: 1, message: expect.stringContaining('no such file') },
  ]);
  expect(await client.rules(SECOND)).toEqual(['identity-missing']);
});

test('the server ends with status 0 after shutdown and exit', async () => {
  const client = await Client.start(BLOCKED, () => ({ capabilities: {} }));
  await client.settle();
  await client.connection.sendRequest('shutdown');
  void client.connection.sendNotification('exit');
  expect(await once(client.process, 'exit')).toEqual([0, null]);
});
