import { basename, dirname } from 'node:path';
import { commonFolder, pathWithin } from '../base/paths';
import { listOf, plural } from '../base/wording';
import { psqlScript } from '../changes/psql-script';
import { planFrom, type PlanRemark, shownSteps, subscriberFiles, touchesPublishedTable } from '../deploy';
import type { NewMigration } from '../project/tools/tools';
import type { Topology } from '../replication/topology';
import type { Review } from '../review/workspace';
import type { Remark, Runbook } from './runbook';

/** Whether a file is the newest migration of its history, and changes something that is published. */
export function needsPlan(review: Review, path: string): boolean {
  return review.topologiesOf(path)[0]?.derive(filesToPlan).has(path) ?? false;
}

function filesToPlan(topology: Topology): Set<string> {
  const { histories, options } = topology.deployment.plan;
  const newest = histories.flatMap(({ scripts }) => scripts).filter(({ file }) => options.isNew(file));
  return new Set(newest.map(({ file }) => file.path).filter((path) => touchesPublishedTable(topology, path)));
}

/** Whether some subscriber has a folder of migrations, other than the one that holds this file. */
export function hasSubscriberFolder(review: Review, path: string): boolean {
  const [topology] = review.topologiesOf(path);
  const subscribers = new Set(topology?.links.map(({ home }) => home.node));
  return (topology?.deployment.plan.histories ?? []).some(
    ({ node, folder, scripts }) =>
      subscribers.has(node) && folder !== undefined && !scripts.some(({ file }) => file.path === path),
  );
}

/** The subscribers' part in deploying a migration and those after it. Throws, with the reason, if there is none. */
export function filesForSubscribers(review: Review, path: string, now: Date): NewMigration[] {
  const topology = topologyOf(review, path);
  const plan = planFrom(topology, path);
  const [problem] = plan.problems;
  if (problem) throw new Error(`There is no safe plan. ${problem.message}`);
  const files = subscriberFiles(topology, plan, now);
  if (files.length === 0)
    throw new Error("The subscribers' folders need no new file for this. The plan has the steps.");
  return files;
}

/** The plan for a migration and those after it. `write` is the button that writes the subscribers' files. */
export function planRunbook(review: Review, path: string, now: Date, write: Runbook['action']): Runbook {
  const topology = topologyOf(review, path);
  const plan = planFrom(topology, path);
  const root = commonFolder(topology.deployment.plan.histories.map(({ folder }) => dirname(folder ?? path)));
  const show = (each: string): string => pathWithin(root, each);
  const remarks = (severity: Remark['severity'], list: readonly PlanRemark[]): Remark[] =>
    list.map(({ message, span: { file, start } }) => ({
      severity,
      text: message,
      details: [`${show(file.path)}:${file.positionAt(start).line + 1}`],
    }));
  const steps = shownSteps(plan, show);
  const names = listOf(plan.files.map(show));
  const pauses = steps.some(({ action }) => action === 'pause');
  const summary: Remark =
    steps.length === 0
      ? { severity: 'error', text: `There is no safe plan for ${names}.` }
      : {
          severity: pauses ? 'warning' : 'ok',
          text: `${plural(steps.length, 'step')} to deploy ${names}, with ${pauses ? 'a' : 'no'} pause of writes.`,
          details: [
            'Earlier migrations are taken to have run. To start at one of them, open it and run Replint: Plan Deploy.',
          ],
        };
  const procedure = { title: 'In this order', steps, script: psqlScript(steps, plan.checks) };
  return {
    title: `Deploy ${basename(path)}`,
    summary,
    sections: [
      { heading: 'Cannot be planned', remarks: remarks('error', plan.problems) },
      { heading: 'Notes', remarks: remarks('warning', plan.notes) },
      { heading: 'Steps', procedures: steps.length > 0 ? [procedure] : [] },
    ],
    action: subscriberFiles(topology, plan, now).length > 0 ? write : undefined,
  };
}

function topologyOf(review: Review, path: string): Topology {
  const [topology] = review.topologiesOf(path);
  const isMigration = topology?.deployment.plan.histories.some(
    ({ folder, scripts }) => folder !== undefined && scripts.some(({ file }) => file.path === path),
  );
  if (!topology || !isMigration)
    throw new Error('A plan is for a migration. Open one in a folder of migrations first.');
  return topology;
}
