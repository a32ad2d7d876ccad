import { type Event, ThemeIcon, type TreeDataProvider, TreeItem } from 'vscode';
import { SIDES } from '../../../server/src/api/diagnosis';
import { labelOf } from '../../../server/src/api/language';
import type { SavedConnection, SavedConnections } from './saved-connections';

/** A row has no command: selecting one must not connect. */
export function connectionsView(
  saved: SavedConnections,
  onDidChangeTreeData: Event<undefined>,
): TreeDataProvider<SavedConnection> {
  return {
    onDidChangeTreeData,
    getChildren: (parent) => (parent ? [] : saved.list()),
    getTreeItem: (connection) =>
      Object.assign(new TreeItem(connection.name), {
        id: connection.id,
        description: SIDES.filter((side) => connection[side] !== undefined).join(' and '),
        tooltip: describeSides(connection).join('\n'),
        iconPath: new ThemeIcon('database'),
        contextValue: 'replint.connection',
      }),
  };
}

export function describeSides(connection: SavedConnection): string[] {
  return SIDES.flatMap((side) => {
    const text = connection[side];
    return text === undefined ? [] : `${side} ${labelOf(text)}`;
  });
}
