import { basename, dirname, resolve } from 'node:path';
import { groupBy } from '../../base/collections';
import { pathWithin } from '../../base/paths';
import type { Placement } from '../frontends/sql';
import { TOOLS, UNKNOWN_TOOL } from '../tools';
import { VERSION_PREFIX } from '../tools/conventions';
import { asNumbers, sortNames } from '../tools/order';
import type { Folder, Gathering, KnownFiles, Selection, Tool } from '../tools/tools';
import { downFilesAmong } from './down-files';
import type { SqlFile } from './files';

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
  /** The name of the tool's file that lists all that runs. */
  readonly listedBy: string | undefined;
  /** Down files and others that never run, each with the reason. */
  readonly unused: ReadonlyMap<PlacedFile, string>;
}

const YEAR_FOLDER = /[\\/](?:19|20)\d\d(?:[-_.]?(?:[01]\d|Q\d)|[\\/](?:[01]?\d|Q\d))?$/i;
const RELEASE_NAME = /^(?:v|release[_-]?)\d+(?:[._]\d+)*$|^\d+(?:\.\d+)+$/i;
const HOLDS_MIGRATIONS = /migrat|^(?:releases?|upgrades?|updates|patches|changes)$/i;

/** The folder whose history a file would be part of. A migration, a release or a year may have a subfolder. */
export function historyFolderOf(path: string): string {
  const [name, folder] = [basename(path), dirname(path)];
  const own = basename(folder);
  const isStep = /^(?:migration|up|down)\.sql$/i.test(name);
  if (!isStep && !/\d/.test(own)) return folder;
  const holdsMigrations = (parent: string): boolean => HOLDS_MIGRATIONS.test(basename(parent));
  const hasVersion = VERSION_PREFIX.test(name);
  const aboveYear = folder.replace(YEAR_FOLDER, '');
  if (aboveYear !== folder && aboveYear !== '' && (hasVersion || holdsMigrations(aboveYear))) return aboveYear;
  const isNumbered = /^v?\d/i.test(own);
  const isPart = holdsMigrations(dirname(folder))
    ? isStep || RELEASE_NAME.test(own) || (isNumbered && !hasVersion)
    : isStep && isNumbered;
  return isPart ? dirname(folder) : folder;
}

/** `isOneDatabase` says that replint.json puts all of the files on one node. */
export function classifyFolders(
  sqlFiles: readonly SqlFile[],
  files: KnownFiles,
  isOneDatabase = false,
): ClassifiedFolder[] {
  const byPath = new Map(sqlFiles.map((sqlFile) => [sqlFile.file.path, sqlFile]));
  const classified: ClassifiedFolder[] = [];
  const classify = (gathering: Gathering, tool?: Tool): void => {
    const members = gathering.paths.flatMap((path) => byPath.get(path) ?? []);
    classified.push(classifyFolder(gathering, members, files, tool));
  };
  let paths = [...byPath.keys()];
  for (const tool of TOOLS) {
    const gatherings = tool.gather?.({ paths, files, isOneDatabase }) ?? [];
    for (const gathering of gatherings) classify(gathering, tool);
    const taken = new Set(gatherings.flatMap((gathering) => gathering.paths));
    if (taken.size > 0) paths = paths.filter((path) => !taken.has(path));
  }
  for (const [path, own] of groupBy(paths, historyFolderOf)) classify({ path, paths: own });
  const byFolder = groupBy(classified, ({ folder }) => folder.path);
  return sortNames([...byFolder.keys()], asNumbers).flatMap((path) => byFolder.get(path) ?? []);
}

export function folderAt(path: string, names: readonly string[], files: KnownFiles, index?: string): Folder {
  return { path, names, index, files, read: (name) => files.get(resolve(path, name))?.text };
}

function classifyFolder(
  { path, index }: Gathering,
  sqlFiles: readonly SqlFile[],
  files: KnownFiles,
  gatheredBy: Tool | undefined,
): ClassifiedFolder {
  const byName = new Map(sqlFiles.map((sqlFile) => [pathWithin(path, sqlFile.file.path), sqlFile]));
  const names = [...byName.keys()];
  const folder = folderAt(path, names, files, index);
  const tool = gatheredBy ?? recogniseTool(folder, sqlFiles);
  const down = downFilesAmong(names, basename(path));
  const isMigration = (name: string): boolean =>
    tool?.runs?.test(name) ?? (VERSION_PREFIX.test(name) || byName.get(name)?.traits.markedBy !== undefined);
  const byRule = tool
    ? sortNames(
        names.filter((name) => !down.has(name) && isMigration(name)),
        tool.order,
      )
    : [];
  const selection: Selection = tool?.select?.(folder, byRule) ?? { runs: byRule };

  const includerOf = (name: string): string | undefined => byName.get(name)?.includedBy;
  // With no tool to run them, numbered parts run only where they are included.
  const areParts = tool === UNKNOWN_TOOL && selection.runs.every(includerOf);
  const runs = new Set(areParts ? [] : selection.runs);
  const reasonFor = (name: string): string | undefined => {
    const includer = includerOf(name);
    if (includer !== undefined)
      return `it runs where ${pathWithin(dirname(resolve(path, name)), includer)} includes it`;
    return selection.unused?.get(name) ?? (down.has(name) ? 'it undoes a migration' : undefined);
  };
  const place = (name: string): PlacedFile[] => {
    const sqlFile = byName.get(name);
    if (!sqlFile) return [];
    const { file, traits, includedBy } = sqlFile;
    const heading = selection.headings?.get(name) ?? '';
    const isDown = down.has(name) && !runs.has(name) && includedBy === undefined;
    return [{ file, traits, includedBy, name, folder, heading, isDown, tool: runs.has(name) ? tool : undefined }];
  };
  const scripts: PlacedFile[] = [];
  const unused = new Map<PlacedFile, string>();
  for (const member of sortNames(
    names.filter((name) => !runs.has(name)),
    asNumbers,
  ).flatMap(place)) {
    const reason = reasonFor(member.name);
    if (reason === undefined) scripts.push(member);
    else unused.set(member, reason);
  }
  return { folder, tool, migrations: [...runs].flatMap(place), scripts, listedBy: selection.listedBy, unused };
}

function recogniseTool(folder: Folder, sqlFiles: readonly SqlFile[]): Tool | undefined {
  const marks = new Set(sqlFiles.map(({ traits }) => traits.markedBy));
  return (
    TOOLS.find((candidate) => marks.has(candidate.name) || candidate.owns?.(folder)) ??
    (folder.names.some((name) => VERSION_PREFIX.test(name)) ? UNKNOWN_TOOL : undefined)
  );
}
