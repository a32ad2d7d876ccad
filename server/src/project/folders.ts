import { basename, dirname } from 'node:path';
import { groupBy } from '../sql/groups';
import { isDownFile } from './down-files';
import type { Files, SqlFile } from './files';
import { byNumber } from './order';
import { pathWithin } from './patterns';
import type { Placement } from './script';
import { type Folder, type Tool, TOOLS, UNKNOWN_TOOL, VERSION_PREFIX } from './tools';

export type Member = SqlFile & Placement;

/** The SQL files of one folder, sorted by what they are to its tool. */
export interface Sorted {
  readonly folder: Folder;
  /** Undefined where nothing suggests a history. */
  readonly tool: Tool | undefined;
  /** In the order in which they run. */
  readonly migrations: readonly Member[];
  /** Dumps, seeds and one-off scripts. */
  readonly scripts: readonly Member[];
  readonly downFiles: readonly Member[];
}

/** The folder whose history a file would be part of. Some tools give each migration, or each release, a subfolder. */
export function historyFolderOf(path: string): string {
  const name = basename(path);
  let folder = dirname(path);
  const isNumbered = (): boolean => /^v?\d/i.test(basename(folder));
  if (/^(?:migration|up|down)\.sql$/i.test(name))
    return isNumbered() || /migrat/i.test(basename(dirname(folder))) ? dirname(folder) : folder;
  while (/^[VU]\d[\d._]*__/.test(name) && isNumbered()) folder = dirname(folder);
  return folder;
}

export function sortIntoFolders(sqlFiles: Iterable<SqlFile>, files: Files): Sorted[] {
  return [...groupBy(sqlFiles, ({ file }) => historyFolderOf(file.path))]
    .sort(([first], [second]) => byNumber(first, second))
    .map(([path, members]) => sortFolder(path, members, files));
}

export function folderAt(path: string, names: string[], files: Files): Folder {
  const upwards = new Map<string, string[]>();
  return {
    path,
    names,
    read: (name) => files.read(path, name),
    readUpwards: (name) => {
      const texts = upwards.get(name.source) ?? files.readUpwards(path, name);
      upwards.set(name.source, texts);
      return texts;
    },
  };
}

function sortFolder(path: string, sqlFiles: SqlFile[], files: Files): Sorted {
  const named = sqlFiles.map(({ file, traits }) => ({ file, traits, name: pathWithin(path, file.path) }));
  const folder = folderAt(
    path,
    named.map(({ name }) => name),
    files,
  );
  const marks = new Set(named.map(({ traits }) => traits.markedBy));
  const tool =
    TOOLS.find((candidate) => marks.has(candidate.name) || candidate.owns?.(folder)) ??
    (folder.names.some((name) => VERSION_PREFIX.test(name)) ? UNKNOWN_TOOL : undefined);

  const [migrations, scripts, downFiles]: [Member[], Member[], Member[]] = [[], [], []];
  for (const { file, traits, name } of named) {
    const runs = tool && (tool.runs?.test(name) ?? (VERSION_PREFIX.test(name) || traits.markedBy !== undefined));
    const isDown = isDownFile(name, folder);
    const group = isDown ? downFiles : runs ? migrations : scripts;
    group.push({ file, traits, name, folder, isDown, tool: runs ? tool : undefined });
  }
  scripts.sort((first, second) => byNumber(first.name, second.name));
  return { folder, tool, migrations: tool ? inToolOrder(migrations, tool, folder) : [], scripts, downFiles };
}

function inToolOrder(migrations: Member[], tool: Tool, folder: Folder): Member[] {
  const stemOf = (name: string): string => basename(name).replace(/\.sql$/i, '');
  const mentions = tool.index?.(folder)?.match(/[^\s"'/\\<>]+/g) ?? [];
  const places = new Map(mentions.map((mention, place) => [stemOf(mention), place]));
  const placeOf = ({ name }: Member): number => (places.size === 0 ? 0 : (places.get(stemOf(name)) ?? mentions.length));
  return migrations.sort((first, second) => placeOf(first) - placeOf(second) || tool.order(first.name, second.name));
}
