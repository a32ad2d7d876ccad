import { basename, dirname } from 'node:path';
import { groupBy } from '../sql/groups';
import type { NodeConfig } from './config';
import { ancestry, type Files, type SqlFile } from './files';
import { type Member, type Sorted, sortIntoFolders } from './folders';
import { pathMatcher } from './patterns';
import { DEFAULT_NODE, type Role, roleIn } from './roles';
import type { Traits } from './traits';

/** Files that run in order, starting on one node. */
export interface Run {
  readonly node: string;
  readonly members: readonly Member[];
  /** The folder to which new migrations go. */
  readonly home?: Sorted;
  readonly otherNodes?: ReadonlyMap<string, string>;
}

/** Runs that are reviewed together. */
export interface Group {
  readonly key: string;
  readonly runs: readonly Run[];
  readonly neighbours?: readonly Member[];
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
    const members = new Map<string, Member>();
    let home: Sorted | undefined;
    for (const pattern of patterns) {
      const isMatch = pathMatcher([pattern], root);
      const matches = candidates.filter(({ file }) => isMatch(file.path));
      if (matches.length === 0) throw new Error(`"nodes.${node}.files" names "${pattern}", where there is no SQL file`);
      for (const sorted of sortIntoFolders(matches, files)) {
        if (sorted.migrations.length > 0) home = sorted;
        const unnumbered =
          sorted.migrations.length > 0 ? sorted.scripts.filter((script) => !isDump(script)) : sorted.scripts;
        for (const member of [...sorted.migrations, ...unnumbered]) members.set(member.file.path, member);
      }
    }
    return { node, members: [...members.values()], home };
  });
  return { key: configPath, runs: runs.filter(({ members }) => members.length > 0) };
}

function isDump({ name, traits }: Member): boolean {
  return traits.dumpedFrom !== undefined || /schema|structure|dump/i.test(name);
}

/** Without a config: each history alone, each other file alone, and a publisher's files with its subscribers'. */
export function groupByLayout(folders: readonly Sorted[]): Group[] {
  const named = folders.flatMap((sorted) => sideByName(sorted) ?? []);
  const isTaken = ({ sorted, role, parent }: Side): boolean =>
    named.some((side) => side.sorted === sorted || (side.parent === parent && side.role.side === role.side));
  const unnamed = folders.flatMap((sorted) => sideByContent(sorted) ?? []).filter((side) => !isTaken(side));
  const pairs = groupBy([...named, ...unnamed], ({ parent }) => parent);
  const paired = [...pairs].filter(([, sides]) =>
    isPair(sides.map(({ role, sorted }) => ({ role, members: ownFilesOf(sorted) }))),
  );
  const pairedFolders = new Set(paired.flatMap(([, sides]) => sides.map(({ sorted }) => sorted)));
  return [
    ...paired.map(([parent, sides]) => ({ key: `${parent}:sides`, runs: runsOfSides(sides) })),
    ...folders.flatMap((sorted) => {
      const taken = new Set(pairedFolders.has(sorted) ? ownFilesOf(sorted) : []);
      return taken.size > 0 ? loneScripts(sorted.scripts.filter((script) => !taken.has(script))) : groupFolder(sorted);
    }),
  ];
}

