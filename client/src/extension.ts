// Only its text can show a file to be a connector's config, so VS Code activates the extension wherever one may be opened.
// This bundle just listens, and loads the features when something needs them.
import {
  commands,
  EventEmitter,
  type ExtensionContext,
  languages,
  type TextDocument,
  type TreeDataProvider,
  type TreeView,
  window,
  workspace,
} from 'vscode';
import { contributes } from '../../package.json';
import { dataConcernsReplication } from '../../server/src/api/documents';
import type { Features } from './features';
import { DATA_DOCUMENTS, MIGRATION_DOCUMENTS } from './language/documents';
import { RECORDING_EDITOR, TAB_OPTIONS } from './panel/tabs';
import { reportErrors } from './report-errors';

export function activate(context: ExtensionContext): void {
  let loading: Promise<Features> | undefined;
  const load = (): Promise<Features> =>
    (loading ??= import('./features').then(({ createFeatures }) => createFeatures(context)));

  let isReviewing = false;
  const startReviewFor = (document: TextDocument): void => {
    if (isReviewing || !needsReview(document)) return;
    isReviewing = true;
    void load().then((features) => features.startReview());
  };

  context.subscriptions.push(
    workspace.onDidOpenTextDocument(startReviewFor),
    workspace.onDidChangeTextDocument(({ document }) => startReviewFor(document)),
    lazyView('replint.tree', async () => (await load()).replicationView, true),
    lazyView('replint.connections', async () => (await load()).connectionsView, false),
    window.registerCustomEditorProvider(
      RECORDING_EDITOR,
      {
        openCustomDocument: (uri) => ({ uri, dispose: () => undefined }),
        resolveCustomEditor: async ({ uri }, tab) => (await load()).showRecording(uri, tab),
      },
      { webviewOptions: TAB_OPTIONS },
    ),
    ...contributes.commands.map(({ command }) =>
      commands.registerCommand(command, (argument: never) =>
        reportErrors(async () => (await load()).commands[command]?.(argument)),
      ),
    ),
  );
  workspace.textDocuments.forEach(startReviewFor);
}

function needsReview(document: TextDocument): boolean {
  if (languages.match(MIGRATION_DOCUMENTS, document)) return true;
  return (
    languages.match(DATA_DOCUMENTS, document) > 0 && dataConcernsReplication(document.fileName, document.getText())
  );
}

/** A view that loads its provider when it is first shown. */
function lazyView<Item>(
  id: string,
  load: () => Promise<TreeDataProvider<Item>>,
  showCollapseAll: boolean,
): TreeView<Item> {
  const changed = new EventEmitter<undefined>();
  let loading: Promise<TreeDataProvider<Item>> | undefined;
  const provider = (): Promise<TreeDataProvider<Item>> =>
    (loading ??= load().then((loaded) => {
      loaded.onDidChangeTreeData?.(() => changed.fire(undefined));
      return loaded;
    }));
  return window.createTreeView<Item>(id, {
    showCollapseAll,
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: async (parent) => (await provider()).getChildren(parent),
      getTreeItem: async (item) => (await provider()).getTreeItem(item),
    },
  });
}
