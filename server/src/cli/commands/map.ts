import { type Command, Option } from 'commander';
import { printable } from '../../base/printable';
import { mapOf } from '../../review/map';
import { EXIT } from '../exit';
import { assumePublishedFlag, configFlag, pgVersionFlag } from '../flags';
import { mapAsJson } from '../map/json';
import { mapAsMermaid } from '../map/mermaid';
import { mapAsText } from '../map/text';
import { openProject } from '../open-project';
import { describeFailure } from '../report/reported';
import { print, stderr } from '../streams';

const FORMATTERS = { text: mapAsText, json: mapAsJson, mermaid: mapAsMermaid };

interface MapOptions {
  format: keyof typeof FORMATTERS;
  pgVersion?: number;
  config?: string;
  assumePublished?: string[];
}

export function addMapCommand(program: Command): void {
  program
    .command('map')
    .description('show what Replint understood: histories, nodes, tables, streams, and what it could not follow')
    .argument('[paths...]', 'files or folders (default: the current folder)')
    .addOption(pgVersionFlag())
    .addOption(configFlag())
    .addOption(new Option('--format <format>', 'how to print the map').choices(Object.keys(FORMATTERS)).default('text'))
    .addOption(assumePublishedFlag())
    .action(map);
}

async function map(written: string[], { format, pgVersion, config, assumePublished }: MapOptions): Promise<void> {
  const paths = written.length > 0 ? written : ['.'];
  const project = await openProject(paths, { pgVersion, configPath: config, assumePublished });
  const review = project.workspace.review();
  const { groups, leftOut: allLeftOut } = mapOf(
    review,
    review.topologiesAmong((path) => project.isSelected(path)),
  );
  const leftOut = allLeftOut.filter(({ path }) => project.isSelected(path));
  const failures = [...project.failures, ...review.failures.filter(({ path }) => project.bearsOnSelection(path))];
  if (groups.length + leftOut.length + failures.length === 0)
    throw new Error(`no migration to map in ${paths.join(', ')}`);
  print(FORMATTERS[format]({ groups, leftOut }, failures));
  for (const failure of failures) stderr().write(`replint: ${printable(describeFailure(failure))}\n`);
  if (failures.length > 0) process.exitCode = EXIT.couldNotRun;
}
