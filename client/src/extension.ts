import { readFile } from 'node:fs/promises';
import { commands, type ExtensionContext, languages, type TextDocument, Uri, window, workspace } from 'vscode';
import { planDeploy } from './language/deploy';
import { REVIEWED_DOCUMENTS } from './language/documents';
import { fixAll } from './language/fix-all';
import { LanguageServer } from './language/language-server';
import { type SplitArgument, type SplitServices, splitTable } from './language/split';
import { createTreeView } from './language/tree';
import { activateLive } from './live';
import { openSql } from './open';
import { RunbookTabs } from './panel/runbook-tabs';
import { reportErrors } from './report-errors';

export function activate(context: ExtensionContext): void {
  const output = window.createOutputChannel('Replint', { log: true });
  const runbooks = new RunbookTabs(context.extensionUri);
  const server = new LanguageServer(context.asAbsolutePath('dist/server.js'), output, runbooks);
  const loadLive = activateLive(context, runbooks, () => server.start());
  const openManual = async (page: string): Promise<void> => {
    await commands.executeCommand('markdown.showPreview', Uri.joinPath(context.extensionUri, 'docs', page));
  };
  const splitServices: SplitServices = {
    server,
    runbooks,
    openGuide: () => openManual('splitting.md'),
    livePlanner: async (connection) => (await loadLive()).splitPlanner(connection),
  };
  const startForMigration = (document: TextDocument): void => {
    // The client shows its own failure to start.
    if (languages.match(REVIEWED_DOCUMENTS, document)) server.start().catch(() => undefined);
  };

  context.subscriptions.push(
    server,
    output,
    runbooks,
    createTreeView(server),
    workspace.onDidOpenTextDocument(startForMigration),
    commands.registerCommand('replint.splitTable', (table?: SplitArgument) =>
      reportErrors(() => splitTable(splitServices, table)),
    ),
    commands.registerCommand('replint.planDeploy', (uri?: string) =>
      reportErrors(() => planDeploy(server, runbooks, uri)),
    ),
    commands.registerCommand('replint.fixAll', fixAll),
    commands.registerCommand('replint.openExample', async () =>
      openSql(await readFile(context.asAbsolutePath('media/walkthrough/example.sql'), 'utf8')),
    ),
    commands.registerCommand('replint.openManual', () => openManual('editor.md')),
    commands.registerCommand('replint.showOutput', () => output.show()),
    commands.registerCommand('replint.restartServer', () => server.restart()),
  );
  workspace.textDocuments.forEach(startForMigration);
}
