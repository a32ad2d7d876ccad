import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { readRecording } from '../../server/src/diagnosis/recording';
import { Lab } from '../live/lab';
import { STATES } from '../live/states';
import { Editor } from '../support/editor';
import { waitUntil } from '../support/postgres';
import { versionWithFilters } from '../support/postgres-binaries';
import { addConnection, press, runOn, showStream, steps, verdict } from './panel-steps';

// The tests follow one user through one session, so each builds on those before it.

const PASSWORD = 'correct-horse-7-staple';
const MARKUP = '<img src=x onerror=alert(1)>[a](command:b)';
const PATIENTLY = { timeout: 30_000 };
const MIGRATION = `CREATE TABLE orders (id bigserial PRIMARY KEY, note text);
ALTER TABLE orders REPLICA IDENTITY FULL;
CREATE PUBLICATION orders_pub FOR TABLE orders;
`;

let lab: Lab;
let editor: Editor;

const panel = () => editor.webview();
const sides = () => [lab.publisher, lab.subscriber];
const clipboard = () => editor.page.evaluate(() => navigator.clipboard.readText());
const showPanel = () => editor.statusItem().click();
const waitForText = (text: string) =>
  waitUntil(`the editor shows ${text}`, async () => (await editor.visibleText()).includes(text));

async function sessions(): Promise<number[]> {
  const query = `SELECT FROM pg_stat_activity WHERE usename = 'watcher'`;
  return Promise.all(sides().map(async (cluster) => (await cluster.query(query)).length));
}

const waitForSessions = (count: number) =>
  waitUntil(`each server has ${count} sessions`, async () => (await sessions()).every((each) => each === count));

async function answerFileDialog(path: string): Promise<void> {
  await editor.page.getByRole('option', { name: 'migrations', exact: true }).waitFor();
  await editor.fillInput(path);
  await editor.acceptInput();
}

async function openFix(rule: string, title: RegExp): Promise<void> {
  await showPanel();
  await press(editor, rule);
  await editor.shownFile('shop.sql').waitFor();
  // A hover shows only the findings that have arrived, and closes when a lens moves the text.
  const lens = editor.page.locator('.codelens-decoration a:visible', { hasText: title }).first();
  await lens.waitFor();
  await editor.page.locator('.view-overlays > div:has(.selected-text) .squiggly-warning').first().waitFor();
  await editor.hover(rule);
  await editor.page.keyboard.press('Escape');
  await editor.screenshot('panel-audit');
  await lens.click();
}

async function startServers(): Promise<void> {
  // A split needs row filters.
  lab = await Lab.start({ version: versionWithFilters(), settings: { wal_sender_timeout: 0 } });
  for (const cluster of sides()) {
    const rules = join(cluster.data, 'pg_hba.conf');
    writeFileSync(rules, `host all watcher 127.0.0.1/32 scram-sha-256\n${readFileSync(rules, 'utf8')}`);
    await cluster.query(`CREATE ROLE watcher LOGIN PASSWORD '${PASSWORD}' IN ROLE pg_monitor; SELECT pg_reload_conf()`);
  }
  const name = pg.escapeIdentifier(MARKUP);
  for (const cluster of sides()) await cluster.query(`CREATE TABLE ${name} (id int PRIMARY KEY)`);
  await lab.publisher.query(`CREATE PUBLICATION odd FOR TABLE ${name}`);
  await lab.subscriber.query(`CREATE SUBSCRIPTION ${name} CONNECTION '${lab.publisher.conninfo()}'
    PUBLICATION odd WITH (slot_name = odd, copy_data = false)`);
  await (await lab.session(lab.subscriber)).query(`BEGIN; LOCK TABLE ${name} IN SHARE MODE`);
  await lab.publisher.query(`INSERT INTO ${name} VALUES (1)`);
}

beforeAll(async () => {
  await startServers();
  editor = await Editor.start({
    files: { 'migrations/001_orders.sql': MIGRATION },
    open: 'migrations/001_orders.sql',
    restricted: true,
    settings: { 'window.dialogStyle': 'custom', 'remote.autoForwardPorts': false },
  });
  await editor.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
});

afterEach(async ({ task }) => {
  if (task.result?.state === 'fail') await editor.screenshot(`panel-failed-${task.id}`);
});

afterAll(async () => {
  await Promise.all([editor?.stop(), lab?.stop()]);
});

test('in Restricted Mode the panel offers no connection, and plays the example', async () => {
  await showPanel();
  await panel().getByText('connects to no server in Restricted Mode').waitFor();
  expect(await panel().getByRole('button', { name: 'Add Connection' }).count()).toBe(0);

  await press(editor, 'Open Example Recording');
  await verdict(editor, 'walsender-error').waitFor();
  expect(await panel().locator('.pipeline [aria-current] b').textContent()).toBe('Decode');
});

