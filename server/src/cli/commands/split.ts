import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { printable } from '../../base/printable';
import { planSplit } from '../../split/plan';
import type { SplitRefusal, SplitRequest, SplitResult, SplitScript } from '../../split/request';
import { MAX_WAYS, MIN_WAYS, waysProblem } from '../../split/ways';
import { publisherFlag, type SideOptions } from '../connections';
import { configFlag, pgVersionFlag } from '../flags';
import { openProject } from '../open-project';
import { print } from '../streams';

const FORMATTERS = {
  sql: ({ sql }) => sql,
  psql: ({ psql }) => psql,
  json: ({ title, notes, steps, undo }) => `${JSON.stringify({ title, notes, steps, undo }, null, 2)}\n`,
} satisfies Record<string, (script: SplitScript) => string>;

interface SplitFlags extends Omit<SplitRequest, 'table' | 'path'>, SideOptions {
  format: keyof typeof FORMATTERS;
  pgVersion?: number;
  config?: string;
}

export function addSplitCommand(program: Command): void {
  program
    .command('split')
    .description('write a script that spreads one table over several subscriptions')
    .argument('<table>', 'the table, with its schema if need be')
    .argument('[paths...]', "the project's files or folders (default: the current folder)")
    .addOption(publisherFlag().conflicts(['from', 'to', 'slot', 'pgVersion']))
    .option('--subscriber <url>', 'likewise; with both, the plan comes from the servers and not from files')
    .option('--ways <n>', `how many subscriptions, from ${MIN_WAYS} to ${MAX_WAYS}`, readWays, 4)
    .addOption(
      new Option('--format <format>', 'how to print the steps').choices(Object.keys(FORMATTERS)).default('sql'),
    )
    .option('--undo', 'print the undo alone, or merge the subscriptions of a table that is split')
    .option(
      '--connection <url>',
      "how the subscriber reaches the publisher (default: as the table's subscription does)",
    )
    .option('--subscription <name>', 'the subscription that carries the table today, if the files do not show it')
    .option('--slot <name>', "that subscription's slot, if it has another name")
    .option('--publication <name>', 'the publication with the rows to send, if several could be meant')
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

async function split(table: string, paths: string[], flags: SplitFlags): Promise<void> {
  const isLive = (flags.publisher ?? flags.subscriber) !== undefined;
  const plan = await (isLive ? planFromServers : planFromFiles)(table, paths, flags);
  if ('refusal' in plan) throw new Error(printable(`${plan.refusal}${flagHint(plan)}`));
  print(FORMATTERS[flags.format](plan));
}

async function planFromServers(table: string, paths: string[], flags: SplitFlags): Promise<SplitResult> {
  if (paths.length > 0) throw new Error('A split is planned from files or from servers. Leave out one or the other.');
  const { planLiveSplit } = await import('../online');
  return planLiveSplit({ ...flags, table }, flags);
}

async function planFromFiles(table: string, paths: string[], flags: SplitFlags): Promise<SplitResult> {
  const project = await openProject(paths.length > 0 ? paths : ['.'], {
    pgVersion: flags.pgVersion,
    configPath: flags.config,
  });
  const review = project.workspace.review();
  // A file that could not be read may be the one that makes a split unsafe.
  const [failure] = [...project.failures, ...review.failures.filter(({ path }) => project.bearsOnSelection(path))];
  if (failure) throw new Error(printable(`${failure.path}: ${failure.message}`));

  const [only] = paths.length === 1 ? paths : [];
  return planSplit(review, { ...flags, table, path: only && resolve(only) });
}

/** A refusal names no flag, since editors show it too. */
function flagHint({ choice, lacks, offer }: SplitRefusal): string {
  if (offer) return offer === 'merge' ? ' Use --undo.' : ' For that, use --publisher and --subscriber.';
  const field = choice?.field ?? lacks?.field;
  return field === undefined || field === 'table' ? '' : ` Use --${field}.`;
}
