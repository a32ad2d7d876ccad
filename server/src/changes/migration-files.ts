import type { SourceFile } from '../base/source';
import type { History } from '../project/plan';
import type { NewMigration } from '../project/tools/tools';
import type { Topology } from '../replication/topology';
import { mergeFiles, newMigration } from './new-migration';
import type { Step } from './step';

/** A file for each step, in the folder of its node, or nothing if a step's node has none. */
export function migrationFiles(
  topology: Topology,
  near: SourceFile,
  title: string,
  steps: readonly Step[],
  now: Date,
): NewMigration[] {
  let files: NewMigration[] = [];
  for (const { node, sql } of steps) {
    const home = historyOf(node, near, topology);
    if (!home || sql === undefined) return [];
    const created = newMigration(home, title, node === home.node ? sql : `-- replint-node ${node}\n${sql}`, now, files);
    if (created.length === 0) return [];
    files = mergeFiles(files, created);
  }
  return files;
}

/** The node's own folder, that of `near` if it has several; else the one whose files move to it with a directive. */
function historyOf(node: string, near: SourceFile, { deployment }: Topology): History | undefined {
  const own = deployment.plan.histories.filter((history) => history.node === node && history.folder !== undefined);
  return (
    own.find(({ scripts }) => scripts.some(({ file }) => file === near)) ??
    own.at(-1) ??
    deployment.executions.findLast((execution) => execution.node === node && execution.history.folder !== undefined)
      ?.history
  );
}
