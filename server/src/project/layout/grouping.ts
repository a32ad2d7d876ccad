import { basename, dirname, isAbsolute } from 'node:path';
import { groupBy } from '../../base/collections';
import { ancestry } from '../../base/paths';
import { UNKNOWN_TOOL } from '../tools';
import type { ClassifiedFolder, PlacedFile } from './folders';
import { DEFAULT_NODE, type Role, roleIn } from './roles';
import {
  isDumpOf,
  isSetUp,
  onlyPublishes,
  onlyPublishesInBulk,
  schemaScriptsAmong,
  separateDatabasesAmong,
  stemOf,
  tablesFirst,
} from './scripts';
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
  return [...migrations, ...scripts.filter((script) => isSetUp(script) && !isDumpOf(migrations, script))];
}

function runsOfSides(sides: readonly SideFolder[]): Run[] {
  return sides.flatMap(({ classified, role, name }) => {
    const { migrations } = classified;
    const isShared = sides.some((other) => other.role.node === role.node && other.name !== name);
    const node = isShared || role.side === 'subscriber' ? name : role.node;
    const scripts = tablesFirst(ownFilesOf(classified).slice(migrations.length));
    const otherNodes = separateNodes(classified);
    const history = migrations.length > 0 ? [{ node, members: migrations, home: classified, otherNodes }] : [];
    const separate = separateDatabasesAmong(scripts);
    if (separate.size === 0) return [...history, ...scripts.map((script) => ({ node, members: [script] }))];
    const shared = scripts.filter((script) => !separate.has(script));
    const runsOf = (own: PlacedFile): Run[] =>
      [own, ...shared].map((script) => ({ node: `${name}/${stemOf(own)}`, members: [script] }));
    return [...history, ...[...separate].flatMap(runsOf)];
  });
}

const startsAfresh = (text: string): boolean => /\b(?:drop\s+(?:table|schema)|create\s+table\s+if)\b/i.test(text);

/** The nodes, by path, of numbered init files that could not all run on one database. */
function separateNodes({ tool, migrations, folder }: ClassifiedFolder): Map<string, string> {
  if (tool !== UNKNOWN_TOOL) return new Map();
  const subscribing = migrations.filter(({ traits }) => traits.createsSubscription && !traits.namesItsNodes);
  const separate = [...separateDatabasesAmong(subscribing)];
  const couldShare = separate.length > 0 && migrations.some(({ file }) => folder.files.ask(file.path, startsAfresh));
  return new Map(couldShare ? [] : separate.map((member) => [member.file.path, stemOf(member)]));
}

/** The node of files that are paired with no others. */
function nodeOf(members: readonly PlacedFile[]): string {
  const has = (trait: keyof Traits): boolean => members.some(({ traits }) => traits[trait]);
  const [first] = members;
  if (!first || !isAbsolute(first.file.path) || has('namesItsNodes') || has('createsPublication')) return DEFAULT_NODE;
  const sideFolder = basename(sideFolderOf(first.folder.path) ?? '');
  return has('createsSubscription') || /^(?:subscriber|replica)[_-]?\d*$/i.test(sideFolder)
    ? 'subscriber'
    : DEFAULT_NODE;
}

function groupFolder(classified: ClassifiedFolder): Group[] {
  const { folder, migrations, scripts } = classified;
  const roles = rolesByName(scripts.filter(isSetUp));
  const starts = ({ traits }: PlacedFile): boolean => traits.createsPublication || traits.createsSubscription;
  const runs = tablesFirst([...roles.keys()]).map((script) => {
    const node = roles.get(script)?.node ?? DEFAULT_NODE;
    // subscriber_eu.sql and subscriber_us.sql are two databases; subscriber_schema.sql and subscriber_setup.sql are one.
    const rivals = [...roles].filter(([other, role]) => role.node === node && starts(other));
    return { node: rivals.length > 1 ? stemOf(script) : node, members: [script] };
  });
  const sides = runs.length > 0 ? [{ key: `${folder.path}:named`, runs, siblingScripts: scripts }] : [];
  const rest = scripts.filter((script) => !roles.has(script));
  const joined = migrations.length > 0 ? [groupHistory(classified, rest)] : groupBulkPublications(rest, scripts);
  const taken = new Set(joined.flatMap((group) => group.runs.flatMap(({ members }) => members)));
  return [
    ...joined,
    ...sides,
    ...loneScripts(
      rest.filter((script) => !taken.has(script)),
      scripts,
    ),
  ];
}

/** A history that has no replication of its own is joined by a script beside it that publishes its tables. */
function groupHistory(classified: ClassifiedFolder, scripts: readonly PlacedFile[]): Group {
  const { folder, migrations } = classified;
  const named = [...rolesByName(migrations)].map(([{ file }, { node }]) => [file.path, node] as const);
  const otherNodes = new Map([...named, ...separateNodes(classified)]);
  const node = nodeOf(migrations);
  const replicates = migrations.some(
    ({ traits }) => traits.createsPublication || traits.createsSubscription || traits.namesItsNodes,
  );
  const publishing = replicates ? [] : scripts.filter(onlyPublishes);
  const schema = publishing.length > 0 ? schemaScriptsAmong(scripts.filter((each) => !isDumpOf(migrations, each))) : [];
  return {
    key: folder.index ?? folder.path,
    runs: [
      { node, members: migrations, home: classified, otherNodes },
      ...[...schema, ...publishing].map((script) => ({ node, members: [script] })),
    ],
  };
}

/** FOR ALL TABLES covers the tables that the scripts beside it define. */
function groupBulkPublications(scripts: readonly PlacedFile[], siblingScripts: readonly PlacedFile[]): Group[] {
  const publishing = scripts.filter(onlyPublishesInBulk);
  const schema = publishing.length > 0 ? schemaScriptsAmong(scripts) : [];
  if (schema.length === 0) return [];
  return publishing.map((script) => ({
    key: script.file.path,
    runs: [...schema, script].map((member) => ({ node: DEFAULT_NODE, members: [member] })),
    siblingScripts,
  }));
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
    runs: [{ node: nodeOf([script]), members: [script] }],
    siblingScripts,
  }));
}
