import { SourceFile } from '../base/source';
import type { History, Script } from '../project/plan';
import type { NewMigration } from '../project/tools/tools';
import type { Topology } from '../replication/topology';
import { newMigration } from './new-migration';
import type { Step } from './step';

/** A file for each step, in the folder of its node, or nothing if a step's node has none. */
export function migrationFiles(
  topology: Topology,
  near: SourceFile,
  title: string,
  steps: readonly Step[],
  now: Date,
): NewMigration[] {
  const files: NewMigration[] = [];
  const grown = new Map<History, History>();
  for (const { node, sql } of steps) {
    const home = historyOf(node, near, topology);
    if (!home || sql === undefined) return [];
    const history = grown.get(home) ?? home;
    const created = newMigration(history, title, node === home.node ? sql : `-- replint-node ${node}\n${sql}`, now);
    const [first] = created;
    const last = history.scripts.at(-1);
    if (!first || !last) return [];
    files.push(...created);
    // The next step's name must follow this one's.
    const script: Script = { ...last, file: new SourceFile(first.path, first.text) };
    grown.set(home, { ...history, scripts: [...history.scripts, script] });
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
