import { readFile } from 'node:fs/promises';
import { commands, type ExtensionContext, languages, type TextDocument, Uri, window, workspace } from 'vscode';
import { fixAll } from './language/fix-all';
import { LanguageServer, REVIEWED_DOCUMENTS } from './language/language-server';
import { type SplitArgument, splitTable } from './language/split';
import { createTreeView } from './language/tree';
import { activateLive } from './live';
import { openSql } from './open';

export function activate(context: ExtensionContext): void {
  const output = window.createOutputChannel('Replint', { log: true });
  const server = new LanguageServer(context.asAbsolutePath('dist/server.js'), output);
  const startForSql = (document: TextDocument): void => {
    // The client shows its own failure to start.
    if (languages.match(REVIEWED_DOCUMENTS, document)) server.start().catch(() => undefined);
  };

  context.subscriptions.push(
    server,
    output,
    createTreeView(server),
    workspace.onDidOpenTextDocument(startForSql),
    commands.registerCommand('replint.splitTable', (table?: SplitArgument) => splitTable(server, table)),
    commands.registerCommand('replint.fixAll', fixAll),
    commands.registerCommand('replint.openExample', async () =>
      openSql(await readFile(context.asAbsolutePath('media/walkthrough/example.sql'), 'utf8')),
    ),
    commands.registerCommand('replint.openManual', () =>
      commands.executeCommand('markdown.showPreview', Uri.joinPath(context.extensionUri, 'docs', 'editor.md')),
    ),
    commands.registerCommand('replint.showOutput', () => output.show()),
    commands.registerCommand('replint.restartServer', () => server.restart()),
  );
  activateLive(context, () => server.start());
  workspace.textDocuments.forEach(startForSql);
}
