import { homedir } from 'node:os';
import { posix } from 'node:path';
import { commands, Uri, window, workspace } from 'vscode';
import { plural } from '../../../server/src/api/diagnosis';
import {
  readRecording,
  type Recording,
  RECORDING_EXTENSION,
  replaceFile,
  writeRecording,
} from '../../../server/src/api/live';
import { plainText } from '../plain-text';
import { RecordedFeed } from './feeds';
import { RECORDING_EDITOR } from './tabs';

const EXAMPLE = `examples/recordings/example.${RECORDING_EXTENSION}`;
const FILTERS = { 'Replint recording': [RECORDING_EXTENSION, 'json'] };

export async function chooseRecording(): Promise<void> {
  const filters = { ...FILTERS, 'All files': ['*'] };
  const [uri] = (await window.showOpenDialog({ title: 'Open Recording', defaultUri: usualFolder(), filters })) ?? [];
  if (uri) await openRecording(uri);
}

export function openExampleRecording(extension: Uri): Promise<void> {
  return openRecording(Uri.joinPath(extension, EXAMPLE));
}

export async function saveRecording(recording: Recording): Promise<void> {
  const name = `${new Date().toISOString().slice(0, 19).replaceAll(':', '-')}.${RECORDING_EXTENSION}`;
  const defaultUri = Uri.joinPath(usualFolder(), name);
  const uri = await window.showSaveDialog({ title: 'Save Recording', defaultUri, filters: FILTERS });
  if (!uri) return;
  // VS Code empties a file before it writes, so a full disk would cost the recording that was there.
  if (uri.scheme === 'file') replaceFile(uri.fsPath, writeRecording(recording));
  else await workspace.fs.writeFile(uri, Buffer.from(writeRecording(recording)));
  const message = `Saved ${plural(recording.samples.length, 'sample')} to ${posix.basename(uri.path)}.`;
  if (await window.showInformationMessage(plainText(message), 'Open')) await openRecording(uri);
}

export async function loadRecording(uri: Uri): Promise<RecordedFeed> {
  const text = new TextDecoder().decode(await workspace.fs.readFile(uri));
  return new RecordedFeed(posix.basename(uri.path), readRecording(text));
}

async function openRecording(uri: Uri): Promise<void> {
  await commands.executeCommand('vscode.openWith', uri, RECORDING_EDITOR, { preview: false });
}

function usualFolder(): Uri {
  return workspace.workspaceFolders?.[0]?.uri ?? Uri.file(homedir());
}
