import { basename, dirname } from 'node:path';
import { groupBy } from '../../base/collections';
import { ancestry } from '../../base/paths';
import { pathMatcher } from '../config/patterns';
import type { NodeConfig } from '../config/schema';
import type { Files, SqlFile } from './files';
import { type ClassifiedFolder, classifyFolders, type PlacedFile } from './folders';
import { DEFAULT_NODE, type Role, roleIn } from './roles';
import type { Traits } from './traits';

/** Files that run in order, starting on one node. */
export interface Run {
  readonly node: string;
  readonly members: readonly PlacedFile[];
  /** The folder to which new migrations go. */
  readonly home?: ClassifiedFolder;
  readonly otherNodes?: ReadonlyMap<string, string>;
}

/** Runs that are reviewed together. */
export interface Group {
  readonly key: string;
  readonly runs: readonly Run[];
  readonly siblingScripts?: readonly PlacedFile[];
}

/** The nodes of a replint.json. Throws if one names files that are not there. */
export function groupByConfig(
  configPath: string,
  nodes: Record<string, NodeConfig>,
  candidates: readonly SqlFile[],
  files: Files,
): Group {
  const root = dirname(configPath);
  const runs = Object.entries(nodes).map(([node, { files: patterns = [] }]): Run => {
    const members = new Map<string, PlacedFile>();
    let home: ClassifiedFolder | undefined;
    for (const pattern of patterns) {
      const isMatch = pathMatcher([pattern], root);
      const matches = candidates.filter(({ file }) => isMatch(file.path));
      if (matches.length === 0) throw new Error(`"nodes.${node}.files" names "${pattern}", where there is no SQL file`);
      for (const classified of classifyFolders(matches, files)) {
        if (classified.migrations.length > 0) home = classified;
        const unnumbered =
          classified.migrations.length > 0
            ? classified.scripts.filter((script) => !isDump(script))
            : classified.scripts;
        for (const member of [...classified.migrations, ...unnumbered]) members.set(member.file.path, member);
      }
    }
    return { node, members: [...members.values()], home };
  });
  return { key: configPath, runs: runs.filter(({ members }) => members.length > 0) };
}

function isDump({ name, traits }: PlacedFile): boolean {
  return traits.dumpedFrom !== undefined || /schema|structure|dump/i.test(name);
}

/** Without a config: each history alone, each other file alone, and a publisher's files with its subscribers'. */
export function groupByLayout(folders: readonly ClassifiedFolder[]): Group[] {
  const named = folders.flatMap((classified) => sideByName(classified) ?? []);
  const isTaken = ({ classified, role, parent }: SideFolder): boolean =>
    named.some((side) => side.classified === classified || (side.parent === parent && side.role.side === role.side));
  const unnamed = folders.flatMap((classified) => sideByContent(classified) ?? []).filter((side) => !isTaken(side));
  const pairs = groupBy([...named, ...unnamed], ({ parent }) => parent);
  const paired = [...pairs].filter(([, sides]) =>
    isPair(sides.map(({ role, classified }) => ({ role, members: ownFilesOf(classified) }))),
  );
  const pairedFolders = new Set(paired.flatMap(([, sides]) => sides.map(({ classified }) => classified)));
  return [
    ...paired.map(([parent, sides]) => ({ key: `${parent}:sides`, runs: runsOfSides(sides) })),
    ...folders.flatMap((classified) => {
      const taken = new Set(pairedFolders.has(classified) ? ownFilesOf(classified) : []);
      return taken.size > 0
        ? loneScripts(classified.scripts.filter((script) => !taken.has(script)))
        : groupFolder(classified);
    }),
  ];
}

interface SideFolder {
  readonly classified: ClassifiedFolder;
  readonly role: Role;
  /** The folder that is named after the role, and the one that holds it. */
  readonly name: string;
  readonly parent: string;
}

/** The nearest of the last three folders of a path that is named after a side. */
export function sideFolderOf(folder: string): string | undefined {
  return ancestry(folder)
    .slice(0, 3)
    .find((candidate) => roleIn(basename(candidate)));
}

function sideByName(classified: ClassifiedFolder): SideFolder | undefined {
  const folder = sideFolderOf(classified.folder.path);
  const role = folder && roleIn(basename(folder));
  return role ? { classified, role, name: basename(folder), parent: dirname(folder) } : undefined;
}

