// Names a migration so that it runs after all others, and before the next one that the team will write.
import { basename, dirname, extname, join } from 'node:path';
import { pathWithin } from '../base/paths';
import { isSurelyDown } from '../project/layout/down-files';
import { hasSqlExtension } from '../project/layout/files';
import { MIGRATION_IN_CODE, VERSION_PREFIX } from '../project/tools/conventions';
import { codeFoldersOf } from '../project/tools/flyway';
import { asText, sortNames } from '../project/tools/order';
import type { Folder, Tool } from '../project/tools/tools';
import { nextVersion } from './migration-version';

const ENDING = /\/(?:migration|up)\.sql$|(?:\.tx)?(?:[._-]up)?\.\w+$/i;
// A date with its time, or numbers such as `1.2.3`. In `007_2024_prices` the year is part of the title.
const ANY_VERSION = /(?:19|20)\d{2,}(?:[._T-]\d+(?![\da-z]))*|\d+(?:\.\d+|[_-]\d{1,3}(?![\da-z]))*/;

interface NameParts {
  readonly folder: string;
  /** What stands before the version, such as `V`. */
  readonly lead: string;
  readonly version: string;
  readonly separator: string;
  readonly ending: string;
}

/** The path within the folder. `names` are the history's migrations in the order in which they run. */
export function migrationName(tool: Tool, folder: Folder, names: readonly string[], title: string, now: Date): string {
  const slug = slugOf(title);
  if (tool.writing?.name) return tool.writing.name(names, slug);
  const name = sqlName(tool, folder, names, slug, now);
  if (!tool.writing?.isCode) return name;
  // Rails and Ecto name a class after the file, and refuse a name that another migration has.
  const titleOf = (path: string): string => basename(path, extname(path)).replace(/^[\d_-]+/, '');
  const titles = new Set(names.map(titleOf));
  let suffix = '';
  for (let count = 2; titles.has(titleOf(name) + suffix); count++) suffix = `_${count}`;
  return name.replace(/\.sql$/, suffix + extname(names.findLast((each) => !hasSqlExtension(each)) ?? ''));
}

function sqlName(tool: Tool, folder: Folder, names: readonly string[], slug: string, now: Date): string {
  const { writing = {} } = tool;
  const order = writing.order?.(folder) ?? tool.order;
  const isListed = writing.isListed?.(folder) ?? false;
  const own = names.filter((name) => !tool.repeatable?.test(name));
  // A file that is excluded, or that is not SQL, has taken its version all the same.
  const rivals = [...new Set([...own, ...versionHolders(tool, folder)])];
  // Where a changelog orders the folders, a name has to be last only in the last of them.
  const isRival = (name: string): boolean => folder.index === undefined || dirname(name) === dirname(own.at(-1) ?? '');
  const taken = sortNames(rivals.filter(isRival), order);
  const last = taken.at(-1) ?? '';
  const isFree = (name: string): boolean => !taken.includes(name) && !folder.files.get(join(folder.path, name));

  const newestOf = (sorted: readonly string[]): NameParts | undefined =>
    readName(sorted.findLast((name) => readName(name, writing.version)) ?? '', writing.version);
  const newest = newestOf(taken);
  const model = newestOf(sortNames(own.filter(isRival), order)) ?? newest;
  let name = `${last.replace(/[^/]*$/, '')}${slug}.sql`;
  if (/\/(?:migration|up)\.sql$/i.test(last)) name = slug + endingOf(last);
  if (newest && model) {
    const version = nextVersion(newest.version, now, writing.version !== undefined || order === asText);
    const stem = writing.stem?.(version, slug) ?? newest.lead + version + model.separator + slug;
    name = inItsYear(model.folder, newest.version, version) + stem + model.ending;
  } else if (writing.stem) name = `${writing.stem('1', slug)}.sql`;
  // As text, `10_` comes before `9_`, and any number before `init.sql`. A longer name still comes after its own start.
  if (!isListed && order(name) <= order(last)) name = last.replace(ENDING, `_${slug}${endingOf(last)}`);
  while (!isFree(name)) name = name.replace(ENDING, '_more$&');
  return name;
}

function slugOf(title: string): string {
  const words = title.toLowerCase().match(/[a-z0-9]+/g) ?? ['replication'];
  return words.join('_').slice(0, 60).replace(/_$/, '');
}

/** What a new SQL file of the same form ends in. */
function endingOf(name: string): string {
  return hasSqlExtension(name) ? (ENDING.exec(name)?.[0] ?? '').replace('.tx', '') : '.sql';
}

function readName(name: string, versionPattern = ANY_VERSION): NameParts | undefined {
  const path = name.replace(ENDING, '');
  const stem = path.slice(path.lastIndexOf('/') + 1);
  const match = VERSION_PREFIX.test(stem) || /^[A-Z]\d/.test(stem) ? versionPattern.exec(stem) : null;
  if (!match) return undefined;
  const { index, 0: version } = match;
  return {
    folder: path.slice(0, -stem.length),
    lead: stem.slice(0, index),
    version,
    separator: /^(?:__| - |[_\- ])/.exec(stem.slice(index + version.length))?.[0] ?? '_',
    ending: endingOf(name),
  };
}

/** Where folders are named after the year, or the year and the month, of the versions in them. */
function inItsYear(folder: string, former: string, version: string): string {
  const digitsOf = (text: string): string => text.replace(/\D/g, '');
  const period = digitsOf(folder);
  if (!/^(?:19|20)\d\d(?:\d\d)?$/.test(period) || !digitsOf(former).startsWith(period)) return folder;
  let at = 0;
  return folder.replace(/\d/g, () => digitsOf(version).charAt(at++));
}

function versionHolders(tool: Tool, { path, names, files }: Folder): string[] {
  const folders = new Set([path, ...names.map((name) => dirname(join(path, name)))]);
  const inCode = codeFoldersOf(path).flatMap((root) => files.below(root).map((each) => basename(each)));
  const beside = files
    .below(path)
    .filter(
      (each) =>
        folders.has(dirname(each)) || tool.gather !== undefined || /^(?:migration|up)\.sql$/i.test(basename(each)),
    )
    .map((each) => pathWithin(path, each));
  return [...beside, ...inCode].filter((name) => {
    const isMigration = tool.runs?.test(name) ?? VERSION_PREFIX.test(name);
    const isSql = hasSqlExtension(name) && !isSurelyDown(name) && !/[_-]down\.\w+$/i.test(name);
    return isMigration && !tool.repeatable?.test(name) && (isSql || MIGRATION_IN_CODE.test(basename(name)));
  });
}
