import { homedir } from 'node:os';
import { posix } from 'node:path';
import { Uri, window, workspace } from 'vscode';
import {
  readRecording,
  type Recording,
  RECORDING_EXTENSION,
  replaceFile,
  writeRecording,
} from '../../../server/src/api/live';
import { RecordedFeed } from './feeds';

const EXAMPLE = `examples/recordings/example.${RECORDING_EXTENSION}`;
const FILTERS = { 'Replint recording': [RECORDING_EXTENSION, 'json'] };

export async function chooseRecording(): Promise<RecordedFeed | undefined> {
  const filters = { ...FILTERS, 'All files': ['*'] };
  const [uri] = (await window.showOpenDialog({ title: 'Open Recording', defaultUri: usualFolder(), filters })) ?? [];
  return uri && load(posix.basename(uri.path), uri);
}

export function exampleRecording(extension: Uri): Promise<RecordedFeed> {
  return load('Example', Uri.joinPath(extension, EXAMPLE));
}

export async function saveRecording(recording: Recording): Promise<void> {
  const name = `${new Date().toISOString().slice(0, 19).replaceAll(':', '-')}.${RECORDING_EXTENSION}`;
  const defaultUri = Uri.joinPath(usualFolder(), name);
  const uri = await window.showSaveDialog({ title: 'Save Recording', defaultUri, filters: FILTERS });
  if (!uri) return;
  // VS Code empties a file before it writes, so a full disk would cost the recording that was there.
  if (uri.scheme === 'file') replaceFile(uri.fsPath, writeRecording(recording));
  else await workspace.fs.writeFile(uri, Buffer.from(writeRecording(recording)));
}

async function load(title: string, uri: Uri): Promise<RecordedFeed> {
  return new RecordedFeed(title, readRecording(new TextDecoder().decode(await workspace.fs.readFile(uri))));
}

function usualFolder(): Uri {
  return workspace.workspaceFolders?.[0]?.uri ?? Uri.file(homedir());
}
