import { basename, dirname } from 'node:path';
import { groupBy } from '../../base/collections';
import { pathWithin } from '../../base/paths';
import type { Placement } from '../frontends/sql';
import { byNumber } from '../tools/order';
import { type Folder, type Tool, TOOLS, UNKNOWN_TOOL, VERSION_PREFIX } from '../tools/tools';
import { isDownFile } from './down-files';
import type { Files, SqlFile } from './files';

export type PlacedFile = SqlFile & Placement;

/** The SQL files of one folder, sorted by what they are to its tool. */
export interface ClassifiedFolder {
  readonly folder: Folder;
  /** The folder's migration tool; undefined where nothing suggests a history. */
  readonly tool: Tool | undefined;
  /** The migrations, in the order in which they run. */
  readonly migrations: readonly PlacedFile[];
  /** Dumps, seeds and one-off scripts. */
  readonly scripts: readonly PlacedFile[];
  readonly downFiles: readonly PlacedFile[];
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

export function classifyFolders(sqlFiles: Iterable<SqlFile>, files: Files): ClassifiedFolder[] {
  return [...groupBy(sqlFiles, ({ file }) => historyFolderOf(file.path))]
    .sort(([first], [second]) => byNumber(first, second))
    .map(([path, members]) => classifyFolder(path, members, files));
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

function classifyFolder(path: string, sqlFiles: SqlFile[], files: Files): ClassifiedFolder {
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

  const [migrations, scripts, downFiles]: [PlacedFile[], PlacedFile[], PlacedFile[]] = [[], [], []];
  for (const { file, traits, name } of named) {
    const runs = tool && (tool.runs?.test(name) ?? (VERSION_PREFIX.test(name) || traits.markedBy !== undefined));
    const isDown = isDownFile(name, folder);
    const group = isDown ? downFiles : runs ? migrations : scripts;
    group.push({ file, traits, name, folder, isDown, tool: runs ? tool : undefined });
  }
  scripts.sort((first, second) => byNumber(first.name, second.name));
  return { folder, tool, migrations: tool ? inToolOrder(migrations, tool, folder) : [], scripts, downFiles };
}

function inToolOrder(migrations: PlacedFile[], tool: Tool, folder: Folder): PlacedFile[] {
  const stemOf = (name: string): string => basename(name).replace(/\.sql$/i, '');
  const mentions = tool.index?.(folder)?.match(/[^\s"'/\\<>]+/g) ?? [];
  const places = new Map(mentions.map((mention, place) => [stemOf(mention), place]));
  const rankOf = ({ name }: PlacedFile): number =>
    places.size === 0 ? 0 : (places.get(stemOf(name)) ?? mentions.length);
  return migrations.sort((first, second) => rankOf(first) - rankOf(second) || tool.order(first.name, second.name));
}
