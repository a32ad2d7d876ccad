import { renameSync, rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Client, FULL_CLIENT } from './client';
import { ADD_KEY, BLOCKED, FIRST, KEYED, KEYLESS, PUBLISH, SECOND, THIRD } from './sql';

const MISSING = ['identity-missing'];

describe.each([
  ['a client that reports changes on disk', true],
  ['a client that watches nothing', false],
])('with %s', (_, watches) => {
  async function start(files: Record<string, string>) {
    const client = await Client.start(files, () => ({ capabilities: watches ? FULL_CLIENT : {} }));
    await client.settle();
    return {
      client,
      report: (...args: Parameters<Client['report']>) => watches && client.report(...args),
      rules: (name: string) => expect.poll(() => client.rules(name), { timeout: 20_000 }),
    };
  }

  test('creating, changing and deleting a file updates the others', async () => {
    const { client, report, rules } = await start(BLOCKED);
    client.write(THIRD, ADD_KEY);
    report('created', THIRD);
    await rules(SECOND).toEqual([]);
    rmSync(client.path(THIRD));
    report('deleted', THIRD);
    await rules(SECOND).toEqual(MISSING);
    client.write(FIRST, KEYED);
    report('changed', FIRST);
    await rules(SECOND).toEqual([]);
  });

  test('the first SQL file in a folder that was there all along is seen', async () => {
    const { client, report, rules } = await start({ 'services/shop/db/README.md': '' });
    client.write('services/shop/db/001.sql', BLOCKED[FIRST] + BLOCKED[SECOND]);
    report('created', 'services/shop/db/001.sql');
    await rules('services/shop/db/001.sql').toEqual(MISSING);
  });

  test('diagnostics follow a renamed folder, and leave with a deleted one', async () => {
    const { client, report, rules } = await start(BLOCKED);
    renameSync(client.path('db'), client.path('migrations'));
    report('deleted', 'db');
    report('created', 'migrations');
    await rules('migrations/002_publish.sql').toEqual(MISSING);
    await rules(SECOND).toEqual([]);
    rmSync(client.path('migrations'), { recursive: true });
    report('deleted', 'migrations');
    await rules('migrations/002_publish.sql').toEqual([]);
  });

  test('a file that appears later in a new folder joins its history', async () => {
    const publish = 'prisma/migrations/20240102000000_b/migration.sql';
    const { client, report, rules } = await start({
      'prisma/migrations/20240101000000_a/migration.sql': KEYLESS,
      [publish]: PUBLISH,
    });
    client.write('prisma/migrations/20240103000000_c/notes.txt', '');
    report('created', 'prisma/migrations/20240103000000_c');
    await rules(publish).toEqual(MISSING);
    client.write('prisma/migrations/20240103000000_c/migration.sql', ADD_KEY);
    report('created', 'prisma/migrations/20240103000000_c/migration.sql');
    await rules(publish).toEqual([]);
  });

  test('a file that is deleted while open leaves the history until it is back', async () => {
    const { client, report, rules } = await start({ ...BLOCKED, [THIRD]: ADD_KEY });
    client.open(THIRD);
    await client.settle();
    rmSync(client.path(THIRD));
    report('deleted', THIRD);
    await rules(SECOND).toEqual(MISSING);
    client.write(THIRD, ADD_KEY);
    report('created', THIRD);
    await rules(SECOND).toEqual([]);
  });

  test('replint.json and .gitignore apply at once', async () => {
    const { client, report, rules } = await start(BLOCKED);
    client.write('replint.json', '{ "rules": { "identity-missing": "off" } }');
    report('created', 'replint.json');
    await rules(SECOND).toEqual([]);
    rmSync(client.path('replint.json'));
    report('deleted', 'replint.json');
    await rules(SECOND).toEqual(MISSING);
    client.write('.gitignore', 'db/\n');
    report('created', '.gitignore');
    await rules(SECOND).toEqual([]);
  });
});

