import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { ADD_KEY, FIRST, KEYED, SECOND, SPLIT } from '../lsp/sql';
import { Editor } from '../support/editor';

const EVENTS = 'db/003_events.sql';

let editor: Editor;
const eventually = <Value>(read: () => Value) => expect.poll(read, { timeout: 60_000 });
const onDisk = (path: string) => readFileSync(join(editor.folder, path), 'utf8');
const errorCount = () => editor.page.locator('[id="status.problems"]').innerText().then(Number.parseInt);

// The tests share one editor, and each goes on where the last one ended. It is in Restricted Mode throughout.
beforeAll(async () => {
  editor = await Editor.start({
    restricted: true,
    files: {
      [FIRST]: `${KEYED}CREATE TABLE events (id bigint NOT NULL);\n`,
      [SECOND]: SPLIT,
      [EVENTS]: 'CREATE PUBLICATION feed FOR TABLE events;\n',
    },
  });
});
afterEach(async ({ task }) => {
  await editor.screenshot(`language-${task.name.replace(/\W+/g, '-')}`);
  await editor.page.keyboard.press('Escape');
});
afterAll(() => editor?.stop());

test('the extension sleeps until a SQL file opens', async () => {
  const logs = join(editor.server.userData, 'logs');
  const activations = () =>
    readdirSync(logs, { recursive: true, encoding: 'utf8' })
      .filter((path) => path.endsWith('remoteexthost.log'))
      .map((path) => readFileSync(join(logs, path), 'utf8'))
      .join('');
  await eventually(activations).toContain('onStartupFinished');
  expect(activations()).not.toContain('_doActivateExtension replint.replint');
  await editor.openFile(SECOND);
  await eventually(activations).toContain('_doActivateExtension replint.replint');
});

test('squiggles show in Restricted Mode, and closed files count too', async () => {
  await editor.page.locator('.statusbar-item', { hasText: 'Restricted Mode' }).waitFor();
  await eventually(() => editor.squiggles('error').count()).toBe(2);
  await eventually(errorCount).toBe(3);
});

test('the hover names the row, and its link opens the page of the rule', async () => {
  await editor.goTo(1, SPLIT.indexOf('abs') + 2);
  const hover = await editor.hover('963809240');
  await editor.screenshot('language-hover');
  await hover.locator('a', { hasText: 'filter-abs-overflow' }).click();
  await editor.webview().getByRole('heading', { name: 'filter-abs-overflow' }).waitFor();
  await editor.screenshot('language-rule-page');
  await editor.activeTab('filter-abs-overflow').click({ button: 'middle' });
});

test('a hover explains the filter', async () => {
  await editor.goTo(1, SPLIT.indexOf('WHERE') + 2);
  expect(await (await editor.hover('TRUNCATE')).innerText()).toContain('UPDATE');
});

test('the quick fix widens the hash', async () => {
  await editor.goTo(1, SPLIT.indexOf('abs') + 2);
  await editor.quickFix(/^Cast.*bigint/);
  await eventually(() => editor.visibleText()).toContain('(abs(hashint8(id)::bigint) % 2 = 0)');
  await editor.command('Replint: Apply All Safe Fixes');
  await eventually(() => onDisk(SECOND)).toBe(SPLIT.replaceAll('(id))', '(id)::bigint)'));
  await eventually(() => editor.squiggles('error').count()).toBe(0);
  await editor.command('Replint: Apply All Safe Fixes');
  await editor.toast('no safe fix').waitFor();
});

test('go to definition opens the other file, which has a lens', async () => {
  await editor.goTo(1, SPLIT.indexOf('orders WHERE') + 2);
  await editor.page.keyboard.press('F12');
  await editor.activeTab('001_tables.sql').waitFor();
  await editor.page.locator('.codelens-decoration a', { hasText: 'feed' }).click();
  await editor.activeTab('003_events.sql').waitFor();
});

