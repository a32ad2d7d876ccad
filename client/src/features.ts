import { readFile } from 'node:fs/promises';
import {
  commands,
  EventEmitter,
  type ExtensionContext,
  type TreeDataProvider,
  Uri,
  type WebviewPanel,
  window,
} from 'vscode';
import type { TreeNode } from '../../server/src/api/language';
import { connectionsView } from './connections/connections-view';
import { type SavedConnection, SavedConnections } from './connections/saved-connections';
import { planDeploy } from './language/deploy';
import { fixAll } from './language/fix-all';
import { LanguageServer } from './language/language-server';
import { type SplitArgument, type SplitServices, splitTable } from './language/split';
import { replicationView } from './language/tree';
import type { LiveCommands } from './live-commands';
import { openSql } from './open';
import { RunbookTabs } from './panel/runbook-tabs';
import { StatusItem } from './panel/status-item';

/** What stands behind the commands, views and editors that package.json declares. */
export interface Features {
  readonly commands: Readonly<Record<string, (argument: never) => unknown>>;
  readonly replicationView: TreeDataProvider<TreeNode>;
  readonly connectionsView: TreeDataProvider<SavedConnection>;
  showRecording(uri: Uri, tab: WebviewPanel): Promise<void>;
  startReview(): void;
}

const LIVE_COMMANDS = [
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

export function createFeatures(context: ExtensionContext): Features {
  const output = window.createOutputChannel('Replint', { log: true });
  const runbooks = new RunbookTabs(context.extensionUri);
  const server = new LanguageServer(context.asAbsolutePath('dist/server.js'), output, runbooks);
  const connectionsChanged = new EventEmitter<undefined>();
  const saved = new SavedConnections(context.globalState, context.secrets, () => connectionsChanged.fire(undefined));
  const status = new StatusItem();
  context.subscriptions.push(server, output, runbooks, connectionsChanged, status);

  // The code that touches running servers is set up only when it is first used.
  let loadingLive: Promise<LiveCommands> | undefined;
  const live = (): Promise<LiveCommands> =>
    (loadingLive ??= import('./live-commands').then(
      ({ LiveCommands }) => new LiveCommands({ context, saved, status, runbooks, startClient: () => server.start() }),
    ));
  const liveCommands = LIVE_COMMANDS.map(
    (name) => [`replint.${name}`, async (row?: SavedConnection) => (await live())[name](row)] as const,
  );
  const openManual = async (page: string): Promise<void> => {
    await commands.executeCommand('markdown.showPreview', Uri.joinPath(context.extensionUri, 'docs', page));
  };
  const splitServices: SplitServices = {
    server,
    runbooks,
    openGuide: () => openManual('splitting.md'),
    livePlanner: async (connection) => (await live()).splitPlanner(connection),
  };

  return {
    commands: {
      ...Object.fromEntries(liveCommands),
      'replint.splitTable': (table?: SplitArgument) => splitTable(splitServices, table),
      'replint.planDeploy': (uri?: string) => planDeploy(server, runbooks, uri),
      'replint.fixAll': fixAll,
      'replint.openExample': async () =>
        openSql(await readFile(context.asAbsolutePath('media/walkthrough/example.sql'), 'utf8')),
      'replint.openManual': () => openManual('editor.md'),
      'replint.showOutput': () => output.show(),
      'replint.restartServer': () => server.restart(),
    },
    replicationView: replicationView(server),
    connectionsView: connectionsView(saved, connectionsChanged.event),
    showRecording: async (uri, tab) => (await live()).showRecording(uri, tab),
    // The client shows its own failure to start.
    startReview: () => void server.start().catch(() => undefined),
  };
}
