import type { TreeItem } from '../ide/results';
import type { Addresses } from './addresses';
import type { TreeNode } from './protocol';
import { subjectOf } from './split';

export function treeNodesOf(items: readonly TreeItem[], addresses: Addresses, depth = 0): TreeNode[] {
  return items.map(({ id, span, target, children, ...item }) => ({
    ...item,
    // A second project moves the nodes down a level, and VS Code misplaces an item that moves and keeps its id.
    id: `${depth}:${id}`,
    location: span && addresses.locationOf(span),
    subject: target && subjectOf(target, addresses),
    children: treeNodesOf(children, addresses, depth + 1),
  }));
}
