import { basename, dirname, isAbsolute, sep } from 'node:path';
import { unescape } from 'node:querystring';
import { groupBy } from '../base/collections';
import { commonFolder, pathWithin } from '../base/paths';
import { mapOf, type MappedGroup, type MappedHistory, type MappedUnknown } from '../review/map';
import { describeHistory } from '../review/map-wording';
import type { Review } from '../review/workspace';
import type { TreeItem } from './results';
import { folderItem, item } from './tree-items/item';
import { nodeItem, unmatchedConnectorItems } from './tree-items/node';
import { placeProblems, type Problem } from './tree-items/problems';

/** What `replint map` shows, with each finding under the object that it is about. */
export function tree(review: Review): TreeItem[] {
  const { groups, leftOut } = mapOf(review);
  const problems = placeProblems(review);
  const byRelevance = groupBy(groups, hasReplication);
  const [relevant = [], others = []] = [byRelevance.get(true), byRelevance.get(false)];
  const projects = (shown: readonly MappedGroup[], isAlone = shown.length === 1): TreeItem[] => {
    const labels = labelsOf(shown.map(({ histories, key }) => histories[0]?.path ?? key));
    return shown.flatMap((group, at) => {
      const children = projectChildren(group, problems.get(group.key) ?? []);
      return isAlone ? children : item({ id: group.key, kind: 'project', label: labels[at] ?? '', children });
    });
  };
  const root = commonFolder(leftOut.map(({ path }) => dirname(path)));
  const leftOutFiles = leftOut.map(({ path, reason }) =>
    item({ id: `left out/${path}`, kind: 'file', label: pathWithin(root, path), description: reason, path }),
  );
  return [
    ...(relevant.length > 0
      ? [...projects(relevant), ...folderItem('others', 'Without replication', projects(others, false))]
      : projects(others)),
    ...folderItem('left out', 'Left out', leftOutFiles),
  ];
}

function hasReplication({ streams, nodes }: MappedGroup): boolean {
  return streams.length > 0 || nodes.some(({ tables }) => tables.some((table) => table.isAssumedPublished));
}

function projectChildren(group: MappedGroup, problems: readonly Problem[]): TreeItem[] {
  const { key, nodes, histories, unknowns } = group;
  const labels = labelsOf(histories.map(({ path }) => path));
  return [
    ...nodes.map((node) => nodeItem(node, group, problems)),
    ...unmatchedConnectorItems(group, problems),
    ...histories.map((history, at) => historyItem(`${key}/history ${at}`, labels[at] ?? '', history)),
    ...folderItem(
      `${key}/unknown`,
      'Unknown',
      unknowns.map((unknown, at) => unknownItem(`${key}/unknown/${at}`, unknown)),
    ),
  ];
}

function historyItem(id: string, label: string, history: MappedHistory): TreeItem {
  const fileItem = (fileId: string, path: string, more: Partial<TreeItem>): TreeItem =>
    item({ id: fileId, kind: 'file', label: pathWithin(history.path, path) || basename(path), path, ...more });
  const children = history.files.map(({ path, includes }, at) =>
    fileItem(`${id}/${at}`, path, {
      children: includes.map((each) => fileItem(`${id}/${at}/${each}`, each, { description: 'included' })),
    }),
  );
  return item({ id, kind: 'history', label, description: describeHistory(history), children });
}

function unknownItem(id: string, { what, consequence, remedy, span }: MappedUnknown): TreeItem {
  return item({ id, kind: 'unknown', label: what, description: [consequence, remedy].join(' ').trim(), span });
}

/** The last two parts of each path, or as many as tell it from the others. A buffer that is no file goes by its URI. */
function labelsOf(paths: readonly string[]): string[] {
  const endings = (path: string): string[] => {
    const parts = path.split(sep).filter(Boolean);
    return parts.map((_, at) => parts.slice(-at - 2).join(sep));
  };
  const owners = groupBy(
    [...new Set(paths)].flatMap((path) => [...new Set(endings(path))]),
    (ending) => ending,
  );
  return paths.map((path) =>
    isAbsolute(path)
      ? (endings(path).find((ending) => owners.get(ending)?.length === 1) ?? path)
      : unescape(path.replace(/^[\w-]+:\/*/, '')),
  );
}
