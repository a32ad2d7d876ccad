import { ThemeColor, ThemeIcon, type TreeDataProvider, TreeItem, TreeItemCollapsibleState } from 'vscode';
import { COMMANDS, type TreeNode, TreeRequest } from '../../../server/src/api/language';
import type { LanguageServer } from './language-server';

const ICONS = {
  project: 'folder',
  node: 'database',
  publication: 'broadcast',
  table: 'table',
  subscription: 'inbox',
  connector: 'plug',
  history: 'history',
  file: 'file',
  unknown: 'question',
  folder: 'list-tree',
};

const COLOURS = {
  error: 'problemsErrorIcon.foreground',
  warning: 'problemsWarningIcon.foreground',
  info: 'problemsInfoIcon.foreground',
};

export function replicationView(server: LanguageServer): TreeDataProvider<TreeNode> {
  return {
    onDidChangeTreeData: server.onDidChangeTree,
    getChildren: async (parent) => parent?.children ?? (await server.start()).sendRequest(TreeRequest),
    getTreeItem,
  };
}

function getTreeItem({ id, kind, label, description, severity, location, subject, children }: TreeNode): TreeItem {
  const { None, Expanded, Collapsed } = TreeItemCollapsibleState;
  const opensAtFirst = kind === 'project' || kind === 'node';
  const icon = kind === 'problem' ? (severity ?? 'info') : ICONS[kind];
  const item = new TreeItem(label, children.length === 0 ? None : opensAtFirst ? Expanded : Collapsed);
  item.id = id;
  item.description = description;
  item.tooltip = `${label}\n${description}`.trim();
  item.iconPath = new ThemeIcon(icon, severity && new ThemeColor(COLOURS[severity]));
  item.contextValue = subject && 'replint.table';
  item.command = location && { title: 'Go to the SQL', command: COMMANDS.showLocations, arguments: [[location]] };
  return item;
}
