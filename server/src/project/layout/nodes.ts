import { dirname, resolve } from 'node:path';
import { pathMatcher } from '../config/patterns';
import { ConfigError, type NodeConfig } from '../config/schema';
import { FLYWAY } from '../tools/flyway';
import type { Files, SqlFile } from './files';
import { type ClassifiedFolder, classifyFolders, type PlacedFile } from './folders';
import type { Group, Run } from './grouping';
import { isDumpOf } from './scripts';

/** The nodes of a replint.json, and the folders that they draw on. Throws if one names files that are not there. */
export function groupByConfig(
  configPath: string,
  nodes: Record<string, NodeConfig>,
  candidates: readonly SqlFile[],
  files: Files,
): { group: Group; folders: ClassifiedFolder[] } {
  const root = dirname(configPath);
  const folders: ClassifiedFolder[] = [];
  const runs = Object.entries(nodes).map(([node, { files: patterns = [] }]): Run => {
    const matches = patterns.map((pattern, at) => {
      const isMatch = pathMatcher([pattern], root);
      const found = candidates.filter(({ file }) => isMatch(file.path));
      if (found.length > 0) return found;
      const message = `"nodes.${node}.files" names "${pattern}", where there is no SQL file`;
      throw new ConfigError(message, ['nodes', node, 'files', at]);
    });
    const named = new Set(patterns.map((pattern) => resolve(root, pattern)).filter((path) => files.sql.has(path)));
    const own =
      (named.size === 0 ? asFlywayLocations(matches, files) : undefined) ??
      matches.flatMap((found) => classifyFolders(found, files, true));
    folders.push(...own);
    const members = new Map(own.flatMap((each) => whatRuns(each, named)).map((member) => [member.file.path, member]));
    return { node, members: [...members.values()], home: own.findLast(({ migrations }) => migrations.length > 0) };
  });
  return { group: { key: configPath, runs: runs.filter(({ members }) => members.length > 0) }, folders };
}

/** Flyway orders by version across its locations, however they are listed. */
function asFlywayLocations(matches: readonly SqlFile[][], files: Files): ClassifiedFolder[] | undefined {
  const folders = matches.length > 1 ? classifyFolders(matches.flat(), files, true) : [];
  return folders.length === 1 && folders[0]?.tool === FLYWAY ? folders : undefined;
}

/** A file that the config names runs, whatever its name suggests. */
function whatRuns({ migrations, scripts, unused, listedBy }: ClassifiedFolder, named: Set<string>): PlacedFile[] {
  const isNamed = ({ file }: PlacedFile): boolean => named.has(file.path);
  return [
    ...migrations,
    ...scripts.filter((script) => isNamed(script) || (listedBy === undefined && !isDumpOf(migrations, script))),
    ...[...unused.keys()].filter(isNamed).map((member) => ({ ...member, isDown: false })),
  ];
}