test('the disk does not overwrite an open buffer', async () => {
  const client = await Client.start(BLOCKED);
  client.open(FIRST, KEYED);
  await client.settle();
  client.write(FIRST, `${KEYLESS}\n`);
  client.report('changed', FIRST);
  expect(await client.rules(SECOND)).toEqual([]);
});

test('a file that was never saved belongs to its folder until it closes', async () => {
  const client = await Client.start(BLOCKED);
  client.open(THIRD, ADD_KEY);
  expect(await client.rules(SECOND)).toEqual([]);
  client.close(THIRD);
  expect(await client.rules(SECOND)).toEqual(MISSING);
  expect(await client.diagnostics(THIRD)).toEqual([]);
});

test('a file that was deleted before the server started stays out once the client says so, until it is edited', async () => {
  const client = await Client.start(BLOCKED);
  client.open(THIRD, ADD_KEY);
  client.report('deleted', THIRD);
  expect(await client.rules(SECOND)).toEqual(MISSING);
  client.replace(THIRD, ';', ' ;');
  expect(await client.rules(SECOND)).toEqual([]);
});

test('a file outside the workspace brings its history along, is watched, and takes it away again', async () => {
  const client = await Client.start(BLOCKED, () => ({ rootUri: null }));
  expect(await client.rules(SECOND)).toEqual([]);
  client.open(FIRST);
  expect(await client.rules(SECOND)).toEqual(MISSING);
  client.write(THIRD, ADD_KEY);
  await expect.poll(() => client.rules(SECOND), { timeout: 20_000 }).toEqual([]);
  rmSync(client.path(THIRD));
  await expect.poll(() => client.rules(SECOND), { timeout: 20_000 }).toEqual(MISSING);
  client.close(FIRST);
  expect(await client.rules(SECOND)).toEqual([]);
});

test('workspace folders stay apart, and come and go', async () => {
  const files = { [`a/${FIRST}`]: KEYLESS, [`a/${SECOND}`]: PUBLISH, [`b/${FIRST}`]: KEYED, [`b/${SECOND}`]: PUBLISH };
  const client = await Client.start(files, (each) => ({ workspaceFolders: [{ name: 'b', uri: each.uri('b') }] }));
  const a = [{ name: 'a', uri: client.uri('a') }];
  expect(await client.rules(`a/${SECOND}`)).toEqual([]);
  client.notify('workspace/didChangeWorkspaceFolders', { event: { added: a, removed: [] } });
  expect([await client.rules(`a/${SECOND}`), await client.rules(`b/${SECOND}`)]).toEqual([MISSING, []]);
  client.notify('workspace/didChangeWorkspaceFolders', { event: { added: [], removed: a } });
  expect(await client.rules(`a/${SECOND}`)).toEqual([]);
});

test('what changes on disk before the client has begun to watch is not missed', async () => {
  let beginToWatch!: (answer: null) => void;
  const client = await Client.start({ ...BLOCKED, [THIRD]: '' }, ({ answers }) => {
    answers['client/registerCapability'] = new Promise((resolve) => (beginToWatch = resolve));
    return {};
  });
  expect(await client.rules(SECOND)).toEqual(MISSING);
  client.write(THIRD, ADD_KEY);
  client.write('replint.json', '{');
  beginToWatch(null);
  await expect.poll(() => client.rules(SECOND), { timeout: 20_000 }).toEqual([]);
  expect(await client.rules('replint.json')).toHaveLength(1);
});

test('the server watches for Helix, which takes a watcher and never reports', async () => {
  const client = await Client.start(BLOCKED, () => ({ clientInfo: { name: 'helix' } }));
  expect(await client.rules(SECOND)).toEqual(MISSING);
  client.write(THIRD, ADD_KEY);
  await expect.poll(() => client.rules(SECOND), { timeout: 20_000 }).toEqual([]);
});
