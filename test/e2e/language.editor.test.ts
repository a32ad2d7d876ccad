import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { ADD_KEY, CONNECTOR_YAML, DEPLOYING, FIRST, KEYED, NEW_MIGRATION, SECOND, SPLIT } from '../lsp/sql';
import { Editor } from '../support/editor';
import { press, steps } from './panel-steps';

const EVENTS = 'db/003_events.sql';
const CLINIC_TABLES = 'clinic/db/001_clinic.sql';
const CLINIC_CONNECTOR = 'clinic/cdc/shop.yaml';

let editor: Editor;
const eventually = <Value>(read: () => Value) => expect.poll(read, { timeout: 60_000 });
const onDisk = (path: string) => readFileSync(join(editor.folder, path), 'utf8');
const errorCount = () => editor.page.locator('[id="status.problems"]').innerText().then(Number.parseInt);

// The tests share one editor, and each goes on where the last one ended. It is in Restricted Mode throughout.
beforeAll(async () => {
  editor = await Editor.start({
    restricted: true,
    open: 'src/app.ts',
    files: {
      'package.json': '{}',
      'app/models.py': '',
      'lib/app.rb': '',
      'src/app.ts': 'export const up = 1;\n',
      'settings.yaml': '',
      '.github/workflows/changelog.yml': 'on: push\n',
    },
  });
});
afterEach(async ({ task }) => {
  await editor.screenshot(`language-${task.name.replace(/\W+/g, '-')}`);
  // A webview passes a key on later, when it would close what the next test has opened.
  const isInWebview = await editor.page.evaluate(() => document.activeElement?.tagName === 'IFRAME');
  if (!isInWebview) await editor.page.keyboard.press('Escape');
});
afterAll(() => editor?.stop());

test('the extension sleeps in a project without migrations, and an unrelated YAML file starts nothing', async () => {
  const logs = join(editor.server.userData, 'logs');
  const activations = () =>
    readdirSync(logs, { recursive: true, encoding: 'utf8' })
      .filter((path) => path.endsWith('remoteexthost.log'))
      .map((path) => readFileSync(join(logs, path), 'utf8'))
      .join('');
  await eventually(activations).toContain('onStartupFinished');
  expect(activations()).not.toContain('_doActivateExtension replint.replint');
  await editor.openFile('settings.yaml');
  await eventually(activations).toContain('_doActivateExtension replint.replint');
  await editor.goTo(1, 1);
  await editor.page.keyboard.insertText('draft: true\n');
  await eventually(() => onDisk('settings.yaml')).toBe('draft: true\n');
  expect(await editor.statusItem().count()).toBe(0);
});

