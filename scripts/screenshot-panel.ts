// Retakes the panel's picture, in a real VS Code against real servers. Other themes and widths go to test-output/.
import { setTimeout as sleep } from 'node:timers/promises';
import { addConnection, press, runOn, showStream, verdict } from '../test/e2e/panel-steps';
import { Lab } from '../test/live/lab';
import { STATES } from '../test/live/states';
import { Editor } from '../test/support/editor';

const WIDE = { width: 1200, height: 1000 };
const NARROW = { width: 460, height: 1700 };
const MIGRATION = `CREATE TABLE orders (id bigserial PRIMARY KEY, note text);
CREATE PUBLICATION orders_pub FOR TABLE orders;
ALTER TABLE orders REPLICA IDENTITY FULL;
`;

async function photograph(editor: Editor, lab: Lab) {
  const { publisher, subscriber } = lab.targets();
  await editor.statusItem().waitFor();
  await addConnection(editor, 'shop', publisher.text.replace('@', ':unused@'), subscriber.text);
  await editor.command('Notifications: Clear All Notifications');
  await editor.command('View: Close Primary Side Bar');
  await STATES.healthy(lab, 'customers');
  await STATES.healthy(lab, 'products');
  await runOn(editor, 'Watch Connection', 'shop');
  await STATES['apply-seq-scan'](lab, 'orders');
  await showStream(editor, 'orders_sub');
  await verdict(editor, 'apply-seq-scan').waitFor();
  await press(editor, 'Audit');
  await editor.webview().getByText('From the catalogs').waitFor();
  await editor.webview().getByRole('heading', { name: 'shop' }).click();
  await sleep(25_000);
  await editor.page.screenshot({ path: 'docs/images/panel.png' });

  await press(editor, 'Pause');
  await lab.reset();
  for (const theme of ['Light Modern', 'Dark High Contrast', 'Dark Modern'] as const) {
    await editor.theme(theme);
    for (const size of [NARROW, WIDE]) {
      await editor.page.setViewportSize(size);
      await sleep(1500);
      await editor.screenshot(`panel ${theme} ${size.width}`);
    }
  }
}

async function main() {
  const lab = await Lab.start({ settings: { max_slot_wal_keep_size: '10GB' } });
  try {
    const files = { 'migrations/004_orders.sql': MIGRATION };
    const settings = { 'remote.autoForwardPorts': false };
    const editor = await Editor.start({ files, open: 'migrations/004_orders.sql', viewport: WIDE, settings });
    await photograph(editor, lab).finally(() => editor.stop());
  } finally {
    await lab.stop();
  }
}

void main();
