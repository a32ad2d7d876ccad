// Decides where each file belongs: first as replint.json states it, then as the folders suggest.
import { isAbsolute } from 'node:path';
import { appendTo, groupBy } from '../../base/collections';
import { commonFolder } from '../../base/paths';
import type { Policy } from '../config/policy';
import { CONFIG_NAME } from '../config/schema';
import type { LeftOut } from '../plan';
import { byName } from '../tools/order';
import { Files, type SqlFile } from './files';
import { type ClassifiedFolder, classifyFolders, folderAt, type PlacedFile } from './folders';
import { type Group, groupByLayout, loneScripts } from './grouping';
import { linkIncludes } from './included';
import { isForOtherDatabase, leftOutOf } from './left-out';
import { groupByConfig } from './nodes';

export interface Arrangement {
  readonly groups: readonly { group: Group; policy: Policy }[];
  /** The files that no group runs, and that an editor or an include may still ask for. */
  readonly idle: readonly PlacedFile[];
  readonly leftOut: LeftOut[];
}

export interface Policies {
  /** By the path of their replint.json. */
  readonly stated: ReadonlyMap<string, Policy>;
  readonly policyOf: (path: string) => Policy;
  readonly noteProblem: (configPath: string, error: unknown) => void;
}

const membersOf = ({ runs }: Group): PlacedFile[] => runs.flatMap(({ members }) => members);

export function arrange(files: Files, policies: Policies): Arrangement {
  const { policyOf } = policies;
  const sorted = groupBy(files.sql.values(), ({ file: { path } }) =>
    !isAbsolute(path) ? 'buffer' : policyOf(path).excludes(path) ? 'excluded' : 'present',
  );
  const present = linkIncludes(sorted.get('present') ?? []);
  const stated = statedGroups(present, files, policies);
  const taken = new Set(stated.folders.flatMap(allOf).map(({ file }) => file));
  const guessed = classifyFolders(
    present.filter(({ file }) => !taken.has(file)),
    files,
  );
  const folders = [...stated.folders, ...guessed];

  const top = commonFolder(folders.map(({ folder }) => folder.path));
  const groups = [...stated.groups];
  const foreign: PlacedFile[] = [];
  const judged = [...stated.besideNodes, ...groupByLayout(guessed)].map((group) => {
    const members = membersOf(group);
    const policy = policyOf(members[0]?.file.path ?? '');
    return { group, members, policy, seemsForeign: isForOtherDatabase(members, policy, top) };
  });
  // Where no other history is left for `assumePublished` to mean, it says that these are PostgreSQL's.
  const hasOwn = groups.length > 0 || judged.some(({ group, seemsForeign }) => !seemsForeign && group.runs[0]?.home);
  for (const { group, members, policy, seemsForeign } of judged) {
    if (!seemsForeign || (!hasOwn && policy.optionsFor(group).assumesPublished)) groups.push({ group, policy });
    else for (const member of members) foreign.push(member);
  }
  for (const buffer of sorted.get('buffer') ?? [])
    groups.push(...loneScripts([unplaced(buffer)]).map((group) => ({ group, policy: policyOf('') })));

  const groupsByPath = new Map<string, Group[]>();
  for (const { group } of groups) for (const { file } of membersOf(group)) appendTo(groupsByPath, file.path, group);
  const leftOut = [
    ...folders.flatMap((folder) => leftOutOf(folder, (path) => groupsByPath.get(path) ?? [])),
    ...foreign.map(({ file }) => ({ path: file.path, reason: 'it is written for another database system' })),
    ...(sorted.get('excluded') ?? []).map(({ file }) => ({ path: file.path, reason: `${CONFIG_NAME} excludes it` })),
  ];
  return {
    groups,
    idle: folders.flatMap(allOf).filter(({ file }) => !groupsByPath.has(file.path)),
    leftOut: [...new Map(leftOut.map((each) => [each.path, each])).values()].sort((a, b) => byName(a.path, b.path)),
  };
}

function allOf({ migrations, scripts, unused }: ClassifiedFolder): PlacedFile[] {
  return [...migrations, ...scripts, ...unused.keys()];
}

/** The nodes of each replint.json, and the dumps among their files, each as a database of its own. */
function statedGroups(
  present: readonly SqlFile[],
  files: Files,
  { stated, noteProblem }: Policies,
): { groups: Arrangement['groups']; besideNodes: Group[]; folders: ClassifiedFolder[] } {
  const results = [...stated].flatMap(([path, policy]) => {
    try {
      return { ...groupByConfig(path, policy.config.nodes ?? {}, present, files), policy };
    } catch (error) {
      noteProblem(path, error);
      return [];
    }
  });
  const folders = results.flatMap((result) => result.folders);
  const seen = new Set(results.flatMap(({ group }) => membersOf(group)).map(({ file }) => file));
  const besideNodes = folders.flatMap(({ scripts }) => {
    const rest = scripts.filter(({ file }) => !seen.has(file));
    for (const { file } of rest) seen.add(file);
    return loneScripts(rest);
  });
  return { groups: results.filter(({ group }) => group.runs.length > 0), besideNodes, folders };
}

function unplaced({ file, traits }: SqlFile): PlacedFile {
  return { file, traits, name: '', heading: '', isDown: false, tool: undefined, folder: folderAt('', [], new Files()) };
}
