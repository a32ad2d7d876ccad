import { resolve } from 'node:path';
import { type Command, InvalidArgumentError } from 'commander';
import { printable } from '../../base/printable';
import { planSplit, type SplitRequest } from '../../split/plan';
import { MAX_WAYS, MIN_WAYS, waysProblem } from '../../split/ways';
import { configFlag, pgVersionFlag } from '../flags';
import { openProject } from '../open-project';
import { print } from '../streams';

interface SplitFlags extends Omit<SplitRequest, 'table' | 'path'> {
  pgVersion?: number;
  config?: string;
}

export function addSplitCommand(program: Command): void {
  program
    .command('split')
    .description('write a script that spreads one table over several subscriptions')
    .argument('<table>', 'the table, with its schema if need be')
    .argument('[paths...]', "the project's files or folders (default: the current folder)")
    .option('--ways <n>', `how many subscriptions, from ${MIN_WAYS} to ${MAX_WAYS}`, readWays, 4)
    .option(
      '--connection <url>',
      "how the subscriber reaches the publisher (default: as the table's subscription does)",
    )
    .option('--subscription <name>', 'the subscription that carries the table today, if the files do not show it')
    .option('--slot <name>', "that subscription's slot, if it has another name")
    .option('--from <node>', "the publisher's node, if several have the table")
    .option('--to <node>', "the subscriber's node, if there are several")
    .addOption(pgVersionFlag())
    .addOption(configFlag())
    .action(split);
}

function readWays(text: string): number {
  const ways = /^\d+$/.test(text) ? Number(text) : NaN;
  const problem = waysProblem(ways);
  if (problem) throw new InvalidArgumentError(problem);
  return ways;
}

async function split(table: string, written: string[], { pgVersion, config, ...request }: SplitFlags): Promise<void> {
  const paths = written.length > 0 ? written : ['.'];
  const project = await openProject(paths, { pgVersion, configPath: config });
  const review = project.workspace.review();
  // A file that could not be read may be the one that makes a split unsafe.
  const [failure] = [...project.failures, ...review.failures.filter(({ path }) => project.bearsOnSelection(path))];
  if (failure) throw new Error(printable(`${failure.path}: ${failure.message}`));

  const [only] = paths.length === 1 ? paths : [];
  const plan = planSplit(review, { ...request, table, path: only && resolve(only) });
  if ('refusal' in plan) throw new Error(printable(plan.refusal));
  print(plan.sql);
}
