import { applyEdits, type Edit } from '../../server/src/base/edits';
import type { NodeSql } from '../../server/src/changes/fix';

/** Texts by path. A path that is not absolute is a script of its own. */
export type Files = Record<string, string>;

export const SCRIPT = 'script.sql';

export function edited(files: Files, edits: readonly Edit[]): Files {
  const editsIn = (path: string) => edits.filter(({ span }) => span.file.path === path);
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [path, applyEdits(text, editsIn(path))]));
}

/** A fix's migration as one script with node directives. */
export function migrationScript(steps: readonly NodeSql[]): string {
  return steps.map(({ node, sql }) => `-- replint-node ${node}\n${sql}\n`).join('');
}
