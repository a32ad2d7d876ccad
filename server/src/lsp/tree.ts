import type { TreeNode } from '../ide/protocol';
import type { TreeItem } from '../ide/results';
import { type Addresses, START_OF_FILE } from './addresses';
import { splitSubjectOf } from './split';

export function treeNodesOf(items: readonly TreeItem[], addresses: Addresses, depth = 0): TreeNode[] {
  return items.map(({ id, span, path, target, children, ...item }) => ({
    ...item,
    // A second project moves the nodes down a level, and VS Code misplaces an item that moves and keeps its id.
    id: `${depth}:${id}`,
    location: path ? { uri: addresses.uriOf(path), range: START_OF_FILE } : span && addresses.locationOf(span),
    subject: target && splitSubjectOf(target, addresses),
    children: treeNodesOf(children, addresses, depth + 1),
  }));
}
