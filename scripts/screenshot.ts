// Retakes the README's picture, in a real VS Code with the packaged extension.
import { Editor } from '../test/support/editor';

async function main() {
  const editor = await Editor.start({
    copyOf: 'examples/shop',
    open: 'db/migrations/003_split_orders.sql',
    viewport: { width: 1200, height: 560 },
    settings: {
      'breadcrumbs.enabled': false,
      'editor.hover.above': false,
      'editor.lightbulb.enabled': 'off',
      'workbench.tree.indent': 12,
    },
  });
  try {
    const { page } = editor;
    await editor.squiggles('error').first().waitFor();
    await editor.command('Replint: Focus on Replication View');
    await page.getByRole('button', { name: 'Connections Section' }).click();
    await page
      .getByRole('treeitem', { name: /^orders_3/ })
      .last()
      .waitFor();
    await editor.goTo(4, 11);
    const hover = await editor.hover('Quick Fix');
    // Drag its lower edge down until all the text shows.
    const { x, y, width, height } = (await hover.boundingBox())!;
    await page.mouse.move(x + width / 2, y + height);
    await page.mouse.down();
    await page.mouse.move(x + width / 2, y + height + 180, { steps: 4 });
    await page.mouse.up();
    await page.screenshot({ path: 'docs/images/editor.png' });
  } finally {
    await editor.stop();
  }
}

void main();
