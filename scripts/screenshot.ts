// Retakes the README's picture, in a real VS Code with the packaged extension.
import { Editor } from '../test/support/editor';

async function main() {
  const editor = await Editor.start({
    copyOf: 'examples/shop',
    open: 'db/migrations/003_split_orders.sql',
    viewport: { width: 1200, height: 620 },
    settings: {
      'breadcrumbs.enabled': false,
      'editor.hover.above': false,
      'editor.lightbulb.enabled': 'off',
      'workbench.tree.indent': 12,
    },
  });
  try {
    await editor.squiggles('error').first().waitFor();
    await editor.command('Replint: Focus on Replication View');
    await editor.page
      .getByRole('treeitem', { name: /^orders_0/ })
      .first()
      .waitFor();
    await editor
      .squiggles('error')
      .first()
      .hover({ force: true, position: { x: 10, y: 8 } });
    await editor.page.locator('.monaco-hover:visible', { hasText: 'Quick Fix' }).waitFor();
    await editor.page.screenshot({ path: 'docs/images/editor.png' });
  } finally {
    await editor.stop();
  }
}

void main();
