import { type CodeAction, commands, window, workspace } from 'vscode';
import { FIX_ALL } from '../../../server/src/api/language';

export async function fixAll(): Promise<void> {
  const editor = window.activeTextEditor;
  if (!editor) return;
  const [action] = await commands.executeCommand<CodeAction[]>(
    'vscode.executeCodeActionProvider',
    editor.document.uri,
    editor.selection,
    FIX_ALL,
  );
  if (action?.edit) await workspace.applyEdit(action.edit);
  else void window.showInformationMessage('This file has no safe fix. A fix that needs a decision is under Quick Fix.');
}
