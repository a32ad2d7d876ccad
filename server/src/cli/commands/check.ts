import { buffer } from 'node:stream/consumers';
import type { Command } from 'commander';
import { plural } from '../../base/wording';
import { decodeText } from '../../disk/read';
import { changedSince, newFindingsFilter } from '../../disk/since';
import type { Finding } from '../../review/finding';
import { isIncludedBy } from '../../review/included-files';
import type { Settings } from '../../review/workspace';
import { fixFiles, writeFixed } from '../fix-files';
import { configFlag, formatFlag, maxWarningsFlag, pgVersionFlag } from '../flags';
import { openProject } from '../open-project';
import { concludeReport, printReport, type ReportOptions } from '../report';
import { formatPsql } from '../report/psql';
import { type Format, FORMATS } from '../report/reported';
import { print, stderr } from '../streams';

interface CheckOptions extends Omit<ReportOptions, 'format'> {
  format: Format | 'psql';
  pgVersion?: number;
  config?: string;
  fix?: boolean;
  assumePublished?: string[];
  since?: string;
}

const STDIN = '<stdin>';

export function addCheckCommand(program: Command): void {
  program
    .command('check')
    .description('review SQL files and migration folders')
    .argument('[paths...]', 'files or folders, or - for standard input (default: the current folder)')
    .addOption(pgVersionFlag())
    .addOption(configFlag())
    .addOption(formatFlag().choices([...FORMATS, 'psql']))
    .option('--fix', 'apply the fixes that change nothing but the fault')
    .addOption(maxWarningsFlag())
    .option(
      '--assume-published <glob>',
      'tables that are published outside the files, such as "public.*"; may be repeated',
      (glob: string, earlier?: string[]) => [...(earlier ?? []), glob],
    )
    .option('--since <git-ref>', 'replay everything, and report only what the changes since this commit caused')
    .action(check);
}

async function check(written: string[], options: CheckOptions): Promise<void> {
  const readsStdin = written.includes('-');
  const printsSql = readsStdin && options.fix === true;
  if (printsSql && options.format !== 'text')
    throw new Error('--fix prints the fixed standard input, so it cannot go with another --format');
  if (options.fix && options.format === 'psql')
    throw new Error('--fix would remove the findings whose steps --format psql prints, so run that first');
  const paths = written.length > 0 ? written.filter((path) => path !== '-') : ['.'];
  const settings: Settings = {
    pgVersion: options.pgVersion,
    configPath: options.config,
    assumePublished: options.assumePublished,
  };
  const project = await openProject(paths, settings);
  const { workspace } = project;
  const isSelected = (path: string): boolean => path === STDIN || project.isSelected(path);

  const input = readsStdin ? await buffer(process.stdin) : undefined;
  if (input) workspace.setFile(STDIN, decodeText(input));
  const changes = options.since === undefined ? undefined : changedSince(options.since, paths, workspace);
  const onlyNew = changes && newFindingsFilter(changes, workspace, settings);
  const currentFindings = (): Finding[] => {
    const review = workspace.review();
    const { findings } = review;
    return (onlyNew?.(findings) ?? findings).filter(
      ({ span, related }) =>
        isSelected(span.file.path) ||
        isIncludedBy(review, span.file.path, isSelected) ||
        related.some(({ span: { file } }) => isSelected(file.path) && (onlyNew ?? review.configOf(file.path))),
    );
  };

  const failures = [...project.failures];
  if (options.fix) {
    const fixed = fixFiles(workspace, currentFindings, isSelected, new Map(input && [[STDIN, input]]));
    if (input) print(fixed.get(STDIN) ?? input);
    fixed.delete(STDIN);
    failures.push(...writeFixed(fixed, workspace));
  }
  failures.push(...workspace.review().failures.filter(({ path }) => project.bearsOnSelection(path) || path === STDIN));
  const selected = workspace.paths().filter((path) => isSelected(path) && !workspace.excludes(path));
  const files = selected.filter((path) => workspace.isReviewed(path));
  const configs = selected.filter((path) => workspace.isConsumerConfig(path));
  if (
    failures.length + configs.length === 0 &&
    files.every((path) => path === STDIN && workspace.file(path)?.text.trim() === '')
  ) {
    throw new Error(
      paths.length === 0
        ? 'nothing to review: standard input is empty'
        : 'no file to review: Replint reads the migrations that git does not ignore and replint.json does not exclude',
    );
  }
  const { histories, publishedTables } = workspace.review().coverageOf(isSelected);
  const coverage = ` (${plural(histories, 'history', 'histories')}, ${plural(publishedTables, 'published table')})`;
  // A branch that is compared with itself passes whatever it holds.
  const unchanged = changes?.formerTexts.size === 0 ? `, none changed since ${options.since}` : '';
  const ofConfigs = configs.length > 0 ? ` and ${plural(configs.length, 'config')}` : '';
  const subject = plural(files.length, 'SQL file') + ofConfigs + coverage + unchanged;
  const outcome = { findings: currentFindings(), failures, subject };
  const { format, maxWarnings } = options;
  if (format === 'psql') {
    print(formatPsql(workspace.review(), outcome.findings));
    concludeReport(outcome, maxWarnings);
  } else printReport(outcome, { format, maxWarnings }, printsSql ? (text) => stderr().write(text) : print);
}
