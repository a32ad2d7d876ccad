import { formatCount } from '../../base/wording';
import type { Severity } from '../../rules/rule';
import type { TreeItem } from '../results';

const WORST_FIRST: readonly Severity[] = ['error', 'warning', 'info'];

/** An item takes the severity of its worst child. */
export function item(parts: Pick<TreeItem, 'id' | 'kind' | 'label'> & Partial<TreeItem>): TreeItem {
  const { children = [] } = parts;
  const severity = WORST_FIRST.find((each) => children.some((child) => child.severity === each));
  return { description: '', span: undefined, severity, children, ...parts };
}

/** Nothing where there are no children. */
export function folderItem(id: string, label: string, children: readonly TreeItem[]): TreeItem[] {
  return children.length > 0
    ? [item({ id, kind: 'folder', label, description: formatCount(children.length), children })]
    : [];
}
