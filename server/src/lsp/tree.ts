import type { TreeItem } from '../ide/results';
import type { Addresses } from './addresses';
import type { TreeNode } from './protocol';
import { subjectOf } from './split';

export function treeNodeOf({ span, target, children, ...item }: TreeItem, addresses: Addresses): TreeNode {
  return {
    ...item,
    location: span && addresses.locationOf(span),
    subject: target && subjectOf(target, addresses),
    children: children.map((child) => treeNodeOf(child, addresses)),
  };
}
