import { applyEdits } from '../../server/src/review/fix';
import type { Edit, NodeSql } from '../../server/src/rules/rule';

/** Texts by path. A path that is not absolute is a script of its own. */
export type Files = Record<string, string>;

export const SCRIPT = 'script.sql';

export function edited(files: Files, edits: readonly Edit[]): Files {
  const editsIn = (path: string) => edits.filter(({ span }) => span.file.path === path);
  return Object.fromEntries(Object.entries(files).map(([path, text]) => [path, applyEdits(text, editsIn(path))]));
}

export function withMigration(sql: string, steps: readonly NodeSql[]): string {
  return [`${sql}\n;`, ...steps.map((step) => `-- replint-node ${step.node}\n${step.sql}`), ''].join('\n');
}
