import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { workspace } from 'vscode';
import { CONFIG_NAME, type EditorSettings, readSettings, readText } from '../../../server/src/api/live';

/** The language server shows the faults in these. */
export function projectSettings(): EditorSettings {
  return readSettings(workspace.getConfiguration().get('replint')).settings;
}

export function projectConfig(): { path: string; text: string } | undefined {
  const path = folders()
    .map((folder) => join(folder, CONFIG_NAME))
    .find((each) => existsSync(each));
  return path === undefined ? undefined : { path, text: readText(path) };
}

function folders(): string[] {
  return (workspace.workspaceFolders ?? []).flatMap(({ uri }) => (uri.scheme === 'file' ? uri.fsPath : []));
}