test("a connector's class starts the review as soon as it is typed", async () => {
  editor.writeFile(FIRST, `${KEYED}CREATE TABLE events (id bigint NOT NULL);\n`);
  editor.writeFile(SECOND, SPLIT);
  editor.writeFile(EVENTS, 'CREATE PUBLICATION feed FOR TABLE events;\n');
  await editor.page.keyboard.insertText(CONNECTOR_YAML.split('\n')[0]);
  await editor.statusItem().waitFor();
  await eventually(errorCount).toBe(3);
  await editor.page.keyboard.press('Control+A');
  await editor.page.keyboard.press('Delete');
  await eventually(() => onDisk('settings.yaml')).toBe('');
  await editor.openFile(SECOND);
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

test("a fix's steps are a numbered list, which opens as a script", async () => {
  await editor.openFile(EVENTS);
  await editor.goTo(1, 36);
  await editor.quickFix('Show the steps');
  await steps(editor).first().waitFor();
  await editor.screenshot('language-steps');
  await press(editor, 'Open as script');
  await editor.activeTab('Untitled').waitFor();
  await eventually(() => editor.visibleText()).toContain('ON_ERROR_STOP');
  await editor.command('View: Revert and Close Editor');
});

test('a fix can be a new migration', async () => {
  await editor.openFile(EVENTS);
  await editor.goTo(1, 36);
  await editor.quickFix('New migration');
  await editor.activeTab(/004_/).waitFor();
  const created = readdirSync(join(editor.folder, 'db')).find((name) => name.startsWith('004_'));
  await editor.shownFile(`db/${created}`).waitFor();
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

test('Enter makes a new line after a space, a parenthesis, a comma and a whole name', async () => {
  const lines = ['CREATE PUBLICATION typed FOR TABLE ', 'orders (', 'id,', 'total), events', ';'];
  await editor.page.keyboard.press('Control+End');
  for (const line of lines) {
    await editor.page.keyboard.press('Enter');
    await editor.page.keyboard.type(line, { delay: 30 });
  }
  const typed = async () => (await editor.visibleText()).split('\n').map((line) => line.trim());
  await eventually(typed).toEqual(expect.arrayContaining(lines.map((line) => line.trim())));
});

test('a .psql file is SQL, and once deleted stays without findings through a restart', async () => {
  editor.writeFile('lone/script.psql', 'CREATE TABLE t (a int);\nCREATE PUBLICATION p FOR TABLE t;\n');
  await editor.openFile('lone/script.psql');
  await editor.page.locator('[id="status.editor.mode"]', { hasText: 'SQL' }).waitFor();
  await eventually(errorCount).toBe(1);
  rmSync(join(editor.folder, 'lone/script.psql'));
  await eventually(errorCount).toBe(0);
  await editor.command('Replint: Restart Language Server');
  // Two errors from the new server show that it has had its say.
  editor.writeFile('other/script.sql', KEYED + SPLIT);
  await eventually(errorCount).toBe(2);
  rmSync(join(editor.folder, 'other'), { recursive: true });
  await eventually(errorCount).toBe(0);
});

test('the split command lists each table once, and a refusal has a next step', async () => {
  await editor.command('Replint: Split a Table');
  const labels = editor.page.locator('.quick-input-list .label-name');
  await eventually(() => labels.allInnerTexts()).toEqual(['orders', 'events', 'Another table…']);
  await editor.pick('Another table');
  await editor.answer('Which table', 'invoices');
  await editor.page.getByRole('button', { name: 'Plan from Live Servers' }).waitFor();
  await editor.screenshot('language-split-refused');
  await editor.command('Notifications: Clear All Notifications');
});

test('the split command asks for what the files lack, and shows its steps and their undo', async () => {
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
  await editor.pick('reports');
  await editor.page.getByPlaceholder('Which publication').waitFor();
  await editor.pick('feed');
  await editor.answer('Which subscription', '');
  await editor.answer('How does the subscriber reach', 'host=shop');
  await editor.answer('how many subscriptions', '2');
  await editor.webview().getByText('Spreads events over 2 subscriptions').waitFor();
  await steps(editor).filter({ hasText: 'Run on reports' }).first().waitFor();
  await editor.webview().getByRole('region', { name: 'Undo' }).waitFor();
  rmSync(join(editor.folder, 'db/005_nodes.sql'));
});

test("a new migration's lens opens its plan, whose button writes the subscriber's file", async () => {
  for (const [path, text] of Object.entries(DEPLOYING)) editor.writeFile(path, text);
  await editor.openFile(NEW_MIGRATION);
  await editor.page.locator('.codelens-decoration a:visible', { hasText: 'Plan the deploy' }).click();
  await steps(editor).filter({ hasText: 'Run on reports' }).filter({ hasText: 'tier' }).first().waitFor();
  await editor.screenshot('language-plan');
  await press(editor, "Write the subscriber's files");
  await editor.activeTab('002_tier.sql').waitFor();
  expect(onDisk('shop/reports/002_tier.sql')).toContain('tier');
});

test('a migration in code is reviewed as it is typed', async () => {
  const path = 'rails/db/migrate/20240101000000_publish.rb';
  const calls = "create_table :tags, id: false\nexecute 'CREATE PUBLICATION p FOR TABLE tags'";
  editor.writeFile(path, `class Publish < ActiveRecord::Migration[7.1]\ndef up\n${calls}\nend\nend\n`);
  await editor.openFile(path);
  await eventually(() => editor.squiggles('error').count()).toBe(1);
  await editor.goTo(4, 42);
  await editor.hover('fails on the publisher');
  await editor.screenshot('language-ruby');
  await editor.goTo(4, 1);
  await editor.page.keyboard.type('#');
  await eventually(() => editor.squiggles('error').count()).toBe(0);
});

test("a rename in a migration flags a connector's list, and the fix takes the new name", async () => {
  editor.writeFile(CLINIC_TABLES, `${KEYED}CREATE TABLE visits (id int PRIMARY KEY);\n`);
  editor.writeFile(CLINIC_CONNECTOR, CONNECTOR_YAML);
  await editor.openFile(CLINIC_TABLES);
  await editor.page.locator('.codelens-decoration a:visible', { hasText: 'connector shop' }).waitFor();
  await editor.goTo(3, 1);
  await editor.page.keyboard.insertText('ALTER TABLE orders RENAME TO sales;');
  await editor.openFile(CLINIC_CONNECTOR);
  await eventually(() => editor.squiggles('warning').count()).toBe(1);
  await editor.goTo(5, 30);
  await editor.hover('consumer-table-unknown');
  await editor.screenshot('language-connector-finding');
  await editor.page.keyboard.press('Escape');
  expect(await editor.quickFix('public.sales')).toContainEqual(expect.stringContaining('Suppress'));
  await eventually(() => editor.visibleText()).toContain('table.include.list: public.sales');
  await eventually(() => editor.squiggles('warning').count()).toBe(0);
});

test("a connector's keys have hovers, and its list has completion and definitions", async () => {
  await editor.goTo(4, 3);
  await editor.hover('CREATE PUBLICATION dbz_publication FOR TABLE public.sales');
  await editor.screenshot('language-connector-hover');
  await editor.page.keyboard.press('Escape');
  await editor.goTo(5, 33);
  await editor.page.keyboard.type(',public.');
  await editor.page.locator('.suggest-widget .monaco-list-row.focused', { hasText: 'public.visits' }).waitFor();
  await editor.screenshot('language-connector-completion');
  await editor.page.keyboard.press('Tab');
  await eventually(() => editor.visibleText()).toContain('public.sales,public.visits');
  await editor.page.keyboard.press('F12');
  await editor.shownFile(CLINIC_TABLES).waitFor();
  await editor.page.locator('.statusbar-item', { hasText: 'Ln 2,' }).waitFor();
});

test('the tree shows the connector, and jumps to its config', async () => {
  await editor.page.getByRole('treeitem', { name: /^shop .*dbz_publication/ }).click();
  await editor.shownFile(CLINIC_CONNECTOR).waitFor();
});

test('an untitled buffer is reviewed, and settings apply without a restart', async () => {
  await editor.command('Replint: Open Example SQL');
  await eventually(() => editor.squiggles('error').count()).toBe(2);
  editor.writeFile('.vscode/settings.json', '{ "replint.rules": { "filter-abs-overflow": "off" } }');
  await eventually(() => editor.squiggles('error').count()).toBe(0);
});