/** A history that only publishes, or only subscribes, is that side whatever its folder is called. */
function sideByContent(classified: ClassifiedFolder): SideFolder | undefined {
  const has = (trait: keyof Traits): boolean => classified.migrations.some(({ traits }) => traits[trait]);
  if (has('namesItsNodes') || has('createsPublication') === has('createsSubscription')) return undefined;
  const side = has('createsPublication') ? 'publisher' : 'subscriber';
  const { path } = classified.folder;
  return { classified, role: { side, node: side }, name: basename(path), parent: dirname(path) };
}

/** Names such as `source` and `target` mean many things, so the files have to bear them out. */
function isPair(sides: readonly { role: Role; members: readonly PlacedFile[] }[]): boolean {
  return (
    sides.some(({ role }) => role.side === 'publisher') &&
    sides.some(
      ({ role, members }) => role.side === 'subscriber' && members.some(({ traits }) => traits.createsSubscription),
    )
  );
}

/** What builds a side's database: its migrations, or else its scripts, less those that take it down again. */
function ownFilesOf({ migrations, scripts }: ClassifiedFolder): PlacedFile[] {
  const setUp = scripts.filter((script) => isSetUp(script) && !(migrations.length > 0 && isDump(script)));
  return [...migrations, ...setUp];
}

function isSetUp({ name, traits }: PlacedFile): boolean {
  return !traits.namesItsNodes && !/tear|clean|drop|reset|remove|destroy|disable/i.test(name);
}

function runsOfSides(sides: readonly SideFolder[]): Run[] {
  return sides.flatMap(({ classified, role, name }) => {
    const isShared = sides.some((other) => other.role.node === role.node && other.name !== name);
    const node = isShared || role.side === 'subscriber' ? name : role.node;
    const scripts = ownFilesOf(classified).slice(classified.migrations.length);
    const history =
      classified.migrations.length > 0 ? [{ node, members: classified.migrations, home: classified }] : [];
    return [...history, ...tablesFirst(scripts).map((script) => ({ node, members: [script] }))];
  });
}

/** Names do not order these scripts, but a table has to exist before anything else uses it. */
function tablesFirst(scripts: readonly PlacedFile[]): PlacedFile[] {
  const rank = ({ traits }: PlacedFile): number =>
    traits.createsTable ? 0 : traits.createsPublication || traits.createsSubscription ? 1 : 2;
  return scripts.toSorted((first, second) => rank(first) - rank(second));
}

function groupFolder(classified: ClassifiedFolder): Group[] {
  const { folder, migrations, scripts } = classified;
  const otherNodes = new Map([...rolesByName(migrations)].map(([{ file }, { node }]) => [file.path, node]));
  const history =
    migrations.length > 0
      ? [{ key: folder.path, runs: [{ node: DEFAULT_NODE, members: migrations, home: classified, otherNodes }] }]
      : [];

  const roles = rolesByName(scripts.filter(isSetUp));
  const starts = ({ traits }: PlacedFile): boolean => traits.createsPublication || traits.createsSubscription;
  const runs = tablesFirst([...roles.keys()]).map((script) => {
    const node = roles.get(script)?.node ?? DEFAULT_NODE;
    // subscriber_eu.sql and subscriber_us.sql are two databases; subscriber_schema.sql and subscriber_setup.sql are one.
    const rivals = [...roles].filter(([other, role]) => role.node === node && starts(other));
    return { node: rivals.length > 1 ? script.name.replace(/\.\w+$/, '') : node, members: [script] };
  });
  const sides = runs.length > 0 ? [{ key: `${folder.path}:named`, runs, siblingScripts: scripts }] : [];
  return [
    ...history,
    ...sides,
    ...loneScripts(
      scripts.filter((script) => !roles.has(script)),
      scripts,
    ),
  ];
}

function rolesByName(members: readonly PlacedFile[]): Map<PlacedFile, Role> {
  if (!members.some(({ traits }) => traits.createsSubscription)) return new Map();
  const sides = members.flatMap((member) => {
    const role = member.traits.namesItsNodes ? undefined : roleIn(member.name);
    return role ? [{ role, member, members: [member] }] : [];
  });
  return new Map(isPair(sides) ? sides.map(({ member, role }) => [member, role]) : []);
}

export function loneScripts(scripts: readonly PlacedFile[], siblingScripts = scripts): Group[] {
  return scripts.map((script) => ({
    key: script.file.path,
    runs: [{ node: DEFAULT_NODE, members: [script] }],
    siblingScripts,
  }));
}
