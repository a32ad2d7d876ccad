import { expect, onTestFinished, test } from 'vitest';
import { CONNECTOR_CLASS } from '../../server/src/project/consumers/recognise';
import { Editor } from '../support/editor';

// VS Code asks for the language JSON in every window, so that cannot be what wakes the extension.
test('a JSON config of any name is reviewed when it is the first file to open, against a Rails history', async () => {
  const config = { 'connector.class': CONNECTOR_CLASS, 'table.include.list': 'public.songs,public.tunes' };
  const editor = await Editor.start({
    copyOf: 'test/projects/code/rails-join-table',
    files: { 'ops/music.json': JSON.stringify(config, null, 2) },
    open: 'ops/music.json',
  });
  onTestFinished(() => editor.stop());
  await expect.poll(() => editor.squiggles('warning').count(), { timeout: 60_000 }).toBe(1);
  await editor.goTo(3, 45);
  await editor.hover('consumer-table-unknown');
  await editor.screenshot('activation-json');
});
