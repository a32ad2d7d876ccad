import { resolve } from 'node:path';
import { ancestry } from '../base/paths';
import type { Failure } from '../review/finding';
import type { Workspace } from '../review/workspace';
import { readText } from './read';
import { findNeeded, includedFiles, requirePaths } from './review-inputs';

export interface Loaded {
  /** Whether a file was asked for, rather than read for what it tells about those that were. */
  isSelected(path: string): boolean;
  /** Whether the review of the selected files is in doubt if this one fails. */
  bearsOnSelection(path: string): boolean;
  readonly failures: Failure[];
}

/** Reads these files and folders and all that they need. Throws if one is not there. */
export function loadPaths(workspace: Workspace, paths: readonly string[], configPath?: string): Loaded {
  requirePaths(paths);
  const targets = new Set(paths.map((path) => resolve(path)));
  const needed = findNeeded([...targets], configPath);
  const failures: Failure[] = needed.failures;
  const queue = new Set(needed.paths);
  for (const path of queue) {
    try {
      const text = readText(path);
      workspace.setFile(path, text);
      for (const included of includedFiles(path, text)) {
        queue.add(included);
        needed.essential.add(included);
      }
    } catch (error) {
      failures.push({ path, message: (error as Error).message });
    }
  }
  const isSelected = (path: string): boolean =>
    targets.has(path) || ancestry(path).some((folder) => targets.has(folder));
  const bearsOnSelection = (path: string): boolean => isSelected(path) || needed.essential.has(path);
  return {
    isSelected,
    bearsOnSelection,
    failures: failures.filter(({ path }) => bearsOnSelection(path) && !workspace.excludes(path)),
  };
}
