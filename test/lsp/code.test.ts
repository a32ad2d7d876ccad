import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import type { Hover, Location } from 'vscode-languageserver/node';
import { activationEvents } from '../../package.json';
import { DATA_PATHS, MIGRATION_PATHS } from '../../client/src/language/documents';
import { TreeRequest } from '../../server/src/ide/protocol';
import { Workspace } from '../../server/src/review/workspace';
import { Client } from './client';

const CASES = 'test/projects/code';
const CREATE = 'db/migrate/20240518140000_create_playlists.rb';
const PUBLISH = 'db/migrate/20240520091500_publish_playlists.rb';

function filesOf(name: string): Record<string, string> {
  const paths = readdirSync(join(CASES, name), { recursive: true, encoding: 'utf8' });
  const files = paths.filter((path) => statSync(join(CASES, name, path)).isFile());
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(CASES, name, path), 'utf8')]));
}

test('the first diagnostics and the first tree wait for the grammar, and then follow unsaved edits', async () => {
  const client = await Client.start(filesOf('rails-join-table'));
  expect(JSON.stringify(await client.connection.sendRequest(TreeRequest))).toContain('playlists_songs');
  expect(await client.rules(PUBLISH)).toEqual(['identity-missing']);
  const everShown = client.published.flatMap(({ diagnostics }) => diagnostics.map(({ code }) => code));
  expect(everShown).not.toContain('not-followed');
  client.open(PUBLISH, undefined, 'ruby');
  client.replace(PUBLISH, ', playlists_songs', '');
  expect(await client.rules(PUBLISH)).toEqual([]);
});

test('hovers and definitions work inside a string and on a call, and nowhere in the other code', async () => {
  const client = await Client.start(filesOf('rails-join-table'));
  await client.settle();
  const hover = async (name: string, part: string) =>
    JSON.stringify((await client.at<Hover | null>('hover', name, part))?.contents ?? null);
  expect(await hover(PUBLISH, 'PUBLICATION library FOR')).toContain('CREATE PUBLICATION');
  expect(await hover(PUBLISH, 'playlists_songs')).toContain('no replica identity');
  expect(await hover(CREATE, 'songs do')).toContain('library');
  for (const part of ['ActiveRecord', 'down', 'end\n']) expect(await hover(PUBLISH, part), part).toBe('null');
  expect(await client.at<Location[]>('definition', PUBLISH, 'songs,')).toMatchObject([
    { uri: client.uri(CREATE), range: { start: { line: 2 } } },
  ]);
  expect(await client.at('completion', PUBLISH, 'FOR TABLE ', 'end')).toEqual([]);
});

test('application code that the client sends is no SQL', async () => {
  const client = await Client.start({});
  client.open('versions/app.ts', 'CREATE TABLE t (a int); CREATE PUBLICATION p FOR TABLE t;', 'typescript');
  expect(await client.diagnostics('versions/app.ts')).toEqual([]);
  expect(await client.at('hover', 'versions/app.ts', 'PUBLICATION')).toBeNull();
});

test.each(readdirSync(CASES))('VS Code wakes the extension for %s, and sends every migration', (name) => {
  const workspace = new Workspace();
  for (const [path, text] of Object.entries(filesOf(name)))
    if (!/EXPECT|\.ini$/.test(path)) workspace.setFile(`/app/${path}`, text);
  const migrations = workspace.paths().filter((path) => workspace.isReviewed(path));
  expect(migrations).not.toEqual([]);
  expect(
    migrations.filter((path) => !picomatch.isMatch(path, [...MIGRATION_PATHS, ...DATA_PATHS], { dot: true })),
  ).toEqual([]);
  const wakingPaths = activationEvents.flatMap((event) => /^workspaceContains:(.*)/.exec(event)?.[1] ?? []);
  // XML and YAML wake it by their language.
  expect(migrations.some((path) => picomatch.isMatch(path, [...wakingPaths, '**/*.{xml,yaml}']))).toBe(true);
});
