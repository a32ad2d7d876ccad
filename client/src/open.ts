import { commands, Location, Position, Range, Uri, window, workspace } from 'vscode';
import type { Location as ProtocolLocation, Position as ProtocolPosition } from 'vscode-languageclient';

export async function openSql(content: string): Promise<void> {
  await window.showTextDocument(await workspace.openTextDocument({ language: 'sql', content }), { preview: false });
}

/** Goes to a lone location, and peeks at several. */
export async function showLocations(found: readonly ProtocolLocation[], at?: ProtocolPosition): Promise<void> {
  const locations = found.map(
    ({ uri, range: { start, end } }) =>
      new Location(Uri.parse(uri), new Range(start.line, start.character, end.line, end.character)),
  );
  const [first] = locations;
  const editor = window.activeTextEditor;
  if (locations.length > 1 && editor) {
    await commands.executeCommand(
      'editor.action.showReferences',
      editor.document.uri,
      at ? new Position(at.line, at.character) : editor.selection.active,
      locations,
    );
  } else if (first) await window.showTextDocument(first.uri, { selection: first.range });
}
