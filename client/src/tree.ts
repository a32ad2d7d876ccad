import {
  EventEmitter,
  type ExtensionContext,
  ThemeColor,
  ThemeIcon,
  type TreeItem,
  TreeItemCollapsibleState,
  window,
} from 'vscode';
import { COMMANDS, type TreeNode, TreeRequest } from '../../server/src/lsp/protocol';
import type { LanguageServer } from './language-server';

/** The view need not keep pace with typing. */
const REFRESH_MS = 300;

const ICONS = { project: 'folder', node: 'database', publication: 'broadcast', table: 'table', subscription: 'inbox' };

const COLOURS = {
  error: 'problemsErrorIcon.foreground',
  warning: 'problemsWarningIcon.foreground',
  info: 'problemsInfoIcon.foreground',
};

export function activateTree(context: ExtensionContext, server: LanguageServer): void {
  const changed = new EventEmitter<void>();
  context.subscriptions.push(
    changed,
    server.onDidChangeTree(() => setTimeout(() => changed.fire(), REFRESH_MS)),
    window.createTreeView<TreeNode>('replint.tree', {
      showCollapseAll: true,
      treeDataProvider: {
        onDidChangeTreeData: changed.event,
        getChildren: async (parent) => parent?.children ?? (await server.start()).sendRequest(TreeRequest),
        getTreeItem,
      },
    }),
  );
}

function getTreeItem({ id, kind, label, description, severity, location, subject, children }: TreeNode): TreeItem {
  const { None, Expanded, Collapsed } = TreeItemCollapsibleState;
  const opensAtFirst = kind === 'project' || kind === 'node';
  return {
    id,
    label,
    description,
    tooltip: `${label}\n${description}`.trim(),
    iconPath: new ThemeIcon(
      kind === 'problem' ? (severity ?? 'info') : ICONS[kind],
      severity && new ThemeColor(COLOURS[severity]),
    ),
    collapsibleState: children.length === 0 ? None : opensAtFirst ? Expanded : Collapsed,
    contextValue: subject && 'replint.table',
    command: location && { title: 'Go to the SQL', command: COMMANDS.showLocations, arguments: [[location]] },
  };
}