interface Side {
  readonly sorted: Sorted;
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

function sideByName(sorted: Sorted): Side | undefined {
  const folder = sideFolderOf(sorted.folder.path);
  const role = folder && roleIn(basename(folder));
  return role ? { sorted, role, name: basename(folder), parent: dirname(folder) } : undefined;
}

/** A history that only publishes, or only subscribes, is that side whatever its folder is called. */
function sideByContent(sorted: Sorted): Side | undefined {
  const has = (trait: keyof Traits): boolean => sorted.migrations.some(({ traits }) => traits[trait]);
  if (has('namesItsNodes') || has('createsPublication') === has('createsSubscription')) return undefined;
  const side = has('createsPublication') ? 'publisher' : 'subscriber';
  const { path } = sorted.folder;
  return { sorted, role: { side, node: side }, name: basename(path), parent: dirname(path) };
}

/** Names such as `source` and `target` mean many things, so the files have to bear them out. */
function isPair(sides: readonly { role: Role; members: readonly Member[] }[]): boolean {
  return (
    sides.some(({ role }) => role.side === 'publisher') &&
    sides.some(
      ({ role, members }) => role.side === 'subscriber' && members.some(({ traits }) => traits.createsSubscription),
    )
  );
}

/** What builds a side's database: its migrations, or else its scripts, less those that take it down again. */
function ownFilesOf({ migrations, scripts }: Sorted): Member[] {
  const setUp = scripts.filter((script) => isSetUp(script) && !(migrations.length > 0 && isDump(script)));
  return [...migrations, ...setUp];
}

function isSetUp({ name, traits }: Member): boolean {
  return !traits.namesItsNodes && !/tear|clean|drop|reset|remove|destroy|disable/i.test(name);
}

function runsOfSides(sides: readonly Side[]): Run[] {
  return sides.flatMap(({ sorted, role, name }) => {
    const isShared = sides.some((other) => other.role.node === role.node && other.name !== name);
    const node = isShared || role.side === 'subscriber' ? name : role.node;
    const scripts = ownFilesOf(sorted).slice(sorted.migrations.length);
    const history = sorted.migrations.length > 0 ? [{ node, members: sorted.migrations, home: sorted }] : [];
    return [...history, ...tablesFirst(scripts).map((script) => ({ node, members: [script] }))];
  });
}

/** Names do not order these scripts, but a table has to exist before anything else uses it. */
function tablesFirst(scripts: readonly Member[]): Member[] {
  const rank = ({ traits }: Member): number =>
    traits.createsTable ? 0 : traits.createsPublication || traits.createsSubscription ? 1 : 2;
  return scripts.toSorted((first, second) => rank(first) - rank(second));
}

function groupFolder(sorted: Sorted): Group[] {
  const { folder, migrations, scripts } = sorted;
  const otherNodes = new Map([...rolesByName(migrations)].map(([{ file }, { node }]) => [file.path, node]));
  const history =
    migrations.length > 0
      ? [{ key: folder.path, runs: [{ node: DEFAULT_NODE, members: migrations, home: sorted, otherNodes }] }]
      : [];

  const roles = rolesByName(scripts.filter(isSetUp));
  const starts = ({ traits }: Member): boolean => traits.createsPublication || traits.createsSubscription;
  const runs = tablesFirst([...roles.keys()]).map((script) => {
    const node = roles.get(script)?.node ?? DEFAULT_NODE;
    // subscriber_eu.sql and subscriber_us.sql are two databases; subscriber_schema.sql and subscriber_setup.sql are one.
    const rivals = [...roles].filter(([other, role]) => role.node === node && starts(other));
    return { node: rivals.length > 1 ? script.name.replace(/\.\w+$/, '') : node, members: [script] };
  });
  const sides = runs.length > 0 ? [{ key: `${folder.path}:named`, runs, neighbours: scripts }] : [];
  return [
    ...history,
    ...sides,
    ...loneScripts(
      scripts.filter((script) => !roles.has(script)),
      scripts,
    ),
  ];
}

function rolesByName(members: readonly Member[]): Map<Member, Role> {
  if (!members.some(({ traits }) => traits.createsSubscription)) return new Map();
  const sides = members.flatMap((member) => {
    const role = member.traits.namesItsNodes ? undefined : roleIn(member.name);
    return role ? [{ role, member, members: [member] }] : [];
  });
  return new Map(isPair(sides) ? sides.map(({ member, role }) => [member, role]) : []);
}

export function loneScripts(scripts: readonly Member[], neighbours = scripts): Group[] {
  return scripts.map((script) => ({
    key: script.file.path,
    runs: [{ node: DEFAULT_NODE, members: [script] }],
    neighbours,
  }));
}