test('a file that comes and goes on disk updates the others', async () => {
  editor.writeFile('db/004_key.sql', ADD_KEY.replace('orders', 'events'));
  await eventually(errorCount).toBe(0);
  rmSync(join(editor.folder, 'db/004_key.sql'));
  await eventually(errorCount).toBe(1);
});

test('the tree shows the publications, and jumps to their SQL', async () => {
  await editor.command('Replint: Focus on Replication View');
  await editor.page.getByRole('treeitem', { name: /^orders_1/ }).click();
  await editor.activeTab('002_publish.sql').waitFor();
  await editor.page.getByRole('treeitem', { name: /^feed/ }).locator('.monaco-tl-twistie').click();
  await editor.page.getByRole('treeitem', { name: /^events/ }).waitFor();
});

test('a fix can be a new migration', async () => {
  await editor.openFile(EVENTS);
  await editor.goTo(1, 36);
  await editor.quickFix('New migration');
  await editor.activeTab(/004_/).waitFor();
  const created = readdirSync(join(editor.folder, 'db')).find((name) => name.startsWith('004_'));
  await eventually(() => onDisk(`db/${created}`)).toMatch(/ALTER TABLE (public\.)?events /);
  await eventually(errorCount).toBe(0);
});

test('completion works in a half-typed statement', async () => {
  await editor.page.keyboard.press('Control+End');
  await editor.page.keyboard.type('\nALTER PUBLICATION orders_');
  await editor.page.locator('.suggest-widget .monaco-list-row', { hasText: 'orders_1' }).waitFor();
  await editor.screenshot('language-completion');
  await editor.page.keyboard.press('Tab');
  await editor.page.keyboard.type(' OWNER TO postgres;');
  await eventually(() => editor.visibleText()).toContain('ALTER PUBLICATION orders_0 OWNER TO postgres;');
});

test('the split command lists each table once, and refuses before it asks for the ways', async () => {
  editor.writeFile('db/005_again.sql', 'CREATE PUBLICATION again FOR TABLE events;\n');
  await editor.page.getByRole('treeitem', { name: /^again/ }).waitFor();
  await editor.command('Replint: Split a Table');
  const labels = editor.page.locator('.quick-input-list .label-name');
  await eventually(() => labels.allInnerTexts()).toEqual(['orders', 'events']);
  await editor.pick('events');
  await editor.toast('Add the CREATE SUBSCRIPTION').waitFor();
  rmSync(join(editor.folder, 'db/005_again.sql'));
  await editor.page.getByRole('treeitem', { name: /^again/ }).waitFor({ state: 'detached' });
});

test('the split command asks which of two nodes subscribes, and opens its script', async () => {
  const node = (name: string) =>
    `-- replint-node ${name}\nCREATE SUBSCRIPTION ${name} CONNECTION 'host=shop' PUBLICATION ${name};\n`;
  editor.writeFile('db/005_nodes.sql', node('archive') + node('reports'));
  await editor.page
    .getByRole('treeitem', { name: /^reports/ })
    .first()
    .waitFor();
  await editor.command('Replint: Split a Table');
  await editor.pick('events');
  await editor.page.getByPlaceholder('Which node subscribes').waitFor();
  await editor.screenshot('language-split-node');
  await editor.pick('reports');
  await editor.answer('how many subscriptions', '2');
  await editor.activeTab('Untitled').waitFor();
  await eventually(() => editor.visibleText()).toMatch(/events[^]*reports/);
  rmSync(join(editor.folder, 'db/005_nodes.sql'));
});

test('an untitled buffer is reviewed, and settings apply without a restart', async () => {
  await editor.command('Replint: Open Example SQL');
  await eventually(() => editor.squiggles('error').count()).toBe(2);
  editor.writeFile('.vscode/settings.json', '{ "replint.rules": { "filter-abs-overflow": "off" } }');
  await eventually(() => editor.squiggles('error').count()).toBe(0);
});
