import { commands, EventEmitter, type ExtensionContext, window } from 'vscode';
import type { LanguageClient } from 'vscode-languageclient/node';
import { connectionsView } from './connections/connections-view';
import { type SavedConnection, SavedConnections } from './connections/saved-connections';
import type { LiveCommands } from './live-commands';
import { RECORDING_EDITOR } from './panel/messages';
import { TAB_OPTIONS } from './panel/page-view';
import type { RunbookTabs } from './panel/runbook-tabs';
import { StatusItem } from './panel/status-item';
import { reportErrors } from './report-errors';

const COMMANDS = [
  'openPanel',
  'addConnection',
  'watchConnection',
  'auditConnection',
  'showDrift',
  'verifyConnection',
  'cutoverConnection',
  'testConnection',
  'editConnection',
  'removeConnection',
  'openRecording',
  'openExampleRecording',
] as const;

/** Registers everything that touches a running server. The code behind it loads at the first call of the result. */
export function activateLive(
  context: ExtensionContext,
  runbooks: RunbookTabs,
  startClient: () => Promise<LanguageClient>,
): () => Promise<LiveCommands> {
  const changed = new EventEmitter<undefined>();
  const saved = new SavedConnections(context.globalState, context.secrets, () => changed.fire(undefined));
  const status = new StatusItem();
  let loading: Promise<LiveCommands> | undefined;
  const load = (): Promise<LiveCommands> =>
    (loading ??= import('./live-commands').then(
      ({ LiveCommands }) => new LiveCommands({ context, saved, status, runbooks, startClient }),
    ));

  context.subscriptions.push(
    changed,
    status,
    window.registerTreeDataProvider('replint.connections', connectionsView(saved, changed.event)),
    window.registerCustomEditorProvider(
      RECORDING_EDITOR,
      {
        openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
        resolveCustomEditor: async ({ uri }, tab) => (await load()).showRecording(uri, tab),
      },
      { webviewOptions: TAB_OPTIONS },
    ),
    ...COMMANDS.map((name) =>
      commands.registerCommand(`replint.${name}`, (row?: SavedConnection) =>
        reportErrors(async () => (await load())[name](row)),
      ),
    ),
  );
  return load;
}
