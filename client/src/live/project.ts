import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { workspace } from 'vscode';
import { type EditorSettings, readSettings } from '../../../server/src/lsp/settings';
import { CONFIG_NAME } from '../../../server/src/project/config';
import { readText } from '../../../server/src/project/discover';
import { loadPaths } from '../../../server/src/review/load';
import { type Review, Workspace } from '../../../server/src/review/workspace';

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

/** Reviews the workspace's SQL as the editor shows it, saved or not. The parser must be loaded. */
export function reviewProject(): Review {
  const roots = folders();
  if (roots.length === 0) throw new Error('Open the folder that holds the migrations first.');
  const files = new Workspace(projectSettings());
  const [failure] = loadPaths(files, roots).failures;
  if (failure) throw new Error(`${failure.path}: ${failure.message}`);
  for (const document of workspace.textDocuments) {
    if (document.isDirty && files.file(document.uri.fsPath)) files.setFile(document.uri.fsPath, document.getText());
  }
  return files.review();
}

function folders(): string[] {
  return (workspace.workspaceFolders ?? []).flatMap(({ uri }) => (uri.scheme === 'file' ? uri.fsPath : []));
}
