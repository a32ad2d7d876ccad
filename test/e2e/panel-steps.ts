import type { Editor } from '../support/editor';

/** Gives the subscriber's password at its own prompt. The publisher's URL must hold one. */
export async function addConnection(
  editor: Editor,
  name: string,
  publisher: string,
  subscriber: string,
  password = '',
) {
  await editor.command('Replint: Add Connection');
  await editor.answer("The publisher's URL", publisher);
  await editor.answer("The subscriber's URL", subscriber);
  await editor.answer("The subscriber's password", password);
  await editor.answer('A name for this connection', name);
  await editor.toast(`Saved ${name}`).waitFor();
}

export async function runOn(editor: Editor, command: string, connection: string) {
  await editor.command(`Replint: ${command}`);
  await editor.page.getByPlaceholder('Choose a connection').waitFor();
  await editor.pick(connection);
}

export function verdict(editor: Editor, id: string) {
  return editor.webview().locator('.verdict code', { hasText: id });
}

export async function showStream(editor: Editor, name: string) {
  await editor.webview().getByRole('option', { name }).click();
}

export async function press(editor: Editor, button: string | RegExp) {
  await editor.webview().getByRole('button', { name: button, exact: true }).first().click();
}

/** The numbered steps that are unfolded. */
export function steps(editor: Editor) {
  return editor.webview().locator('ol.steps > li:visible');
}
