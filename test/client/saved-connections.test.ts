import { describe, expect, test } from 'vitest';
import { SavedConnections } from '../../client/src/connections/saved-connections';
import { splitSecrets } from '../../server/src/live/connection/target';

function setUp(stored?: unknown) {
  let json = JSON.stringify({ 'replint.connections': stored });
  const secrets = new Map<string, string>();
  const saved = new SavedConnections(
    {
      get: (key: string) => JSON.parse(json)[key],
      update: async (key, value) => void (json = JSON.stringify({ ...JSON.parse(json), [key]: value })),
    },
    {
      get: async (key) => secrets.get(key),
      store: async (key, value) => void secrets.set(key, value),
      delete: async (key) => void secrets.delete(key),
    },
    () => {},
  );
  return { saved, secrets, state: () => json };
}

describe('saved connections', () => {
  test.each([
    'postgresql://me:hunter2@db/shop',
    'postgresql://me@db/shop?password=hunter2',
    "host=db password='hunter2'",
    'host=db sslpassword=hunter2',
  ])('the secret in %s goes to the secret storage alone', async (text) => {
    const { saved, secrets, state } = setUp();
    const { id } = await saved.save('shop', { publisher: splitSecrets(text) });
    expect(state()).not.toContain('hunter2');
    expect([...secrets.values()]).toEqual(['hunter2']);
    expect(await saved.targets(id)).toEqual({ publisher: splitSecrets(text) });
  });

  test('reads version 1 of the stored format', async () => {
    const { saved, secrets } = setUp({ version: 1, connections: [{ id: 'a', name: 'shop', subscriber: 'host=db' }] });
    secrets.set('replint.connections.a.subscriber.password', 'hunter2');
    expect(await saved.targets('a')).toEqual({ subscriber: { text: 'host=db', password: 'hunter2' } });
  });

  test('leaves what a later release stored untouched', async () => {
    const { saved, secrets, state } = setUp({ version: 2, connections: [] });
    const before = state();
    await expect(saved.save('shop', { publisher: { text: 'host=db', password: 'x' } })).rejects.toThrow('Update');
    expect([state(), secrets.size]).toEqual([before, 0]);
  });

  test('an edit replaces the connection, and deletes the secrets that it no longer has', async () => {
    const { saved, secrets } = setUp();
    const both = { publisher: { text: 'host=a', password: 'one' }, subscriber: { text: 'host=b', password: 'two' } };
    const { id } = await saved.save('shop', both);
    await saved.save('store', { publisher: { text: 'host=c' } }, id);
    expect(saved.list()).toEqual([{ id, name: 'store', publisher: 'host=c' }]);
    expect(secrets.size).toBe(0);
  });

  test('removal takes the secrets of that connection alone', async () => {
    const { saved, secrets } = setUp();
    const { id } = await saved.save('b', { publisher: { text: 'host=b', password: 'one' } });
    await saved.save('c', { publisher: { text: 'host=c', password: 'two' } });
    await saved.save('a', { subscriber: { text: 'host=a' } });
    await saved.remove(id);
    expect(saved.list().map(({ name }) => name)).toEqual(['a', 'c']);
    expect([...secrets.values()]).toEqual(['two']);
    await expect(saved.targets(id)).rejects.toThrow('removed');
  });
});
