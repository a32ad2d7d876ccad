import { applyEdits, type Edit } from '../../server/src/base/edits';
import type { NodeSql } from '../../server/src/changes/fix';
import { safeEdits } from '../../server/src/review/fix';
import { reviewFiles, type Settings } from '../../server/src/review/workspace';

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

/** A script as `--fix` leaves it. */
export function safelyFixed(sql: string, settings: Settings = {}): string {
  let text = sql;
  for (let round = 0; round < 10; round++) {
    const edits = safeEdits(reviewFiles({ [SCRIPT]: text }, settings).findings);
    if (edits.length === 0) return text;
    text = applyEdits(text, edits);
  }
  throw new Error(`The safe fixes never settle:\n${text}`);
}