test('the keyboard moves through the streams and through the recording', async () => {
  await panel().getByRole('listbox').press('ArrowDown');
  await verdict(editor, 'apply-blocked').waitFor();
  await editor.page.keyboard.press('End');
  await verdict(editor, 'healthy').waitFor();
  await panel().getByRole('slider').press('Home');
  await verdict(editor, 'unknown').waitFor();
});

test('a new connection stays closed until it is watched, and a wrong password is named', async () => {
  await editor.command('Manage Workspace Trust');
  await editor.page
    .getByRole('button', { name: /^Trust\b/ })
    .first()
    .click();
  await editor.page.getByText('You trust this folder').waitFor();
  await editor.page.keyboard.press('Escape');

  const [publisher, subscriber] = sides().map((cluster) => cluster.url('postgres', 'watcher'));
  await addConnection(editor, 'shop', publisher.replace('@', `:${PASSWORD}@`), subscriber, 'wrong');
  expect(lab.subscriber.log()).not.toContain('watcher');
  expect(await sessions()).toEqual([0, 0]);

  await editor.toast('Saved shop').getByRole('button', { name: 'Watch' }).click();
  expect(await panel().getByRole('alert').textContent()).toMatch(/subscriber.*password/);
});

test('with the password mended, the same panel gives a real verdict in which names stay text', async () => {
  await press(editor, 'Edit Connection');
  await editor.pick("Subscriber's password");
  await editor.answer("The subscriber's password", PASSWORD);

  await verdict(editor, 'apply-blocked').waitFor();
  expect(await panel().locator('.summary').textContent()).toContain(MARKUP);
  expect(await panel().locator('.streams .name').textContent()).toBe(MARKUP);
  expect(await panel().locator('img, a').count()).toBe(0);
  expect(await sessions()).toEqual([1, 1]);
  await editor.page.locator('.statusbar-item', { hasText: 'Replint: Apply blocked' }).waitFor();
});

