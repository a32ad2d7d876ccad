import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { printable } from '../../base/printable';
import { psqlScript } from '../../changes/psql-script';
import {
  type DeployPlan,
  joinPlans,
  planChanges,
  planFrom,
  planMarkdown,
  planNewest,
  type PlanRemark,
  planText,
  remarkLines,
  shownSteps,
  subscriberFiles,
} from '../../deploy';
import { changedSince } from '../../disk/since';
import { createFiles } from '../../disk/write';
import type { Topology } from '../../replication/topology';
import { EXIT } from '../exit';
import { configFlag, pgVersionFlag } from '../flags';
import { openProject } from '../open-project';
import { refuseNamesakes } from '../report/psql';
import { displayPath, locate } from '../report/reported';
import { print, stderr } from '../streams';

const FORMATS = {
  text: (plan: DeployPlan): string => planText(plan, displayPath),
  markdown: (plan: DeployPlan): string => planMarkdown(plan, displayPath),
  json: planJson,
  psql: (plan: DeployPlan): string =>
    plan.problems.length > 0 ? '' : psqlScript(shownSteps(plan, displayPath), plan.checks),
};

interface PlanFlags {
  since?: string;
  format: keyof typeof FORMATS;
  write?: boolean;
  pgVersion?: number;
  config?: string;
}

interface Planned {
  readonly topology: Topology;
  readonly plan: DeployPlan;
}

export function addPlanCommand(program: Command): void {
  program
    .command('plan')
    .description('write the steps that deploy new migrations across a running stream')
    .argument('[paths...]', "the project's folders, or the first new migration (default: the current folder)")
    .option('--since <git-ref>', 'plan the migrations added since this commit (default: the newest one)')
    .addOption(new Option('--format <format>', 'how to print the plan').choices(Object.keys(FORMATS)).default('text'))
    .option('--write', 'add what subscribers run to their folders, as migrations')
    .addOption(pgVersionFlag())
    .addOption(configFlag())
    .action(plan);
}

async function plan(written: string[], flags: PlanFlags): Promise<void> {
  const paths = written.length > 0 ? written : ['.'];
  let planned = await planProject(paths, flags);
  if (flags.write && writeSubscriberFiles(planned)) planned = await planProject(paths, flags);
  if (flags.format === 'psql') refuseNamesakes(planned.map(({ topology, plan: { steps } }) => ({ topology, steps })));
  const whole = joinPlans(planned.map((each) => each.plan));
  if (whole.problems.length > 0) process.exitCode = EXIT.problems;
  print(FORMATS[flags.format](whole));
  if (flags.format === 'psql') for (const line of remarkLines(whole, displayPath)) stderr().write(`${line}\n`);
}

async function planProject(paths: readonly string[], { since, pgVersion, config }: PlanFlags): Promise<Planned[]> {
  const project = await openProject(paths, { pgVersion, configPath: config });
  const { workspace } = project;
  const review = workspace.review();
  // A file that could not be read may be the one that makes a plan unsafe.
  const [failure] = [...project.failures, ...review.failures.filter(({ path }) => project.bearsOnSelection(path))];
  if (failure) throw new Error(printable(`${displayPath(failure.path)}: ${failure.message}`));

  const topologies = review.topologies.filter(({ deployment }) =>
    deployment.plan.histories.some(
      ({ folder, scripts }) => folder !== undefined && scripts.some(({ file }) => project.isSelected(file.path)),
    ),
  );
  if (topologies.length === 0)
    throw new Error('found no folder of migrations to plan; "replint map" shows what is read');
  // Other histories in a repository of many are no part of a stream's deploy.
  const streaming = topologies.filter(({ catalogs }) =>
    catalogs.some(({ publications }) => publications.values().length > 0),
  );
  const changes = since === undefined ? undefined : changedSince(since, paths, workspace);
  const [only] = paths.length === 1 ? paths.filter((path) => statSync(path).isFile()) : [];
  const planOf = (topology: Topology): DeployPlan => {
    if (changes) return planChanges(topology, changes);
    return only === undefined ? planNewest(topology) : planFrom(topology, resolve(only));
  };
  return (streaming.length > 0 ? streaming : topologies).map((topology) => ({ topology, plan: planOf(topology) }));
}

/** Says whether there was any to write. */
function writeSubscriberFiles(planned: readonly Planned[]): boolean {
  if (planned.some(({ plan: { problems } }) => problems.length > 0)) return false;
  const now = new Date();
  const files = planned.flatMap(({ topology, plan: own }) => subscriberFiles(topology, own, now));
  createFiles(files);
  const lines = files.map(({ path }) => `Wrote ${displayPath(path)}`);
  if (files.length === 0)
    lines.push('Wrote nothing: no subscriber has a folder without new files, and something to run.');
  for (const line of lines) stderr().write(`${printable(line)}\n`);
  return files.length > 0;
}

function planJson(plan: DeployPlan): string {
  const located = ({ span, message }: PlanRemark): object => ({ message, ...locate(span) });
  const report = {
    files: plan.files.map(displayPath),
    steps: shownSteps(plan, displayPath),
    problems: plan.problems.map(located),
    notes: plan.notes.map(located),
  };
  return `${JSON.stringify(report, null, 2)}\n`;
}