test('an empty password box keeps the password, and an edited string keeps it and the history', async () => {
  await runOn(editor, 'Edit Connection', 'shop');
  await editor.pick("Subscriber's password");
  await editor.answer('keep the saved one', '');
  await runOn(editor, 'Edit Connection', 'shop');
  await editor.pick(/^Subscriber(?!'s)/);
  await editor.answer("The subscriber's URL", 'postgresql://watcher@127.0.0.1:99999/postgres');
  await editor.answer(/port/, `${lab.subscriber.url('postgres', 'watcher')}?sslmode=requir`);
  await editor.answer(/sslmode/, `${lab.subscriber.url('postgres', 'watcher')}?application_name=edited`);
  await editor.pick('Keep the saved password');
  const edited = `SELECT FROM pg_stat_activity WHERE application_name = 'edited'`;
  await waitUntil('the panel logs in anew', async () => (await lab.subscriber.query(edited)).length);
});

test('a step and the whole report can be copied', async () => {
  await verdict(editor, 'apply-blocked').waitFor();
  const step = steps(editor).filter({ hasText: 'pg_terminate_backend' });
  await step.getByRole('button', { name: 'Copy step 1' }).click();
  await expect.poll(clipboard, PATIENTLY).toContain('pg_terminate_backend');
  await editor.screenshot('panel-steps');
  await press(editor, 'Copy as Markdown');
  await expect.poll(clipboard, PATIENTLY).toContain('apply-blocked');
});

test('a scanned table links to its migration, and a pause closes the connections', async () => {
  await STATES['apply-seq-scan'](lab, 'orders');
  await showStream(editor, 'orders_sub');
  await verdict(editor, 'apply-seq-scan').waitFor();
  await press(editor, 'Pause');
  await waitForSessions(0);
  await lab.subscriber.query('ALTER SUBSCRIPTION orders_sub DISABLE');
  await waitUntil('the slot is inactive', async () => !(await lab.slot('orders'))!.active);

  await press(editor, 'migrations/001_orders.sql:2');
  await editor.activeTab('001_orders.sql').waitFor();
  await editor.page.locator('.statusbar-item', { hasText: 'Ln 2,' }).waitFor();
});

test("an audit's findings stand beside the verdict, and their fixes open as steps", async () => {
  await showPanel();
  await press(editor, 'Audit');
  await panel().getByRole('button', { name: 'identity-full-no-index' }).waitFor();
  await editor.screenshot('panel');

  await openFix('identity-full-no-index', /^Fix:.*(key|index)/i);
  await steps(editor)
    .filter({ hasText: /INDEX|PRIMARY KEY/ })
    .first()
    .waitFor();

  // Only the server shows this one.
  await openFix('slot-inactive', /^Fix:.Enable/);
  await steps(editor).filter({ hasText: 'ALTER SUBSCRIPTION orders_sub ENABLE' }).waitFor();
  await press(editor, 'Open as script');
  await waitForText('This is not subscriber');
});

test('drift is listed, and the migration that records it leaves none', async () => {
  await runOn(editor, 'Show Drift', 'shop');
  await editor.page.locator('.quick-input-list .monaco-list-row', { hasText: 'publication odd' }).first().waitFor();
  await editor.screenshot('panel-drift');
  await editor.pick('Write the migration');
  await editor.activeTab(/002_.*drift\.sql/).waitFor();
  await waitForText('CREATE PUBLICATION odd');

  await runOn(editor, 'Show Drift', 'shop');
  await panel().getByText('No drift in the publications').waitFor();
  await editor.screenshot('panel-no-drift');
});

test('verify can be cancelled, and never calls an unread table equal', async () => {
  await lab.stream('stock', {
    onPublisher: 'GRANT SELECT ON stock TO watcher',
    onSubscriber: 'GRANT SELECT ON stock TO watcher',
  });
  await lab.publisher.query("INSERT INTO stock VALUES (1, 'a'), (2, 'b')");
  await waitUntil('the rows arrive', async () => (await lab.subscriber.query('SELECT FROM stock')).length === 2);
  await lab.subscriber.query('DELETE FROM stock WHERE id = 2');
  const holder = await lab.session(lab.subscriber);
  // The lock holds up the next row, so verify keeps waiting for the subscriber to catch up.
  await holder.query('BEGIN; LOCK stock IN SHARE MODE');
  await lab.publisher.query("INSERT INTO stock VALUES (3, 'c')");
  await runOn(editor, 'Verify Rows', 'shop');
  await editor.answer('Which tables', 'stock');
  await editor.toast('Comparing').getByRole('button', { name: 'Cancel' }).click();
  await panel().getByText('Cancelled. 1 of 1 table could not be compared').waitFor();
  await holder.query('ROLLBACK');
});

test('verify names the rows that differ, with steps', async () => {
  await press(editor, 'Verify Again');
  await editor.answer('Which tables', 'stock, orders');
  await panel().getByText('The rows differ in 1 of 2 tables').waitFor();
  await steps(editor).first().waitFor();
  expect(await editor.page.locator('.tab', { hasText: 'Verify shop' }).count()).toBe(1);
  await editor.screenshot('panel-verify');
});

test('the cutover gate is shut, and says what it checked', async () => {
  await runOn(editor, 'Check Cutover', 'shop');
  await panel().getByText('The subscriber cannot take over yet').waitFor();
  await panel()
    .getByText(/^Not met: Writes have stopped/)
    .waitFor();
  expect(await panel().getByRole('region', { name: 'The switch' }).count()).toBe(0);
  await editor.screenshot('panel-cutover');
});

test('apply-cpu plans a split on the servers, for a table that is in no file', async () => {
  await showPanel();
  await press(editor, 'Resume');
  await STATES['apply-cpu'](lab, 'events');
  await showStream(editor, 'events_sub');
  await verdict(editor, 'apply-cpu').waitFor();
  await panel().getByText('The busiest table is public.events').waitFor();
  await press(editor, 'Plan a Split…');
  await editor.answer('Over how many subscriptions', '2');
  await lab.subscriber.query('ALTER SUBSCRIPTION events_sub DISABLE');

  await panel().getByText('events over 2 subscriptions').waitFor();
  await editor.screenshot('panel-split');
});

test('streams that one filter stops stand together', async () => {
  await showPanel();
  for (const cluster of sides()) await cluster.query('CREATE TABLE parts (id bigint PRIMARY KEY)');
  for (const way of [0, 1]) {
    await lab.publisher.query(`CREATE PUBLICATION parts_${way} FOR TABLE parts WHERE (abs(hashint8(id)) % 2 = ${way})`);
    await lab.subscriber.query(`CREATE SUBSCRIPTION parts_${way} CONNECTION '${lab.publisher.conninfo()}'
      PUBLICATION parts_${way} WITH (copy_data = false)`);
  }
  await lab.publisher.query('INSERT INTO parts VALUES (963809240)');
  await panel().getByRole('group', { name: '2 streams, one cause' }).getByRole('option', { name: 'parts_0' }).click();
  await panel().getByText('The same cause holds up parts_1').waitFor();
  await editor.screenshot('panel-shared-cause');
});

test('a dead physical slot is drawn against the limit', async () => {
  await lab.configure(lab.publisher, 'max_slot_wal_keep_size', '512MB');
  await lab.publisher.query(`SELECT pg_create_physical_replication_slot('old_standby', true)`);
  await lab.publisher.query('INSERT INTO stock SELECT generate_series(10, 20); SELECT pg_switch_wal()');
  const holder = panel().locator('.holders li.troubled', { hasText: 'Physical slot old_standby' });
  await holder.locator('.limit').waitFor();
  await holder.getByText(/nothing reads it · .* left/).waitFor();
  await panel().getByText('Limit for slots: 512 MB').waitFor();
  await panel().getByRole('heading', { name: 'shop' }).scrollIntoViewIfNeeded();
  await editor.screenshot('panel-wal');
  await lab.publisher.query(`SELECT pg_drop_replication_slot('old_standby')`);
});

test('swapped sides get a notice in a panel of their own, until they are swapped back', async () => {
  const [publisher, subscriber] = sides().map((cluster) => cluster.url());
  await addConnection(editor, 'mixed', subscriber.replace('@', ':unused@'), publisher);
  await editor.toast('Saved mixed').getByRole('button', { name: 'Watch' }).click();
  await editor.activeTab('Replint: mixed').waitFor();
  const notice = panel().locator('.notice', { hasText: 'swapped' });
  await notice.waitFor();
  await editor.screenshot('panel-swapped');
  await press(editor, 'Edit Connection');
  await editor.pick('Swap the sides');
  await notice.waitFor({ state: 'detached' });
  await editor.activeTab('Replint: mixed').getByRole('button', { name: /Close/ }).click();
});

test('a restart leaves a gap, and a watch that starts meanwhile shows the subscriber and keeps trying', async () => {
  await showPanel();
  await lab.publisher.halt('immediate');
  try {
    await panel().getByRole('alert').getByText('No samples from the publisher').waitFor();
    await panel().getByRole('region', { name: 'Lag' }).getByText('no sample').waitFor();
    await editor.screenshot('panel-publisher-down');
    await runOn(editor, 'Watch Connection', 'mixed');
    await editor.activeTab('Replint: mixed').waitFor();
    await panel().getByRole('heading', { name: 'mixed' }).waitFor();
    await panel().getByRole('option', { name: 'stock_sub' }).waitFor();
    await editor.screenshot('panel-started-while-down');
  } finally {
    await lab.publisher.boot();
  }
  await panel().getByRole('alert').waitFor({ state: 'detached' });
  await runOn(editor, 'Remove Connection', 'mixed');
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
  await editor.page.locator('.tab', { hasText: 'Replint: mixed' }).waitFor({ state: 'detached' });
  await showPanel();
  await waitForSessions(1);
});

test('closing the panel stops the sampling, and its recording opens from the Explorer', async () => {
  const path = join(editor.folder, 'shop.replint-recording');
  await showStream(editor, MARKUP);
  await verdict(editor, 'apply-blocked').waitFor();
  await press(editor, 'Save Recording');
  await answerFileDialog(path);
  await editor.toast(/Saved \d+ samples to shop/).waitFor();

  await editor.activeTab('Replint: shop').getByRole('button', { name: /Close/ }).click();
  await waitForSessions(0);
  await sleep(2000);
  expect(await sessions()).toEqual([0, 0]);
  // The first samples are from before every edit of the connection.
  expect(readRecording(readFileSync(path, 'utf8')).samples[0].problems?.subscriber).toContain('password');

  await editor.page.getByRole('treeitem', { name: 'shop.replint-recording' }).click();
  await panel().getByRole('heading', { name: 'shop.replint-recording' }).waitFor();
  await showStream(editor, MARKUP);
  await verdict(editor, 'apply-blocked').waitFor();
});

test('the connection can be tested and removed, and its password was never in the clear', async () => {
  await runOn(editor, 'Test Connection', 'shop');
  await editor.toast(`The publisher answers: watcher@127.0.0.1:${lab.publisher.port}`).waitFor();

  const files = readdirSync(dirname(editor.folder), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  expect(files.filter((path) => path.startsWith(editor.server.userData)).length).toBeGreaterThan(5);
  expect(files.filter((path) => readFileSync(path).includes(PASSWORD))).toEqual([]);
  // code-server keeps an extension's global state in the browser.
  const browserState = () => editor.page.context().storageState({ indexedDB: true }).then(JSON.stringify);
  await expect.poll(browserState, PATIENTLY).toContain(lab.publisher.url('postgres', 'watcher'));
  expect(await browserState()).not.toContain(PASSWORD);

  await runOn(editor, 'Remove Connection', 'shop');
  await editor.page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
  await editor.command('Replint: Watch Connection');
  await editor.page.locator('.quick-input-message', { hasText: "The publisher's URL" }).waitFor();
});
